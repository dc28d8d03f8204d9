"""What package.json, pyproject.toml and Cargo.toml say, and the three-way merge of that."""

import json
import re
import tomllib
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from gsd_git.checks.detect.node_workspaces import NEEDS
from gsd_git.landing.dependencies.pieces import changed, numbered
from gsd_git.landing.dependencies.syntax import python_name, requirement

Path = tuple[str, ...]
# Each dependency's version, by the section that has it.
Dependencies = dict[str, set[tuple[Path, str]]]

_OF_CARGO = ("dependencies", "dev-dependencies", "build-dependencies")
_SECTIONS = {
    "package.json": NEEDS,
    "Cargo.toml": (
        *_OF_CARGO,
        *(f"target.*.{each}" for each in _OF_CARGO),
        "workspace.dependencies",
    ),
    "pyproject.toml": (
        *("project.dependencies", "project.optional-dependencies.*", "dependency-groups.*"),
        *("tool.uv.dev-dependencies", "tool.poetry.dependencies", "tool.poetry.dev-dependencies"),
        *("tool.poetry.group.*.dependencies", "tool.uv.sources"),
    ),
}
# Lists in which the order means nothing. Any other list is one value.
_SETS = frozenset(
    ("members", "workspaces", "features", "extras", "bundleDependencies", "bundledDependencies")
) | {"onlyBuiltDependencies"}
_NOT_THE_VERSION = ("features", "default-features", "extras", "optional", "workspace")
_SOURCES = ("path", "git", "url", "file", "source", "registry", "package")
# What it means to leave these out of a dependency.
_DEFAULTS = {"default-features": True, "optional": False, "workspace": False}
# JSON has a null of its own.
_ABSENT: Any = object()


class Conflict(Exception):
    """The two sides really disagree. The text says about what, if that is known."""


class Manifest:
    """One kind of manifest. Its values are tables all the way down, wherever that makes sense."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._sections = [section.split(".") for section in _SECTIONS[name]]

    def read(self, text: str) -> Any:
        """Raises ValueError."""
        if self._name.endswith(".toml"):
            return self._keyed(tomllib.loads(text), ())
        return self._keyed(json.loads(text or "{}", object_pairs_hook=_each_key_once), ())

    def _is_section(self, path: Path, *, or_above: bool = False) -> bool:
        return any(
            (len(path) == len(section) or (or_above and len(path) < len(section)))
            and all(wanted in ("*", step) for wanted, step in zip(section, path, strict=False))
            for section in self._sections
        )

    def _keyed(self, value: Any, path: Path) -> Any:
        is_python = self._name == "pyproject.toml" and self._is_section(path)
        if isinstance(value, str) and self._name.endswith(".toml") and self._is_section(path[:-1]):
            return {"version": value}
        if isinstance(value, dict):
            spell = python_name if is_python else str
            return _table((spell(key), self._keyed(v, (*path, key))) for key, v in value.items())
        if isinstance(value, list) and is_python:
            return _table(_python_entry(str(each)) for each in value)
        if isinstance(value, list) and not _SETS.isdisjoint(path[-2:]):
            return dict.fromkeys(map(str, value), True)
        return value

    def _entries(self, values: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
        """Every value outside the sections, and every dependency in them."""
        if isinstance(values, dict) and self._is_section(path, or_above=True):
            for key, each in values.items():
                yield from self._entries(each, (*path, key))
        else:
            yield path, values

    def places(self, values: Any) -> set[Path]:
        return {path for path, _ in self._entries(values)}

    def needs(self, values: Any) -> dict[Path, Any]:
        return {path: each for path, each in self._entries(values) if self._is_section(path[:-1])}

    def differences(self, one: Any, other: Any) -> list[str]:
        ours, theirs = dict(self._entries(one)), dict(self._entries(other))
        return [".".join(path) for path in ours | theirs if ours.get(path) != theirs.get(path)]

    def only_adds_dependencies(self, old: Any, new: Any, locked: Collection[str]) -> bool:
        before, after = dict(self._entries(old)), dict(self._entries(new))
        added = {path for path in after.keys() - before.keys() if self._is_section(path[:-1])}
        listed, in_lock = self.dependencies(old), set(map(python_name, locked))
        for path in added:
            name, version = path[-1].partition(";")[0], _version(after[path])
            known = {version for _, version in listed.get(name, ())}
            # A second mention can override the first, and a source what is locked.
            if known and (path[-2] == "sources" or version not in {"", *known}):
                return False
            if not known and python_name(name) in in_lock and _has_source(path, after[path]):
                return False
        return before == {path: each for path, each in after.items() if path not in added}

    def dependencies(self, values: Any) -> Dependencies:
        found: Dependencies = {}
        for path, each in self.needs(values).items():
            found.setdefault(path[-1].partition(";")[0], set()).add((path[:-1], _version(each)))
        return found

    def merge(self, base: Any, ours: Any, theirs: Any, path: Path = ()) -> Any:
        """Raises Conflict."""
        if ours == theirs or base in (ours, theirs):
            return changed(base, ours, theirs)
        sides: list[Any] = [{} if base is _ABSENT else base, ours, theirs]
        if self._is_section(path, or_above=True):  # Tools take out a section that is empty.
            sides = [{} if side is _ABSENT else side for side in sides]
        if not all(isinstance(side, dict) for side in sides):
            raise Conflict(f"both change {'.'.join(path)}")
        if base is _ABSENT and self._is_section(path[:-1]):
            for key, default in _DEFAULTS.items():
                if ours.get(key, default) != theirs.get(key, default):
                    raise Conflict(f"both add {path[-1]}, but differ on `{key}`")
        if path[:1] in (("exports",), ("imports",)) and _both_add_conditions(*sides):
            raise Conflict(f"both add to {'.'.join(path)}, where the order matters")
        kept = {}
        for key in sides[1] | sides[2]:
            old, one, other = (side.get(key, _ABSENT) for side in sides)
            if (merged := self.merge(old, one, other, (*path, key))) is not _ABSENT:
                kept[key] = merged
        return kept if kept or _ABSENT not in (ours, theirs) else _ABSENT


def _both_add_conditions(base: Iterable[str], *sides: Iterable[str]) -> bool:
    """Node takes the first condition that fits. Paths, which start with . or #, have no order."""
    one, other = ({key for key in side if key[:1] not in ".#"}.difference(base) for side in sides)
    return bool(one - other and other - one)


def _table(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """A name that comes again gets a key of its own."""
    return {key + ";" * count: each for (key, count), each in numbered(pairs).items()}


def _each_key_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Some people write comments under the key `//`, as often as they like."""
    names = [name for name, _ in pairs if not name.startswith("//")]
    if len(set(names)) < len(names):
        raise ValueError("a key comes twice")
    return dict(pairs)


def _python_entry(text: str) -> tuple[str, dict[str, Any]]:
    name, versions, marker = requirement(text)
    extras = text.partition(";")[0].partition("[")[2].partition("]")[0].replace(" ", "")
    return name + marker, {"version": versions, "extras": sorted(extras.split(","))}


def _version(entry: Any) -> str:
    if isinstance(entry, dict):
        entry = " ".join(str(entry[key]) for key in sorted(entry) if key not in _NOT_THE_VERSION)
    return "" if entry == "*" else str(entry)


def _has_source(path: Path, entry: Any) -> bool:
    """Whether it is anything but the registry's package of that name."""
    table = entry if isinstance(entry, dict) else {"version": entry}
    is_place = re.search(r"[:/@]|^\.|\.t(ar|gz)$", str(table.get("version")))
    return path[-2] == "sources" or bool(is_place or table.keys() & _SOURCES)


def require_agreement(base: Dependencies, ours: Dependencies, theirs: Dependencies) -> None:
    """Raises Conflict, naming every dependency on which they differ."""
    found = []
    for name in sorted(ours.keys() | theirs.keys()):
        sides = [side.get(name, set()) for side in (base, ours, theirs)]
        if sides[0] in sides[1:]:
            continue
        old, one, other = (" and ".join(sorted({v for _, v in side if v})) for side in sides)
        before, *after = ({".".join(path) for path, _ in side} for side in sides)
        if not all(after):
            found.append(f"{name} is changed on one side and removed on the other")
        elif one and other and len({old, one, other}) == 3:
            found.append(f"{name} is {one} on one side and {other} on the other")
        # npm would then leave it out in production.
        elif not before and sorted(map(sorted, after)) == [["dependencies"], ["devDependencies"]]:
            found.append(f"{name} is in dependencies on one side and devDependencies on the other")
    if found:
        raise Conflict("; ".join(found))
