"""Past runs, as a table and as JSON."""

from collections.abc import Sequence

from gsd_git.cli import output
from gsd_git.cli.render.outcomes import with_reason
from gsd_git.cli.render.tables import say_table
from gsd_git.reports.history import RunHistory, UnitHistory
from gsd_git.wording import clock, dollars


def say_history(runs: Sequence[RunHistory]) -> None:
    rows = []
    for run in runs:
        rows.append(_run_row(run))
        rows += [_unit_row(unit) for unit in run.units]
    if rows:
        say_table(("WHEN", "WHAT", "TRY", "TIME", "COST", "OUTCOME"), rows)
    else:
        output.say("No run is on record.")


def _run_row(run: RunHistory) -> tuple[str, ...]:
    what = f"{run.command} on {run.target}"
    if workstream := run.root.partition("/workstreams/")[2]:
        what += f" ({workstream})"
    when = run.started[:16].replace("T", " ")
    return when, what, "", clock(run.seconds), dollars(run.cost_usd), run.outcome


def _unit_row(unit: UnitHistory) -> tuple[str, ...]:
    attempt = str(unit.attempt or "")
    outcome = with_reason(unit.outcome, unit.reason)
    return "", f"- {unit.id}", attempt, clock(unit.seconds), dollars(unit.cost_usd), outcome


def run_json(run: RunHistory) -> dict[str, object]:
    return {
        "id": run.id,
        "command": run.command,
        "target": run.target,
        "root": run.root,
        "started": run.started,
        "seconds": run.seconds,
        "outcome": run.outcome,
        "cost_usd": run.cost_usd,
        "units": [_unit_json(unit) for unit in run.units],
    }


def _unit_json(unit: UnitHistory) -> dict[str, object]:
    return {
        "id": unit.id,
        "after": unit.after,
        "attempt": unit.attempt,
        "seconds": unit.seconds,
        "outcome": unit.outcome,
        "reason": unit.reason,
        "cost_usd": unit.cost_usd,
        "tokens": unit.tokens,
    }
