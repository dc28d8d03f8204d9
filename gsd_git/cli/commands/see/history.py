from pathlib import Path

import click

from gsd_git.cli import options, output
from gsd_git.cli.permissions import read_only
from gsd_git.cli.render.history import run_json, say_history
from gsd_git.project.discovery import checkout_of, discover
from gsd_git.reports.history import read_history
from gsd_git.store.store import Store


@read_only
@click.command()
@click.option(
    "--limit",
    "-n",
    type=click.IntRange(1, 10**6),
    default=20,
    help="Show this many of the latest runs. The default is 20.",
)
@options.workstream
@options.as_json
def history(limit: int, ws: str | None, as_json: bool) -> None:
    """List past runs, with the time, attempts, outcome and cost of each piece of work."""
    store = Store(checkout_of(Path.cwd()).common_dir)
    if ws:
        root = discover(Path.cwd(), ws).layout.planning.root
        runs = [run for run in read_history(store) if run.root == root][-limit:]
    else:
        runs = read_history(store, limit)
    if as_json:
        output.say_json({"runs": [run_json(run) for run in runs]})
    else:
        say_history(runs)
