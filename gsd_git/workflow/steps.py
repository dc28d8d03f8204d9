"""What a rule is given, and what it answers."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from gsd_git.agents.registry import Roles
from gsd_git.agents.role import Role
from gsd_git.config import Config
from gsd_git.model import Phase, Project, Unit
from gsd_git.planning.memory.inbox import Item
from gsd_git.run.plan_status import PlanStatus
from gsd_git.store.records import WorkRecord
from gsd_git.wording import listing


class Kind(StrEnum):
    ROLE = "role"
    WAVE = "wave"
    RETRY = "retry"
    RESUME = "resume"
    # A person is needed.
    WAIT = "wait"
    DONE = "done"


@dataclass(frozen=True)
class Step:
    why: str
    role: Role | None = None
    phase: Phase | None = None
    # For the role's prompt.
    values: Mapping[str, str] = field(default_factory=dict)
    # Attempts are counted apart for each turn.
    turn: str = ""
    kind: Kind = Kind.ROLE
    units: Sequence[Unit] = ()
    # What the person can run: words for `git gsd`, then ids.
    command: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        what = self.role.name if self.role else self.kind.value
        if self.units and not self.role:
            return f"{what} {listing(unit.id for unit in self.units)}"
        return f"{what} for phase {self.phase.id}" if self.phase else what

    @property
    def starts_work(self) -> bool:
        return self.kind in (Kind.ROLE, Kind.WAVE)


def wait(why: str, *command: str, phase: Phase | None = None) -> Step:
    return Step(why, phase=phase, kind=Kind.WAIT, command=command)


@dataclass(frozen=True)
class Facts:
    project: Project
    config: Config
    roles: Roles
    # The phase in hand, and where its plans stand.
    phase: Phase | None
    plan_statuses: Sequence[PlanStatus]
    # Which documents exist, of the phase, or of the project if there is no phase.
    documents: Collection[str]
    unlanded: Sequence[tuple[Unit, WorkRecord]]
    attempts: Mapping[str, int]
    faults: Sequence[str]
    first_phase: int
    # The plans that can start now, in this phase and in slices that can run beside it.
    ready: Sequence[PlanStatus]
    # Steering: overrides that the phase's plans lack, the triager's work, and jobs that came of it.
    overrides: Sequence[Item]
    to_triage: Mapping[str, str] | None
    jobs: Sequence[Item]
    hooks: Sequence[Step]
    parked: Sequence[str]
    # The slice that closed last, if the roadmap has not been looked at since.
    unassessed: Phase | None


@dataclass(frozen=True)
class Rule:
    name: str
    decide: Callable[[Facts], Step | None]
    # For a plugin's rule: the built-in one that it goes before.
    before: str = "done"
