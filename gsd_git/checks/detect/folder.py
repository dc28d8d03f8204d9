"""A folder of the tree, as every ecosystem reads it."""

import json
import posixpath
import shlex
import tomllib
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from gsd_git.checks.gate import Gate
from gsd_git.git.ignored import has_cache_name
from gsd_git.planning.files import Files, TreeFiles, join

PYTHON_MANIFESTS = frozenset(
    (
        *("pyproject.toml", "setup.py", "uv.lock", "poetry.lock", "pixi.toml"),
        *("requirements.txt", "requirements-dev.txt", "requirements-test.txt"),
    )
)
GRADLE_FILES = ("settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts")
SOLUTIONS = (".sln", ".slnx")
TEST_FOLDERS = ("test", "tests")
_MANIFESTS = PYTHON_MANIFESTS | {
    *("package.json", "Cargo.toml", "go.mod", "pom.xml", "gradlew", *GRADLE_FILES),
    *("Package.swift", "mix.exs", ".rspec"),
}
_NOT_THE_PROJECT = frozenset(
    ("doc", "docs", "example", "examples", "samples", "third_party", "vendor")
) | {"fixtures", "testdata", "templates"}
# How far below a folder its tests, or the matches of `**`, are looked for.
_DEPTH = 5
_T = TypeVar("_T")
# A run asks about many commits, which have most of their folders in common.
_searched_in_vain: set[tuple[str | None, int, object]] = set()


class Found(NamedTuple):
    """What one ecosystem has in one folder."""

    ecosystem: str
    setup: tuple[str, ...]
    gates: list[Gate]


class Tree:
    """Gives one `Folder` for each path, so that nothing is read twice."""

    def __init__(self, files: Files, project_dir: str, has_own_setup: bool) -> None:
        self.files = files
        self.project_dir = project_dir
        # Whether a configured command takes the place of the detected setup.
        self.has_own_setup = has_own_setup
        self._folders: dict[str, Folder] = {}

    def folder(self, path: str) -> "Folder":
        if path not in self._folders:
            self._folders[path] = Folder(self, path)
        return self._folders[path]


class Folder:
    def __init__(self, tree: Tree, path: str) -> None:
        self.tree = tree
        self.path = path
        self.name = path.rpartition("/")[2]
        self.names = tree.files.names(path)
        self._remembered: dict[object, Any] = {}

    @cached_property
    def has_manifest(self) -> bool:
        found = {name for name in self.names if name in _MANIFESTS or name.endswith(SOLUTIONS)}
        # A list of what the tests need does not make them a project of their own.
        return bool(found - {"requirements.txt"} if self.name in TEST_FOLDERS else found)

    def child(self, name: str) -> "Folder":
        return self.tree.folder(join(self.path, name))

    @cached_property
    def _subfolders(self) -> list[str]:
        names = (name for name, is_folder in self.names.items() if is_folder and name[0] != ".")
        return sorted(name for name in names if not has_cache_name(name))

    @cached_property
    def children(self) -> list["Folder"]:
        return [self.child(name) for name in self._subfolders if name not in _NOT_THE_PROJECT]

    def above(self) -> Iterator["Folder"]:
        path = self.path
        while path:
            path = path.rpartition("/")[0]
            yield self.tree.folder(path)

    def holds(self, is_wanted: Callable[[str], object]) -> bool:
        """Whether such a name is here, or below in what is not another project."""
        folders, searched = [self], set()
        for depth in range(_DEPTH):
            folders = [f for f in folders if (f._id, depth, is_wanted) not in _searched_in_vain]
            if any(is_wanted(name) for folder in folders for name in folder.names):
                return True
            searched |= {(f._id, depth, is_wanted) for f in folders if f._id}
            folders = [child for f in folders for child in f.children if not child.has_manifest]
        _searched_in_vain.update(searched)
        return False

    @cached_property
    def _id(self) -> str | None:
        """That of its tree, if it is read from git."""
        files = self.tree.files
        entry = files.objects.entry(files.tree, self.path) if isinstance(files, TreeFiles) else None
        return entry.id if entry else None

    def matching(self, patterns: Iterable[str]) -> list["Folder"]:
        """The folders that a workspace's globs name. One that starts with `!` takes some out."""
        wanted: dict[Folder, None] = {}
        unwanted: dict[Folder, None] = {}
        for pattern in dict.fromkeys(patterns):
            folders = [self]
            for step in pattern.removeprefix("!").split("/"):
                folders = list(dict.fromkeys(inner for f in folders for inner in f._step(step)))
            (unwanted if pattern.startswith("!") else wanted).update(dict.fromkeys(folders))
        return [folder for folder in wanted if folder not in unwanted]

    def _step(self, glob: str, depth: int = _DEPTH) -> list["Folder"]:
        if glob in ("", "."):
            return [self]
        if glob == "**":
            below = map(self.child, self._subfolders if depth else ())
            return [self, *(inner for each in below for inner in each._step(glob, depth - 1))]
        if self.names.get(glob):
            return [self.child(glob)]
        return [self.child(name) for name in self._subfolders if fnmatchcase(name, glob)]

    def once(self, read: Callable[["Folder"], _T]) -> _T:
        """For what every member of a workspace asks about its root."""
        if read not in self._remembered:
            self._remembered[read] = read(self)
        value: _T = self._remembered[read]
        return value

    def text(self, name: str) -> str:
        content = self.tree.files.read(join(self.path, name)) if name in self.names else None
        return (content or b"").decode("utf-8-sig", errors="replace").replace("\r\n", "\n")

    def parsed(self, name: str) -> dict[str, Any] | None:
        """None if the file is broken. Its tools then run all the same, and say what is wrong."""
        if name not in self._remembered:
            try:
                values = _PARSERS[name.rpartition(".")[2]](self.text(name))
            except (ValueError, RecursionError):
                values = None
            self._remembered[name] = values if isinstance(values, dict) else None
        found: dict[str, Any] | None = self._remembered[name]
        return found

    def paths(self, *names: str) -> tuple[str, ...]:
        """Of those that are here, from the top of the repository."""
        return tuple(join(self.path, name) for name in names if name in self.names)

    def way_to(self, other: "Folder") -> str:
        return posixpath.relpath("/" + other.path, "/" + self.path)

    def command(self, command: str) -> str:
        """Runs it here, starting from the project's folder."""
        way = self.tree.folder(self.tree.project_dir).way_to(self)
        if way == ".":
            return command
        return f"cd {shlex.quote(way + '/' if way.startswith('..') else './' + way)} && {command}"

    def step(self, command: str) -> str:
        """As `command`, but the next step of setup starts from the project's folder again."""
        moved = self.command(command)
        return moved if moved == command else f"({moved})"

    def gate(
        self, name: str, command: str, declared_in: Iterable[str], setup: Sequence[str] = ()
    ) -> Gate:
        files = tuple(dict.fromkeys(declared_in))
        return Gate(name, self.command(command), self.path, files, tuple(setup))


def _parse_yaml(text: str) -> object:
    if not text:  # Most projects lack the file, and the library is slow to import.
        return None
    import yaml

    try:
        return yaml.load(text, Loader=yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise ValueError from error


_PARSERS: dict[str, Callable[[str], object]] = {
    "json": json.loads,
    "toml": tomllib.loads,
    "yaml": _parse_yaml,
}


def value(values: object, *keys: str) -> object:
    for key in keys:
        values = values.get(key) if isinstance(values, dict) else None
    return values


def table(values: object, *keys: str) -> dict[str, Any]:
    found = value(values, *keys)
    return found if isinstance(found, dict) else {}


def texts(values: object, *keys: str) -> list[str]:
    found = value(values, *keys)
    return [item for item in found if isinstance(item, str)] if isinstance(found, list) else []
