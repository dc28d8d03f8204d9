"""What this process has parsed, so that loading a project again parses only what changed."""

import hashlib
from collections.abc import Callable
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar, cast

from gsd_git.errors import InputError
from gsd_git.planning.files import Files

P = ParamSpec("P")
T = TypeVar("T")


class Parsed:
    """Files are read and compared again unless their folder has a stamp that is known."""

    def __init__(self) -> None:
        self._latest: dict[object, _Answer] = {}

    def get(
        self,
        subject: str,
        parse: Callable[Concatenate[Files, P], T],
        files: Files,
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> T:
        """`parse` uses nothing but its arguments, and nobody changes what it gives.

        Only the latest answer about each subject, a file or a folder, is kept.
        """
        known = self._latest.get((subject, parse))
        if known and known.arguments == (args, kwargs) and known.reading.is_same_in(files):
            return cast(T, known.value)
        reading = _Reading({}, [])
        value = parse(_Watched(files, reading), *args, **kwargs)
        self._latest[subject, parse] = _Answer((args, kwargs), reading, value)
        return value


class _Folder(NamedTuple):
    """What a parser saw in one. A file that changed under it is here twice, so never the same."""

    listings: list[dict[str, bool]]
    digests: set[tuple[str, bytes | None]]
    # Those that it has had while it held just this: in the checkout, and in git.
    stamps: set[str | None]

    def is_same_in(self, files: Files, folder: str) -> bool:
        stamp = files.stamp(folder)
        if stamp is not None and stamp in self.stamps:
            return True
        if any(files.names(folder) != names for names in self.listings):
            return False
        if any(_digest(files.read(path)) != digest for path, digest in self.digests):
            return False
        self.stamps.add(stamp)
        return True


class _Reading(NamedTuple):
    """All that a parser saw."""

    folders: dict[str, _Folder]
    unreadable: list[str]

    def is_same_in(self, files: Files) -> bool:
        try:
            return not self.unreadable and all(
                seen.is_same_in(files, folder) for folder, seen in self.folders.items()
            )
        except InputError:
            return False


class _Answer(NamedTuple):
    arguments: object
    reading: _Reading
    value: Any


class _Watched(NamedTuple):
    files: Files
    reading: _Reading

    def _seen_in(self, folder: str) -> _Folder:
        """The stamp is taken before anything is read, so an edit in between outdates it."""
        if folder not in self.reading.folders:
            self.reading.folders[folder] = _Folder([], set(), {self.files.stamp(folder)})
        return self.reading.folders[folder]

    def names(self, folder: str) -> dict[str, bool]:
        seen = self._seen_in(folder)
        names = self.files.names(folder)
        seen.listings.append(dict(names))
        return names

    def read(self, path: str) -> bytes | None:
        seen = self._seen_in(path.rpartition("/")[0])
        try:
            content = self.files.read(path)
        except InputError:
            self.reading.unreadable.append(path)
            raise
        seen.digests.add((path, _digest(content)))
        return content

    def stamp(self, folder: str) -> str | None:
        return None  # Whatever a parser depends on, it has to read.


def _digest(content: bytes | None) -> bytes | None:
    return None if content is None else hashlib.sha256(content).digest()
