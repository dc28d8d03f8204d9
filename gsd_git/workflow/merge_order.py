"""The order in which several repositories' pull requests are to be merged."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass
class Ties:
    """What one member's unmerged plans have to do with other members'."""

    # The members that they depend on. `lands_with` counts as a dependency both ways.
    needs: set[str] = field(default_factory=set)
    # By the id of each joint change, the members that its plans here depend on within it.
    changes: dict[str, set[str]] = field(default_factory=dict)


class Step(NamedTuple):
    # Several have to be merged together.
    places: list[str]
    after: list[str]


def needs_of(members: Mapping[str, Ties]) -> dict[str, set[str]]:
    """Halves of a change were checked only together, so each needs those not ordered after it."""
    needs = {place: ties.needs & members.keys() for place, ties in members.items()}
    changes: dict[str, dict[str, set[str]]] = {}
    for place, ties in members.items():
        for id, within in ties.changes.items():
            changes.setdefault(id, {})[place] = within
    for halves in changes.values():
        before = _reached(halves)
        for place in halves:
            needs[place] |= {other for other in halves if place not in before[other]}
    return needs


def steps(needs: Mapping[str, Collection[str]]) -> list[Step]:
    """Places that need each other, however indirectly, share a step."""
    before, found = _reached(needs), []
    left = sorted(needs, key=lambda place: len(before[place]))
    while left:
        together = [place for place in left if before[place] == before[left[0]]]
        needed = {other for place in together for other in needs[place]} - {*together}
        found.append(Step(together, [place for place in needs if place in needed]))
        left = [place for place in left if place not in together]
    return found


def with_children(order: Iterable[Step], children: Mapping[str, Sequence[str]]) -> list[Step]:
    """A parent may point at its children's commits, so they go first."""
    found = []
    for places, after in order:
        if below := [child for place in places for child in children.get(place, ())]:
            found += with_children([Step(below, after)], children)
        found.append(Step(places, below or after))
    return found


def _reached(graph: Mapping[str, Collection[str]]) -> dict[str, set[str]]:
    """From each place, itself included."""
    found = {}
    for start in graph:
        seen, pending = set[str](), [start]
        while pending:
            if (place := pending.pop()) not in seen:
                seen.add(place)
                pending += graph.get(place, ())
        found[start] = seen
    return found
