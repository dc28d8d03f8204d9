"""Where a child's working tree comes from: it is always at the child's path in its parent's."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from gsd_git.git import filter_state, linked_worktrees, submodules
from gsd_git.git.repo import BRANCHES, Repo
from gsd_git.project.children import Child, descendants, included_files
from gsd_git.project.context import Context
from gsd_git.store.records import WorkRecord
from gsd_git.worktrees.filling import fill
from gsd_git.worktrees.pool import Pool, spare_reason


class ChildPool(Pool):
    """Gives a linked worktree of the person's copy."""

    def __init__(self, child: Child, parent_folder: Path) -> None:
        super().__init__(child)
        self._child = child
        self._folder = parent_folder / child.path
        self._spare_reason = spare_reason(child.top)

    def take(self) -> Repo:
        child, folder = self._child, self._folder
        self.remove(folder)  # Any that is there was never claimed.
        with child.store.locked("worktrees"):
            tree = linked_worktrees.add_empty(child.repo, folder, child.tip(), self._spare_reason)
        filter_state.share(child.repo.git_dir, tree)
        self._opened[folder] = tree
        return tree

    def reopen(self, path: Path) -> Repo | None:
        """If an agent has replaced the folder, git would find another repository there."""
        return super().reopen(path) if (path / ".git").is_file() else None

    def renew(self, worktree: Repo) -> Repo:
        """It may not have been made yet, or have gone with its parent's files."""
        is_there = (self._folder / ".git").is_file()
        return (is_there and self._opened.get(self._folder)) or self.take()

    @cached_property
    def _included(self) -> list[str]:
        return included_files(self._child)

    def remove(self, path: Path) -> None:
        with self._child.store.locked("worktrees"):
            linked_worktrees.remove_remains(self._child.repo, path)

    def reuse(self, worktree: Repo) -> None:
        pass


class SubmodulePool(ChildPool):
    """Gives the clone that the parent's working tree was populated with.

    In a linked worktree, `git submodule update` would point `core.worktree` of the person's copy
    at that worktree, and git would then fail in their checkout.
    """

    def take(self) -> Repo:
        if not (self._folder / ".git").exists():
            submodules.clone(self._child.repo.path, self._folder, self._child.tip())
        return submodules.connect(self._child.repo, self._folder)

    def renew(self, worktree: Repo) -> Repo:
        return self.take()

    def reopen(self, path: Path) -> Repo | None:
        if not (path / ".git").exists():
            return None
        # An agent may have cloned it anew, and `git submodule deinit` moves its git folder.
        known = self._opened.get(path)
        if not known or not (known.git_dir / submodules.ALTERNATES).exists():
            self._opened[path] = submodules.connect(self._child.repo, path)
        return self._opened[path]

    def claim(self, worktree: Repo, unit_id: str) -> None:
        pass

    def remove(self, path: Path) -> None:
        if not path.is_dir():
            return
        with suppress(FileNotFoundError):  # First, so that half of it is never taken for a clone.
            (path / ".git").rename(path / f".git-{os.urandom(4).hex()}")
        shutil.rmtree(path)
        path.mkdir()  # Git takes a submodule with no folder for one that was deleted.


def pool_for(child: Child, parent_folder: Path, *, is_clone: bool) -> ChildPool:
    return (SubmodulePool if is_clone else ChildPool)(child, parent_folder)


def commits_to_show(context: Context, held: Sequence[WorkRecord]) -> dict[Child, list[str]]:
    """For a copy that is only read: each child's tip, then the heads of this work in it."""
    found = {}
    for child in descendants(context):
        heads = filter(None, (child.repo.resolve(BRANCHES + record.branch) for record in held))
        if len(commits := [child.tip(), *heads]) > 1 or not child.is_submodule:
            found[child] = commits
    return found


def show_children(context: Context, tree: Repo, held: Sequence[WorkRecord]) -> None:
    for child, (commit, *heads) in commits_to_show(context, held).items():
        for head in heads:
            merged, conflicts = child.repo.merge_trees(commit, head)
            commit = child.repo.objects.draft_commit(head if conflicts else merged, [commit, head])
        folder = tree.path / child.parent.repo.path.relative_to(context.repo.path)
        pool = pool_for(child, folder, is_clone=child.is_declared)
        fill(own := pool.take(), commit)
        pool.populate(own, commit)
