"""A run taking up the answers that a person has left for its units."""

from collections.abc import Sequence

from gsd_git.model import Project
from gsd_git.project.loading import load_project
from gsd_git.run import batches
from gsd_git.run.batches import Batch
from gsd_git.run.questions import Asks, Question, answered
from gsd_git.run.run import Run
from gsd_git.run.session import Pair, Session
from gsd_git.store.records import WorkRecord
from gsd_git.wording import means_yes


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
