"""Paths in a repository, and which lie within which."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator


def lineage(path: str) -> Iterator[str]:
    """The path itself, then each folder above it."""
    while path:
        yield path
        path = path.rpartition("/")[0]


class PathSet:
    """Literal paths, where a folder stands for everything in it."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = {path.rstrip("/") for path in paths}

    def __bool__(self) -> bool:
        return bool(self._paths)

    def __contains__(self, path: str) -> bool:
        return not self._paths.isdisjoint(lineage(path))


def overlap(one: Collection[str], other: Collection[str]) -> bool:
    """Whether a path in either is, or is within, one in the other."""
    return any(map(PathSet(one).__contains__, other)) or any(map(PathSet(other).__contains__, one))


def may_overlap(one: Collection[str], other: Collection[str]) -> bool:
    """As `overlap`, whatever the letter case. A glob stands for all that begins as it does."""
    ours, theirs = tuple(map(_beginning, one)), tuple(map(_beginning, other))
    return any(each.startswith(theirs) for each in ours) or any(
        each.startswith(ours) for each in theirs
    )


def _beginning(path: str) -> str:
    if re.match(r"/|~|\.\./|\w:/", path):
        return ""  # It may be another way to write any path.
    fixed = re.split(r"[*?{]", f"{path.rstrip('/')}/")[0]
    return unicodedata.normalize("NFC", fixed).casefold()
