"""Asking a project's own registries whether packages exist. Nothing is installed or run.

Each package manager is asked in the project's folder, so its mirrors and sign-ins apply.
"""

import os
import re
import subprocess
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from gsd_git.git.run import clean_environment, git
from gsd_git.process import threads

FOUND, MISSING, OWN = "exists", "does not exist", "is part of this repository"
_NO_ANSWER = "unconfirmed: the registry could not be reached, or wants a sign-in"
_ELSEWHERE = "unconfirmed: the project may use a registry that could not be asked"
_SECONDS_EACH, _SECONDS_IN_ALL, _MOST = 15, 25, 40
_EMPTY_CRATE = (
    '[package]\nname = "gsd-empty"\nversion = "0.0.0"\n[lib]\npath = "lib.rs"\n[workspace]'
)
_GO_PROXY = "https://proxy.golang.org"
# Each registry's manifest, and what comes before the package's own name in it.
_MANIFESTS = {
    "npm": ("package.json", r'"name"\s*:\s*"'),
    "pypi": ("pyproject.toml", r"""^name *= *["']"""),
    "crates": ("Cargo.toml", r"""^name *= *["']"""),
    "go": ("go.mod", r'^module +"?'),
}


class Package(NamedTuple):
    registry: str
    name: str


# A landing reads its output several times, and must get the same answers.
_answers: dict[tuple[Path, Package], str] = {}


def confirm(folder: Path, packages: Iterable[Package]) -> dict[Package, str]:
    """For each: FOUND, MISSING, OWN, or why it is unconfirmed."""
    wanted, deadline = list(dict.fromkeys(packages)), time.monotonic() + _SECONDS_IN_ALL

    def ask(number: int, package: Package) -> None:
        is_late = number >= _MOST or time.monotonic() > deadline
        answer = "unconfirmed: there was no time to ask" if is_late else _ask(folder, package)
        _answers[folder, package] = answer

    if new := [(n, each) for n, each in enumerate(wanted) if (folder, each) not in _answers]:
        with threads(4) as pool:
            list(pool.map(lambda pair: ask(*pair), new))
    return {package: _answers[folder, package] for package in wanted}


def _ask(folder: Path, package: Package) -> str:
    if package.registry not in _REGISTRIES:
        return "unconfirmed: this registry is not one that can be asked"
    form, ask = _REGISTRIES[package.registry]
    # No form lets through an option, a path or an address.
    if not re.fullmatch(form, package.name, re.A):
        return "unconfirmed: this is not a package's name"
    try:
        return OWN if _is_own(folder, package) else ask(folder, package.name)
    except FileNotFoundError:
        return "unconfirmed: the package manager is not installed"
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return _NO_ANSWER


def _is_own(folder: Path, package: Package) -> bool:
    """Such as a member of a workspace. It may be unpublished, and its name private."""
    if not any((each / ".git").exists() for each in (folder, *folder.parents)):
        return False
    manifest, lead = _MANIFESTS[package.registry]
    name = re.escape(package.name)
    if package.registry in ("pypi", "crates"):
        name = "[-_.]".join(re.split("[-_.]", package.name))
    declares = re.compile(rf"""{lead}{name}["'\s]""", re.I | re.M)
    listed = git(folder, "ls-files", "-z", "--", f":(top,glob)**/{manifest}", ok=None)
    files = (folder / path for path in listed.fields if "node_modules/" not in path)
    texts = (file.read_text("utf-8-sig", "replace") for file in files if file.is_file())
    return any(map(declares.search, texts))


def _run(folder: Path, *argv: str) -> tuple[bool, str]:
    """Whether it ended well, and all that it printed."""
    # Neither rustup nor Go may fetch a toolchain that the project names.
    env = {**clean_environment(), "RUSTUP_AUTO_INSTALL": "0", "GOTOOLCHAIN": "local"}
    ended = subprocess.run(
        argv,
        cwd=folder,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        timeout=_SECONDS_EACH,
        start_new_session=True,
    )
    return ended.returncode == 0, ended.stdout.decode(errors="replace")


def _is_set(folder: Path, pattern: str, *names: str, below: tuple[str, ...] = ()) -> bool:
    """Whether settings that the program we ask will not read may name another registry.

    A private name must not go to the public one. `below` are read only in the folder itself.
    """
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    places = (folder, *folder.parents, Path.home(), config, Path("/etc"))
    files = [place / name for place in places for name in names]
    for name in (*names, *below):
        files += [*folder.glob(f"*/{name}"), *folder.glob(f"*/*/{name}")]
    for file in files:
        with suppress(OSError):
            is_own = "node_modules" not in file.parts and file.is_file()
            if is_own and re.search(pattern, file.read_text(errors="replace"), re.I | re.M):
                return True
    return False


def _has_variable(pattern: str) -> bool:
    return any(value and re.fullmatch(pattern, name, re.I) for name, value in os.environ.items())


def _npm(folder: Path, name: str) -> str:
    others = (".yarnrc", ".yarnrc.yml", "bunfig.toml", ".bunfig.toml", "pnpm-workspace.yaml")
    # Of a project within a repository, npm does not read the repository's file.
    above = [each / ".npmrc" for each in folder.parents if (each / ".git").exists()]
    if (
        _is_set(folder, "registr|install.scopes", *others, "pnpm/rc", below=(".npmrc",))
        or _has_variable("(YARN|BUN|PNPM)_.*REGISTRY.*")
        or any(file.is_file() and b"registry" in file.read_bytes() for file in above)
    ):
        return _ELSEWHERE
    options = ("--fetch-retries=0", "--no-update-notifier", "--no-color", "--loglevel=error")
    is_well, said = _run(folder, "npm", "view", *options, "--", name, "name")
    return FOUND if is_well else MISSING if "code E404" in said else _NO_ANSWER


def _pypi(folder: Path, name: str) -> str:
    others = ("pyproject.toml", "uv.toml", "uv/uv.toml", "pdm.toml", "pixi.toml", "Pipfile")
    index = r"index-url|find-links|^\[+(\w+\.){0,2}(index|source|pypi)[].]|^(-i|index) "
    if _is_set(folder, index, *others, "requirements.txt", ".venv/pip.conf") or _has_variable(
        "(UV|PDM|PIPENV)_.*(INDEX|INDEX_URL|PYPI_URL|MIRROR)"
    ):
        return _ELSEWHERE
    options = ("-vv", "--pre", "--no-input", "--retries=0", "--disable-pip-version-check")
    is_well, said = _run(folder, "pip", "index", "versions", *options, "--", name)
    # Without a release for this machine, pip fails although it has seen the package's files.
    if is_well or "none of the wheel's tags" in said or "requires a different Python" in said:
        return FOUND
    # Only its log tells an unknown name from a registry that is down.
    failures = re.findall(r"Could not fetch URL \S+ (\w+)", said)
    return MISSING if set(failures) == {"404"} and "Fetched page" not in said else _NO_ANSWER


def _crates(folder: Path, name: str) -> str:
    # Vendored or offline, Cargo knows only the crates that it has already.
    other = r"^\[registries|^(directory|local-registry|offline) *="
    if _is_set(folder, other, ".cargo/config.toml", ".cargo/config") or _has_variable(
        "CARGO_(REGISTRIES_.*|NET_OFFLINE)"
    ):
        return _ELSEWHERE
    # `cargo info` refuses to ask a mirror, and the project may have no manifest yet.
    with TemporaryDirectory() as scratch:
        manifest = Path(scratch, "Cargo.toml")
        manifest.write_text(_EMPTY_CRATE)
        options = ("--dry-run", "--config=net.retry=0", f"--manifest-path={manifest}")
        is_well, said = _run(folder, "cargo", "add", *options, "--", name)
    return FOUND if is_well else MISSING if "not be found in registry" in said else _NO_ANSWER


def _go(folder: Path, name: str) -> str:
    """The proxy is asked directly, since `go` would go on to whatever host the name has."""
    from http.client import HTTPException
    from urllib.error import HTTPError
    from urllib.request import urlopen

    proxies, private = _go_settings(folder)
    parts = name.split("/")
    for pattern in filter(None, private.split(",")):
        if fnmatchcase("/".join(parts[: pattern.strip("/").count("/") + 1]), pattern.strip("/")):
            return _ELSEWHERE
    first, *rest = re.split("[,|]", proxies)
    if not first.startswith(("http://", "https://")):
        return _ELSEWHERE
    escaped = re.sub("[A-Z]", lambda letter: f"!{letter[0].lower()}", name)
    try:
        with urlopen(f"{first.rstrip('/')}/{escaped}/@v/list", timeout=_SECONDS_EACH):
            return FOUND
    except HTTPError as error:
        error.close()
        # The public proxy has all that is public, but any other may leave a name to the next.
        is_last = rest in ([], ["off"]) or (first == _GO_PROXY and rest == ["direct"])
        return MISSING if error.code in (404, 410) and is_last else _NO_ANSWER
    except HTTPException:
        return _NO_ANSWER


def _go_settings(folder: Path) -> tuple[str, str]:
    """The proxies, and the patterns of the modules that must not be sent to them."""
    try:
        is_well, said = _run(folder, "go", "env", "GOPROXY", "GONOPROXY")
    except FileNotFoundError:
        if not (proxies := os.environ.get("GOPROXY")):
            raise
        return proxies, os.environ.get("GONOPROXY") or os.environ.get("GOPRIVATE", "")
    proxies, private = said.splitlines() if is_well else ("", "")
    return proxies, private


_REGISTRIES: dict[str, tuple[str, Callable[[Path, str], str]]] = {
    "npm": (r"(@\w[\w.-]{0,99}/)?(?!.*\.(?i:tgz|tar|gz)$)[^\W_][\w.-]{0,99}", _npm),
    "pypi": (r"[^\W_][\w.-]{0,99}", _pypi),
    "crates": (r"[^\W_][\w-]{0,63}", _crates),
    "go": (r"\w[\w-]{0,62}(\.[\w-]{1,63}){1,5}(/\w[\w.~-]{0,99}){0,8}", _go),
}
