"""Units that wait for a person, and what an answer does to each."""

from collections.abc import Collection, Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from gsd_git.model import Phase, Project, Unit
from gsd_git.planning.checkpoints import begins_with_a_trial, task_in
from gsd_git.planning.files import read_text
from gsd_git.project.context import Context
from gsd_git.project.loading import unlanded_work
from gsd_git.project.ownership import ownership_in
from gsd_git.run.plan_status import PlanStatus, Status, plan_statuses
from gsd_git.run.schedule import Scheduler
from gsd_git.storage import digest
from gsd_git.store.holds import HoldKind
from gsd_git.store.records import WorkRecord
from gsd_git.wording import means_yes


class Asks(StrEnum):
    QUESTION = "question"
    # The person is to try work that has not begun, so no answer can approve it yet.
    START = "start"
    REVIEW = "review"
    ACCEPT = "accept"
    # Something other than the work is in the way.
    LAND = "land"
    HELD = "held"


# For the other kinds of hold, words are not enough.
_ASKS = {
    HoldKind.ANSWER: Asks.QUESTION,
    HoldKind.REVIEW: Asks.REVIEW,
    HoldKind.ACCEPT: Asks.ACCEPT,
    HoldKind.PLUGIN: Asks.LAND,
    HoldKind.LAND: Asks.LAND,
    HoldKind.NO_CHECK: Asks.LAND,
    HoldKind.RETRY: Asks.HELD,
}


class Question(NamedTuple):
    unit: Unit
    # None if it has not started.
    record: WorkRecord | None
    asks: Asks
    text: str

    @property
    def key(self) -> str:
        """It changes as soon as the record has taken an answer, or the work is tried again."""
        parts = [self.unit.key, self.text]
        if record := self.record:
            said = len(record.answers) + len(record.review.messages)
            parts += [record.key, f"{record.attempt.number} {said}"]
        return digest(*parts)

    def is_landed_by(self, answer: str) -> bool:
        return self.asks in (Asks.REVIEW, Asks.ACCEPT, Asks.LAND) and means_yes(answer)


def questions(context: Context, project: Project, phases: Iterable[Phase]) -> Iterator[Question]:
    """Those of all unlanded work, then those of these phases' plans that have none."""
    for unit, record in unlanded_work(context, project):
        if record.held_for in _ASKS:
            text = record.question or record.reason or ""
            yield Question(unit, record, _ASKS[record.held_for], text)
    scheduler = Scheduler(project, ownership_in(context.planning).forbids)
    records = context.store.unlanded()
    for phase in phases:
        found = [] if phase.on_hold else plan_statuses(phase, scheduler, records)
        first = min((each.wave or 0 for each in found if not each.plan.finished), default=0)
        for each in found:
            # With no `depends_on` at all, its wave is the only sign of what it needs.
            is_due = not each.after and (each.plan.states_dependencies or each.wave == first)
            if each.status is Status.HELD and not each.record:
                yield Question(Unit.of(each.plan), None, Asks.HELD, each.reason or "")
            elif each.at_checkpoint and is_due:
                yield _before_start(context, each)


def _before_start(context: Context, found: PlanStatus) -> Question:
    plan = read_text(context.files.current(), found.plan.source) or ""
    if begins_with_a_trial(plan):
        text = "it has not started, since you are to try its work at a checkpoint"
        return Question(Unit.of(found.plan), None, Asks.START, text)
    text = task_in(plan, 0) or found.reason or ""
    return Question(Unit.of(found.plan), None, Asks.QUESTION, text)


def answered(
    context: Context, project: Project, phase_ids: Collection[str] | None = None
) -> list[tuple[Question, str]]:
    """Each with its answer. With no phases named, those of all units."""
    answers = context.store.answers
    if not answers:
        return []
    phases = (phase for phase in project.phases if phase.unfinished)
    return [
        (each, text)
        for each in questions(context, project, phases)
        if (text := answers.get(each.unit.id, each.key))
        and (phase_ids is None or each.unit.phase in phase_ids)
    ]
