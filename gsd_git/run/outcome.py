"""What became of each unit that a command was about, and how to go on with it."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from gsd_git.model import Unit
from gsd_git.project.context import Context
from gsd_git.run.plan_status import PlanStatus, Status
from gsd_git.store.evidence import GateResult
from gsd_git.store.holds import HoldKind
from gsd_git.store.records import State, WorkRecord


class Outcome(NamedTuple):
    id: str
    # landed, held, waiting or prepared; or done, if a pull brought the plan in finished
    outcome: str
    reason: str | None = None
    notes: Sequence[str] = ()
    worktree: str | None = None
    ref: str | None = None
    branch: str | None = None
    prompt: str | None = None
    evidence: str = ""
    # Commands to run next, each with when to use it.
    next: Sequence[tuple[str, str]] = ()
    gates: Sequence[GateResult] = ()
    # For a role's landed work: its output, what that says, and whether any of it blocks.
    output: str | None = None
    found: Sequence[str] = ()
    is_blocking: bool = False
    # review, answer or proposal, if it waits for a person. And what it asks at a checkpoint.
    waits_for: str | None = None
    question: str | None = None
    # It is a landed step of a workflow, and not the last.
    has_next_step: bool = False

    @property
    def is_stuck(self) -> bool:
        return self.outcome in ("held", "waiting")


class WayOn(NamedTuple):
    # Arguments for `git gsd`. The unit's id goes after the first.
    words: str
    when: str


_RETRY = WayOn("retry", "to have the agent go on")
_RESUME = WayOn("resume", "to go on where the run left off")
_WAYS_ON = {
    HoldKind.RESUME: [_RESUME],
    HoldKind.FRESH: [WayOn("retry --fresh", "to start again")],
    HoldKind.ANSWER: [WayOn("dispatch --answer TEXT", "to have the agent go on with your answer")],
    HoldKind.ACCEPT: [WayOn("land --accept", "if that is intended"), _RETRY],
    HoldKind.GROUP: [
        WayOn("workspace wave", "to run the other members' plans, and land them with it"),
        WayOn("workspace land", "if their work is held too"),
        WayOn("retry", "to have the agent make it pass alone"),
    ],
    HoldKind.LAND: [WayOn("land", "once that is sorted out")],
    HoldKind.NO_CHECK: [
        WayOn("land", "once the target passes"),
        WayOn("land --no-check", "regardless"),
    ],
    HoldKind.REVIEW: [
        WayOn("diff", "to see the change"),
        WayOn("land", "to take it"),
        WayOn("retry -m TEXT", "to send it back"),
    ],
    HoldKind.PROPOSAL: [
        WayOn("rethink", "to see the changes, and decide"),
        WayOn("retry -m TEXT", "to send it back"),
        WayOn("cleanup --abandon", "to throw it away"),
    ],
}


def ways_on(record: WorkRecord) -> list[WayOn]:
    """For unlanded work. The likeliest comes first."""
    if record.state is State.PREPARED:
        return [WayOn("land", "when the work and its summary are done")]
    if record.held_for is None:
        return [_RESUME]
    if record.held_for not in (HoldKind.RETRY, HoldKind.PLUGIN):
        return _WAYS_ON[record.held_for]
    ways = [_RETRY]
    if record.worktree.path or record.worktree.in_place:
        ways.append(WayOn("land", "after you fix it by hand, in its worktree"))
    else:
        ways.append(WayOn("retry --manual", "for a worktree in which to fix it by hand"))
    if record.role_unit:
        ways.append(WayOn("cleanup --abandon", "to give it up"))
    return ways


def command(workstream: str | None, words: str, *names: str) -> str:
    """A `git gsd` command that can be pasted into a shell."""
    verb, *options = words.split()
    if verb in ("resume", "rethink", "workspace"):  # They take no unit's name.
        arguments = options
    elif verb == "cleanup":  # The name is the value of its option.
        arguments = [*options, *names]
    else:
        arguments = [*names, *options]
    if workstream and verb != "workspace":
        arguments.append(f"--ws={workstream}")
    return shlex.join(["git", "gsd", verb, *arguments])


def of_record(context: Context, record: WorkRecord, reason: str | None = None) -> Outcome:
    """`reason` says why prepared work is not ready."""
    folder = record.folder(context.repo)
    ref = record.ref if context.repo.resolve(record.ref) else None
    if record.is_needless:
        return Outcome(record.unit_id, "done", None, record.notes, folder, ref)
    if record.state is State.LANDED:
        landed = Outcome(
            record.unit_id, "landed", None, record.notes, folder, ref, gates=record.gates
        )
        return _with_result(context, landed, record.role_unit) if record.role_unit else landed
    is_prepared = record.state is State.PREPARED
    if is_prepared:
        outcome = "waiting" if reason else "prepared"
    else:
        outcome = "waiting" if record.is_waiting else "held"
    workstream = record.planning.workstream
    return Outcome(
        id=record.unit_id,
        outcome=outcome,
        reason=reason or record.reason,
        notes=record.notes,
        worktree=folder,
        ref=ref,
        branch=record.branch,
        prompt=str(context.store.prompt(record)) if is_prepared else None,
        evidence=record.hold.evidence if record.hold else "",
        next=[
            (command(workstream, words, record.unit_id), when) for words, when in ways_on(record)
        ],
        gates=record.gates,
        waits_for=record.held_for if record.is_waiting else None,
        question=record.question,
    )


def _with_result(context: Context, landed: Outcome, unit: Unit) -> Outcome:
    from gsd_git.run.results import read_result

    found, is_blocking = read_result(context, unit)
    landed = landed._replace(has_next_step=bool(unit.step and not unit.step.is_last))
    return landed._replace(output=unit.output, found=found, is_blocking=is_blocking)


def of_waiting_work(context: Context, phase: str | None = None) -> list[Outcome]:
    """All that waits for a review or an answer, or only this phase's."""
    records = context.store.unlanded().values()
    return [of_record(context, r) for r in records if r.is_waiting and phase in (None, r.phase)]


def of_plan_status(context: Context, found: PlanStatus) -> Outcome:
    """For a plan that this command did not touch."""
    plan, workstream = found.plan, context.planning.workstream
    if found.record:
        return of_record(context, found.record, found.reason)
    if found.status is Status.HELD:
        ways = [(command(workstream, _RETRY.words, plan.id), _RETRY.when)]
        return Outcome(plan.id, "held", found.reason, next=ways)
    ways = []
    if plan.finished_on:
        ways = [
            (command(workstream, "sync", plan.finished_on), "to bring that work in"),
            (command(workstream, "dispatch", plan.id), "to run it here even so"),
        ]
    elif found.at_checkpoint:
        ways = [
            (
                command(workstream, "dispatch", plan.id),
                "to have the agent run up to the checkpoint",
            ),
            (command(workstream, "wave --manual", plan.phase), "to do it by hand"),
        ]
    return Outcome(plan.id, "waiting", found.reason or "it has not been started", next=ways)
