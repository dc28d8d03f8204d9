"""Work is evidence only for the plan that its agent was given."""

from collections.abc import Iterator

from gsd_git.errors import InputError
from gsd_git.landing.submission import Submission
from gsd_git.planning.plan_digest import plan_digest
from gsd_git.store.holds import Reason


def plan_has_changed(work: Submission) -> Iterator[Reason]:
    context, plan = work.context, work.unit.plan
    if plan is None:
        return
    layout, config = context.layout, context.config
    try:
        now = plan_digest(layout, context.files.at(work.tip), plan, config)
        # Release 0.1.0 did not note it.
        given = work.record.shown.plan or plan_digest(
            layout, context.files.at(work.base), plan, config
        )
    except InputError as error:
        yield Reason(f"its plan cannot be read: {error.message}")
        return
    if given != now:
        text = f"its plan was rewritten since the work began, in {plan.source}"
        evidence = (
            "The work has to meet the plan as it is now.\n"
            "If it already does, `git gsd land --accept` lands it."
        )
        yield Reason(text, evidence=evidence, parts=(f"{text} {now}",))
