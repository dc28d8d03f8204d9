"""Telling a branch that has lost objects from any other failure of git."""

from gsd_git.git.repo import BRANCHES
from gsd_git.git.run import git
from gsd_git.project.context import Context
from gsd_git.store.holds import Hold, HoldKind
from gsd_git.store.records import WorkRecord


def damage_to(context: Context, record: WorkRecord) -> Hold | None:
    """It reads all that the branch adds, so ask only when something has failed."""
    repo, branch = context.repo.path, BRANCHES + record.branch
    if git(repo, "rev-parse", "-q", "--verify", branch, ok=None).code:
        return None
    walk = ("rev-list", "--objects", "--quiet", branch, "--not", context.tip(), "--")
    if not (walked := git(repo, *walk, ok=None)).code:
        return None
    return Hold.because(
        f"its branch {record.branch} is damaged: git has lost an object of its commits",
        HoldKind.FRESH,
        f"{walked.err.strip()}\n`git gc --prune=now` can do that while an agent is committing.",
    )
