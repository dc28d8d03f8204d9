"""Work that would not land, because it is not in any commit."""

from collections.abc import Iterator

from gsd_git.git.ignored import is_cache
from gsd_git.landing.submission import Submission
from gsd_git.store.holds import Reason


def ignored_work(work: Submission) -> Iterator[Reason]:
    if paths := work.record.uncommitted.ignored:
        lead = "git ignores files that it wrote for the plan:"
        yield Reason.about(lead, paths, evidence="If they belong in git, fix the ignore rule.")


def uncommitted_work(work: Submission) -> Iterator[Reason]:
    """A plan lists its files, so for a plan the rest is only noted."""
    if work.unit.plan:
        return
    left = [
        path
        for path in work.record.uncommitted.in_snapshot
        if not is_cache(path)
        and not work.ownership.forbids(path)
        and path not in work.record.worktree.replaced_settings
    ]
    if left:
        yield Reason.about("it left changes uncommitted:", left)
