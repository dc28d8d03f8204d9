"""This clone's runs, and what they cost."""

from collections.abc import Sequence
from datetime import datetime

from gsd_git.cli.render.report import figures
from gsd_git.cli.render.report.markup import Child, quiet, table
from gsd_git.reports.history import RunHistory, UnitHistory
from gsd_git.reports.overview import Overview, phases_in
from gsd_git.wording import clock, counted, dollars

_MOST_RUNS, _MOST_UNFOLDED = 30, 3


def timelines(overview: Overview) -> list[Child]:
    runs = [run for run in reversed(overview.runs) if run.units]
    if not runs:
        return []
    shown = enumerate(runs[:_MOST_RUNS])
    earlier = runs[_MOST_RUNS:]
    return [
        quiet(
            "These runs took place in the clone that made this report. "
            "Each bar shows when an agent was at work."
        ),
        *(figures.timeline(run, is_open=number < _MOST_UNFOLDED) for number, run in shown),
        quiet(f"And {counted(len(earlier), 'earlier run')}.") if earlier else None,
    ]


def costs(overview: Overview) -> list[Child]:
    groups: dict[str, list[UnitHistory]] = {}
    for run in overview.runs:
        labels = _labels(overview, run)
        for unit in run.units:
            if unit.seconds is not None:
                groups.setdefault(labels.get(unit.id, "Other work"), []).append(unit)
    units = [unit for members in groups.values() for unit in members]
    if not units:
        return []
    rows = [_row(label, members) for label, members in groups.items()]
    total = [_row("Total", units)] if len(rows) > 1 else []
    silent = sum(unit.cost_usd is None for unit in units)
    note = f"{silent} of the {len(units)} agent runs reported no cost, so the real cost is higher."
    return [
        table(("Work", "Agent runs", "Agent time", "Tokens", "Cost"), rows + total, wide="Work"),
        quiet("The agent did not report its cost." if silent == len(units) else note)
        if silent
        else None,
    ]


def _labels(overview: Overview, run: RunHistory) -> dict[str, str]:
    """By a plan's id. If milestones share it, the first to close after the run began has it."""
    began = datetime.fromisoformat(run.started).astimezone()
    later = [each for each in overview.shipped if each.closed_at and each.closed_at >= began]
    phases = phases_in([*overview.shipped, *overview.ahead, *later])
    return {plan.id: f"Phase {view.full_id}" for view in phases for plan in view.phase.plans}


def _row(label: str, units: Sequence[UnitHistory]) -> tuple[str, ...]:
    tokens = [unit.tokens for unit in units if unit.tokens is not None]
    spent = [unit.cost_usd for unit in units if unit.cost_usd is not None]
    return (
        label,
        str(len(units)),
        clock(sum(unit.seconds or 0 for unit in units)),
        f"{sum(tokens):,}" if tokens else "",
        dollars(sum(spent)) if spent else "",
    )
