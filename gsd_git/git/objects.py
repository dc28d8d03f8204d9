"""Git objects through pygit2: reading trees, comparing them and building new ones."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, wraps
from pathlib import Path
from typing import NamedTuple, ParamSpec, TypeVar

import pygit2
from pygit2.enums import FileMode, ObjectType, Option

from gsd_git.errors import GsdError
from gsd_git.git.run import git

P = ParamSpec("P")
T = TypeVar("T")
_NEAREST = 200

# A partial clone lacks objects that a tree may still name.
pygit2.option(Option.ENABLE_STRICT_OBJECT_CREATION, False)


class Entry(NamedTuple):
    mode: int
    id: str

    @property
    def is_folder(self) -> bool:
        return self.mode == FileMode.TREE

    @property
    def is_file(self) -> bool:
        return self.mode in (FileMode.BLOB, FileMode.BLOB_EXECUTABLE)

    @property
    def is_symlink(self) -> bool:
        return self.mode == FileMode.LINK

    @property
    def is_submodule(self) -> bool:
        return self.mode == FileMode.COMMIT


def link_to(commit: str) -> Entry:
    """As a submodule is recorded."""
    return Entry(FileMode.COMMIT, commit)


def folder_of(tree: str) -> Entry:
    return Entry(FileMode.TREE, tree)


@dataclass(frozen=True)
class Change:
    path: str
    old: Entry | None
    new: Entry | None


def _reporting(write: Callable[P, T]) -> Callable[P, T]:
    @wraps(write)
    def reporting(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return write(*args, **kwargs)
        except pygit2.GitError as error:
            raise GsdError(f"could not write a git object: {error}") from error

    return reporting


class Objects:
    """Wherever a method takes a `tree`, the id of a commit serves too."""

    def __init__(self, worktree: Path, common_dir: Path, *, may_fetch: bool = True) -> None:
        """Without `may_fetch`, an object that a partial clone lacks is a KeyError."""
        self._worktree, self._may_fetch = worktree, may_fetch
        # Opening the repository itself fails under reftable; its object store alone does not.
        self._store = pygit2.Repository()
        self._store.set_odb(pygit2.Odb(str(common_dir / "objects")))
        # libgit2 keeps only small trees, and would parse a large folder for each path in it.
        self._tree = lru_cache(maxsize=64)(self._read_tree)
        self._entries = lru_cache(maxsize=64)(self._read_entries)

    def _get(self, id: str) -> pygit2.Object:
        if (found := self._store.get(id)) is not None:
            return found
        if self._may_fetch:
            git(self._worktree, "cat-file", "-e", id)  # A partial clone fetches it now.
        return self._store[id]

    def _read_tree(self, id: str) -> pygit2.Tree:
        found = self._get(id)
        if isinstance(found, pygit2.Commit):
            found = self._get(str(found.tree_id))
        assert isinstance(found, pygit2.Tree)
        return found

    def tree_id(self, tree: str) -> str:
        return str(self._tree(tree).id)

    def first_parents(self, commit: str, *, until: str) -> set[str]:
        """The commit and its nearest ancestors along the first parent, as far as they are here."""
        found = [commit]
        while found[-1] != until and len(found) < _NEAREST:
            latest = self._store.get(found[-1])
            if not isinstance(latest, pygit2.Commit) or not latest.parent_ids:
                break
            found.append(str(latest.parent_ids[0]))
        return set(found)

    def entry(self, tree: str, path: str) -> Entry | None:
        found = Entry(FileMode.TREE, tree)
        for name in filter(None, path.split("/")):
            if not found.is_folder or name not in (folder := self._tree(found.id)):
                return None
            item = folder[name]
            found = Entry(item.filemode, str(item.id))
        return found

    def entries(self, tree: str) -> Mapping[str, Entry]:
        return self._entries(tree)

    def _read_entries(self, tree: str) -> dict[str, Entry]:
        return {
            os.fsdecode(item.raw_name or b""): Entry(item.filemode, str(item.id))
            for item in self._tree(tree)
        }

    def names(self, tree: str) -> dict[str, bool]:
        """Each with whether it is a folder."""
        items = self._tree(tree)
        return {os.fsdecode(item.raw_name or b""): item.type_str == "tree" for item in items}

    def blob(self, id: str) -> bytes:
        return self._get(id).read_raw()

    def text(self, entry: Entry | None) -> str:
        """Empty for anything but a text file."""
        content = self.blob(entry.id) if entry and entry.is_file else b""
        return "" if b"\0" in content[:8000] else content.decode("utf-8-sig", errors="replace")

    def changes(self, old: str | None, new: str) -> list[Change]:
        """What differs, path by path. A rename is a deletion and an addition."""
        found: list[Change] = []
        pending: list[tuple[str, str | None, str | None]] = [("", old, new)]
        while pending:
            prefix, *trees = pending.pop()
            before, after = (self.entries(tree) if tree else {} for tree in trees)
            for name in {name for name, _ in before.items() ^ after.items()}:
                pair = before.get(name), after.get(name)
                folders = [side.id if side and side.is_folder else None for side in pair]
                leaves = [side if side and not side.is_folder else None for side in pair]
                if any(folders):
                    pending.append((f"{prefix}{name}/", folders[0], folders[1]))
                if any(leaves):
                    found.append(Change(prefix + name, leaves[0], leaves[1]))
        return sorted(found, key=lambda change: change.path)

    @_reporting
    def write_file(self, content: bytes) -> Entry:
        return Entry(FileMode.BLOB, str(self._store.odb.write(ObjectType.BLOB, content)))

    @_reporting
    def edit(self, tree: str | None, edits: Mapping[str, Entry | None]) -> str:
        """The tree with these paths set, or removed where the value is None."""
        return self._edit(tree, edits) or str(self._store.TreeBuilder().write())

    def _edit(self, tree: str | None, edits: Mapping[str, Entry | None]) -> str | None:
        builder = self._store.TreeBuilder(self._tree(tree)) if tree else self._store.TreeBuilder()
        here: dict[str, Entry | None] = {}
        below: dict[str, dict[str, Entry | None]] = {}
        for path, entry in edits.items():
            name, _, rest = path.partition("/")
            if rest:
                below.setdefault(name, {})[rest] = entry
            else:
                here[name] = entry
        for name, inner in below.items():
            old = self.entry(tree, name) if tree else None
            folder = old.id if old and old.is_folder else None
            if new := self._edit(folder, inner):
                here[name] = Entry(FileMode.TREE, new)
            elif folder:
                here.setdefault(name, None)
        for name, entry in here.items():
            if entry:
                builder.insert(name, pygit2.Oid(hex=entry.id), FileMode(entry.mode))
            elif tree and name in self._tree(tree):
                builder.remove(name)
        return str(builder.write()) if len(builder) else None

    @_reporting
    def draft_commit(self, tree: str, parents: Sequence[str], message: str = "Trial\n") -> str:
        """An unsigned commit for a trial merge or a snapshot. These never reach a branch."""
        author = pygit2.Signature("git gsd", "git-gsd@localhost")
        ids = [pygit2.Oid(hex=parent) for parent in parents]
        return str(
            self._store.create_commit(None, author, author, message, self._tree(tree).id, ids)
        )
