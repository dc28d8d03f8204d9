"""Copies of a workspace's members, side by side, to which agents' worktrees have links.

All agents that want the same commits share one set, whichever run they belong to. A set takes
no newcomers from another wave once it has been written in, and goes when nothing links to it.
"""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import NamedTuple, Protocol

from gsd_git.errors import GsdError
from gsd_git.git import ignored, linked_worktrees
from gsd_git.git.repo import Repo
from gsd_git.project.context import Context
from gsd_git.project.manifest import Workspace
from gsd_git.project.repositories import open_members
from gsd_git.project.secrets import load_secrets
from gsd_git.storage import digest, locked, read_json, replace_file, write_json
from gsd_git.store.records import WorkRecord, slug
from gsd_git.worktrees import links
from gsd_git.worktrees.child_pool import show_children
from gsd_git.worktrees.filling import fill
from gsd_git.worktrees.location import default_parent
from gsd_git.worktrees.pool import Pool
from gsd_git.worktrees.root_files import copy_root_files
from gsd_git.worktrees.sibling_changes import Changes

_LOCK_REASON = "git gsd: copy for agents in other members"


class Version(Protocol):
    """What one member's copy is to have."""

    member: Context

    @property
    def held(self) -> Sequence[WorkRecord]:
        """The work in it that has not landed."""

    @property
    def key(self) -> str:
        """The same for versions that have the same files."""

    def commit(self) -> str: ...


class CopySet(NamedTuple):
    folder: Path

    @property
    def members(self) -> Path:
        return self.folder / "members"

    @property
    def _commits(self) -> Path:
        """It exists while every copy is whole."""
        return self.folder / "commits.json"

    @property
    def _started(self) -> Path:
        """What is older than this file is setup's, or has been saved."""
        return self.folder / "started"

    @property
    def _closed(self) -> Path:
        return self.folder / "closed"

    @property
    def is_open(self) -> bool:
        return self._commits.exists() and not self._closed.exists()

    def locked(self) -> AbstractContextManager[None]:
        return _locked(self.folder.parent)

    def make(self, workspace: Workspace, versions: Mapping[str, Version]) -> None:
        self.members.mkdir(parents=True)
        copy_root_files(workspace, self.members)
        commits = {name: _copy(each, self.members / name) for name, each in versions.items()}
        write_json(self._commits, {"commits": commits})

    def add_user(self, worktree: Path) -> None:
        replace_file(self.folder / "users" / digest(str(worktree)), bytes(worktree))

    def users(self) -> dict[Path, bool]:
        """The file that names each worktree, with whether that still links here."""
        files = self.folder.glob("users/[!.]*")
        return {
            file: links.linked_to(Path(os.fsdecode(file.read_bytes()))) == self.members
            for file in files
        }

    def note_start(self) -> None:
        """Of an agent, whose setup has ended."""
        with suppress(FileExistsError, FileNotFoundError):
            self._started.touch(exist_ok=False)

    def changes(self) -> Iterator[Changes]:
        stored = read_json(self._commits)
        if stored and self._started.exists():
            for name, commit in stored["commits"].items():
                if (self.members / name).is_dir():
                    yield Changes(self.members / name, commit, self._started.stat().st_mtime_ns)

    def close(self, context: Context) -> list[str]:
        """Saves what has been done in it. Returns notes."""
        stored = read_json(self._commits)
        if not stored:
            return []
        self._closed.touch()
        notes: list[str] = []
        if self._started.exists():
            key = f"copy-{self.folder.name[-8:]}"
            notes += [note for each in self.changes() for note in each.save(key, context.store)]
            since = self._started.stat().st_mtime_ns
            notes += links.rescue_root_files(context, self.members, stored["commits"], since)
            shutil.copystat(self._closed, self._started)
        return notes

    def remove(self, context: Context, members: Sequence[Context]) -> list[str]:
        """These members' copies, once all have been saved. Returns notes."""
        notes = self.close(context)
        self._commits.unlink(missing_ok=True)
        for member in members:
            for copy in copies_in(member.repo):
                if copy.parent == self.members:
                    if not (copy / ".git").is_file():  # Git would refuse to remove it.
                        shutil.rmtree(copy, ignore_errors=True)
                    Pool(member).remove(copy)
        if not any(self.members.glob("*/.git")):
            shutil.rmtree(self.folder, ignore_errors=True)
        return notes


# Those that this process's wave has made, or has found untouched.
_of_this_wave: set[CopySet] = set()


def link_worktree(
    context: Context, worktree: Path, versions: Mapping[str, Version]
) -> tuple[CopySet, list[str]]:
    """In place of any links that it has. Also returns notes."""
    assert context.workspace
    notes = links.unlink(context, worktree)
    home = _home(context.workspace)
    key = digest(*(f"{name} {each.key}" for name, each in versions.items()))
    with _locked(home):
        same = (each for each in map(CopySet, home.glob(f"{key}-*")) if each.is_open)
        copies = next((each for each in same if each in _of_this_wave or _is_as_made(each)), None)
        if copies is None:
            copies = CopySet(home / f"{key}-{os.urandom(4).hex()}")
            copies.make(context.workspace, versions)
        _of_this_wave.add(copies)
        copies.add_user(worktree)
        links.link(context, worktree, copies.members, versions.keys() - {context.place})
    return copies, notes


def _is_as_made(copies: CopySet) -> bool:
    try:
        return not any(copies.changes())
    except (GsdError, OSError):
        return False


def _copy(version: Version, path: Path) -> str:
    """Returns its commit."""
    member, commit = version.member, version.commit()
    load_secrets(member)
    pool = Pool(member)
    tree = pool.add(path, _LOCK_REASON)
    fill(tree, commit)
    pool.populate(tree, commit)
    show_children(member, tree, version.held)
    member.files.refresh()
    ignored.copy_in(member.repo, tree, member.files.documents_outside_git())
    for record in version.held:
        for name, content in member.store.waiting_outputs(record).items():
            replace_file(tree.path / name, content)
    return commit


def end_wave(context: Context) -> Iterator[str]:
    """Saves what was done in the copies, and removes those that are not needed. Yields notes."""
    if not context.workspace:
        return
    for copies in sorted(map(CopySet, _home(context.workspace).glob("*-*/"))):
        with copies.locked():
            try:
                yield from _tidy(context, context.workspace, copies)
            except (GsdError, OSError) as error:
                yield f"could not clear up the copies in {copies.members}: {error}"
        _of_this_wave.discard(copies)


def _tidy(context: Context, workspace: Workspace, copies: CopySet) -> list[str]:
    users = copies.users()
    if not any(users.values()):
        return copies.remove(context, list(open_members(workspace).values()))
    gone = [file for file, is_linked in users.items() if not is_linked]
    is_spent = gone or (copies in _of_this_wave and not _is_as_made(copies))
    notes = copies.close(context) if is_spent else []
    for file in gone:
        file.unlink()
    return notes


def copies_in(repo: Repo) -> list[Path]:
    return linked_worktrees.locked_for(repo, _LOCK_REASON)


def unused_copies(context: Context) -> list[Path]:
    """Of its repository. A run was killed, or the workspace has been moved."""
    return [path for path in copies_in(context.repo) if not any(_set_of(path).users().values())]


def remove_copy(context: Context, path: Path) -> list[str]:
    """Unless a run has just linked to it. Returns notes."""
    copies = _set_of(path)
    with copies.locked():
        return [] if any(copies.users().values()) else copies.remove(context, [context])


def remove_all(workspace: Workspace) -> Iterator[str]:
    """Whatever links to them. Yields notes."""
    home, members = _home(workspace), list(open_members(workspace).values())
    for folder in sorted(home.glob("*-*/")) if members else ():
        with _locked(home):
            yield from CopySet(folder).remove(members[0], members)
    if not any(home.glob("*-*/")):
        shutil.rmtree(home, ignore_errors=True)


def _set_of(copy: Path) -> CopySet:
    return CopySet(copy.parents[1])


def _home(workspace: Workspace) -> Path:
    """Every member has to find it, whatever its own `worktree_dir` is."""
    root = workspace.path.resolve()
    return default_parent().resolve() / f"{slug(root.name)}-copies-{digest(str(root))[:8]}"


def _locked(home: Path) -> AbstractContextManager[None]:
    return locked(home / "lock")
