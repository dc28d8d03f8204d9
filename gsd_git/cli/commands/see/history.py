from dataclasses import asdict
from pathlib import Path

import click

from gsd_git.cli import options, output
from gsd_git.cli.permissions import read_only
from gsd_git.project.discovery import checkout_of, discover
from gsd_git.reports.history import read_history
from gsd_git.store.store import Store
from gsd_git.wording import clock, dollars


@read_only
@click.command()
@click.option("--limit", "-n", type=click.IntRange(1, 10**6), default=20, help="How many runs.")
@options.workstream
@options.as_json
def history(limit: int, ws: str | None, as_json: bool) -> None:
    """List runs and their units, with time, attempts, outcome and cost."""
    store = Store(checkout_of(Path.cwd()).common_dir)
    runs = read_history(store) if ws else read_history(store, limit)
    if ws:
        root = discover(Path.cwd(), ws).layout.planning.root
        runs = [run for run in runs if run.root == root][-limit:]
    if as_json:
        output.say_json({"runs": list(map(asdict, runs))})
        return
    rows = []
    for run in runs:
        stream = run.root.partition("/workstreams/")[2]
        what = f"{run.command} on {run.target}" + (f" ({stream})" if stream else "")
        when = run.started[:16].replace("T", " ")
        rows.append((when, what, "", clock(run.seconds), dollars(run.cost_usd), run.outcome))
        for unit in run.units:
            outcome = ": ".join(filter(None, (unit.outcome, unit.reason)))
            rows.append(
                (
                    "",
                    f"- {unit.id}",
                    str(unit.attempt or ""),
                    clock(unit.seconds),
                    dollars(unit.cost_usd),
                    outcome,
                )
            )
    if rows:
        output.say_table(("WHEN", "WHAT", "TRY", "TIME", "COST", "OUTCOME"), rows)
    else:
        output.say("No run is on record.")
