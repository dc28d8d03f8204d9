"""Which of the person's files git could not bring back."""

import hashlib
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from gsd_git.git import linked_worktrees
from gsd_git.git.caches import Caches
from gsd_git.git.repo import GitStatus, NoRepository, Repo
from gsd_git.git.run import git
from gsd_git.paths import lineage
from gsd_git.patterns import regex

# In ignored folders, all together. More would take too long before every wave.
MOST_IGNORED = 15_000
# Entries of `ls-files -v --stage` whose edits `git status` does not show, and submodules.
_HIDDEN = regex(r"\0[a-zS] 1[02]\d{4} (\w+) 0\t([^\0]*)")
_SUBMODULE = regex(r"\0. 160000[^\t]*\t([^\0]*)")


@dataclass
class Listing:
    """Paths are from the top of the checkout, except that those in other worktrees are absolute."""

    status: GitStatus
    # Tracked files, each with its committed blob, if it has one.
    edited: dict[str, str | None] = field(default_factory=dict)
    # Ignored files that stand alone, such as `.env`.
    ignored: list[str] = field(default_factory=list)
    untracked: list[str] = field(default_factory=list)
    in_folders: list[str] = field(default_factory=list)
    # Ignored folders with too many files for a copy, each with the names at its top.
    too_large: dict[str, list[str]] = field(default_factory=dict)
    # Other worktrees that are on no branch, each with its commit.
    detached: dict[str, str] = field(default_factory=dict)


def blob_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0" % len(content) + content, usedforsecurity=False).hexdigest()


def list_checkout(repo: Repo, skip: Callable[[str], bool], first: Sequence[str] = ()) -> Listing:
    """`first` are files that have to be in it, however large their folder is."""
    lister = _Lister(repo, skip)
    found = lister.found
    lister.add_tree(repo, "", found.status)
    for path, detached in linked_worktrees.of_the_person(repo).items():
        if path != repo.path:
            lister.add_other(path, f"{path}/")
            found.detached |= {str(path): detached} if detached else {}
    lister.add_folders()
    found.ignored += filter(lister.is_wanted, first)
    # The planning folder may be a link. Then it is what lies behind it that is copied.
    folders = {folder for path in first for folder in islice(lineage(path), 1, None)}
    for paths in (found.ignored, found.untracked):
        paths[:] = [path for path in paths if path not in folders]
    return found


class _Lister:
    def __init__(self, repo: Repo, skip: Callable[[str], bool]) -> None:
        self.found = Listing(repo.status(ignored=True))
        self._root = repo.path
        self._skip = skip
        self._caches = Caches(repo.path)
        self._folders: list[str] = []

    def is_wanted(self, path: str) -> bool:
        return not self._skip(path) and path not in self._caches

    def add_other(self, folder: Path, prefix: str) -> None:
        """A submodule, a nested repository or another worktree."""
        with suppress(NoRepository):
            tree = Repo.open(folder) if os.path.lexists(folder / ".git") else None
            if tree and tree.path == folder and tree.object_format == "sha1":
                self.add_tree(tree, prefix, tree.status(ignored=True))

    def add_tree(self, tree: Repo, prefix: str, status: GitStatus) -> None:
        found, head, caches = self.found, tree.resolve("HEAD"), Caches(tree.path)
        index = "\0" + git(tree.path, "ls-files", "-z", "-v", "--stage").out
        for path, blob in _edited(tree, head, status, index):
            if not self._skip(prefix + path):
                found.edited[prefix + path] = blob
        # Git names an untracked folder only when that is a repository of its own.
        nested = [path[:-1] for path in status.untracked if path.endswith("/")]
        nested = [path for path in nested if not _is_linked_worktree(tree.path / path)]
        for path in (*nested, *_SUBMODULE.findall(index)):
            self.add_other(tree.path / path, f"{prefix}{path}/")

        def files(paths: Sequence[str]) -> Iterator[str]:
            for path in paths:
                top = None if path.endswith("/") else caches.top_of(path)
                # A tool's folder that is committed, such as `vendor/`, is edited by people too.
                is_cache = top and not (head and tree.objects.entry(head, top))
                if not (is_cache or path.endswith("/") or self._skip(prefix + path)):
                    yield prefix + path

        found.untracked += files(status.untracked)
        found.ignored += files(status.ignored)
        if not prefix.startswith("/"):
            ignored = (path[:-1] for path in status.ignored if path.endswith("/"))
            self._folders += (prefix + path for path in (*ignored, *nested))

    def add_folders(self) -> None:
        """The smallest first, so that a large one takes no room from them."""
        walked = {each: list(islice(self._walk(each), MOST_IGNORED + 1)) for each in self._folders}
        for folder, files in sorted(walked.items(), key=lambda item: len(item[1])):
            if len(self.found.in_folders) + len(files) <= MOST_IGNORED:
                self.found.in_folders += files
            else:
                self.found.too_large[folder] = os.listdir(self._root / folder)

    def _walk(self, folder: str) -> Iterator[str]:
        pending = [folder]
        while pending:
            here = pending.pop()
            if not self.is_wanted(here) or _is_linked_worktree(self._root / here):
                continue
            with suppress(OSError), os.scandir(self._root / here) as entries:
                for entry in entries:
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(f"{here}/{entry.name}")
                    elif entry.name != ".DS_Store" and not self._skip(f"{here}/{entry.name}"):
                        yield f"{here}/{entry.name}"


def _edited(
    tree: Repo, head: str | None, status: GitStatus, index: str
) -> Iterator[tuple[str, str | None]]:
    for blob, path in _HIDDEN.findall(index):
        with suppress(OSError):  # It lies outside a sparse checkout.
            if blob_id((tree.path / path).read_bytes()) != blob:
                yield path, blob
    for path in status.tracked:
        committed = tree.objects.entry(head, path) if head else None
        yield path, committed.id if committed else None


def _is_linked_worktree(folder: Path) -> bool:
    link = folder / ".git"
    return os.path.isfile(link) and Path(os.fsdecode(link.read_bytes())).parent.name == "worktrees"
