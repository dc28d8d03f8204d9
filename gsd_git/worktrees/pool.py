"""The run's worktrees: made empty, filled, handed back, and removed.

A worktree's lock reason says whether it is spare. Only a spare one, which holds nobody's work, is
ever reset or removed.
"""

import os
import re
import threading
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from gsd_git.errors import GsdError
from gsd_git.git import filter_state, ignored, linked_worktrees, submodules
from gsd_git.git.repo import Repo
from gsd_git.git.run import git
from gsd_git.paths import lineage
from gsd_git.project.children import listed_repositories, sub_repos
from gsd_git.project.context import Context
from gsd_git.storage import replace_file
from gsd_git.store.records import slug
from gsd_git.worktrees import links
from gsd_git.worktrees.instructions import untracked_instructions
from gsd_git.worktrees.location import worktree_folder


def spare_reason(context: Context) -> str:
    return f"git gsd: spare ({context.store.scope})"


class Pool:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._spare_reason = spare_reason(context)
        self._unused: list[Repo] = []
        self._warm: list[Repo] = []
        self._taking = threading.Lock()
        self._opened: dict[Path, Repo | None] = {}
        self._notes: list[str] = []

    def reserve(self, count: int) -> None:
        """Add worktrees before any agent starts: git commands can trip over a half-made one."""
        vars(self).pop("instructions", None)  # Each wave looks for them anew.
        while len(self._unused) + len(self._warm) < count:
            self._unused.append(self._add())

    def _add(self) -> Repo:
        context = self._context
        folder = worktree_folder(context)
        if not (folder / ".gitignore").exists():
            replace_file(folder / ".gitignore", b"*\n")  # The folder may be inside the checkout.
        # In a workspace, the other members go next to it.
        return self.add(folder / f"wt-{os.urandom(4).hex()}" / context.place, self._spare_reason)

    def add(self, path: Path, lock_reason: str) -> Repo:
        context = self._context
        with context.store.locked("worktrees"):
            tree = linked_worktrees.add_empty(context.repo, path, context.tip(), lock_reason)
        filter_state.share(context.repo.git_dir, tree)
        self._opened[tree.path] = tree
        return tree

    def reopen(self, path: Path) -> Repo | None:
        """None if it is gone."""
        if not path.exists():
            return None
        if path not in self._opened:
            tree = self._opened[path] = linked_worktrees.reopen(self._context.repo, path)
            if tree:  # A key may have been added since.
                filter_state.share(self._context.repo.git_dir, tree)
        return self._opened[path]

    def take(self) -> Repo:
        with self._taking:
            choices = self._warm or self._unused
            return choices.pop() if choices else self._add()

    def renew(self, worktree: Repo) -> Repo:
        """One that it gave, before it is filled again."""
        return worktree

    @cached_property
    def _included(self) -> list[str]:
        return ignored.included(self._context.repo)

    def populate(self, tree: Repo, commit: str) -> list[str]:
        """Give it submodules, and the included files. Returns those."""
        own = [child.path for child in sub_repos(self._context)]
        submodules.populate(self._context.repo.path, tree.path, but=own)
        wanted = [path for path in self._included if not tree.objects.entry(commit, path)]
        ignored.copy_in(self._context.repo, tree, wanted)
        return wanted

    @cached_property
    def instructions(self) -> dict[str, str | None]:
        return untracked_instructions(self._context.repo)

    def claim(self, worktree: Repo, unit_id: str) -> None:
        linked_worktrees.set_lock_reason(worktree, f"git gsd: plan {slug(unit_id)}")

    def give_back(self, worktree: Repo) -> None:
        """The caller has saved everything in it."""
        git(worktree.path, "update-ref", "--no-deref", "HEAD", worktree.head())
        self._notes += links.unlink(self._context, worktree.path)
        linked_worktrees.set_lock_reason(worktree, self._spare_reason)

    def reuse(self, worktree: Repo) -> None:
        """One that has been given back."""
        if self._context.workspace and not links.has_own_folder(worktree.path):
            return
        # A used worktree must look new, and these would carry over.
        if not worktree.operation() and not (worktree.git_dir / "index.lock").exists():
            self._warm.append(worktree)

    def spares(self) -> list[Path]:
        return linked_worktrees.locked_for(self._context.repo, self._spare_reason)

    def remove_spares(self) -> list[str]:
        """Also those that an earlier run left when it was killed. Returns warnings."""
        self._unused, self._warm = [], []
        problems = []
        for path in self.spares():
            try:
                self.remove(path)
            except GsdError as error:
                problems.append(f"could not remove {path}: {error.message}")
        notes, self._notes = self._notes, []
        return notes + problems

    def remove(self, path: Path) -> None:
        for inner, repo in listed_repositories(self._context).items():
            linked_worktrees.remove_remains(repo, path / inner)
        with self._context.store.locked("worktrees"):
            linked_worktrees.remove(self._context.repo, path)
        if links.has_own_folder(path):
            self._notes += links.unlink(self._context, path)
            with suppress(OSError):
                path.parent.rmdir()


def fill(
    worktree: Repo, commit: str, branch: str | None = None, inner: Collection[str] = ()
) -> list[str]:
    """Make a spare worktree hold exactly this commit. Returns the ignored paths, which stay.

    The working trees at the paths `inner` are left alone.
    """
    was_used = (worktree.git_dir / "index").exists()
    if was_used:
        _forget_flags(worktree)
    head = ["-B", branch] if branch else ["--detach"]
    git(worktree.path, "checkout", "-q", "--force", "--no-recurse-submodules", *head, commit, "--")
    if not was_used:
        return []
    git(worktree.path, "reflog", "expire", "--expire=all", "HEAD", ok=None)
    status = worktree.status(ignored=True)
    # Python trusts bytecode whose source has the same size and second, and ours may.
    bytecode = [path for path in status.ignored if path.endswith(("__pycache__/", ".pyc"))]
    spared = {f"{folder}/" for path in inner for folder in lineage(path)}
    ignored.delete(worktree.path, [p for p in status.untracked + bytecode if p not in spared])
    return [path for path in status.ignored if path not in spared]


def _forget_flags(worktree: Repo) -> None:
    """Git neither resets nor adds a file that it was told to assume unchanged or to skip."""
    if re.search(r"\0[^H]", "\0" + git(worktree.path, "ls-files", "-v", "-z").out):
        git(worktree.path, "read-tree", "HEAD")
