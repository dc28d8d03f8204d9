"""Work that was built on a plan which the target has lost since, to a reset or an undo."""

from collections.abc import Iterator

from gsd_git.landing.submission import Submission
from gsd_git.store.holds import HoldKind, Reason


def no_longer_finished(work: Submission) -> Iterator[Reason]:
    needed = work.unit.plan.depends_on if work.unit.plan else ()
    objects = work.context.repo.objects
    unfinished = (plan for plan in work.project.plans if plan.id in needed and not plan.finished)
    if lost := [p.id for p in unfinished if objects.entry(work.record.base, p.summary_path)]:
        lead = f"it depends on work that {work.context.target} no longer has:"
        yield Reason.about(lead, lost, HoldKind.LAND, "Run that again first.")
