"""A phase's plans, and what each has to wait for."""

from collections.abc import Sequence
from typing import NamedTuple

from gsd_git.run.plan_status import PlanStatus


class Node(NamedTuple):
    id: str
    title: str
    status: str
    # None in or behind a dependency cycle.
    wave: int | None
    # These may be in other phases, or in other members of a workspace.
    depends_on: list[str]
    # Plans that go first though it does not depend on them, as when they share a file.
    after: list[str]
    reason: str | None
    lands_with: Sequence[str] = ()

    @property
    def needs(self) -> list[str]:
        return self.depends_on + self.after

    @property
    def wave_name(self) -> str:
        return "In a cycle" if self.wave is None else f"Wave {self.wave}"


def nodes_of(found: Sequence[PlanStatus]) -> list[Node]:
    """In wave order."""
    return [
        Node(
            each.plan.id,
            each.plan.title,
            each.status,
            each.wave,
            [*each.plan.depends_on, *map(str, each.plan.member_dependencies)],
            [id for id in each.after if id not in each.plan.depends_on],
            each.reason or next(iter(each.notes), None),
            list(map(str, each.plan.lands_with)),
        )
        for each in found
    ]
