"""The files that a workspace's root has besides its members, such as a Makefile."""

import os
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gsd_git.git.copying import copy_on_write
from gsd_git.git.ignored import has_cache_name
from gsd_git.patterns import regex
from gsd_git.project import manifest
from gsd_git.project.manifest import Workspace
from gsd_git.worktrees.location import default_parent

_MOST_PATHS, _MOST_BYTES = 2000, 32 << 20
# `worktree_dir` may be in the workspace.
_NOT_COPIED = regex(r"\.git|wt-[0-9a-f]{8}")


def copy_root_files(workspace: Workspace, folder: Path) -> None:
    """Into a folder that has nothing but members yet. Those nearest the top go first."""
    root, room = workspace.path.resolve(), _MOST_BYTES
    for source in root_files(workspace):
        copy = folder / source.relative_to(workspace.path)
        real = Path(os.path.realpath(source))
        with suppress(FileNotFoundError, PermissionError):
            copy.parent.mkdir(parents=True, exist_ok=True)
            if source.is_symlink() and real.is_relative_to(root):
                # It leads to the copy of what it led to.
                copy.symlink_to(os.path.relpath(folder / real.relative_to(root), copy.parent))
            elif real.is_file() and (size := real.stat().st_size) <= room:
                room -= size
                copy_on_write(real, copy)


def root_files(workspace: Workspace) -> Iterator[Path]:
    """Other repositories, caches and our worktrees are left out, and no link is followed."""
    known = {manifest.NAME, *(member.name for member in workspace.members)}
    pending = deque(path for path in sorted(workspace.path.iterdir()) if path.name not in known)
    ours = default_parent().resolve()
    for _ in range(_MOST_PATHS):
        if not pending:
            return
        path = pending.popleft()
        if has_cache_name(path.name) or _NOT_COPIED.fullmatch(path.name):
            continue
        if path.is_symlink() or not path.is_dir():
            yield path
        elif ours.is_relative_to(path.resolve()):
            continue
        elif os.access(path, os.R_OK | os.X_OK) and not (path / ".git").exists():
            pending += sorted(path.iterdir())
