"""Gathering what is known about work that has gone wrong. It only reads."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from gsd_git.agents.choice import known_runtimes
from gsd_git.errors import GsdError, InputError
from gsd_git.host import Host
from gsd_git.project.context import Context
from gsd_git.reports.doctor import Finding, examine
from gsd_git.reports.excerpts import last_lines, sentence
from gsd_git.reports.failures import fingerprint, limit_met
from gsd_git.reports.history import RunHistory, UnitHistory, read_history
from gsd_git.reports.logs import log_of_record, named_log
from gsd_git.reports.project_status import read_status
from gsd_git.run.outcome import Outcome, of_plan_status, of_record
from gsd_git.run.plan_status import INTERRUPTED, PlanStatus, Status
from gsd_git.store import logs
from gsd_git.store.records import State, WorkRecord
from gsd_git.wording import clock, listing

# Of each kind, so that a person can read it all and it fits in a prompt.
MOST_UNITS, MOST_ATTEMPTS, MOST_REASONS, MOST_LISTED = 6, 10, 5, 20
# Lines and characters: of the latest output, and of each earlier attempt's.
_LONG, _SHORT = (40, 4000), (6, 700)
# Seconds without output after which a running agent is worth a look.
_QUIET = 300
# Of a role's work that has no record any more. It may have been given up.
_ENDED = "ended"
_NOT_AGENTS = ("setup", "check", "teardown")


@dataclass
class Attempt:
    # None if the work was only checked again, as by `land`.
    number: int | None
    # When its run began.
    started: str
    seconds: float | None
    outcome: str
    reason: str | None
    # The end of what the failing program printed.
    output: list[str] = field(default_factory=list)
    # The place in the list, from 1, of the first that failed in the same way.
    repeats: int | None = None

    @property
    def limit(self) -> str | None:
        return limit_met(self.reason or "")


class HoldReason(NamedTuple):
    text: str
    kind: str
    output: list[str]


class Mark(NamedTuple):
    # repeat, time-out, hang, interrupted or shared
    kind: str
    text: str


@dataclass
class UnitFacts:
    # Its state, its gates, where its work is, and the usual ways on.
    outcome: Outcome
    record: WorkRecord | None
    # The file that has its plan, if it is one.
    plan: str | None
    attempts: list[Attempt] = field(default_factory=list)
    attempts_left_out: int = 0
    reasons: list[HoldReason] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    # The end of what its latest agent printed.
    log: list[str] = field(default_factory=list)
    # The fingerprint of its latest failure.
    failure: object = None

    @property
    def has_had_trouble(self) -> bool:
        """Not if it only waits for other work, or landed at its first attempt."""
        has_failed = any(each.outcome != "landed" for each in self.attempts)
        return bool(has_failed or self.record or self.outcome.outcome == "held")


@dataclass
class Gathered:
    units: list[UnitFacts]
    units_left_out: list[str]
    last_run: RunHistory | None
    findings: list[Finding]

    @property
    def has_something_to_explain(self) -> bool:
        """What `doctor` can fix needs no more explaining than it has."""
        run = self.last_run
        return bool(
            any(each.has_had_trouble for each in self.units)
            or any(each.area != "agent" and not each.fix for each in self.findings)
            or (run and (run.notes or run.outcome not in ("done", "running")))
        )


def gather(context: Context, host: Host, name: str | None) -> Gathered:
    """About the unit with this name, or else about all that is held, interrupted or silent."""
    discovery = context.as_discovery()
    plans = {each.plan.id: each for _, found in read_status(discovery).phases for each in found}
    records = {record.unit_id: record for record in context.store.unlanded().values()}
    runs = _runs(context)
    if name is None:
        ids = [id for id, each in plans.items() if each.status is Status.HELD]
        ids += [id for id, record in records.items() if _is_in_trouble(context, record)]
        chosen: dict[str, Path | None] = dict.fromkeys(ids)
    else:
        chosen = _named(context, name, records)
        runs = [run for run in runs if any(unit.id in chosen for unit in run.units)]
    describers = {key: runtime.describe for key, runtime in known_runtimes(host).items()}
    units = []
    for id, log in list(chosen.items())[:MOST_UNITS]:
        record, status = records.get(id), plans.get(id)
        source = status.plan.source if status else None
        unit = UnitFacts(_outcome(context, id, record, status), record, source)
        log = log_of_record(context, record) if record else log or named_log(context, id)[id]
        _add_history(unit, _Log(log, describers), _entries(context, unit, runs))
        if (
            unit.outcome.outcome == _ENDED
            and unit.attempts
            and unit.attempts[-1].outcome == "landed"
        ):
            unit.outcome = unit.outcome._replace(outcome="landed")
        units.append(unit)
    for unit in units:
        unit.marks = list(_marks(context, unit, units))
    last_run = _bounded(runs[-1]) if runs else None
    return Gathered(units, list(chosen)[MOST_UNITS:], last_run, _findings(examine(discovery, host)))


def _runs(context: Context) -> list[RunHistory]:
    try:
        return [run for run in read_history(context.store) if run.root == context.planning.root]
    except GsdError:
        return []  # What is wrong with the journal is among the findings.


def _named(
    context: Context, name: str, records: Mapping[str, WorkRecord]
) -> dict[str, Path | None]:
    """A role's name stands for its unlanded work, whose ids can be long."""
    if ids := [id for id, each in records.items() if name.lower() in (id.lower(), each.role)]:
        return dict.fromkeys(ids)
    try:
        return dict(named_log(context, name))
    except InputError as error:
        hint = f"Work that has not landed: {listing(records)}." if records else error.hint
        raise InputError(error.message, hint) from error


def _is_in_trouble(context: Context, record: WorkRecord) -> bool:
    is_held = record.state is State.HELD and not record.is_waiting
    return is_held or record.is_abandoned or _silence(context, record) >= _QUIET


def _silence(context: Context, record: WorkRecord) -> float:
    """For how long an agent that is running has printed nothing."""
    log, is_at_work = log_of_record(context, record), not record.attempt.finished
    if record.state is State.RUNNING and is_at_work and not record.is_abandoned and log.exists():
        return time.time() - log.stat().st_mtime
    return 0


def _outcome(
    context: Context, id: str, record: WorkRecord | None, plan: PlanStatus | None
) -> Outcome:
    if record and record.is_abandoned:
        found = of_record(context, record, INTERRUPTED)
    elif record and record.state is State.RUNNING:
        found = of_record(context, record)._replace(outcome="running", reason=None, next=())
    elif record:
        found = of_record(context, record)
    elif plan and plan.is_stuck:
        found = of_plan_status(context, plan)
    else:
        found = Outcome(id, str(plan.status) if plan else _ENDED)
    return found._replace(
        reason=found.reason and sentence(found.reason),
        notes=[sentence(note) for note in found.notes[:MOST_LISTED]],
        gates=[each._replace(command=sentence(each.command)) for each in found.gates[:MOST_LISTED]],
        evidence="",
        question=None,
    )


def _entries(
    context: Context, unit: UnitFacts, runs: Sequence[RunHistory]
) -> list[tuple[RunHistory, UnitHistory]]:
    """Since any earlier landing, after which an id may stand for other work."""
    targets = (context.target, unit.record and unit.record.former_target)
    own = (run for run in runs if run.target in targets)
    found = [(run, each) for run in own for each in run.units if each.id == unit.outcome.id]
    earlier = found if unit.record else found[:-1]
    landings = (n for n, (_, each) in enumerate(earlier, 1) if each.outcome in ("landed", "undone"))
    return found[max(landings, default=0) :]


class _Log:
    def __init__(self, path: Path, describers: Mapping[str, logs.Describe]) -> None:
        self._path, self._describers = path, describers
        self._sections = [each for each in logs.sections(path) if each.source != "teardown"]

    def _end_of(self, section: logs.Section) -> list[str]:
        return last_lines(logs.end_of(self._path, section, self._describers), *_LONG)

    def of_latest_agent(self) -> list[str]:
        """Or of a setup that no agent has followed."""
        found = [each for each in self._sections if each.source != "check"]
        return self._end_of(found[-1]) if found else []

    def of_failure(self, reason: str, start: int, end: int) -> list[str]:
        """The last section between these places, if it is that of the program which failed."""
        found = [each for each in self._sections if start < each.start <= end]
        if not found:
            return []
        source = found[-1].source
        is_agents = source not in _NOT_AGENTS and reason.startswith("the agent")
        if is_agents or source == "check" or (source == "setup" and "setup (`" in reason):
            return self._end_of(found[-1]._replace(end=min(end, found[-1].end)))
        return []


def _add_history(
    unit: UnitFacts, log: _Log, entries: Sequence[tuple[RunHistory, UnitHistory]]
) -> None:
    # First, since a key in the log may be found whole there, and only in part elsewhere.
    unit.log = log.of_latest_agent()
    unit.attempts_left_out = max(0, len(entries) - MOST_ATTEMPTS)
    start = max((each.log_end or 0 for _, each in entries[: unit.attempts_left_out]), default=0)
    first_of: dict[object, int] = {}
    for place, (run, entry) in enumerate(entries[-MOST_ATTEMPTS:], 1):
        outcome, reason = entry.outcome, entry.reason and sentence(entry.reason)
        if outcome == "unfinished" and run.outcome != "done":
            outcome = run.outcome
        attempt = Attempt(entry.attempt, run.started, entry.seconds, outcome, reason)
        unit.failure = None
        output = log.of_failure(reason or "", start, entry.log_end or 0)
        attempt.output = last_lines("\n".join(output), *_SHORT)
        if reason and outcome == "held" and not reason.endswith(" was interrupted"):
            unit.failure = fingerprint(entry.id, reason, output)
            attempt.repeats = first_of.get(unit.failure)
            first_of.setdefault(unit.failure, place)
        start = entry.log_end or start
        unit.attempts.append(attempt)
    # Work that is being tried again still has its last hold.
    hold = unit.record.hold if unit.record and unit.record.state is State.HELD else None
    unit.reasons = [
        HoldReason(sentence(each.text), each.kind, last_lines(each.evidence, *_LONG))
        for each in (hold.reasons[:MOST_REASONS] if hold else ())
    ]


def _marks(context: Context, unit: UnitFacts, every: Sequence[UnitFacts]) -> Iterator[Mark]:
    # Checking the same work again is no new try.
    tries = {place: each for place, each in enumerate(unit.attempts, 1) if each.number}
    for first in dict.fromkeys(each.repeats for each in tries.values() if each.repeats):
        same = [each for place, each in tries.items() if first in (place, each.repeats)]
        if len(same) > 1:
            yield Mark("repeat", f"{_numbers(same)} failed in the same way")
    for kind, what in (("time-out", "ran out of time"), ("hang", "hung, with no sign of work")):
        if ended := [each for each in tries.values() if each.limit == kind]:
            yield Mark(kind, f"{_numbers(ended)} {what}")
        elif limit_met(unit.outcome.reason or "") == kind:
            yield Mark(kind, f"it {what}")
    if unit.record and (silence := _silence(context, unit.record)) >= _QUIET:
        yield Mark("hang", f"it is running, but has printed nothing for {clock(silence)}")
    if unit.record and unit.record.was_cut_short:
        yield Mark("interrupted", "it was cut short, through no fault of the work")
    others = (each for each in every if each is not unit and each.failure == unit.failure)
    if unit.failure and (ids := [each.outcome.id for each in others]):
        yield Mark("shared", f"{listing(ids)} failed in the same way")


def _numbers(attempts: Sequence[Attempt]) -> str:
    *first, last = (str(each.number) for each in attempts)
    return f"attempts {', '.join(first)} and {last}" if first else f"attempt {last}"


def _bounded(run: RunHistory) -> RunHistory:
    return replace(
        run,
        units=[
            replace(each, reason=each.reason and sentence(each.reason))
            for each in run.units[-MOST_LISTED:]
        ],
        notes=[sentence(note) for note in list(dict.fromkeys(run.notes))[-MOST_LISTED:]],
    )


def _findings(found: Sequence[Finding]) -> list[Finding]:
    shown = [replace(each, problem=sentence(each.problem)) for each in found[:MOST_LISTED]]
    if rest := found[MOST_LISTED:]:
        shown.append(Finding(rest[0].area, f"and {len(rest)} more", "Run `git gsd doctor`."))
    return shown
