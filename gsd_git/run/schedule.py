"""Putting a phase's plans into waves. Nothing here touches a file."""

import heapq
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from gsd_git.model import Phase, Plan, Project
from gsd_git.paths import lineage


@dataclass(eq=False, repr=False)
class Placement:
    """A plan's wave, and what puts it there."""

    plan: Plan
    wave: int
    # Unfinished plans that must land first: its dependencies, and plans with which it shares files.
    after: list[Plan] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Scheduler:
    """`is_owned` paths are not counted as shared, since no plan gets to change them."""

    def __init__(self, project: Project, is_owned: Callable[[str], bool]) -> None:
        self._is_owned = is_owned
        self._dependencies = project.dependencies

    def schedule(self, phase: Phase) -> list[Placement]:
        """In wave order. Plans that are caught in a cycle are left out."""
        position = {plan.path: number for number, plan in enumerate(phase.plans)}
        needs = self._needs(phase, position)
        unmet = {
            path: {other.path for other in needed if other.path in position}
            for path, needed in needs.items()
        }
        dependents: dict[str, list[Plan]] = {path: [] for path in position}
        for plan in phase.plans:
            for path in unmet[plan.path]:
                dependents[path].append(plan)

        placed: dict[str, Placement] = {}
        ready: list[tuple[int, int, Placement]] = []

        def offer_if_ready(plan: Plan) -> None:
            if not unmet[plan.path]:
                placement = _earliest(plan, needs[plan.path], placed)
                heapq.heappush(ready, (placement.wave, position[plan.path], placement))

        for plan in phase.plans:
            offer_if_ready(plan)
        writers = _Writers()
        while ready:
            *_, placement = heapq.heappop(ready)
            plan = placement.plan
            if not plan.finished:
                writers.take_turn(placement, own_files(plan, self._is_owned))
            placed[plan.path] = placement
            for dependent in dependents[plan.path]:
                unmet[dependent.path].remove(plan.path)
                offer_if_ready(dependent)
        return sorted(placed.values(), key=lambda each: (each.wave, position[each.plan.path]))

    def _needs(self, phase: Phase, position: Mapping[str, int]) -> dict[str, list[Plan]]:
        needs: dict[str, list[Plan]] = {}
        previous = None
        for plan in phase.plans:
            needed = self._dependencies(plan)
            if _is_silent(plan) and previous and _is_silent(previous):
                needed = [previous]
            if plan.finished:
                # It only keeps the numbering steady, so it must not be able to close a cycle.
                earlier = (
                    other for other in needed if position.get(other.path, 0) < position[plan.path]
                )
                needed = [other for other in earlier if other.finished]
            needs[plan.path] = needed
            previous = plan
        return needs


def own_files(plan: Plan, is_owned: Callable[[str], bool]) -> list[str]:
    return [file for file in plan.files if not is_owned(file)]


def _is_silent(plan: Plan) -> bool:
    """Early GSD wrote plans with no wave, dependencies or files, to be run in order."""
    return plan.declared_wave is None and not plan.states_dependencies and not plan.files


def _earliest(plan: Plan, needed: list[Plan], placed: Mapping[str, Placement]) -> Placement:
    wave = 1 if plan.declared_wave is None else plan.declared_wave
    placement = Placement(plan, wave, [other for other in needed if not other.finished])
    last = max(
        (placed[other.path] for other in needed if other.path in placed), key=_wave, default=None
    )
    if last and last.wave >= wave:
        placement.wave = last.wave + 1
        if plan.declared_wave is not None:
            cause = f"depends on {last.plan.id} in wave {last.wave}"
            placement.notes.append(f"declares wave {wave}, but {cause}")
    return placement


def _wave(placement: Placement) -> int:
    return placement.wave


class _Writers:
    """The plans that last claimed each path, and those that claimed something inside it."""

    def __init__(self) -> None:
        self._of: dict[str, Placement] = {}
        self._within: dict[str, list[Placement]] = {}

    def take_turn(self, placement: Placement, files: list[str]) -> None:
        rivals: dict[str, tuple[Placement, str]] = {}
        for file in files:
            around = [self._of[path] for path in lineage(file) if path in self._of]
            for rival in around + self._within.get(file, []):
                rivals.setdefault(rival.plan.path, (rival, file))
        if rivals:
            rival, file = max(rivals.values(), key=lambda pair: pair[0].wave)
            if rival.wave >= placement.wave:
                placement.wave = rival.wave + 1
                placement.notes.append(f"shares {file} with {rival.plan.id}, so they run in turn")
        known = {plan.path for plan in placement.after}
        placement.after += [rival.plan for path, (rival, _) in rivals.items() if path not in known]
        for file in files:
            self._of[file] = placement
            self._within.pop(file, None)
            for folder in list(lineage(file))[1:]:
                self._within.setdefault(folder, []).append(placement)
