"""A run taking up the answers that a person has left for its units."""

from collections.abc import Collection, Iterator, Sequence

from gsd_git.model import Project
from gsd_git.project.loading import load_project
from gsd_git.run import batches, preflight
from gsd_git.run.batches import Batch
from gsd_git.run.execute import new_record
from gsd_git.run.questions import Asks, Question, answered
from gsd_git.run.run import Run
from gsd_git.run.session import Pair, Session
from gsd_git.store.holds import HoldKind
from gsd_git.store.records import WorkRecord
from gsd_git.wording import means_yes

_OLD_ANSWER = "(Said at a checkpoint of work that was thrown away. It approves no new work.)"


def _due(run: Run, phase_ids: Collection[str] | None) -> list[tuple[Question, str]]:
    context = run.context
    if not context.store.answers or not run.may_go_on:
        return []
    context.files.refresh()
    return answered(context, load_project(context), phase_ids)


def agreed(
    run: Run, phase_ids: Collection[str] | None
) -> Iterator[tuple[Question, WorkRecord, str]]:
    """Work to `land`. The answers are read again after each, since one can change in a check."""
    while due := [pair for pair in _due(run, phase_ids) if pair[0].is_landed_by(pair[1])]:
        question, text = due[0]
        assert question.record
        yield question, question.record, text


def to_run(run: Run, phase_ids: Collection[str] | None, *, may_start: bool) -> list[Pair]:
    """Work for agents, with its answers passed on.

    Only with `may_start` are plans begun, since they may need a review or a branch first.
    """
    due = [
        each
        for each, text in _due(run, phase_ids)
        if (each.record or may_start) and not each.is_landed_by(text)
    ]
    if not due:
        return []
    context, project = run.context, load_project(run.context)
    preflight.require_committed(context, project, [each.unit for each in due])
    pairs = [(each.unit, each.record or new_record(context, each.unit)) for each in due]
    pass_on(run, project, pairs)
    return pairs


def left_for_agents(run: Run, project: Project) -> set[str]:
    """The keys of work that `land` passes over unless it is named. The person is told of each."""
    keys = set()
    for question, text in answered(run.context, project):
        if question.record and not question.is_landed_by(text):
            keys.add(question.unit.key)
            run.events.warn(f"{question.unit.id} is left: your answer is for its agent")
    return keys


def add_words(record: WorkRecord, answer: str | None, message: str | None) -> None:
    """From the command line. A message is an answer only for work that waits for one."""
    if answer:
        record.add_answer(answer)
    if message and record.held_for is HoldKind.ANSWER:
        record.add_answer(message)
    elif message:
        record.add_message(message)


def repeat(old: WorkRecord, new: WorkRecord) -> None:
    """As messages, since an answer would pass the new work's checkpoint unasked."""
    for answer in old.answers:
        new.add_message(f"{_OLD_ANSWER}\n{answer}")


def pass_on(run: Run, project: Project, pairs: Sequence[Pair]) -> None:
    """To the records of work that is about to be given to an agent."""
    records = {unit.key: record for unit, record in pairs}
    for question, text in answered(run.context, project):
        record, key = records.get(question.unit.key), question.key
        if record is None or question.is_landed_by(text):
            continue
        if question.asks is Asks.QUESTION:
            record.add_answer(text)
        elif not means_yes(text):
            record.add_message(text)
        record.send_back()  # So that `resume` starts it, if the run ends before its turn.
        _mark_taken(run, question, key, text)


def land(session: Session, question: Question, record: WorkRecord, text: str) -> None:
    """By itself, since what is accepted for one unit is not accepted for another."""
    _mark_taken(session.run, question, question.key, text)
    record.update(record.review._replace(is_approved=True))
    project = load_project(session.context)
    session.gather(project, question.unit, record)
    batch = Batch(session, project, [(question.unit, record)])
    batches.land([batch], accept=question.asks is Asks.ACCEPT)


def _mark_taken(run: Run, question: Question, key: str, text: str) -> None:
    run.context.store.answers.remove(question.unit.id)
    run.context.store.attempts.forget(question.unit.key)
    run.events.emit("answered", question.unit.id, text, key=key)
