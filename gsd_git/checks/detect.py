"""Telling a tree's setup and test commands from its files."""

import json
import re
import shlex
import tomllib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from gsd_git.git.ignored import is_cache
from gsd_git.model import lineage
from gsd_git.planning.files import Files, join

_NODE_MANAGERS = {
    "pnpm-lock.yaml": ("pnpm", "pnpm install --frozen-lockfile"),
    "yarn.lock": ("yarn", "yarn install --frozen-lockfile"),
    "bun.lock": ("bun run", "bun install --frozen-lockfile"),
    "bun.lockb": ("bun run", "bun install --frozen-lockfile"),
    "package-lock.json": ("npm", "npm ci"),
}
_PYTHON_MANAGERS = {
    "uv.lock": ("uv run", "uv sync"),
    "poetry.lock": ("poetry run", "poetry install"),
}
_REQUIREMENTS = ("requirements.txt", "requirements-dev.txt", "requirements-test.txt")
_ONE_FILE = {
    "Cargo.toml": (None, "cargo test"),
    "go.mod": (None, "go test ./..."),
    "pom.xml": (None, "mvn --batch-mode test"),
    "gradlew": (None, "./gradlew test"),
    "Package.swift": (None, "swift test"),
    "mix.exs": ("mix deps.get", "mix test"),
    ".rspec": ("bundle install", "bundle exec rspec"),
}
_PYTHON_MANIFESTS = frozenset(("pyproject.toml", "setup.py", *_REQUIREMENTS, *_PYTHON_MANAGERS))
_MANIFESTS = _PYTHON_MANIFESTS | {"package.json", *_ONE_FILE}
_NOT_THE_PROJECT = ("docs", "example", "examples", "samples", "third_party", "vendor")
_PYTHON_TEST = re.compile(r"test_.*\.py|.*_test\.py")


class Detected(NamedTuple):
    """Shell commands, to be run in the project's folder."""

    setup: str | None = None
    test: str | None = None


def detect(files: Files, project_dir: str) -> Detected:
    setup = test = None
    # A project in a subfolder may be built from a folder above it.
    for depth, path in enumerate((*lineage(project_dir), "")):
        found = _detect_in(_Folder(files, path), f"cd {'../' * depth} && " if depth else "")
        setup = setup or found.setup
        test = test or found.test
    if test:
        return Detected(setup, test)
    # Or it may be made of parts, such as `backend` and `frontend`.
    setups, tests = [setup], []
    for part in _Folder(files, project_dir).children():
        if not part.has_manifest:
            continue
        found = _detect_in(part, f"cd {shlex.quote('./' + part.name)} && ")
        if found.test:
            tests.append(f"({found.test})")
            setups.append(f"({found.setup})" if found.setup else None)
    return Detected(_joined("", setups), _joined("", tests))


def _detect_in(folder: "_Folder", prefix: str) -> Detected:
    found = [_node(folder), _python(folder), *_others(folder)]
    tests = ["make test"] if _has_make_test(folder) else [each.test for each in found]
    return Detected(_joined(prefix, [each.setup for each in found]), _joined(prefix, tests))


def _joined(prefix: str, commands: Sequence[str | None]) -> str | None:
    return prefix + " && ".join(filter(None, commands)) if any(commands) else None


class _Folder:
    def __init__(self, files: Files, path: str) -> None:
        self.files = files
        self.path = path
        self.name = path.rpartition("/")[2]
        self.names = files.names(path)
        self.has_manifest = not _MANIFESTS.isdisjoint(self.names)

    def children(self) -> list["_Folder"]:
        names = (name for name, is_folder in self.names.items() if is_folder and name[0] != ".")
        wanted = (name for name in names if name not in _NOT_THE_PROJECT and not is_cache(name))
        return [_Folder(self.files, join(self.path, name)) for name in sorted(wanted)]

    def text(self, name: str) -> str:
        content = self.files.read(join(self.path, name)) if name in self.names else None
        return (content or b"").decode("utf-8-sig", errors="replace")

    def parsed(self, name: str, parse: Callable[[str], Any]) -> dict[str, Any] | None:
        """None if the file is broken. Its tools then run all the same, and say what is wrong."""
        try:
            values = parse(self.text(name))
        except (ValueError, RecursionError):
            return None
        return values if isinstance(values, dict) else None


def _table(values: dict[str, Any] | None, *keys: str) -> dict[str, Any]:
    for key in keys:
        values = values.get(key) if isinstance(values, dict) else None
    return values if isinstance(values, dict) else {}


def _has_make_test(folder: _Folder) -> bool:
    text = folder.text("GNUmakefile") or folder.text("Makefile") or folder.text("makefile")
    return bool(re.search(r"(?m)^test[ \t]*:(?!=)", text))


def _node(folder: _Folder) -> Detected:
    if "package.json" not in folder.names:
        return Detected()
    package = folder.parsed("package.json", json.loads)
    needs = ("dependencies", "devDependencies", "workspaces")
    run, install = "npm", None
    if package and any(package.get(key) for key in needs):
        install = "npm install --no-package-lock"
    if locks := [lock for lock in _NODE_MANAGERS if lock in folder.names]:
        run, install = _NODE_MANAGERS[locks[0]]
    script = str(_table(package, "scripts").get("test") or "")
    has_tests = package is None or (script and "no test specified" not in script)
    return Detected(install, f"{run} test" if has_tests else None)


def _python(folder: _Folder) -> Detected:
    setup, python = _python_environment(folder)
    return Detected(setup, f"{python} -m pytest" if _has_python_tests(folder) else None)


def _python_environment(folder: _Folder) -> tuple[str | None, str]:
    """The command that makes it, and the one that runs its Python."""
    for lock, (run, install) in _PYTHON_MANAGERS.items():
        if lock in folder.names:
            return install, f"{run} python"
    project = folder.parsed("pyproject.toml", tomllib.loads)
    wanted = []
    for name in _REQUIREMENTS:
        if name in folder.names:
            wanted += ["-r", name]
    if project is None or "project" in project or "setup.py" in folder.names:
        offered = _table(project, "project", "optional-dependencies")
        extras = ",".join(name for name in ("test", "tests", "dev") if name in offered)
        wanted += ["-e", f".[{extras}]" if extras else "."]
    if not wanted:
        return None, "python3"
    # An environment of its own, since an editable install elsewhere would test other code.
    install = f".venv/bin/pip install -q {shlex.join(wanted)} pytest"
    return f"python3 -m venv .venv && echo '*' > .venv/.gitignore && {install}", ".venv/bin/python"


def _has_python_tests(top: _Folder) -> bool:
    if "pytest" in top.text("pyproject.toml"):
        return True
    # A stray script in another language's project is not its test suite.
    is_foreign = top.has_manifest and _PYTHON_MANIFESTS.isdisjoint(top.names)
    folders = [top]
    for depth in range(5):
        if any(_PYTHON_TEST.fullmatch(name) for folder in folders for name in folder.names):
            return True
        folders = [child for f in folders for child in f.children() if not child.has_manifest]
        if is_foreign and not depth:
            folders = [folder for folder in folders if folder.name in ("test", "tests")]
    return False


def _others(folder: _Folder) -> list[Detected]:
    found = [Detected(*commands) for name, commands in _ONE_FILE.items() if name in folder.names]
    if any(name.endswith(".sln") for name in folder.names):
        found.append(Detected(test="dotnet test"))
    return found
