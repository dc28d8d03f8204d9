"""Plugins have a say on work that is finished."""

from collections.abc import Iterator

from gsd_git.landing.submission import Submission
from gsd_git.model import Candidate
from gsd_git.store.holds import HoldKind, Reason


def objections(work: Submission) -> Iterator[Reason]:
    if not work.claims_to_be_done:
        return
    context = work.context
    candidate = Candidate(
        work.unit.for_plugins,
        context.repo.path,
        context.target,
        work.base,
        work.head,
        tuple(work.paths),
    )
    for objection in work.host.objections(candidate):
        yield Reason(objection, HoldKind.PLUGIN)
