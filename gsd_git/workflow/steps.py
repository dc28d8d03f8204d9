"""What a rule is given, and what it answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

from gsd_git.model import Phase, Unit
from gsd_git.wording import listing

if TYPE_CHECKING:
    from gsd_git.agents.role import Role

# Of planning and review, before a person is asked.
MOST_ROUNDS = 3


class Kind(StrEnum):
    ROLE = "role"
    WAVE = "wave"
    RETRY = "retry"
    RESUME = "resume"
    # Only a person chooses this, for work that they have reviewed.
    LAND = "land"
    # A person is needed.
    WAIT = "wait"
    DONE = "done"


class Job(NamedTuple):
    """One run of a workflow."""

    folder: str
    workflow: str
    text: str
    # The name of its only step, if it is not to take them all.
    only: str = ""

    @property
    def name(self) -> str:
        return self.folder.rpartition("/")[2]


@dataclass(frozen=True, eq=False, repr=False)
class Step:
    """What is due next, and why."""

    why: str
    role: "Role | None" = None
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

    def with_words(self, words: str) -> "Step":
        """What the person asks of its role, beyond what the rules do."""
        if not (words and self.role):
            return self
        return replace(self, values={**self.values, "words": words}, units=())


def wait(why: str, *command: str, phase: Phase | None = None) -> Step:
    return Step(why, phase=phase, kind=Kind.WAIT, command=command)
