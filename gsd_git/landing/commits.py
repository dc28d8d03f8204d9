"""Our own commits: through the project's commit-msg hook, and signed if commits are."""

import os
import re
from collections.abc import Sequence

from gsd_git.checks.check import check_at
from gsd_git.checks.check_trees import CheckTrees
from gsd_git.git.branches import write_commit
from gsd_git.git.run import GitError, git
from gsd_git.guards import configured_hooks
from gsd_git.guards.scripts import ALREADY_HANDLED, project_hooks
from gsd_git.project.context import Context
from gsd_git.store.holds import Hold, HoldKind


class CommitWriter:
    """Adds commits on top of `head`, on the way to the tree of the draft commit `final`."""

    def __init__(self, context: Context, trees: CheckTrees, head: str, final: str) -> None:
        self._context = context
        self._trees = trees
        self._final = final
        self._hooks = project_hooks(context.repo)
        self._has_hook = os.access(self._hooks / "commit-msg", os.X_OK) or bool(
            configured_hooks.commands(context.repo, ["commit-msg"])
        )
        self.head = head

    def would_change(self, tree: str) -> bool:
        objects = self._context.repo.objects
        return objects.tree_id(tree) != objects.tree_id(self.head)

    def commit(self, tree: str, message: str, merging: Sequence[str] = ()) -> None:
        """Raises Hold."""
        repo = self._context.repo
        message = self._after_hook(message)
        try:
            parents = [self.head, *merging]
            self.head = write_commit(repo, repo.objects.tree_id(tree), parents, message)
        except GitError as error:
            reason = "git could not make or sign our commit"
            raise Hold.because(reason, HoldKind.LAND, error.stderr) from error

    def _after_hook(self, message: str) -> str:
        """It runs away from the checkout, where a hook manager would move the user's edits."""
        context = self._context
        if not self._has_hook:
            return message
        worktree = self._trees.for_tools(context)
        if not worktree.is_set_up_for(self._final):
            worktree.reset(self._final)
            with worktree.set_up(check_at(context, self._final).setup):
                pass  # The hook needs what setup installs, and none of what it starts.
        file = worktree.repo.git_dir / "COMMIT_EDITMSG"
        file.write_bytes(os.fsencode(message))
        subject = message.partition("\n")[0]
        argv = ["env", f"{ALREADY_HANDLED}=1", "git", "-c", f"core.hooksPath={self._hooks}"]
        argv += ["hook", "run", "commit-msg", "--", str(file)]
        folder, timeout = worktree.repo.path, context.config.test_gate_timeout
        ended, output = worktree.run("commit-msg", subject, argv, folder, timeout)
        if ended.failure:
            whose = context.place or "the project"
            reason = f'{whose}\'s commit-msg hook {ended.failure} on "{subject}"'
            raise Hold.because(reason, HoldKind.LAND, output)
        edited = git(folder, "stripspace", stdin=os.fsdecode(file.read_bytes())).out
        return _with_trailers_last(edited, message.rstrip().rpartition("\n\n")[2])


def _with_trailers_last(message: str, trailers: str) -> str:
    """Git looks for trailers only in the last paragraph, and a hook may have added another."""
    before, found, after = message.partition(f"\n\n{trailers}\n\n")
    if not found:
        return message
    are_trailers = all(re.match(r"[\w-]+: ", line) for line in after.splitlines())
    if are_trailers:
        return f"{before}\n\n{trailers}\n{after}"
    return f"{before}\n\n{after}\n{trailers}\n"
