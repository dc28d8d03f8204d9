"""Where an agent that only reads is started: a repository of its own, which is then deleted."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from gsd_git.git import ignored
from gsd_git.git.repo import BRANCHES, Repo
from gsd_git.git.run import git
from gsd_git.model import Unit
from gsd_git.project.context import Context
from gsd_git.store.records import WorkRecord
from gsd_git.store.transactions import FileChange
from gsd_git.worktrees.worktree import Worktree


class ScratchWorktree(Worktree):
    """Unlike any other, it saves nothing."""

    is_checkout = False

    def __init__(
        self, context: Context, record: WorkRecord, tree: Repo, branches: Mapping[str, str]
    ) -> None:
        """`tree` is an empty scratch repository, which gets these branches at these commits."""
        super().__init__(context, record)
        self._tree = tree
        self._branches = branches

    def open(self) -> Repo:
        return self._tree

    def enter(self) -> Repo:
        context, record, tree = self.context, self.record, self._tree
        for name, commit in self._branches.items():
            git(tree.path, "update-ref", BRANCHES + name, commit)
        # It has no remote to fetch large files from.
        env = {"GIT_LFS_SKIP_SMUDGE": "1"}
        git(tree.path, "checkout", "-q", "--force", "-B", record.branch, record.base, env=env)
        ignored.copy_in(context.repo, tree, context.files.documents_outside_git())
        return tree

    def snapshot(self, tree: Repo) -> str:
        return self.record.base

    def setup_command(self, detected: str | None) -> None:
        return None

    def during_setup(self, tree: Repo) -> AbstractContextManager[None]:
        return nullcontext()

    def retire(
        self,
        *,
        checked_in: Path | None = None,
        landed: Sequence[FileChange] = (),
        even_if_kept: bool = False,
    ) -> None:
        """It goes with its repository."""

    def _set_outputs_aside(self, tree: Repo, unit: Unit) -> None:
        """None of them lands."""
