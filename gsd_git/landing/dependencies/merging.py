"""Git's merge of two commits, with manifests merged by key and lock files ready to be made."""

import posixpath
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from gsd_git.checks.definitions import nearest_locks
from gsd_git.checks.detect import lock_command
from gsd_git.git.objects import Entry, Objects
from gsd_git.git.repo import Repo
from gsd_git.landing.dependencies.locks import LOCKS, with_both_sides
from gsd_git.landing.dependencies.manifests import (
    MANIFESTS,
    as_text,
    changes_dependencies,
    has_crlf,
    merge_manifest,
)
from gsd_git.landing.dependencies.values import Conflict
from gsd_git.planning.files import TreeFiles, join
from gsd_git.wording import one_line


class Lock(NamedTuple):
    path: str
    # Run in its folder, this makes it again.
    command: str
    # As the base, ours and theirs have it, if both have changed it.
    sides: tuple[bytes, ...] = ()

    def starting_point(self, strayed: Collection[str] = ()) -> bytes:
        try:
            base, ours, theirs = map(as_text, self.sides)
            text = with_both_sides(posixpath.basename(self.path), base, ours, theirs, strayed)
            return text.replace("\n", "\r\n" if has_crlf(self.sides[1]) else "\n").encode()
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return self.sides[1]


@dataclass
class Merge:
    ours: str
    theirs: str
    tree: str
    # None if it is clean. Git has conflicts that name no path.
    conflicts: list[str] | None
    # The lock files that are yet to be made. Until then, `tree` has both sides' versions in them.
    locks: list[Lock] = field(default_factory=list)
    # The files that code has written.
    written: list[str] = field(default_factory=list)
    # For people: what code did, why it could not do the rest, and what a tool printed.
    notes: list[str] = field(default_factory=list)
    causes: list[str] = field(default_factory=list)
    output: str = ""

    def write(self, objects: Objects, path: str, content: bytes) -> None:
        old, new = objects.entry(self.tree, path), objects.write_file(content)
        self.tree = objects.edit(self.tree, {path: Entry((old or new).mode, new.id)})
        self.written.append(path)
        if self.conflicts:
            self.conflicts = [each for each in self.conflicts if each != path] or None

    def give_up(self, path: str, cause: str) -> None:
        self.conflicts = sorted({*(self.conflicts or ()), path})
        self.causes += [cause] if cause else []

    def conflicts_outside(self, paths: Iterable[str]) -> bool:
        return self.conflicts == [] or bool(set(self.conflicts or ()).difference(paths))

    def with_causes(self, text: str) -> str:
        return f"{text}: {one_line('; '.join(self.causes), 1000)}" if self.causes else text


def merge_commits(repo: Repo, ours: str, theirs: str, base: str | None = None) -> Merge:
    """It runs no package manager. A repository on trial cannot find their `base` by itself."""
    objects = repo.objects
    merge = Merge(ours, theirs, *repo.merge_trees(ours, theirs))
    differing = _differing(repo, ours, theirs, base)
    contested = {path: sides for path, sides in differing.items() if _both_changed(sides)}
    for path, sides in contested.items():
        if posixpath.basename(path) in MANIFESTS:
            _merge_manifest(objects, merge, path, sides)
    files = TreeFiles(objects, merge.tree)
    for path in dict.fromkeys(_stale_locks(files, differing)):
        if command := lock_command(files, *posixpath.split(path)):
            lock = Lock(path, command, tuple(contested.get(path, ())))
            if lock.sides:
                merge.write(objects, path, lock.starting_point())
            merge.locks.append(lock)
    return merge


def _differing(repo: Repo, ours: str, theirs: str, base: str | None) -> dict[str, list[bytes]]:
    """Manifests and lock files, as the base and each side have them. Git may see no conflict."""
    objects, found = repo.objects, {}
    for change in objects.changes(ours, theirs):
        if posixpath.basename(change.path) not in (*MANIFESTS, *LOCKS):
            continue
        base = base or repo.merge_base(ours, theirs)
        old, *new = sides = (base and objects.entry(base, change.path), change.old, change.new)
        is_deleted = old and not all(new)
        if not is_deleted and all(side.is_file for side in sides if side):
            found[change.path] = [objects.blob(side.id) if side else b"" for side in sides]
    return found


def _both_changed(sides: list[bytes]) -> bool:
    return len(set(sides)) == 3


def _stale_locks(files: TreeFiles, differing: dict[str, list[bytes]]) -> Iterator[str]:
    for path, sides in differing.items():
        folder, name = posixpath.split(path)
        # Versions are locked in go.mod too.
        if _both_changed(sides) and name in (*LOCKS, "go.mod"):
            yield join(folder, "go.sum") if name == "go.mod" else path
        elif name in MANIFESTS:
            for lock in differing.keys() & nearest_locks(files, path):
                old, *new = differing[lock]
                # One side has made it, without knowing what the other needs.
                if old in new and changes_dependencies(name, sides[0], sides[1 + new.index(old)]):
                    yield lock


def _merge_manifest(objects: Objects, merge: Merge, path: str, sides: list[bytes]) -> None:
    is_clean = path not in (merge.conflicts or ())
    by_git = TreeFiles(objects, merge.tree).read(path) if is_clean else None
    base, ours, theirs = sides
    try:
        merged = merge_manifest(posixpath.basename(path), base, ours, theirs, by_git)
    except Conflict as conflict:
        merge.give_up(path, str(conflict))
        return
    if merged != by_git:
        merge.write(objects, path, merged)
        merge.notes.append(f"merged both sides' changes to {path} by key")
