"""Where each plan of a phase stands, from its files, its record and the plans before it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from gsd_git.model import Phase, Plan, Progress
from gsd_git.paths import may_overlap, overlap
from gsd_git.run.schedule import Placement, Scheduler, own_files
from gsd_git.store.records import State, WorkRecord
from gsd_git.wording import listing

INTERRUPTED = "its run was interrupted"


class Status(StrEnum):
    PENDING = "pending"
    RUNNING = "running"
    HELD = "held"
    WAITING = "waiting"
    DONE = "done"
    SKIPPED = "skipped"


class PlanStatus(NamedTuple):
    plan: Plan
    wave: int | None
    status: Status
    reason: str | None = None
    notes: Sequence[str] = ()
    after: Sequence[str] = ()
    record: WorkRecord | None = None
    # It waits for nothing but a person.
    at_checkpoint: bool = False

    @property
    def is_stuck(self) -> bool:
        return self.status in (Status.HELD, Status.WAITING)

    @property
    def is_prepared(self) -> bool:
        return bool(self.record and self.record.state is State.PREPARED)


def plan_statuses(
    phase: Phase, scheduler: Scheduler, records: Mapping[str, WorkRecord]
) -> list[PlanStatus]:
    """In wave order."""
    found: dict[str, PlanStatus] = {}
    first_stuck = None
    for placement in scheduler.schedule(phase):
        plan = placement.plan
        record = None if plan.finished else records.get(plan.path)
        at_checkpoint = False
        if own := _own_status(plan, record):
            status, reason = own
        elif obstacle := _obstacle(placement, found, first_stuck):
            status, reason = Status.WAITING, obstacle
        elif plan.needs_person:
            status, reason = Status.WAITING, "it has a checkpoint that needs a person"
            at_checkpoint = True
        else:
            status, reason = Status.PENDING, None
        after = [other.id for other in placement.after]
        found[plan.path] = PlanStatus(
            plan, placement.wave, status, reason, placement.notes, after, record, at_checkpoint
        )
        if found[plan.path].is_stuck and not first_stuck:
            first_stuck = found[plan.path]
    for plan in phase.plans:
        if plan.path not in found:
            reason = "it is in a dependency cycle, or behind one"
            found[plan.path] = PlanStatus(plan, None, Status.WAITING, reason)
    return list(found.values())


def _own_status(plan: Plan, record: WorkRecord | None) -> tuple[Status, str | None] | None:
    if plan.finished:
        return Status(plan.progress), None
    if record:
        return _status_of_work(record)
    if plan.errors:
        return Status.WAITING, plan.errors[0]
    if plan.progress is Progress.HALTED:
        return Status.HELD, f"{plan.summary_path} says that it stopped before the end"
    return None


def _status_of_work(record: WorkRecord) -> tuple[Status, str | None]:
    if record.is_waiting:
        return Status.WAITING, record.reason
    if record.state is State.HELD:
        return Status.HELD, record.reason
    if record.is_abandoned:
        return Status.HELD, INTERRUPTED
    if record.state is State.PREPARED:
        return Status.RUNNING, "prepared for work by hand"
    return Status.RUNNING, None


def _obstacle(
    placement: Placement, earlier: Mapping[str, PlanStatus], first_stuck: PlanStatus | None
) -> str | None:
    plan = placement.plan
    if plan.finished_on:
        return f"it is finished on {plan.finished_on}"
    if plan.waits_because:
        return plan.waits_because
    if plan.unplanned_phases:
        return f"it depends on phase {listing(plan.unplanned_phases)}, which has no plans yet"
    for other in placement.after:
        link = "depends on" if other.id in plan.depends_on else "comes after"
        if other.path not in earlier:
            return f"it {link} {other.id}, which is unfinished in phase {other.phase}"
        if earlier[other.path].is_stuck:
            return f"it {link} {other.id}, which is {earlier[other.path].status}"
    # With no `depends_on` at all, its wave is the only sign of what it needs.
    if first_stuck and not plan.states_dependencies and (first_stuck.wave or 0) < placement.wave:
        return f"it comes after {first_stuck.plan.id}, which is {first_stuck.status}"
    return None


def next_wave(phase: Sequence[PlanStatus], *, attended: bool) -> list[PlanStatus]:
    """The plans to start now. A wave that is still under way holds back the later ones."""
    ready = [
        each for each in phase if each.status is Status.PENDING or (attended and each.at_checkpoint)
    ]
    live = [each for each in phase if each.status is Status.RUNNING]
    first = min((each.wave for each in ready + live if each.wave is not None), default=None)
    return [each for each in ready if each.wave == first]


def side_by_side(
    waves: Iterable[Sequence[PlanStatus]], is_owned: Callable[[str], bool], *, strict: bool = False
) -> list[PlanStatus]:
    """These phases' next waves as one, except for any that shares a file with an earlier one.

    With `strict`, also except for any that is not known to share none.
    """
    clash, unlisted = (may_overlap, ["*"]) if strict else (overlap, [])
    together: list[PlanStatus] = []
    claimed: list[str] = []
    for wave in waves:
        files = [file for each in wave for file in own_files(each.plan, is_owned) or unlisted]
        if not clash(files, claimed):
            together += wave
            claimed += files
    return together
