"""Which phase is in hand, and what its plans need next. Nothing here touches a file."""

from collections.abc import Collection, Sequence

from gsd_git.config import Config
from gsd_git.model import Phase, Progress, Project
from gsd_git.run.outcome import ways_on
from gsd_git.run.plan_status import PlanStatus, Status, next_wave


def passed_over(project: Project) -> list[Phase]:
    """Phases with plans that never ran, which the roadmap has closed and later work has left."""
    worked_on = [number for number, phase in enumerate(project.phases) if _has_done_work(phase)]
    earlier = project.phases[: max(worked_on, default=0)]
    return [
        phase
        for phase in earlier
        if phase.unfinished and (phase.closed_in_roadmap or not phase.in_milestone)
    ]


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
        if phase.depends_on is not None
        and not phase.on_hold
        and unbuilt.isdisjoint(phase.depends_on)
    ]
    if not ready:
        return found[:1]
    return ready if config.parallel_slices else ready[:1]


def current_phases(project: Project, config: Config, started: Collection[str]) -> list[Phase]:
    """Those whose plans `wave` runs."""
    first = current_phase(project, started)
    if first is None:
        return []
    slices = [phase for phase in open_phases(project, config) if phase.depends_on is not None]
    ready = [phase for phase in slices if phase.unfinished]
    return ready if ready and not first.backlog else [first]


def current_phase(project: Project, started: Collection[str]) -> Phase | None:
    """The first with unfinished plans. `started` has the paths of plans with unlanded work."""
    skipped = {phase.folder for phase in passed_over(project)}
    for phase in project.phases:
        is_started = any(plan.path in started for plan in phase.unfinished)
        if is_started or (phase.unfinished and not phase.backlog and phase.folder not in skipped):
            return phase
    return None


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
