"""What `depends_on` and `lands_with` make of the plans of a whole workspace."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import combinations

from gsd_git.model import Plan, Project, cycles
from gsd_git.paths import overlap
from gsd_git.project.context import Context
from gsd_git.project.loading import load_alone
from gsd_git.project.member_plans import MemberIndex, MemberPlan

__all__ = ["MemberPlan", "WorkspacePlans"]


class WorkspacePlans:
    """Members that were not given are opened if a plan names them. Mind `MemberPlan.is_missing`."""

    def __init__(self, given: Iterable[tuple[Context, Project]]) -> None:
        self._index = MemberIndex(given, load_alone)
        self.given = [
            MemberPlan(place, plan)
            for place, (_, project) in self._index.loaded.items()
            for plan in project.plans
        ]

    @classmethod
    def of(cls, contexts: Iterable[Context]) -> "WorkspacePlans":
        return cls((context, load_alone(context)) for context in contexts)

    def project(self, place: str) -> Project:
        """As `load_project` gives it."""
        return self._index.with_waits(place)

    def faults(self) -> list[str]:
        """Of unfinished plans, apart from those that `Project.faults` finds in one member."""
        return self._faults([each for each in self._plans.values() if not each.plan.finished])

    def faults_of(self, place: str, plans: Iterable[Plan]) -> list[str]:
        """Only of these plans and of what they need, with paths as that member sees them."""
        reached = self._reach((MemberPlan(place, plan) for plan in plans), with_finished=False)
        return [fault.removeprefix(f"{place}/") for fault in self._faults(reached.values())]

    def _faults(self, unfinished: Collection[MemberPlan]) -> list[str]:
        errors = self._index.errors
        found: list[str] = []
        for each in unfinished:
            found += errors(each.place, f"{each.key}: depends_on", each.plan.member_dependencies)
            found += errors(each.place, f"{each.key}: lands_with", each.plan.lands_with)
        graph = {
            each.key: [other.key for other in self._before(each) if not other.plan.finished]
            for each in unfinished
        }
        loops = [[self._plans[key] for key in cycle] for cycle in cycles(graph)]
        found += [
            f"{loop[0].key}: depends_on makes a cycle: {' -> '.join(each.name for each in loop)}"
            for loop in loops
            if any(each.plan.member_dependencies for each in loop)
        ]
        return found if loops else [*found, *self._stuck_groups(graph)]

    def needs(self, place: str, plan_path: str) -> list[MemberPlan]:
        """The unfinished plans that must land before it or with it."""
        own = self._plans.get(f"{place}/{plan_path}")
        found = [*self.dependencies(own), *self._group_of.get(own.key, ())] if own else []
        by_key = {each.key: each for each in found if not each.plan.finished}
        by_key.pop(f"{place}/{plan_path}", None)
        return list(by_key.values())

    def needed_by(self, place: str, plan_path: str) -> list[MemberPlan]:
        """Plans in other members, finished or not, that depend on it or are in its group."""
        key = f"{place}/{plan_path}"
        found = [*self._dependents.get(key, ()), *self._group_of.get(key, ())]
        return list({each.key: each for each in found if each.place != place}.values())

    def dependencies(self, own: MemberPlan) -> list[MemberPlan]:
        """In other members, finished or not."""
        found = self._index.named(own.place, own.plan.member_dependencies)
        return [each for each in found if each.place != own.place]

    def partners(self, own: MemberPlan) -> list[MemberPlan]:
        """Those that its own `lands_with` names."""
        return self._index.named(own.place, own.plan.lands_with)

    @cached_property
    def groups(self) -> list[list[MemberPlan]]:
        """The plans that `lands_with` ties together, finished or not."""
        ties: dict[str, list[str]] = {}
        for each in self._plans.values():
            for other in self.partners(each):
                ties.setdefault(each.key, []).append(other.key)
                ties.setdefault(other.key, []).append(each.key)
        groups = []
        while ties:
            group, pending = set(), [next(iter(ties))]
            while pending:
                group.add(key := pending.pop())
                pending += ties.pop(key, ())
            groups.append([self._plans[key] for key in sorted(group)])
        return [group for group in groups if len(group) > 1]

    @cached_property
    def _group_of(self) -> dict[str, list[MemberPlan]]:
        return {each.key: group for group in self.groups for each in group}

    @cached_property
    def _dependents(self) -> dict[str, list[MemberPlan]]:
        found: dict[str, list[MemberPlan]] = {}
        for each in self._plans.values():
            for other in self.dependencies(each):
                found.setdefault(other.key, []).append(each)
        return found

    @cached_property
    def _plans(self) -> dict[str, MemberPlan]:
        """Those of the members that were given, and all that they lead to."""
        return self._reach(self.given, with_finished=True)

    def _reach(self, start: Iterable[MemberPlan], *, with_finished: bool) -> dict[str, MemberPlan]:
        pending, found = deque(start), {}
        while pending:
            each = pending.popleft()
            if each.key not in found and (with_finished or not each.plan.finished):
                found[each.key] = each
                pending += [
                    *self._before(each),
                    *self.partners(each),
                ]
        return found

    def _before(self, own: MemberPlan) -> list[MemberPlan]:
        local = (
            self._index.loaded[own.place][1].dependencies(own.plan) if own.plan.depends_on else []
        )
        named = self._index.named(own.place, own.plan.member_dependencies)
        return [*(MemberPlan(own.place, plan) for plan in local), *named]

    def _stuck_groups(self, graph: dict[str, list[str]]) -> Iterator[str]:
        """A plan can build on its own group's work only where that is in another member."""

        def first_of_group(key: str) -> str:
            return self._group_of[key][0].key if key in self._group_of else key

        def name(key: str) -> str:
            group = self._group_of.get(key, [self._plans[key]])
            return " + ".join(each.name for each in group)

        between: dict[str, list[str]] = {}
        for key, needed in graph.items():
            own, group = self._plans[key], first_of_group(key)
            for other in (self._plans[each] for each in needed):
                if first_of_group(other.key) != group:
                    between.setdefault(group, []).append(first_of_group(other.key))
                elif other.place == own.place:
                    yield (
                        f"{key}: lands_with ties {own.name} to {other.name}, "
                        "which has to land before it can start"
                    )
        for plans in self.groups:
            yield from _taking_turns([each for each in plans if each.key in graph])
        for cycle in cycles(between):
            chain = " -> ".join(map(name, cycle))
            yield f"{cycle[0]}: lands_with makes a group that waits for itself: {chain}"


def _taking_turns(group: Iterable[MemberPlan]) -> Iterator[str]:
    """Of two plans that share a file, the later starts only once the earlier has landed."""
    by_place: dict[str, list[MemberPlan]] = {}
    for each in group:
        by_place.setdefault(each.place, []).append(each)
    for first, second in (pair for own in by_place.values() for pair in combinations(own, 2)):
        code = [path for path in first.plan.files if not path.startswith((".planning/", ".gsd/"))]
        if overlap(code, second.plan.files):
            yield (
                f"{second.key}: lands_with ties {second.name} to {first.name}, "
                "but they share a file, and so run in turn"
            )
