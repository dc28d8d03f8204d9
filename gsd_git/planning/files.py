"""Where planning files are read from: a folder, a git tree, or either with changes."""

import codecs
import os
import stat
import time
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from gsd_git.errors import InputError
from gsd_git.paths import PathSet, lineage

if TYPE_CHECKING:
    from gsd_git.git.objects import Objects

MAX_FILE_BYTES = 4 * 1024 * 1024
# Some file systems keep times in steps this long, so a second edit could leave them as they are.
_CLOCK_STEP_SECONDS = 2


class Files(Protocol):
    def names(self, folder: str) -> dict[str, bool]:
        """The folder's entries, each with whether it is a folder. Empty if there is none."""

    def read(self, path: str) -> bytes | None:
        """The file's bytes. A source may stop one byte past MAX_FILE_BYTES."""

    def stamp(self, folder: str) -> str | None:
        """It changes whenever the folder's names or its own files do. None if that is not sure."""


class DiskFiles(NamedTuple):
    root: Path

    def names(self, folder: str) -> dict[str, bool]:
        try:
            with os.scandir(os.path.join(self.root, folder)) as entries:
                return {entry.name: entry.is_dir() for entry in entries}
        except (FileNotFoundError, NotADirectoryError):
            return {}

    def read(self, path: str) -> bytes | None:
        file = os.path.join(self.root, path)
        try:
            status = os.stat(file)
            if not stat.S_ISREG(status.st_mode):
                return None
            with open(file, "rb") as stream:
                return stream.read(min(status.st_size, MAX_FILE_BYTES) + 1)
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return None
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error

    def stamp(self, folder: str) -> str | None:
        """An edit may keep a file's size and mtime, but no program can put its ctime back."""
        settled = time.time() - _CLOCK_STEP_SECONDS
        try:
            with os.scandir(os.path.join(self.root, folder)) as entries:
                found = {entry.name: entry.stat() for entry in entries}
        except OSError:
            return None
        if any(each.st_ctime > settled for each in found.values()):
            return None
        return "/".join(
            f"{name} {each.st_ino} {each.st_size} {each.st_mtime_ns} {each.st_ctime_ns}"
            for name, each in found.items()
        )


class TreeFiles(NamedTuple):
    objects: "Objects"
    tree: str

    def names(self, folder: str) -> dict[str, bool]:
        id = _folder_id(self, folder)
        return self.objects.names(id) if id else {}

    def read(self, path: str) -> bytes | None:
        folder, _, name = path.rpartition("/")
        id = _folder_id(self, folder)
        found = self.objects.entry(id, name) if id else None
        return self.objects.blob(found.id) if found and found.is_file else None

    def stamp(self, folder: str) -> str | None:
        return _folder_id(self, folder)


@lru_cache(maxsize=16)
def _folder_id(files: TreeFiles, folder: str) -> str:
    """Empty if there is none. A folder's files are mostly read one after another."""
    found = files.objects.entry(files.tree, folder)
    return found.id if found and found.is_folder else ""


class NestedFiles(NamedTuple):
    """`outer`, except that some of its folders are read from elsewhere."""

    outer: Files
    inner: Mapping[str, Files]

    def source_of(self, path: str) -> tuple[Files, str]:
        folder = next((step for step in lineage(path) if step in self.inner), None)
        return (self.inner[folder], path[len(folder) + 1 :]) if folder else (self.outer, path)

    def names(self, folder: str) -> dict[str, bool]:
        source, rest = self.source_of(folder)
        steps = (step.rpartition("/") for path in self.inner for step in lineage(path))
        return source.names(rest) | {name: True for above, _, name in steps if above == folder}

    def read(self, path: str) -> bytes | None:
        source, rest = self.source_of(path)
        return source.read(rest)

    def stamp(self, folder: str) -> str | None:
        return None


class EditedFiles:
    """`base` as it would be after some changes, where None removes a file. Nothing is written."""

    def __init__(self, base: Files, changes: Mapping[str, bytes | None] | None = None) -> None:
        self._base = base
        self._changes: dict[str, bytes | None] = {}
        self._added: dict[str, dict[str, bool]] = {}
        self._removed: dict[str, set[str]] = {}
        self.update(changes or {})

    def update(self, changes: Mapping[str, bytes | None]) -> None:
        for path, content in changes.items():
            if content == self.read(path):
                continue
            self._changes[path] = content
            folder, _, name = path.rpartition("/")
            if content is None:
                self._removed.setdefault(folder, set()).add(name)
                continue
            self._removed.get(folder, set()).discard(name)
            for step in lineage(path):
                folder, _, name = step.rpartition("/")
                self._added.setdefault(folder, {})[name] = step != path

    def write(self, path: str, text: str) -> None:
        self.update({path: encode(text)})

    @property
    def written(self) -> dict[str, bytes]:
        return {path: content for path, content in self._changes.items() if content is not None}

    def names(self, folder: str) -> dict[str, bool]:
        found = self._base.names(folder) | self._added.get(folder, {})
        for name in self._removed.get(folder, ()):
            found.pop(name, None)
        return found

    def read(self, path: str) -> bytes | None:
        return self._changes[path] if path in self._changes else self._base.read(path)

    def stamp(self, folder: str) -> str | None:
        is_edited = folder in self._added or folder in self._removed
        return None if is_edited else self._base.stamp(folder)


class MovedFiles:
    """`base` as it would be once these files or folders had moved. None is to nowhere."""

    def __init__(self, base: Files, moves: Mapping[str, str | None]) -> None:
        self._base, self._gone = base, PathSet(moves)
        self._sources = {new: old for old, new in moves.items() if new}
        self._left = {step for old in moves for step in lineage(old)}

    def _source(self, path: str) -> str | None:
        if moved := next((step for step in lineage(path) if step in self._sources), None):
            return self._sources[moved] + path.removeprefix(moved)
        return None if path in self._gone else path

    def names(self, folder: str) -> dict[str, bool]:
        source = self._source(folder)
        found = {} if source is None else self._base.names(source)
        for name in [name for name in found if join(folder, name) in self._left]:
            path = join(folder, name)
            if self._source(path) is None or (found[name] and not self.names(path)):
                del found[name]
        for new, old in self._sources.items():
            if new.startswith(f"{folder}/"):
                name, inner, _ = new.removeprefix(f"{folder}/").partition("/")
                found[name] = bool(inner or self._base.names(old))
        return found

    def read(self, path: str) -> bytes | None:
        source = self._source(path)
        return None if source is None else self._base.read(source)

    def stamp(self, folder: str) -> str | None:
        return None


def join(*parts: str) -> str:
    return "/".join(part for part in parts if part)


def find(files: Files, folder: str, name: str) -> str | None:
    """The path of `name` in the folder, in whatever letter case it was saved."""
    matches = [found for found in files.names(folder) if found.lower() == name.lower()]
    return join(folder, name if name in matches else min(matches)) if matches else None


def path_of(files: Files, folder: str, name: str) -> str:
    """Where it is, or else where it would go."""
    return find(files, folder, name) or join(folder, name)


def read_text(files: Files, path: str | None) -> str | None:
    if not path or (content := files.read(path)) is None:
        return None
    return decode(content, path)


def decode(content: bytes, path: str) -> str:
    """Text that `encode` turns back into the same bytes. `path` is for errors."""
    if len(content) > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError(f"{path} is saved as UTF-16; save it as UTF-8")
    return content.decode(errors="surrogateescape")


def encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
