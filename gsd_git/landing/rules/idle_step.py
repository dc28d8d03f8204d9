"""A workflow's step that was meant to change files, and whose output is all that would land."""

from collections.abc import Iterator

from gsd_git.landing.submission import Submission
from gsd_git.model import TestRule
from gsd_git.paths import PathSet
from gsd_git.store.holds import Reason
from gsd_git.wording import listing


def only_an_output(work: Submission) -> Iterator[Reason]:
    """A step may find nothing to change, unless it is a refactoring or has tried to."""
    unit = work.unit
    if not (unit.step and unit.writes and work.has_written_output) or work.paths_with_children:
        return
    home = PathSet([work.context.planning.home])
    not_work = {*work.record.children, *work.record.worktree.replaced_settings}
    if dropped := [path for path in work.dropped if path not in home and path not in not_work]:
        lead = f"it may write only {listing(unit.writes)}, so none of its changes would land:"
        yield Reason.about(lead, dropped)
    elif unit.test_rule is TestRule.UNCHANGED:
        yield Reason("it commits no change to the code, so nothing is refactored")
