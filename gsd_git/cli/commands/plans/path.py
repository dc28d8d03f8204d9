import os
from pathlib import Path

import click

from gsd_git.cli import completers, options, output
from gsd_git.cli.permissions import read_only
from gsd_git.errors import GsdError
from gsd_git.project.loading import find_unit
from gsd_git.store.records import State


@read_only
@click.command()
@click.argument("name", metavar="PLAN", shell_complete=completers.plans)
@options.workstream
@options.as_json
def path(name: str, ws: str | None, as_json: bool) -> None:
    """Print the path of a plan's worktree, so that you can go there and look at its work."""
    context = options.open_context(ws)
    unit = find_unit(context, name)
    records = [record for record in context.store.records() if record.unit_key == unit.key]
    # Unlanded work comes first.
    record = min(records, key=lambda record: record.state is State.LANDED, default=None)
    if record is None:
        raise GsdError(f"{unit.id} has no worktree", "`git gsd status` says what to run.")
    folder = record.folder(context.repo)
    if not folder or not Path(folder).is_dir():
        raise GsdError(f"{unit.id} has no worktree", f"Its work is on the branch {record.branch}.")
    if as_json:
        output.say_json({"id": unit.id, "worktree": folder, "branch": record.branch})
    else:
        click.echo(os.fsencode(folder))  # Exactly, since it is meant for `cd`.
