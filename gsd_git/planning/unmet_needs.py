"""Dependencies that the order of the milestones and phases does not meet."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gsd_git.model import Milestone, Phase, Project


class UnmetNeed(NamedTuple):
    # phase or milestone
    kind: str
    id: str
    needed: str
    # What is the matter with the one that is needed.
    why: str

    def __str__(self) -> str:
        return f"{self.kind} {self.id} depends on {self.needed}, which {self.why}"


def unmet_needs(project: Project, milestones: Sequence[Milestone]) -> list[UnmetNeed]:
    """`milestones` are the open ones, in order."""
    return [*_of_milestones(milestones), *_of_phases(project)]


def _of_milestones(milestones: Sequence[Milestone]) -> Iterator[UnmetNeed]:
    for place, milestone in enumerate(milestones):
        for other_place, other in enumerate(milestones):
            if milestone.status == "parked" or other.id not in milestone.depends_on:
                continue
            if other.status == "parked":
                yield UnmetNeed("milestone", milestone.id, other.id, "would be parked")
            elif other_place > place:
                yield UnmetNeed("milestone", milestone.id, other.id, "would come after it")


def _of_phases(project: Project) -> Iterator[UnmetNeed]:
    places = {phase.id: place for place, phase in enumerate(project.phases)}
    for phase in filter(_is_to_build, project.phases):
        needed = map(project.phase_with_id, dict.fromkeys(_needs(project, phase)))
        for other in filter(_is_to_build, filter(None, needed)):
            if phase.in_scope and not other.in_scope:
                yield UnmetNeed("phase", phase.id, other.id, "would not be in the active milestone")
            elif _group(phase) == _group(other) and places[other.id] > places[phase.id]:
                yield UnmetNeed("phase", phase.id, other.id, "would come after it")


def _needs(project: Project, phase: Phase) -> Iterator[str]:
    """By the roadmap, and by its plans."""
    yield from phase.depends_on or phase.waits_for
    for plan in phase.unfinished:
        yield from plan.unplanned_phases
        yield from (other.phase for other in project.dependencies(plan) if not other.finished)


def _is_to_build(phase: Phase) -> bool:
    is_closed = phase.closed_in_roadmap or phase.shipped
    return not is_closed and (bool(phase.unfinished) or phase.status == "unplanned")


def _group(phase: Phase) -> tuple[bool, str | None, str | None]:
    return phase.in_scope, phase.milestone, phase.planned_for
