import os
from pathlib import Path

import click

from gsd_git.cli import completers, options, output
from gsd_git.cli.permissions import read_only
from gsd_git.cli.render.workstreams import say_workstreams, workstream_json
from gsd_git.host import Host
from gsd_git.project.workstreams import (
    archive_workstream,
    create_workstream,
    pick_root,
    pick_workstream,
)
from gsd_git.reports.workstreams import read_workstreams


@click.group()
def workstreams() -> None:
    """Manage workstreams, which are separate roadmaps in one repository.

    Each workstream has its own phases and its own progress. Choose one with `switch`, or with the
    --ws option of other commands.
    """


@workstreams.command()
@click.argument("name")
@options.as_json
@click.pass_obj
def create(host: Host, name: str, as_json: bool) -> None:
    """Create a workstream.

    The project's existing planning files are not changed.
    """
    folder, notes = create_workstream(Path.cwd(), host, name)
    output.tell_all(notes)
    if as_json:
        output.say_json({"name": name, "path": folder})
    else:
        output.say(f"Created workstream {name} in {folder}")
        output.say(f"Next: git gsd workstreams switch {name}")


@workstreams.command()
@click.argument("name", shell_complete=completers.workstreams, required=False)
@click.option(
    "--root",
    "to_root",
    is_flag=True,
    help="Use the project's main planning files, and no workstream.",
)
def switch(name: str | None, to_root: bool) -> None:
    """Choose the workstream that this terminal works on.

    You can also switch to an archived workstream, to read it.
    """
    if bool(name) == to_root:
        raise click.UsageError("Name a workstream, or use --root.")
    if not name:
        pick_root(Path.cwd())
        output.say("No workstream is picked.")
        return
    planning, is_own = pick_workstream(Path.cwd(), name)
    where = "in this terminal" if is_own else "wherever no terminal has picked another"
    state = " (archived, read-only)" if planning.archived else ""
    output.say(f"Workstream {planning.workstream}{state} is picked {where}.")
    if os.environ.get("GSD_WORKSTREAM"):
        output.warn("GSD_WORKSTREAM is set, and wins over this")


@read_only
@workstreams.command("list")
@click.option("--all", "with_archived", is_flag=True, help="Include archived workstreams.")
@options.as_json
def list_(with_archived: bool, as_json: bool) -> None:
    """List the workstreams, with their status and phase."""
    found = read_workstreams(Path.cwd(), with_archived=with_archived)
    if as_json:
        output.say_json({"workstreams": [workstream_json(each) for each in found]})
    elif found:
        say_workstreams(found)
    else:
        output.say("There are no workstreams." if with_archived else "No workstream is active.")


@workstreams.command()
@click.argument("name", shell_complete=completers.workstreams)
@click.pass_obj
def complete(host: Host, name: str) -> None:
    """Archive a finished workstream.

    Its files are moved, and nothing is deleted.
    """
    context = options.open_context(name)
    folder, notes = archive_workstream(context, host)
    output.say(f"Archived {context.planning.workstream} in {folder}")
    output.tell_all(notes)
