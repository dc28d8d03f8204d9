"""What became of each plan that a command was about."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from gsd_git.project.context import Context
from gsd_git.run.plan_status import PlanStatus, Status
from gsd_git.store.records import Remedy, State, WorkRecord


class Outcome(NamedTuple):
    id: str
    # landed, held, waiting or prepared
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

    @property
    def is_stuck(self) -> bool:
        return self.outcome in ("held", "waiting")


def command(workstream: str | None, words: str, *names: str) -> str:
    """A `git gsd` command that can be pasted into a shell."""
    verb, *options = words.split()
    names = () if verb == "resume" else names  # It goes on with all of them.
    rest = (*options, *names) if verb == "cleanup" else (*names, *options)
    return shlex.join(["git", "gsd", verb, *rest, *([f"--ws={workstream}"] if workstream else [])])


def of_record(context: Context, record: WorkRecord, reason: str | None = None) -> Outcome:
    landed = record.state is State.LANDED
    prepared = record.state is State.PREPARED
    ways = [] if landed else record.ways_on
    return Outcome(
        id=record.unit_id,
        outcome="waiting"
        if (prepared and reason) or (record.state, record.remedy) == (State.HELD, Remedy.ANSWER)
        else "held"
        if record.state is State.RUNNING
        else record.state.value,
        reason=None if landed else reason or record.reason,
        notes=record.notes,
        worktree=record.folder(context.repo),
        ref=record.ref if context.repo.resolve(record.ref) else None,
        branch=None if landed else record.branch,
        prompt=str(context.store.prompt(record)) if prepared else None,
        evidence="" if landed else record.evidence,
        next=[
            (command(record.planning.workstream, words, record.unit_id), when)
            for words, when in ways
        ],
    )


def of_plan_status(context: Context, plan_status: PlanStatus) -> Outcome:
    """For a plan that this command did not touch."""
    plan, workstream = plan_status.plan, context.planning.workstream
    if plan_status.record:
        return of_record(context, plan_status.record, plan_status.reason)
    if plan_status.status is Status.HELD:
        ways = [(command(workstream, "retry", plan.id), "to have the agent go on")]
        return Outcome(plan.id, "held", plan_status.reason, next=ways)
    ways = [(command(workstream, "wave --manual", plan.phase), "to do it by hand")]
    ways.append(
        (command(workstream, "dispatch", plan.id), "to have the agent run up to the checkpoint")
    )
    reason = plan_status.reason or "it has not been started"
    return Outcome(plan.id, "waiting", reason, next=ways if plan_status.at_checkpoint else [])
