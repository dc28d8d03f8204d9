"""Files, copied as they are on disk. None enters git, where it could be filtered or pushed."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from gsd_git.errors import GsdError
from gsd_git.git.copying import clone, copy_on_write
from gsd_git.git.run import git
from gsd_git.guards.safety_copy.listing import Listing, blob_id
from gsd_git.guards.safety_copy.part import Difference, Part, Saved

# Past these, files are hard-linked, which takes no time and no space.
MOST_BYTES, MOST_FILES = 128 << 20, 2000
_CHUNK = 1 << 20
# Logs and notes grow, and nothing is lost by that.
_GROWS = (".log", ".out", ".jsonl", ".md")


class _Files(Part):
    """Each has the `stamp` that it had, or None if the person had deleted it."""

    @property
    def root(self) -> Path:
        return self.repo.path

    @cached_property
    def _made(self) -> set[str]:
        return set()

    def _copy_of(self, path: str, folder: Path | None = None) -> str:
        inside = f".git/other-worktrees{path}" if path.startswith("/") else path
        return f"{folder or self.folder}/{inside}"

    def _copy_all(self, always: Iterable[str], *groups: Iterable[str]) -> dict[str, Any]:
        """The groups get what room there is, in turn, and within each the nearest files first."""
        saved: dict[str, Any] = {}
        room, top = MOST_BYTES, str(self.root)
        for group in (always, *groups):
            found = {path: _status(os.path.join(top, path)) for path in group if path not in saved}
            saved |= {
                path: {"stamp": None} for path in found if not found[path] and group is always
            }
            files = {path: each for path, each in found.items() if each and _is_file(each)}
            for path in sorted(files, key=lambda path: (path.count("/"), files[path].st_size)):
                size = files[path].st_size
                fits = group is always or (size <= room and len(saved) < MOST_FILES)
                room -= size if fits else 0
                # It may be unreadable, or have just gone.
                with suppress(PermissionError, FileNotFoundError):
                    self._keep(os.path.join(top, path), self._copy_of(path), size, fits=fits)
                    saved[path] = {"stamp": _stamp(files[path])}
        return saved

    def _keep(self, file: str, copy: str, size: int, *, fits: bool) -> None:
        if (folder := os.path.dirname(copy)) not in self._made:
            os.makedirs(folder, exist_ok=True)
            self._made.add(folder)
        if not fits:
            if size > _CHUNK:
                if clone(Path(file), Path(copy)):
                    return
                Path(copy).unlink(missing_ok=True)
            with suppress(OSError):
                os.link(file, copy, follow_symlinks=False)
                return
        _copy(Path(file), Path(copy))

    def share(self, saved: Saved, folder: Path) -> None:
        for path in saved:
            if os.path.lexists(self._copy_of(path)):
                self._keep(self._copy_of(path), self._copy_of(path, folder), 0, fits=False)

    def compare(self, saved: Saved) -> Iterator[Difference]:
        top = str(self.root)
        for path, was in saved.items():
            now = _status(os.path.join(top, path))
            if (now and _stamp(now)) == was["stamp"] or self._is_alike(path, was, now):
                continue
            found = self._difference(path, was, is_gone=not now)
            # Somebody may be at work in another worktree, so only what vanishes there counts.
            if found.has_vanished or not path.startswith("/"):
                yield found._replace(has_copy=not self._is_spoilt(path, was))

    def _difference(self, path: str, was: Any, *, is_gone: bool) -> Difference:
        return Difference(self.kind, path, path, path, is_gone)

    def _is_alike(self, path: str, was: Any, now: os.stat_result | None) -> bool:
        if not now or not was["stamp"]:
            return False
        may_grow = "blob" not in was and path.endswith(_GROWS)
        if self._is_spoilt(path, was):
            return may_grow and now.st_size > was["stamp"][2]
        file, copy = self.root / path, Path(self._copy_of(path))
        then = copy.lstat()
        if now.st_mode != then.st_mode:
            return False
        if stat.S_ISLNK(now.st_mode):
            return file.readlink() == copy.readlink()
        return (may_grow or now.st_size == then.st_size) and _starts_with(file, copy)

    def _is_spoilt(self, path: str, was: Any) -> bool:
        """Whether the copy is a hard link, and has been written through."""
        copy = _status(self._copy_of(path))
        return bool(
            copy and copy.st_ino == was["stamp"][0] and _stamp(copy)[2:] != was["stamp"][2:]
        )

    def put_back(self, name: str, was: Any) -> None:
        file = self.root / name
        if file.is_dir() and not file.is_symlink():
            raise GsdError("a folder is there now")
        if not was["stamp"]:
            file.unlink(missing_ok=True)
            return
        if self._is_spoilt(name, was):
            raise GsdError("it was only hard-linked, and has been written over in place")
        draft = file.with_name(f".{os.urandom(4).hex()}.gsd-draft")
        draft.parent.mkdir(parents=True, exist_ok=True)
        _copy(Path(self._copy_of(name)), draft)
        self._adjust(name, was, draft)
        draft.replace(file)

    def _adjust(self, name: str, was: Any, draft: Path) -> None:
        """Just before the draft takes the file's place."""


class CheckoutFiles(_Files):
    """A tracked one also has the `blob` that was committed."""

    kind = "files"

    def take(self, listing: Listing) -> dict[str, Any]:
        groups = (listing.ignored, listing.untracked, listing.in_folders)
        saved = self._copy_all(listing.edited, *groups)
        for path in saved.keys() & listing.edited.keys():
            saved[path]["blob"] = listing.edited[path]
        return saved

    def _is_alike(self, path: str, was: Any, now: os.stat_result | None) -> bool:
        # A nested repository's own files matter only if all of it has gone.
        repository, is_inside, _ = path.partition("/.git/")
        if is_inside and os.path.exists(self.root / repository / ".git/HEAD"):
            return True
        return super()._is_alike(path, was, now)

    def _difference(self, path: str, was: Any, *, is_gone: bool) -> Difference:
        if not was.get("blob"):
            return super()._difference(path, was, is_gone=is_gone)
        label = f"your {'edits to' if was['stamp'] else 'deletion of'} {path}"
        is_reset = False
        with suppress(OSError):
            content = (self.root / path).read_bytes()
            is_reset = was["blob"] in map(blob_id, (content, content.replace(b"\r\n", b"\n")))
        return Difference(self.kind, path, path, label, is_gone or is_reset)

    def _adjust(self, name: str, was: Any, draft: Path) -> None:
        if draft.parent.name == ".git" and name.endswith("/HEAD"):
            (draft.parent / "refs").mkdir(exist_ok=True)  # Git needs it even when it is empty.
        # Work may have landed in this file since. The edit goes on top of that, if it can.
        objects = self.repo.objects
        then, now = (objects.entry(head, name) for head in (self.head, self.repo.head()))
        if was.get("blob") and then and now and then != now and then.is_file and now.is_file:
            with NamedTemporaryFile() as base, NamedTemporaryFile() as theirs:
                Path(base.name).write_bytes(objects.blob(then.id))
                Path(theirs.name).write_bytes(objects.blob(now.id))
                args = ("merge-file", "-p", str(draft), base.name, theirs.name)
                merged = git(self.repo.path, *args, ok=None)
            if not merged.code and not draft.is_symlink():
                draft.write_bytes(os.fsencode(merged.out))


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


def _status(file: str) -> os.stat_result | None:
    try:
        return os.lstat(file)
    except OSError:
        return None


def _is_file(status: os.stat_result) -> bool:
    return stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)


def _stamp(status: os.stat_result) -> list[int]:
    """Without the time of its last change of status, which a hard link moves."""
    return [status.st_ino, status.st_mode, status.st_size, status.st_mtime_ns]


def _copy(file: Path, copy: Path) -> None:
    if file.is_symlink():
        copy.symlink_to(file.readlink())
    else:
        copy_on_write(file, copy)


def _starts_with(file: Path, start: Path) -> bool:
    with suppress(OSError), file.open("rb") as whole, start.open("rb") as beginning:
        chunks = iter(lambda: beginning.read(_CHUNK), b"")
        return all(whole.read(len(chunk)) == chunk for chunk in chunks)
    return False
