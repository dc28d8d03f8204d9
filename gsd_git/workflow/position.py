"""Which phase is current, and which command comes next. Nothing here touches a file."""

from collections.abc import Collection, Sequence

from gsd_git.config import Config
from gsd_git.model import Phase, Progress, Project
from gsd_git.run.plan_status import PlanStatus, Status, next_wave


def passed_over(project: Project) -> list[Phase]:
    """Phases with plans that never ran, which the roadmap has closed and later work has left."""
    done = [n for n, phase in enumerate(project.phases) if _has_done_work(phase)]
    earlier = project.phases[: done[-1]] if done else ()
    return [p for p in earlier if p.unfinished and (p.closed_in_roadmap or not p.in_milestone)]


def _has_done_work(phase: Phase) -> bool:
    is_closed = phase.milestone and phase.has_summaries and phase.status == "complete"
    return not phase.backlog and bool(
        is_closed or any(p.progress is Progress.DONE for p in phase.plans)
    )


def open_phases(project: Project, config: Config) -> list[Phase]:
    """The first that is not complete, or else every slice whose dependencies are built."""
    skipped = {phase.folder for phase in passed_over(project)}
    wanted = (p for p in project.phases if not p.backlog and (p.in_milestone or p.unfinished))
    found = [p for p in wanted if p.status != "complete" and not (p.folder and p.folder in skipped)]
    unbuilt = {
        p.id for p in found if not p.closed_in_roadmap and (p.unfinished or p.status == "unplanned")
    }
    ready = [
        p
        for p in found
        if p.depends_on is not None and not p.on_hold and unbuilt.isdisjoint(p.depends_on)
    ]
    return ready[: None if config.parallel_slices else 1] or found[:1]


def current_phases(project: Project, config: Config, started: Collection[str]) -> list[Phase]:
    """Those whose plans `wave` runs."""
    first = current_phase(project, started)
    ready = [p for p in open_phases(project, config) if p.unfinished and p.depends_on is not None]
    return ready if ready and first and not first.backlog else list(filter(None, [first]))


def current_phase(project: Project, started: Collection[str]) -> Phase | None:
    """The first with unfinished plans. `started` has the paths of plans with unlanded work."""
    skipped = {phase.folder for phase in passed_over(project)}
    for phase in project.phases:
        is_started = any(plan.path in started for plan in phase.unfinished)
        if is_started or (phase.unfinished and not phase.backlog and phase.folder not in skipped):
            return phase
    return None


def next_command(phase: Sequence[PlanStatus]) -> tuple[str, ...] | None:
    """Words for `git gsd`, then the ids that go after the first of them."""
    live = [s for s in phase if s.status is Status.RUNNING]
    held = [s for s in phase if s.status is Status.HELD or (s.record and s.is_stuck)]
    if any(not plan_status.is_prepared for plan_status in live):
        return ("logs -f",)
    if live:
        return ("land",)
    if held:
        record, plan = held[0].record, held[0].plan
        words = record.ways_on[0][0] if record else "retry"
        return (words, plan.id)
    if next_wave(phase, attended=False):
        return ("wave",)
    return ("wave --manual",) if next_wave(phase, attended=True) else None
