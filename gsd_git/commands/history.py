from dataclasses import asdict
from pathlib import Path

import click

from gsd_git.commands import options, output
from gsd_git.waves.history import read_history
from gsd_git.waves.records import Store
from gsd_git.waves.run_lock import holders
from gsd_git.waves.site import checkout_of, locate


@click.command()
@click.option("--limit", "-n", type=click.IntRange(1, 10**6), default=20, help="How many runs.")
@options.workstream
@options.as_json
def history(limit: int, ws: str | None, as_json: bool) -> None:
    """List runs and their units, with time, attempts, outcome and cost."""
    store = Store(checkout_of(Path.cwd()).common_dir)
    runs = read_history(store.journal, limit)
    if ws:
        root = locate(Path.cwd(), ws).layout.place.root
        runs = [run for run in runs if run.root == root]
    live = {holder.run for holder in holders(store)}
    for run in (run for run in runs if run.outcome == "open"):
        run.outcome = "running" if run.id in live else "killed"
    if as_json:
        output.say_json({"runs": list(map(asdict, runs))})
        return
    rows = []
    for run in runs:
        stream = run.root.partition("/workstreams/")[2]
        what = f"{run.command} on {run.target}" + (f" ({stream})" if stream else "")
        when = run.started[:16].replace("T", " ")
        rows.append((when, what, "", _time(run.seconds), _cost(run.cost_usd), run.outcome))
        for unit in run.units:
            outcome = ": ".join(filter(None, (unit.outcome, unit.reason)))
            rows.append(
                (
                    "",
                    f"- {unit.id}",
                    str(unit.attempt or ""),
                    _time(unit.seconds),
                    _cost(unit.cost_usd),
                    outcome,
                )
            )
    if rows:
        output.say_table(("WHEN", "WHAT", "TRY", "TIME", "COST", "OUTCOME"), rows)
    else:
        output.say("No run is on record.")


def _time(seconds: float | None) -> str:
    return "" if seconds is None else f"{int(seconds) // 60}:{int(seconds) % 60:02}"


def _cost(dollars: float | None) -> str:
    return "" if dollars is None else f"${dollars:.2f}"
