"""Which of the checkout's files git could not bring back."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from gsd_git.git.caches import Caches
from gsd_git.git.repo import GitStatus, NoRepository, Repo
from gsd_git.model import lineage

# In ignored folders, all together. More would take too long before every wave.
MOST_IGNORED = 2000


class Listing(NamedTuple):
    uncommitted: list[str]
    ignored: list[str]
    # Ignored folders with too many files to copy.
    too_large: list[str]
    status: GitStatus


def list_checkout(repo: Repo, skip: Callable[[str], bool], first: Sequence[str] = ()) -> Listing:
    """`first` are files that have to be in it, however large their folder is."""
    status, caches = repo.status(ignored=True), Caches(repo.path)

    def is_wanted(path: str) -> bool:
        return not skip(path) and path not in caches

    uncommitted = list(filter(is_wanted, _uncommitted(repo, status.uncommitted)))
    # Git names an untracked folder only when that is a repository of its own.
    rest = [*status.ignored, *(path for path in status.untracked if path.endswith("/"))]
    ignored = [*first, *(path for path in rest if not path.endswith("/"))]
    too_large, room = [], MOST_IGNORED
    for folder in (path.rstrip("/") for path in rest if path.endswith("/")):
        files = list(islice(_walk(repo.path, folder, is_wanted), room + 1))
        if len(files) > room:
            too_large.append(folder)
        else:
            ignored += files
            room -= len(files)
    # The planning folder may be a link. Then it is what lies behind it that is copied.
    folders = {folder for path in first for folder in islice(lineage(path), 1, None)}
    uncommitted = [path for path in uncommitted if path not in folders]
    others = set(ignored) - set(uncommitted) - folders
    return Listing(uncommitted, sorted(filter(is_wanted, others)), too_large, status)


def _uncommitted(repo: Repo, paths: Iterable[str]) -> Iterator[str]:
    """With those in submodules and nested repositories."""
    for path in paths:
        folder = repo.path / path
        if not os.path.lexists(folder / ".git") or folder.is_symlink():
            yield path
        elif not _is_linked_worktree(folder):
            with suppress(NoRepository):
                inner = Repo.open(folder)
                if inner.path != repo.path:
                    found = _uncommitted(inner, inner.status().uncommitted)
                    yield from (f"{path.rstrip('/')}/{each}" for each in found)


def _walk(root: Path, folder: str, is_wanted: Callable[[str], bool]) -> Iterator[str]:
    pending = [folder]
    while pending:
        here = pending.pop()
        if is_wanted(here) and not _is_linked_worktree(root / here):
            with suppress(OSError), os.scandir(root / here) as entries:
                for entry in entries:
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(f"{here}/{entry.name}")
                    else:
                        yield f"{here}/{entry.name}"


def _is_linked_worktree(folder: Path) -> bool:
    """Ours, or one in which somebody else is at work."""
    link = folder / ".git"
    return os.path.isfile(link) and Path(os.fsdecode(link.read_bytes())).parent.name == "worktrees"
