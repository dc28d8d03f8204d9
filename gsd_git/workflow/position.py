"""Which phase is in hand, and what its plans need next. Nothing here touches a file."""

from collections.abc import Collection, Iterable, Sequence

from gsd_git.config import Config
from gsd_git.model import Phase, Progress, Project
from gsd_git.run.outcome import ways_on
from gsd_git.run.plan_status import PlanStatus, Status, next_wave


def passed_over(project: Project) -> list[Phase]:
    """Phases that are ticked or have shipped, with plans that never ran. They run when named."""
    worked_on = [number for number, phase in enumerate(project.phases) if _has_done_work(phase)]
    last = max(worked_on, default=0)
    return [
        phase
        for number, phase in enumerate(project.phases)
        if phase.unfinished
        and not phase.backlog
        # One that the roadmap has only dropped has shipped if later work has left it behind.
        and (phase.closed_in_roadmap or phase.shipped or (not phase.in_milestone and number < last))
    ]


def waiting(project: Project) -> list[Phase]:
    """Phases with plans to run, but for what the roadmap says they depend on."""
    return [phase for phase in project.phases if phase.unfinished and phase.waits_because]


def _first_to_do(phases: Sequence[Phase]) -> list[Phase]:
    """The first, or else what it waits for. Empty if that is not among them."""
    by_id = {phase.id: phase for phase in phases[1:]}
    phase = next(iter(phases), None)
    while phase and phase.waits_because:
        needed = next((by_id.pop(id) for id in phase.waits_for if id in by_id), None)
        if needed is None and not phase.unfinished:
            break  # It can be planned meanwhile.
        phase = needed
    return [phase] if phase else []


def _has_done_work(phase: Phase) -> bool:
    if phase.backlog:
        return False
    is_closed_slice = phase.milestone and phase.has_summaries and phase.status == "complete"
    return bool(is_closed_slice) or any(plan.progress is Progress.DONE for plan in phase.plans)


def open_phases(project: Project, config: Config) -> list[Phase]:
    """The first that is not complete, or else every slice whose dependencies are built."""
    skipped = {phase.folder for phase in passed_over(project) if phase.folder}
    found = [
        phase
        for phase in project.phases
        if not phase.backlog
        and (phase.in_milestone or phase.unfinished)
        and phase.status != "complete"
        and phase.folder not in skipped
    ]
    unbuilt = {
        phase.id
        for phase in found
        if not phase.closed_in_roadmap and (phase.unfinished or phase.status == "unplanned")
    }
    ready = [
        phase
        for phase in found
        if phase.milestone and not phase.on_hold and unbuilt.isdisjoint(phase.depends_on or ())
    ]
    if not ready:
        return _first_to_do(found)
    return ready if config.parallel_slices else ready[:1]


def with_dependents(project: Project, phases: Iterable[Phase]) -> set[str]:
    """Their ids, and those of the phases that depend on them, also by way of earlier ones."""
    ids = {phase.id for phase in phases}
    is_behind_one = False
    for phase in project.phases:
        if is_behind_one if phase.depends_on is None else ids.intersection(phase.depends_on):
            ids.add(phase.id)
        is_behind_one |= phase.in_scope and phase.id in ids
    return ids


def latest_of(project: Project, closed: Sequence[Phase]) -> list[Phase]:
    """Those on which none of the others depends. Any of them may have been the last to close."""
    ids = {phase.id for phase in closed}
    return [phase for phase in closed if ids & with_dependents(project, [phase]) == {phase.id}]


def milestone_phases(project: Project, named: Phase | None) -> list[Phase]:
    """Those of the active milestone, unless the phase that is named is in a later one."""
    if named and named.planned_for:
        return [phase for phase in project.phases if phase.planned_for == named.planned_for]
    return [phase for phase in project.phases if phase.in_milestone]


def current_phases(project: Project, config: Config, started: Collection[str]) -> list[Phase]:
    """Those whose plans `wave` runs."""
    first = current_phase(project, started)
    if first is None:
        return []
    slices = [phase for phase in open_phases(project, config) if phase.milestone]
    ready = [phase for phase in slices if phase.unfinished]
    return ready if ready and not first.backlog else [first]


def current_phase(project: Project, started: Collection[str]) -> Phase | None:
    """The first with unfinished plans. `started` has the paths of plans with unlanded work."""
    skipped = {phase.folder for phase in passed_over(project)}
    found: list[Phase] = []
    for phase in project.phases:
        is_started = any(plan.path in started for plan in phase.unfinished)
        if is_started and all(each.waits_because for each in found):
            return phase
        if phase.unfinished and not phase.backlog and phase.folder not in skipped:
            found.append(phase)
    return next(iter(_first_to_do(found)), None)


def next_for_plans(phase: Sequence[PlanStatus]) -> tuple[PlanStatus, tuple[str, ...]]:
    """The plan that an unfinished phase's progress hangs on, and the command for it, if any.

    A command is words for `git gsd`, then ids. `status` and the loop both give this advice.
    """
    running = [each for each in phase if each.status is Status.RUNNING]
    for each in running:
        if not each.is_prepared:
            return each, ("logs -f",)
    if running:
        return running[0], ("land",)
    for each in phase:
        if each.record and each.is_stuck:
            return each, (ways_on(each.record)[0].words, each.plan.id)
        if each.status is Status.HELD:
            return each, ("retry", each.plan.id)
    if ready := next_wave(phase, attended=False):
        return ready[0], ("wave",)
    for each in phase:
        if each.at_checkpoint:
            return each, ("dispatch", each.plan.id)
    return next(each for each in phase if not each.plan.finished), ()
