"""Telling what a tool can make again from what somebody wrote. A folder's name proves nothing."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from gsd_git.globs import Globs, stars_only
from gsd_git.model import Unit
from gsd_git.paths import lineage

_MARKERS = ("CACHEDIR.TAG", ".rustc_info.json")
_VIRTUALENV = (
    *("bin", "Scripts", "lib", "Lib", "lib64", "include", "Include", "share", "etc", "man"),
    *("pyvenv.cfg", "CACHEDIR.TAG", ".gitignore", ".lock"),
)
_CARGO = (
    *(*_MARKERS, ".rustdoc_fingerprint.json", ".future-incompat-report.json", "debug", "release"),
    *("doc", "tmp", "package", "nextest", "flycheck*", "*/.fingerprint"),
)
_MAVEN = (
    *("maven-*", "classes", "test-classes", "generated-*sources", "surefire*", "failsafe-reports"),
    *("site", "*.[jw]ar", "*.jar.original", "jacoco.exec"),
)
_ISTANBUL = (
    *("lcov.info", "lcov-report", "coverage-final.json", "coverage-summary.json", "clover.xml"),
    *("cobertura-coverage.xml", "index.html", "*.*.html", "*/*.*.html", "base.css", "prettify.*"),
    *("block-navigation.js", "sorter.js", "sort-arrow-sprite.png", "favicon.png", "tmp", ".tmp"),
)
_COVERAGE_PY = ("status.json", ".gitignore", "*index.html", "*_py.html", "*_cb_*")
# People put files in these folders too. Each row has the folder's name, or None for any, a sign
# that a tool works there, and patterns for what that tool makes.
_SHARED = (
    (None, "pyvenv.cfg", _VIRTUALENV),
    (
        None,
        "conda-meta/history",
        (*_VIRTUALENV, "conda-meta", "ssl", "sbin", "libexec", "*conda*/*"),
    ),
    *((None, marker, _CARGO) for marker in _MARKERS),
    ("target", "maven-status", _MAVEN),
    ("coverage", "lcov.info", _ISTANBUL),
    ("coverage", "coverage-final.json", _ISTANBUL),
    ("htmlcov", "status.json", _COVERAGE_PY),
    ("_build", ".", ("*/lib/*/ebin", "*/.doctrees", "doctrees", "*/.buildinfo")),
    ("vendor", "modules.txt", ("modules.txt", "*.*/*")),
    ("vendor", "composer/installed.json", ("composer", "autoload.php", "bin", "*/*/composer.json")),
)
_GRADLE_OUTPUT = (
    *("classes", "generated", "intermediates", "kotlin", "libs", "outputs", "reports"),
    *("resources", "test-results", "tmp"),
)
# A folder with one of these names is all a tool's if one of these patterns matches in it.
_SIGNS = {
    "node_modules": (
        *(".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml", ".bin"),
        *("*/package.json", "@*/*/package.json", ".vite", ".vite-temp", ".cache"),
    ),
    "__pycache__": ("*.pyc",),
    ".hypothesis": ("examples", "unicode_data", "constants"),
    ".tox": ("*/pyvenv.cfg",),
    ".pixi": ("envs",),
    ".nyc_output": ("processinfo",),
    ".next": ("build-manifest.json", "dev/build-manifest.json", "trace"),
    ".nuxt": ("nuxt.d.ts",),
    ".svelte-kit": ("ambient.d.ts",),
    ".turbo": ("cache", "turbo-*.log"),
    ".parcel-cache": ("data.mdb",),
    ".gradle": ("buildOutputCleanup",),
    ".build": ("workspace-state.json",),
    "CMakeFiles": ("../CMakeCache.txt",),
    "obj": ("project.assets.json",),
    "Debug": ("../../obj/project.assets.json",),
    "Release": ("../../obj/project.assets.json",),
}
_MADE_BY_TOOLS = (".pyc", ".tsbuildinfo", "/.DS_Store", "/.coverage", "/.eslintcache")


class Caches:
    """The paths in a working tree that tools made. What the unit lists is never among them."""

    def __init__(self, root: Path, unit: Unit | None = None) -> None:
        self._root = root
        self._unit = unit
        self._known: dict[str, bool] = {}
        self._made: dict[str, set[str]] = {}

    def __contains__(self, path: str) -> bool:
        top = self.top_of(path)
        return top is not None and not self.is_listed(path, top)

    def top_of(self, path: str) -> str | None:
        """The outermost cache that it is, or is in."""
        return next(filter(self._is_top, reversed(list(lineage(path.rstrip("/"))))), None)

    def is_listed(self, path: str, top: str) -> bool:
        """Whether the list means this path in `top`. `web/` does not mean `web/node_modules/`."""
        return self.is_named(top) and bool(self._unit and self._unit.declared([path]))

    def is_named(self, top: str) -> bool:
        folder, _, name = top.rpartition("/")
        return name in self._names or (name in self._made_in(folder) and self.is_named(folder))

    @cached_property
    def _names(self) -> Globs:
        files = self._unit.files if self._unit else ()
        names = {name for file in files for name in file.split("/")}
        return Globs(stars_only(name) for name in names if name.strip("*"))

    def files_outside(self, paths: Iterable[str]) -> Iterator[str]:
        """Files and links at or below these paths. No link is followed."""
        return (path for path, is_cache in self.walk(paths) if not is_cache)

    def walk(self, paths: Iterable[str]) -> Iterator[tuple[str, bool]]:
        """The same, and each cache as a whole, with whether it is one."""
        pending = [path.rstrip("/") for path in paths]
        while pending:
            path = pending.pop()
            file, top = self._root / path, self.top_of(path)
            if top and not self.is_named(top):
                yield path, True
            elif file.is_symlink() or file.is_file():
                yield path, path in self
            elif file.is_dir():
                pending += [f"{path}/{name}" for name in os.listdir(file)]

    def _is_top(self, path: str) -> bool:
        if path not in self._known:
            folder, _, name = path.rpartition("/")
            if made := self._made_in(path):
                is_cache = made.issuperset(os.listdir(self._root / path))
            else:
                is_cache = _is_made_by_a_tool(self._root, path)
            self._known[path] = is_cache or name in self._made_in(folder)
        return self._known[path]

    def _made_in(self, folder: str) -> set[str]:
        if folder not in self._made:
            self._made[folder] = _made_in_shared(self._root / folder) if folder else set()
        return self._made[folder]


def _made_in_shared(folder: Path) -> set[str]:
    """The names of what tools made in a folder that may hold other things too."""
    if not os.path.isdir(folder) or _is_hidden_cache(folder):
        return set()
    return {
        found.relative_to(folder).parts[0]
        for name, sign, patterns in _SHARED
        if name in (None, folder.name) and os.path.exists(folder / sign)
        for pattern in patterns
        for found in folder.glob(pattern)
    }


def _is_hidden_cache(folder: Path) -> bool:
    """Such as `.mypy_cache`, where nobody puts a file."""
    is_tagged = folder.name.startswith(".") and os.path.isfile(folder / "CACHEDIR.TAG")
    return is_tagged and not os.path.isfile(folder / "pyvenv.cfg")


def _is_made_by_a_tool(root: Path, path: str) -> bool:
    file = root / path
    if not os.path.isdir(file):
        return f"/{path}".endswith(_MADE_BY_TOOLS)
    if file.name in _GRADLE_OUTPUT and path.endswith(f"build/{file.name}"):
        return any(file.parents[1].glob("build.gradle*"))
    signs = ("PKG-INFO",) if file.suffix == ".egg-info" else _SIGNS.get(file.name, ())
    return _is_hidden_cache(file) or any(any(file.glob(sign)) for sign in signs)
