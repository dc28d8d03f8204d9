"""What `forensics` has gathered, as lines and as JSON. An agent is given the same lines."""

from collections.abc import Iterable, Iterator

from gsd_git.cli.render.findings import finding_json, finding_text
from gsd_git.cli.render.gates import gate_json
from gsd_git.cli.render.history import run_json
from gsd_git.cli.render.outcomes import detail_lines, with_reason
from gsd_git.reports.forensics import Attempt, Gathered, UnitFacts
from gsd_git.reports.history import RunHistory
from gsd_git.wording import clock, listing


def gathered_lines(found: Gathered) -> list[str]:
    parts = [list(_unit_lines(unit)) for unit in found.units] or [
        ["Nothing is held or interrupted."]
    ]
    if found.units_left_out:
        parts.append([f"Not shown: {listing(found.units_left_out)}. Name one to see it."])
    if found.last_run:
        parts.append(list(_run_lines(found.last_run)))
    findings = (line for each in found.findings for line in finding_text(each).splitlines())
    heading = "Doctor finds these problems:"
    parts.append(
        [heading, *_indented(findings)] if found.findings else ["Doctor finds no problems."]
    )
    return [line for part in parts for line in ("", *part)][1:]


def _indented(lines: Iterable[str], lead: str = "  ") -> Iterator[str]:
    return (f"{lead}{line}".rstrip() for line in lines)


def _unit_lines(unit: UnitFacts) -> Iterator[str]:
    outcome = unit.outcome
    yield with_reason(f"{outcome.id} {outcome.outcome}", outcome.reason)
    yield from (f"  mark:   {mark.kind}: {mark.text}" for mark in unit.marks)
    yield from _indented(detail_lines(outcome))
    shown = [reason.output for reason in unit.reasons]
    if unit.attempts:
        rest = f", without the first {unit.attempts_left_out}" if unit.attempts_left_out else ""
        yield f"  Attempts{rest}:"
    # The latest failure's output follows at length, so its first appearance needs none.
    latest = (unit.attempts[-1].repeats or len(unit.attempts)) if unit.attempts else None
    for place, attempt in enumerate(unit.attempts, 1):
        yield f"    {_attempt_line(attempt, unit)}"
        if not attempt.repeats and not (place == latest and any(shown)):
            yield from _indented(attempt.output, "      | ")
    for reason in unit.reasons:
        if reason.output:
            yield f"  Output ({reason.text}):" if unit.reasons[1:] else "  Output of the failure:"
            yield from _indented(reason.output, "    | ")
    if unit.log and unit.log not in shown:
        yield "  End of its log:"
        yield from _indented(unit.log, "    | ")


def _name(attempt: Attempt) -> str:
    return f"attempt {attempt.number}" if attempt.number else "a new check"


def _attempt_line(attempt: Attempt, unit: UnitFacts) -> str:
    took = "" if attempt.seconds is None else f" after {clock(attempt.seconds)}"
    line = f"{_when(attempt.started)}  {_name(attempt)}, {attempt.outcome}{took}"
    if attempt.repeats:
        return f"{line}: the same failure as {_name(unit.attempts[attempt.repeats - 1])}"
    return with_reason(line, attempt.reason)


def _when(time: str) -> str:
    return time[:16].replace("T", " ")


def _run_lines(run: RunHistory) -> Iterator[str]:
    what = f"{run.command} on {run.target}, {_when(run.started)}"
    yield f"Last run: {what}, {run.outcome} after {clock(run.seconds)}"
    latest = {unit.id: unit.outcome for unit in run.units}
    for outcome in dict.fromkeys(latest.values()):
        yield f"  {outcome}: {listing(id for id in latest if latest[id] == outcome)}"
    yield from (f"  note: {note}" for note in run.notes)


def gathered_json(found: Gathered) -> dict[str, object]:
    run = found.last_run
    return {
        "units": [_unit_json(unit) for unit in found.units],
        "units_left_out": found.units_left_out,
        "last_run": run and {**run_json(run), "notes": run.notes},
        "problems": [finding_json(each) for each in found.findings],
    }


def _unit_json(unit: UnitFacts) -> dict[str, object]:
    outcome = unit.outcome
    return {
        "id": outcome.id,
        "status": outcome.outcome,
        "reason": outcome.reason,
        "marks": [mark._asdict() for mark in unit.marks],
        "attempts": [_attempt_json(attempt) for attempt in unit.attempts],
        "attempts_left_out": unit.attempts_left_out,
        "reasons": [reason._asdict() for reason in unit.reasons],
        "gates": [gate_json(gate) for gate in outcome.gates],
        "log": unit.log,
        "notes": outcome.notes,
        "worktree": outcome.worktree,
        "ref": outcome.ref,
        "next": outcome.next,
    }


def _attempt_json(attempt: Attempt) -> dict[str, object]:
    return {
        "attempt": attempt.number,
        "started": attempt.started,
        "seconds": attempt.seconds,
        "outcome": attempt.outcome,
        "reason": attempt.reason,
        "output": attempt.output,
        "repeat": attempt.repeats is not None,
        "limit": attempt.limit,
    }
