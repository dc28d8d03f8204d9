"""Which phases `auto` may work on ahead of their turn. Nothing here touches a file."""

from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from gsd_git.config import Config
from gsd_git.model import Phase, Project
from gsd_git.paths import may_overlap
from gsd_git.planning.derivation import is_closed
from gsd_git.run.schedule import own_files
from gsd_git.workflow.position import with_dependents


class Beside(NamedTuple):
    """An independent phase, other than those in hand."""

    phase: Phase
    # Why it has to wait even so.
    obstacle: str | None


def independent_phases(project: Project, config: Config, last: str | None = None) -> list[Phase]:
    """Those up to `last` that say what they depend on, all of which is complete."""
    if not _has_room(config):
        return []
    phases = list(project.phases)
    if final := project.phase_with_id(last or ""):
        phases = [*takewhile(lambda phase: phase is not final, phases), final]
    to_do = [phase for phase in project.phases if _is_to_do(phase)]
    open_ids = with_dependents(project, to_do)
    is_milestone_open = any(phase.in_scope for phase in to_do)
    later_ids = {each.id for each in project.milestones if each.states_dependencies}

    def is_within_reach(phase: Phase) -> bool:
        if not phase.planned_for:
            return phase.in_scope
        if config.branching_strategy != "none" or (final and not final.planned_for):
            return False
        # The run ends with the active milestone, so it then only finishes what it has begun.
        is_wanted = is_milestone_open or phase.has_summaries
        return is_wanted and (not phase.milestone or phase.milestone in later_ids)

    return [
        phase
        for phase in phases
        if phase.depends_on is not None
        and open_ids.isdisjoint(phase.depends_on)
        and not (is_closed(phase) or phase.on_hold)
        and is_within_reach(phase)
    ]


def _has_room(config: Config) -> bool:
    """Whether plans of two phases can run at once, and land on one branch."""
    is_parallel = config.parallel_slices and config.use_worktrees and config.jobs > 1
    return is_parallel and config.branching_strategy != "phase"


def _is_to_do(phase: Phase) -> bool:
    """Nothing will verify a phase that the roadmap has dropped, so being built is enough."""
    is_listed = phase.in_milestone or phase.backlog
    return not is_closed(phase) and bool(is_listed or phase.unfinished)


def beside(
    project: Project,
    config: Config,
    in_hand: Sequence[Phase],
    is_owned: Callable[[str], bool],
    last: str | None = None,
) -> Iterator[Beside]:
    """None overtakes a phase with which it may share a file, even while that one is stuck."""
    taken = {phase.id for phase in in_hand}
    free = {phase.id for phase in independent_phases(project, config, last)} - taken
    if not free:
        return
    ahead = list(in_hand)
    for phase in project.phases:
        if phase.id in free:
            clashes = (_clash(phase, other, is_owned) for other in ahead)
            yield Beside(phase, next(filter(None, clashes), None))
        if phase.id in free or (phase.in_scope and not is_closed(phase) and phase.id not in taken):
            ahead.append(phase)


def _clash(phase: Phase, other: Phase, is_owned: Callable[[str], bool]) -> str | None:
    is_built = phase.plans and not phase.unfinished
    if is_built or not other.unfinished:
        return None
    for plan in (*phase.unfinished, *other.unfinished):
        if not own_files(plan, is_owned):
            return f"plan {plan.id} does not list the files that it changes"
    claimed = [file for plan in other.unfinished for file in own_files(plan, is_owned)]
    files = [file for plan in phase.unfinished for file in own_files(plan, is_owned)]
    if not may_overlap(files, claimed):
        return None
    file = next(each for each in files if may_overlap([each], claimed))
    return f"it and phase {other.id} may both change {file}"
