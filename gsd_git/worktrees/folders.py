"""Finding what a worktree's folders hold besides a commit's files, without reading them all.

A folder's ctime moves whenever a name in it comes or goes, and no program can set it back. So a
folder that was seen to hold nothing else is not read again until that time or its tree changes.
"""

import os
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from gsd_git.git.repo import Repo
from gsd_git.git.run import git

_NOTE = "gsd-clean-folders"
# File clocks tick coarsely, so a folder that changed this recently could change again unseen.
_RECENT_NS = 2 * 10**9


class Folders(NamedTuple):
    # Each with its tree. Outer ones come first.
    plain: dict[str, str]
    submodules: list[str]


class Folder(NamedTuple):
    path: str
    tree: str
    status: os.stat_result

    @property
    def stamp(self) -> str:
        return f"{self.tree}:{self.status.st_ino}:{self.status.st_ctime_ns}"


@lru_cache(maxsize=4)
def folders_of(common_dir: Path, commit: str) -> Folders:
    found = Folders({}, [])
    for entry in git(
        common_dir, "ls-tree", "-rdz", commit, env={"GIT_DIR": str(common_dir)}
    ).fields:
        info, _, path = entry.partition("\t")
        _, kind, id = info.split()
        if kind == "tree":
            found.plain[path] = id
        else:
            found.submodules.append(path)
    return found


def on_disk(worktree: Repo, commit: str) -> Iterator[Folder]:
    """Those of the commit's folders that are there, from the top down. No link is followed."""
    root, reached = str(worktree.path), {""}
    yield Folder("", commit, os.stat(root))
    for path, tree in folders_of(worktree.common_dir, commit).plain.items():
        try:
            status = os.lstat(f"{root}/{path}")
        except OSError:
            continue
        if stat.S_ISDIR(status.st_mode) and path.rpartition("/")[0] in reached:
            reached.add(path)
            yield Folder(path, tree, status)


def clean_stamps(worktree: Repo) -> set[str]:
    with suppress(FileNotFoundError):
        return set((worktree.git_dir / _NOTE).read_text(errors="replace").split())
    return set()


def strays(worktree: Repo, commit: str) -> list[str]:
    """Paths that are not the commit's, going by the exact names. Git may spell some otherwise."""
    known, recently = clean_stamps(worktree), time.time_ns() - _RECENT_NS
    clean, found = set(), []
    for folder in on_disk(worktree, commit):
        try:
            paths = [] if folder.stamp in known else _strays_in(worktree, folder)
        except PermissionError:  # Git would pass over it too.
            continue
        found += paths
        if not paths and folder.status.st_ctime_ns < recently:
            clean.add(folder.stamp)
    if clean != known:
        (worktree.git_dir / _NOTE).write_text("\n".join(clean))
    return found


def _strays_in(worktree: Repo, folder: Folder) -> list[str]:
    entries, prefix = worktree.objects.entries(folder.tree), folder.path and f"{folder.path}/"
    is_folder = {name: entry.is_folder or entry.is_submodule for name, entry in entries.items()}
    return [
        prefix + each.name
        for each in list(os.scandir(f"{worktree.path}/{prefix}"))
        if is_folder.get(each.name) != each.is_dir(follow_symlinks=False)
        and prefix + each.name != ".git"
    ]
