"""The run's worktrees: made empty, filled, handed back, and kept or removed.

A worktree's lock reason says whether it is spare. Only a spare one, which holds nobody's work, is
ever reset or removed.
"""

import os
import threading
from contextlib import suppress
from functools import cached_property
from itertools import compress
from pathlib import Path

from gsd_git.errors import GsdError
from gsd_git.git import filter_state, ignored, linked_worktrees, submodules
from gsd_git.git.repo import Repo
from gsd_git.git.run import git
from gsd_git.process import threads
from gsd_git.project.children import listed_repositories, sub_repos
from gsd_git.project.context import Context
from gsd_git.storage import replace_file
from gsd_git.store.records import slug
from gsd_git.worktrees import filling, installed, kept, links
from gsd_git.worktrees.instructions import untracked_instructions
from gsd_git.worktrees.kept import Use
from gsd_git.worktrees.location import has_only_installs, worktree_folder


def spare_reason(context: Context) -> str:
    return f"git gsd: spare ({context.store.scope})"


class Pool:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._spare_reason = spare_reason(context)
        self._unused: list[Repo] = []
        self._warm: list[Repo] = []
        self._for_checks: list[Repo] = []
        # Kept ones that nothing has been done to since they were looked over.
        self._untouched: set[Path] = set()
        self._taking = threading.Lock()
        self._opened: dict[Path, Repo | None] = {}
        self._notes: list[str] = []

    def reserve(self, count: int) -> None:
        """Add worktrees before any agent starts: git commands can trip over a half-made one."""
        vars(self).pop("instructions", None)  # Each wave looks for them anew.
        self._unused += self._take_kept(Use.PLANS, count - len(self._unused) - len(self._warm))
        while len(self._unused) + len(self._warm) < count:
            self._unused.insert(0, self._add())

    def take_for_checks(self) -> Repo:
        """One that no agent has ever had."""
        [tree] = self._take_kept(Use.CHECKS, 1) or [self._add()]
        self._for_checks.append(tree)
        return tree

    def _room_for(self, use: Use) -> int:
        # In a workspace, a worktree's folder also has the other members and the root's files.
        most = 0 if self._context.workspace else self._context.config.kept_worktrees
        return most if use is Use.PLANS else min(most, 1)

    def _kept_for(self, use: Use) -> list[Repo]:
        return [each.tree for each in kept.all_kept(self._context.repo) if each.use is use]

    @cached_property
    def _file_settings(self) -> kept.FileSettings:
        return kept.file_settings(self._context.repo)

    def _take_kept(self, use: Use, count: int) -> list[Repo]:
        if count <= 0 or not self._room_for(use):
            return []
        settings = self._file_settings

        def is_fit(tree: Repo) -> bool:
            return self._is_at_home(tree) and kept.is_as_left(tree, settings)

        taken = []
        with self._context.store.locked("worktrees"), threads(count) as workers:
            trees = self._kept_for(use)[:count]
            for tree, fits in zip(trees, list(workers.map(is_fit, trees)), strict=True):
                if fits:
                    linked_worktrees.set_lock_reason(tree, self._spare_reason)
                    self._opened[tree.path] = tree
                    self._untouched.add(tree.path)
                    taken.append(tree)
                else:
                    self._discard(tree)
        return taken

    def _is_at_home(self, tree: Repo) -> bool:
        """Not if it was moved, or if worktrees go elsewhere now."""
        return tree.path.parent.parent == worktree_folder(self._context).parent

    def _discard(self, tree: Repo) -> None:
        try:
            self._notes += kept.discard(tree)
            folder = tree.path.parent
            # After a move of the repository, nothing else knows where its installs were.
            if folder != worktree_folder(self._context) and has_only_installs(folder):
                installed.remove(folder.parent, [folder.name])
        except (GsdError, OSError) as error:
            self._notes.append(f"could not remove {tree.path}: {error}")

    def free(self, tree: Repo) -> None:
        """A kept one, unless a run has taken it meanwhile."""
        with self._context.store.locked("worktrees"):
            if tree in (each.tree for each in kept.all_kept(self._context.repo)):
                self._discard(tree)

    def keep_some(self) -> None:
        """At the end of a run, as many as there is room for. The rest are still spare."""
        context = self._context
        free = {Use.PLANS: [*self._warm, *reversed(self._unused)], Use.CHECKS: self._for_checks}
        chosen = [
            kept.Kept(tree, use)
            for use, trees in free.items()
            for tree in trees[: max(0, self._room_for(use) - len(self._kept_for(use)))]
            if self._is_at_home(tree)
        ]
        ready = []
        if chosen and kept.file_settings(context.repo) == self._file_settings:
            trees = [each.tree for each in chosen]
            with threads(context.config.jobs) as workers:
                ready = list(compress(chosen, workers.map(self._make_ready, trees)))
        if context.workspace or not (ready or kept.all_kept(context.repo)):
            return
        with context.store.locked("worktrees"):
            for tree, use in ready:
                if len(self._kept_for(use)) < self._room_for(use):
                    linked_worktrees.set_lock_reason(tree, use)
            for use in Use:  # The setting may have been lowered.
                for tree in self._kept_for(use)[self._room_for(use) :]:
                    self._discard(tree)

    def _make_ready(self, tree: Repo) -> bool:
        context = self._context
        with suppress(GsdError, OSError):  # Then it is removed.
            with context.store.locked("worktrees"):
                for inner, repo in listed_repositories(context).items():
                    linked_worktrees.remove_remains(repo, tree.path / inner)
            return kept.make_ready(tree, context.tip(), self._file_settings)
        return False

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

    def fill(self, tree: Repo, commit: str, branch: str) -> None:
        """One that it has just given."""
        is_untouched = tree.path in self._untouched
        self._untouched.discard(tree.path)
        if is_untouched and filling.filled_with(tree) == commit:
            # With no commit named, git does not look at the files.
            git(tree.path, "switch", "-q", "--no-track", "-C", branch)
        else:
            filling.fill(tree, commit, branch)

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
        self._unused, self._warm, self._for_checks = [], [], []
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
