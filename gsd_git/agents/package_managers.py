"""Which package managers a project has, and where each keeps what it downloads."""

import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from platformdirs import user_cache_path

from gsd_git.paths import lineage
from gsd_git.planning.files import Files

_PYTHON = ("python", "python3")
# A file, the manager that it shows, and the programs that come with that one. Of those in a
# group, only the first that is found counts: a lock file says more than a manifest.
_SIGNS = (
    {
        "pnpm-lock.yaml": ("pnpm", "npx", "node"),
        "yarn.lock": ("yarn", "npx", "node"),
        "bun.lock": ("bun", "bunx", "node"),
        "bun.lockb": ("bun", "bunx", "node"),
        "package.json": ("npm", "npx", "node"),
    },
    {
        "uv.lock": ("uv", *_PYTHON),
        "poetry.lock": ("poetry", *_PYTHON),
        "pdm.lock": ("pdm", *_PYTHON),
        "Pipfile": ("pipenv", *_PYTHON),
        "pixi.lock": ("pixi", *_PYTHON),
        "pyproject.toml": ("pip", "uv", *_PYTHON),
        "requirements.txt": ("pip", *_PYTHON),
        "setup.py": ("pip", *_PYTHON),
    },
    {"Cargo.toml": ("cargo",)},
    {"go.mod": ("go", "gofmt")},
    {"Gemfile": ("bundle",)},
    {"composer.json": ("composer",)},
    {"mix.exs": ("mix",)},
    {"pom.xml": ("mvn",)},
)


def package_managers(files: Files, project_dir: str, plan_files: Sequence[str]) -> list[str]:
    """Those of the project, of the plan's folders, and of the manifests that it adds."""
    names = {folder: set(files.names(folder)) for folder in ("", *lineage(project_dir))}
    for path in plan_files:
        folder, _, name = path.rpartition("/")
        for each in lineage(folder):
            if each not in names:
                names[each] = set(files.names(each))
        names[folder].add(name)
    found = set().union(*names.values())
    firsts = (next((group[name] for name in group if name in found), ()) for group in _SIGNS)
    return [program for programs in firsts for program in programs]


def cache_folders(programs: Iterable[str]) -> list[Path]:
    """Never one from which programs are installed for the person, such as `~/.cargo/bin`."""
    home, cache = Path.home(), user_cache_path()
    xdg_cache = _named("XDG_CACHE_HOME", home / ".cache")
    data = _named(
        "XDG_DATA_HOME", home / ("Library" if sys.platform == "darwin" else ".local/share")
    )
    cargo = _named("CARGO_HOME", home / ".cargo")
    go = Path(str(_named("GOPATH", home / "go")).partition(os.pathsep)[0])
    npm = _named("npm_config_cache", _named("NPM_CONFIG_CACHE", home / ".npm"))
    pip = _named("PIP_CACHE_DIR", cache / "pip")
    corepack = _named("COREPACK_HOME", xdg_cache / "node/corepack")
    known = {
        "npm": [npm],
        "npx": [npm],
        "pnpm": [_named("PNPM_HOME", data / "pnpm") / "store", cache / "pnpm", corepack],
        "yarn": [_named("YARN_CACHE_FOLDER", cache / "yarn"), home / ".yarn/berry", corepack],
        "bun": [_named("BUN_INSTALL_CACHE_DIR", home / ".bun/install/cache")],
        "pip": [pip],
        "uv": [_named("UV_CACHE_DIR", xdg_cache / "uv")],
        "poetry": [_named("POETRY_CACHE_DIR", cache / "pypoetry")],
        "pdm": [cache / "pdm"],
        "pipenv": [cache / "pipenv", pip],
        "pixi": [_named("PIXI_CACHE_DIR", cache / "rattler")],
        "cargo": [cargo / "registry", cargo / "git"],
        "go": [
            _named("GOCACHE", cache / "go-build"),
            _named("GOMODCACHE", go / "pkg/mod"),
            go / "pkg/sumdb",
        ],
        "composer": [cache / "composer"],
        "mix": [home / ".hex"],
        "mvn": [home / ".m2/repository"],
        "mvnw": [home / ".m2/repository", home / ".m2/wrapper"],
        "gradle": [_named("GRADLE_USER_HOME", home / ".gradle")],
        "gradlew": [_named("GRADLE_USER_HOME", home / ".gradle")],
    }
    names = (program.rpartition("/")[2] for program in programs)
    return list(dict.fromkeys(folder for name in names for folder in known.get(name, ())))


def _named(variable: str, default: Path) -> Path:
    value = os.environ.get(variable, "")
    return Path(value) if os.path.isabs(value) else default
