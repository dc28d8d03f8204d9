"""What the state files should say, from plans, summaries and verdicts. No file is read here."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto
from typing import NamedTuple

from gsd_git.model import Phase, Progress
from gsd_git.planning.requirement_ids import cited_by, requirement_key

# The requirements that the roadmap gives a phase.
Assigned = Callable[[Phase], Iterable[str]]


class Occasion(NamedTuple):
    """Why the files are being brought up to date, if not by `doctor`."""

    when: datetime
    # The ids of the phases that were worked on. The last is the one in hand.
    phases: Sequence[str] = ()
    # For "Last activity" and "Stopped at", where plans have landed or been undone.
    what: str = ""
    stopped_at: str = ""


@dataclass
class Findings:
    # What was out of line, and has been put right.
    corrected: list[str] = field(default_factory=list)
    # What could not be.
    left: list[str] = field(default_factory=list)


class Totals(NamedTuple):
    total_phases: int
    completed_phases: int
    total_plans: int
    completed_plans: int

    @property
    def percent(self) -> int:
        """The lower ratio, since phases that are not planned yet have no plans to count."""
        plans = self.completed_plans / self.total_plans if self.total_plans else 1
        return int(100 * min(plans, self.completed_phases / (self.total_phases or 1)) + 0.5)


class Derived(NamedTuple):
    # The phase in hand. None if every one is complete.
    position: Phase | None
    totals: Totals
    # By key. A requirement of which nothing is known stays as its owner has it.
    is_met: dict[str, bool]


def derive(
    phases: Sequence[Phase],
    assigned: Assigned,
    near: Phase | None = None,
    *,
    is_fresh: bool = False,
) -> Derived:
    """`near` is the phase that was last said to be in hand; with `is_fresh`, just now."""
    return Derived(
        _position(phases, near, is_fresh=is_fresh), _totals(phases), _requirements(phases, assigned)
    )


def is_closed(phase: Phase) -> bool:
    """A person may tick a phase whose plans have no summaries."""
    return phase.closed_in_roadmap or phase.status == "complete"


def _has_begun(phase: Phase) -> bool:
    return bool(phase.counts[0]) or (phase.has_summaries and not phase.plans)


def _position(phases: Sequence[Phase], near: Phase | None, *, is_fresh: bool) -> Phase | None:
    if near and is_fresh and near.status != "complete":
        return near
    ahead = [phase for phase in phases if not is_closed(phase)]
    if near and near.plans and near in ahead and _are_independent(ahead, near):
        return near
    under_way = [phase for phase in ahead if phase.unfinished and _has_begun(phase)]
    if under_way:
        return near if near in under_way else under_way[0]
    built = [number for number, phase in enumerate(ahead) if _has_begun(phase)]
    # An earlier phase may wait for its verification while a later one is planned.
    choices = ahead[max(built, default=0) :]
    if near in choices and not is_fresh:
        return near
    return next(iter(choices), None)


def _are_independent(ahead: Sequence[Phase], near: Phase) -> bool:
    """Whether this phase and those that have begun may all be in progress at once."""
    ids = {phase.id for phase in ahead}
    return all(
        phase.depends_on is not None and ids.isdisjoint(phase.depends_on)
        for phase in ahead[1:]
        if phase is near or _has_begun(phase)
    )


def _totals(phases: Sequence[Phase]) -> Totals:
    """As upstream counts them: without phase 0, and a phase need not have been verified."""
    counted = [phase for phase in phases if phase.id.partition(".")[0].strip("0")]
    unbuilt = ("unplanned", "planned", "in_progress", "gaps_found")
    complete = sum(is_closed(phase) or phase.status not in unbuilt for phase in counted)
    done, total = (sum(phase.counts[side] for phase in counted) for side in (0, 1))
    gone = sum(phase.summaries_alone for phase in counted)
    return Totals(len(counted), complete, total + gone, done + gone)


class _Sign(Enum):
    BUILT = auto()
    # Its plan has yet to land, or a verdict has found it wanting.
    LACKING = auto()
    SKIPPED = auto()
    UNPLANNED = auto()


def _requirements(phases: Sequence[Phase], assigned: Assigned) -> dict[str, bool]:
    """One is met when something built it, nothing is still to, and nothing found it wanting."""
    said: dict[str, set[_Sign]] = {}
    for phase in phases:
        for id, sign in _evidence(phase, set(map(requirement_key, assigned(phase)))):
            said.setdefault(id, set()).add(sign)
    known = {id: signs for id, signs in said.items() if signs != {_Sign.UNPLANNED}}
    return {id: signs - {_Sign.SKIPPED} == {_Sign.BUILT} for id, signs in known.items()}


def _unmended(phase: Phase) -> Iterator[str]:
    """A plan that closes gaps is the only record of them once a later verdict has been undone."""
    for plan in phase.plans if phase.verification != "passed" else ():
        if plan.closes_gaps and plan.progress is not Progress.DONE:
            yield from cited_by(plan) or "*"


def _evidence(phase: Phase, assigned: Collection[str]) -> Iterator[tuple[str, _Sign]]:
    cited: dict[str, set[Progress]] = {}
    for plan in phase.plans:
        for id in cited_by(plan):
            cited.setdefault(id, set()).add(plan.progress)
    for id, progress in cited.items():
        if progress <= {Progress.DONE, Progress.SKIPPED}:
            yield id, _Sign.BUILT if Progress.DONE in progress else _Sign.SKIPPED
        elif not phase.closed_in_roadmap:
            yield id, _Sign.LACKING
    for id in set(assigned) - cited.keys():
        if not is_closed(phase):
            yield id, _Sign.LACKING if phase.plans else _Sign.UNPLANNED
        elif _has_begun(phase) and not phase.unfinished:
            yield id, _Sign.BUILT
    for id in (*phase.wanting, *_unmended(phase)):
        wanting = {*cited, *assigned} if id == "*" else {requirement_key(id)}
        yield from ((each, _Sign.LACKING) for each in wanting)
