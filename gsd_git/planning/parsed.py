"""What this process has parsed, so that loading a project again parses only what changed."""

import hashlib
from collections.abc import Callable
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar, cast

from gsd_git.errors import InputError
from gsd_git.planning.files import Files

P = ParamSpec("P")
T = TypeVar("T")


class Parsed:
    """Files are read and compared every time, since an edit may keep their size and their time."""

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
        reading = _Reading([], [], [])
        value = parse(_Watched(files, reading), *args, **kwargs)
        self._latest[subject, parse] = _Answer((args, kwargs), reading, value)
        return value


class _Reading(NamedTuple):
    """All that a parser saw. A file that changed under it is here twice, and so never the same."""

    folders: list[tuple[str, dict[str, bool]]]
    digests: list[tuple[str, bytes | None]]
    unreadable: list[str]

    def is_same_in(self, files: Files) -> bool:
        try:
            return (
                not self.unreadable
                and all(files.names(folder) == names for folder, names in self.folders)
                and all(_digest(files.read(path)) == digest for path, digest in self.digests)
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

    def names(self, folder: str) -> dict[str, bool]:
        names = self.files.names(folder)
        self.reading.folders.append((folder, dict(names)))
        return names

    def read(self, path: str) -> bytes | None:
        try:
            content = self.files.read(path)
        except InputError:
            self.reading.unreadable.append(path)
            raise
        self.reading.digests.append((path, _digest(content)))
        return content


def _digest(content: bytes | None) -> bytes | None:
    return None if content is None else hashlib.sha256(content).digest()
