"""Files, copied as they are on disk. None enters git, where it could be filtered or pushed."""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from gsd_git.errors import GsdError
from gsd_git.git.copying import copy_on_write
from gsd_git.guards.safety_copy.listing import Listing
from gsd_git.guards.safety_copy.part import Difference, Part, Saved

# Past these, files are hard-linked, which takes no time and no space.
MOST_BYTES, MOST_FILES = 128 << 20, 2000
_CHUNK = 1 << 20


class _Files(Part):
    """Each has the `stamp` that it had, or None if the person had deleted it."""

    @property
    def root(self) -> Path:
        return self.repo.path

    def _copy_all(self, *groups: Sequence[str]) -> dict[str, Any]:
        saved: dict[str, Any] = {}
        room = MOST_BYTES
        for group in groups:
            found = {path: _status(self.root / path) for path in group}
            saved |= {path: {"stamp": None} for path, status in found.items() if not status}
            sizes = {path: each.st_size for path, each in found.items() if each and _is_file(each)}
            for number, path in enumerate(sorted(sizes, key=sizes.__getitem__), len(saved)):
                room -= sizes[path]
                # It may be unreadable, or have just gone.
                with suppress(PermissionError, FileNotFoundError):
                    is_linked = room < 0 or number >= MOST_FILES
                    saved[path] = {"stamp": self._copy_one(path, is_linked=is_linked)}
            room = max(room, 0)
        return saved

    def _copy_one(self, path: str, *, is_linked: bool) -> list[int]:
        file, copy = self.root / path, self.folder / path
        # Read first, so that an edit made during the copying is seen.
        stamp = _stamp(file.lstat())
        if is_linked:
            with suppress(OSError):
                _link(file, copy)
                return stamp
        _copy(file, copy)
        return stamp

    def share(self, saved: Saved, folder: Path) -> None:
        for path in saved:
            if os.path.lexists(self.folder / path):
                try:
                    _link(self.folder / path, folder / path)
                except OSError:
                    _copy(self.folder / path, folder / path)

    def compare(self, saved: Saved) -> Iterator[Difference]:
        for path, was in saved.items():
            if not self._is_as_it_was(path, was):
                is_gone = not os.path.lexists(self.root / path)
                yield self._difference(path, was, is_gone=is_gone)

    def _difference(self, path: str, was: Any, *, is_gone: bool) -> Difference:
        return Difference(self.kind, path, path, path, is_gone)

    def _is_as_it_was(self, path: str, was: Any) -> bool:
        file, copy = self.root / path, self.folder / path
        now = _status(file)
        if not now or not was["stamp"]:
            return not now and not was["stamp"]
        if _stamp(now) == was["stamp"]:
            return True
        then = copy.lstat()
        if now.st_mode != then.st_mode or os.path.samestat(now, then):
            return False
        if stat.S_ISLNK(now.st_mode):
            return file.readlink() == copy.readlink()
        # Logs grow, and nothing is lost by that.
        is_long_enough = (
            now.st_size >= then.st_size if was.get("ignored") else now.st_size == then.st_size
        )
        return is_long_enough and _starts_with(file, copy)

    def put_back(self, name: str, was: Any) -> None:
        file, copy = self.root / name, self.folder / name
        if file.is_dir() and not file.is_symlink():
            raise GsdError("a folder is there now")
        if not was["stamp"]:
            file.unlink(missing_ok=True)
        elif _stamp(copy.lstat())[0] == was["stamp"][0] and _stamp(copy.lstat()) != was["stamp"]:
            raise GsdError("it was too large to copy, and has been written over in place")
        else:
            draft = file.with_name(f".{os.urandom(4).hex()}.gsd-draft")
            _copy(copy, draft)
            draft.replace(file)


class CheckoutFiles(_Files):
    kind = "files"

    def take(self, listing: Listing) -> dict[str, Any]:
        saved = self._copy_all(listing.uncommitted, listing.ignored)
        for path in saved.keys() & set(listing.ignored):
            saved[path]["ignored"] = True
        return saved

    def _is_as_it_was(self, path: str, was: Any) -> bool:
        # A nested repository's own files matter only if all of it has gone.
        repository, is_inside, _ = path.partition("/.git/")
        if is_inside and os.path.exists(self.root / repository / ".git/HEAD"):
            return True
        return super()._is_as_it_was(path, was)

    def _difference(self, path: str, was: Any, *, is_gone: bool) -> Difference:
        objects = self.repo.objects
        committed = objects.entry(self.head, path)
        if not committed:
            return Difference(self.kind, path, path, path, is_gone)
        is_reset = objects.entry(self.repo.head(), path) == committed and path not in self._edited
        label = f"your {'edits to' if was['stamp'] else 'deletion of'} {path}"
        return Difference(self.kind, path, path, label, is_gone or is_reset)

    def compare(self, saved: Saved) -> Iterator[Difference]:
        vars(self).pop("_edited", None)
        return super().compare(saved)

    @cached_property
    def _edited(self) -> set[str]:
        return set(self.repo.status().uncommitted)


class GitFiles(_Files):
    """What people keep in the git dir."""

    kind = "git"

    @property
    def root(self) -> Path:
        return self.repo.common_dir

    def take(self, listing: Listing) -> dict[str, Any]:
        hooks = [each for each in self.root.glob("hooks/*") if each.suffix != ".sample"]
        found = [*hooks, *self.root.glob("info/exclude"), *self.root.glob("info/attributes")]
        return self._copy_all([str(file.relative_to(self.root)) for file in found])

    def _difference(self, path: str, was: Any, *, is_gone: bool) -> Difference:
        return Difference(self.kind, path, f".git/{path}", f".git/{path}", is_gone)


def _status(file: Path) -> os.stat_result | None:
    with suppress(OSError):
        return file.lstat()
    return None


def _is_file(status: os.stat_result) -> bool:
    return stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)


def _stamp(status: os.stat_result) -> list[int]:
    """Without the time of its last change of status, which a hard link moves."""
    return [status.st_ino, status.st_mode, status.st_size, status.st_mtime_ns]


def _link(file: Path, copy: Path) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    os.link(file, copy, follow_symlinks=False)


def _copy(file: Path, copy: Path) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    if file.is_symlink():
        copy.symlink_to(file.readlink())
    else:
        copy_on_write(file, copy)


def _starts_with(file: Path, start: Path) -> bool:
    with suppress(OSError), file.open("rb") as whole, start.open("rb") as beginning:
        chunks = iter(lambda: beginning.read(_CHUNK), b"")
        return all(whole.read(len(chunk)) == chunk for chunk in chunks)
    return False
