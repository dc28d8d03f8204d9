"""All that waits for a person. It is worked out afresh each time, so it is never stale."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gsd_git.host import Host
from gsd_git.model import Phase
from gsd_git.project.context import Context
from gsd_git.redaction import redacted
from gsd_git.run.outcome import command, ways_on
from gsd_git.run.questions import Asks, Question, questions
from gsd_git.storage import digest
from gsd_git.store.holds import HoldKind
from gsd_git.store.records import State
from gsd_git.workflow.advice import due_step
from gsd_git.workflow.facts import Facts, read_facts
from gsd_git.workflow.independence import independent_phases
from gsd_git.workflow.position import open_phases
from gsd_git.workflow.rules import finished_elsewhere, is_to_repair
from gsd_git.workflow.steps import Kind, Step
from gsd_git.workflow.uat import Uat

UAT = "uat"
_HOW = {
    Asks.QUESTION: "Your answer goes to the agent.",
    Asks.START: "Any answer starts it. It asks again when there is something to try.",
    Asks.REVIEW: 'Answer "yes" to land it, or tell the agent what to change.',
    Asks.ACCEPT: 'Answer "yes" to accept that and land it, or tell the agent what to change.',
    Asks.LAND: 'Answer "yes" to try landing it again, or tell the agent what to change.',
    Asks.HELD: 'Answer "yes" to have the agent try again, or tell it what to do.',
    UAT: 'Answer "yes" if every step goes as expected, or say what went wrong.',
}


class Notification(NamedTuple):
    """Something that waits for a person."""

    # A unit's id or a phase's, which `answer` takes.
    id: str
    kind: str
    # The question, or why it waits.
    text: str
    # What an answer does. It is empty if only a command can settle the matter.
    how: str
    # The same for as long as this very question waits.
    key: str
    checkout: Path
    target: str
    # One that shows more, or settles the matter from a terminal.
    command: str
    # If one was given, and no run has taken it up yet.
    answer: str | None = None
    # Output that shows why it is held.
    evidence: str = ""

    @property
    def why(self) -> str:
        return "it is answered, and the next run goes on with it" if self.answer else self.text


def notifications(context: Context, host: Host, only: str | None = None) -> list[Notification]:
    """With `only`, those of that phase."""
    facts = read_facts(context, host, only)
    holder = context.store.run_lock.holder()
    project, config = facts.project, context.config
    in_hand = (*open_phases(project, config), *independent_phases(project, config))
    ids = {only} if only else {phase.id for phase in in_hand}
    phases = [
        phase for phase in facts.project.phases if phase.id in {*ids, only or phase_of_run(context)}
    ]
    rule, step = due_step(context, host, facts)
    # Plans that are about to be rewritten may ask something else then.
    settled = [p for p in phases if p is not step.phase or rule not in ("replan", "review")]
    found = [
        _of_question(context, each)
        for each in questions(context, facts.project, settled)
        if not _is_moot(facts, each)
        and not (holder and holder.command == "auto" and _is_for_auto(facts, each))
    ]
    found += _of_stopped_work(context, facts, is_running=bool(holder))
    found += [_of_trial(context, host, phase) for phase in phases if _is_to_try(facts, phase)]
    found += [_of_step(context, each) for phase in phases for each in finished_elsewhere(phase)]
    is_at_work = holder and any(record.state is State.RUNNING for _, record in facts.unlanded)
    is_listed = any(each.id in step.command or each.text == step.why for each in found)
    is_done = only and facts.phase and facts.phase.status == "complete"
    if step.kind is Kind.WAIT and not (is_at_work or is_listed or is_done):
        found.append(_of_step(context, step))
    return found


def phase_of_run(context: Context) -> str | None:
    """The one that a running or interrupted command keeps to, if it does."""
    request = context.store.run_state.run_request
    return request.goal["phase"] if request and request.goal else None


def _is_moot(facts: Facts, question: Question) -> bool:
    return bool(question.record) and all(
        unit.key != question.unit.key for unit, _ in facts.unlanded
    )


def _is_for_auto(facts: Facts, question: Question) -> bool:
    return bool(question.record and is_to_repair(facts, question.unit, question.record))


def _of_question(context: Context, question: Question) -> Notification:
    id, record, text = question.unit.id, question.record, question.text
    words = "retry" if question.asks is Asks.HELD else "dispatch"
    if record:
        words = ways_on(record)[0].words
    if record and record.needs_review and question.asks in (Asks.ACCEPT, Asks.LAND):
        diff = command(context.planning.workstream, "diff", id)
        text += f"\nTo land it is also to approve all of its change, which `{diff}` shows."
    found = _notification(context, id, question.asks, text, question.key, words, id)
    hold = record.hold if record and not record.question else None
    return found._replace(evidence=hold.evidence if hold else "")


def _of_stopped_work(context: Context, facts: Facts, *, is_running: bool) -> Iterator[Notification]:
    for unit, record in facts.unlanded:
        if record.held_for is HoldKind.FRESH or (record.was_cut_short and not is_running):
            text = record.reason if record.held_for else "its run was interrupted"
            key = digest(record.key, text or "")
            words = ways_on(record)[0].words
            yield _notification(context, unit.id, "stopped", text or "", key, words, unit.id)
        elif record.held_for is HoldKind.PROPOSAL:
            key = digest(record.key, str(record.attempt.number))
            yield _notification(context, unit.id, "decision", record.reason or "", key, "rethink")


def _is_to_try(facts: Facts, phase: Phase) -> bool:
    if phase.unfinished or not phase.has_summaries or phase.audits_due:
        return False
    is_sole_judge = phase.status == "executed" and not facts.config.verifier
    return phase.status == "human_needed" or is_sole_judge


def _of_trial(context: Context, host: Host, phase: Phase) -> Notification:
    session = Uat(context, host, phase)
    session.add_steps()
    lines = [f"Try phase {phase.id} {session.title}:"]
    for step in session.to_ask():
        lines.append(f"{step.number}. {step.name}")
        if step.expected not in ("", step.name):
            lines.append(f"   Expected: {step.expected}")
    text = "\n".join(lines)
    key = digest(phase.id, str(phase.counts), text)
    return _notification(context, phase.id, UAT, text, key, "uat", phase.id)


def _of_step(context: Context, step: Step) -> Notification:
    id = step.units[0].id if step.units else step.phase.id if step.phase else "project"
    return _notification(context, id, "decision", step.why, digest(id, step.why), *step.command)


def _notification(
    context: Context, id: str, kind: str, text: str, key: str, *words: str
) -> Notification:
    return Notification(
        id=id,
        kind=str(kind),
        text=redacted(text),
        how=_HOW.get(kind, ""),
        key=key,
        checkout=context.repo.path,
        target=context.target,
        command=command(context.planning.workstream, *words),
        answer=context.store.answers.get(id, key),
    )
