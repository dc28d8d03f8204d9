"""Telling what a tool can make again from what somebody wrote. A folder's name proves nothing."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from gsd_git.globs import Globs, stars_only
from gsd_git.model import Unit, lineage

# Tools leave these at the top of a folder that is all their own.
_MARKERS = ("CACHEDIR.TAG", ".rustc_info.json", "conda-meta/history")
_IN_VIRTUALENV = {
    *("bin", "Scripts", "lib", "Lib", "lib64", "include", "Include", "share", "etc", "man"),
    *("pyvenv.cfg", "CACHEDIR.TAG", ".gitignore", ".lock"),
}
_GRADLE_OUTPUT = (
    *("classes", "generated", "intermediates", "kotlin", "libs", "outputs", "reports"),
    *("resources", "test-results", "tmp"),
)
# A folder with one of these names is a tool's if one of these patterns matches in it.
_SIGNS = {
    "node_modules": (
        *(".package-lock.json", ".modules.yaml", ".yarn-integrity", ".yarn-state.yml", ".bin"),
        *("*/package.json", "@*/*/package.json", ".vite", ".vite-temp", ".cache"),
    ),
    "__pycache__": ("*.pyc",),
    ".hypothesis": ("examples", "unicode_data", "constants"),
    ".tox": ("*/pyvenv.cfg",),
    ".pixi": ("envs",),
    "htmlcov": ("status.json",),
    "coverage": ("lcov.info", "coverage-final.json"),
    ".nyc_output": ("processinfo",),
    ".next": ("build-manifest.json", "dev/build-manifest.json", "trace"),
    ".nuxt": ("nuxt.d.ts",),
    ".svelte-kit": ("ambient.d.ts",),
    ".turbo": ("cache", "turbo-*.log"),
    ".parcel-cache": ("data.mdb",),
    ".gradle": ("buildOutputCleanup",),
    ".build": ("workspace-state.json",),
    "_build": ("*/lib/*/ebin", "*/.doctrees", "doctrees"),
    "CMakeFiles": ("../CMakeCache.txt",),
    "target": ("maven-status",),
    "obj": ("project.assets.json",),
    "Debug": ("../../obj/project.assets.json",),
    "Release": ("../../obj/project.assets.json",),
    "vendor": ("composer/installed.json", "modules.txt"),
}
_MADE_BY_TOOLS = (".pyc", ".tsbuildinfo", "/.DS_Store", "/.coverage", "/.eslintcache")


class Caches:
    """The paths in a working tree that tools made. What the unit lists is never among them."""

    def __init__(self, root: Path, unit: Unit | None = None) -> None:
        self._root = root
        self._unit = unit
        self._known: dict[str, bool] = {}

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
        return top.rpartition("/")[2] in self._names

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
            self._known[path] = _is_made_by_a_tool(self._root, path)
        return self._known[path]


def _is_made_by_a_tool(root: Path, path: str) -> bool:
    file = root / path
    if file.name in _IN_VIRTUALENV and "/" in path and os.path.isfile(file.parent / "pyvenv.cfg"):
        return True
    if not os.path.isdir(file):
        return f"/{path}".endswith(_MADE_BY_TOOLS)
    # People make a virtualenv in a folder that holds other things too.
    if os.path.isfile(file / "pyvenv.cfg"):
        return _IN_VIRTUALENV.issuperset(os.listdir(file))
    if file.name in _GRADLE_OUTPUT and path.endswith(f"build/{file.name}"):
        return any(file.parents[1].glob("build.gradle*"))
    signs = ("PKG-INFO",) if file.suffix == ".egg-info" else _SIGNS.get(file.name, ())
    is_marked = any(os.path.isfile(file / marker) for marker in _MARKERS)
    return is_marked or any(any(file.glob(sign)) for sign in signs)
