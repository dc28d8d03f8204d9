"""The folder around a member's worktree: links to the other members, and the root's files."""

import filecmp
import os
import re
import time
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from gsd_git.git import ignored
from gsd_git.git.caches import Caches
from gsd_git.project.context import Context
from gsd_git.wording import listing
from gsd_git.worktrees.root_files import copy_root_files

# It leads to the folder that has the copies of the members.
_LINK = ".gsd-members"


def has_own_folder(worktree: Path) -> bool:
    """One that was made outside a workspace, or by an earlier release, has not."""
    return bool(re.fullmatch(r"wt-[0-9a-f]{8}", worktree.parent.name))


def linked_to(worktree: Path) -> Path | None:
    link = worktree.parent / _LINK
    return link.readlink() if link.is_symlink() else None


def readable_folders(worktree: Path) -> list[Path]:
    """The folder around it, and the one to which the links there lead."""
    copies = linked_to(worktree)
    return [worktree.parent, copies] if copies else []


def link(context: Context, worktree: Path, copies: Path, names: Iterable[str]) -> None:
    """It has no links now."""
    assert context.workspace
    folder = worktree.parent
    (folder / _LINK).symlink_to(copies)
    copy_root_files(context.workspace, folder)
    for name in names:
        (folder / name).symlink_to(copies / name)
    # What is newer than the link is the agent's.
    os.utime(folder / _LINK, ns=(time.time_ns(),) * 2, follow_symlinks=False)


def unlink(context: Context, worktree: Path) -> list[str]:
    """Leaves the worktree alone in its folder. Returns notes."""
    if not (copies := linked_to(worktree)):
        return []
    folder = worktree.parent
    for path in folder.iterdir():
        if path.is_symlink() and path.readlink() == copies / path.name:
            path.unlink()
    since = (folder / _LINK).lstat().st_mtime_ns
    notes = list(rescue_root_files(context, folder, [worktree.name, _LINK], since))
    ignored.delete(folder, sorted({*os.listdir(folder)} - {worktree.name, _LINK}))
    (folder / _LINK).unlink()
    return notes


def rescue_root_files(
    context: Context, folder: Path, members: Collection[str], since: int
) -> Iterator[str]:
    """Those that were written in a folder that stands for the workspace's root. Yields a note."""
    root = context.repo.path.parent
    paths = Caches(folder).files_outside(name for name in os.listdir(folder) if name not in members)
    written = [
        path
        for path in ignored.newer(folder, paths, since)
        if not _is_copy(folder / path, root / path)
    ]
    if written:
        kept = context.store.rescued / f"workspace-root-{os.urandom(3).hex()}"
        ignored.move_out(folder, written, kept)
        yield (
            f"what was written next to the members does not land, and is kept in {kept}: "
            f"{listing(written)}"
        )


def _is_copy(file: Path, original: Path) -> bool:
    if file.is_symlink():
        return original.is_symlink()
    return original.is_file() and filecmp.cmp(file, original)
