import os
import time
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path

import click

from gsd_git.cli import completers, options, output
from gsd_git.cli.permissions import read_only
from gsd_git.cli.render.tables import say_table
from gsd_git.errors import GsdError, InputError
from gsd_git.git import ignored
from gsd_git.git.repo import Repo
from gsd_git.host import Host
from gsd_git.planning.discovery import NO_WORKSTREAMS, layout_for, timelines
from gsd_git.planning.dotplanning import pointers
from gsd_git.planning.dotplanning.workstreams import archive, require_new_name
from gsd_git.planning.files import Files
from gsd_git.planning.layout import Patch
from gsd_git.project.context import Context
from gsd_git.project.discovery import discover, discover_root
from gsd_git.project.edits import edit_planning
from gsd_git.project.loading import load_project
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.reports.project_status import read_status
from gsd_git.wording import ago, counted, listing


@click.group()
def workstreams() -> None:
    """Several timelines of planning in one repository."""


@workstreams.command()
@click.argument("name")
@options.as_json
@click.pass_obj
def create(host: Host, name: str, as_json: bool) -> None:
    """Start a workstream. The root's planning is left alone."""
    root = discover_root(Path.cwd())
    if root.layout.planning.layout == "gsd":
        raise InputError(NO_WORKSTREAMS)
    context = Context.at(root, root.config())
    require_new_name(context.files.disk, root.layout.planning.home, name)
    context = replace(context, layout=layout_for("planning", context.planning.project_dir, name))

    def change(files: Files) -> tuple[Patch, str]:
        require_new_name(files, root.layout.planning.home, name)
        message = TicketResolver.of(context, host).message("workstream", f"create {name}")
        return context.layout.skeleton(files, date.today()), message

    for note in edit_planning(context, "workstreams", change).notes:
        output.tell(note)
    if as_json:
        output.say_json({"name": name, "path": context.planning.root})
    else:
        output.say(f"Created workstream {name} in {context.planning.root}")
        output.say(f"Next: git gsd workstreams switch {name}")


@workstreams.command()
@click.argument("name", shell_complete=completers.workstreams, required=False)
@click.option("--root", "to_root", is_flag=True, help="Pick none.")
def switch(name: str | None, to_root: bool) -> None:
    """Pick the workstream for this terminal. An archived one can be looked at."""
    if bool(name) == to_root:
        raise click.UsageError("Name a workstream, or use --root.")
    root = discover_root(Path.cwd())
    home = root.top / root.layout.planning.home
    if not name:
        pointers.clear(home)
        output.say("No workstream is picked.")
        return
    planning = discover(Path.cwd(), name).layout.planning
    is_own = pointers.write(home, name if planning.archived else planning.workstream or name)
    where = "in this terminal" if is_own else "wherever no terminal has picked another"
    state = " (archived, read-only)" if planning.archived else ""
    output.say(f"Workstream {planning.workstream}{state} is picked {where}.")
    if os.environ.get("GSD_WORKSTREAM"):
        output.warn("GSD_WORKSTREAM is set, and wins over this")


@read_only
@workstreams.command("list")
@click.option("--all", "with_archived", is_flag=True, help="Archived ones too.")
@options.as_json
def list_(with_archived: bool, as_json: bool) -> None:
    """Show each workstream's status and phase, and when it was last touched."""
    root, picked = discover_root(Path.cwd()), None
    assert root.repo
    with suppress(InputError):
        picked = discover(Path.cwd(), None).layout.planning.root
    found, rows = [], []
    for layout in timelines(
        root.top, root.top / root.layout.planning.project_dir, archived=with_archived
    ):
        planning = layout.planning
        if not planning.workstream:
            continue
        phase = read_status(replace(root, layout=layout)).position
        status = "archived" if planning.archived else "active"
        touched = _last_touched(root.repo, planning.root)
        facts = {"name": planning.workstream, "status": status, "phase": phase and phase.id}
        when = datetime.fromtimestamp(touched).astimezone().isoformat(timespec="seconds")
        found.append(
            {
                **facts,
                "last_touched": when,
                "path": planning.root,
                "picked": planning.root == picked,
            }
        )
        name = planning.workstream + " *" * (planning.root == picked)
        folder = planning.root.rpartition("/")[2]
        status += f" as {folder}" if planning.archived and folder != planning.workstream else ""
        rows.append((name, status, phase.id if phase else "-", ago(time.time() - touched)))
    if as_json:
        output.say_json({"workstreams": found})
    elif rows:
        say_table(("NAME", "STATUS", "PHASE", "LAST TOUCHED"), rows)
    else:
        output.say("There are no workstreams." if with_archived else "No workstream is active.")


def _last_touched(repo: Repo, folder: str) -> float:
    """A clone gives every file a new time, so for committed files it is git that knows."""
    committed = repo.last_commit_times(folder)
    git_status = repo.status(ignored=True, within=folder)
    paths = git_status.uncommitted + git_status.ignored if committed else [folder]
    edited = ignored.documents(repo, paths, lambda _: False)
    return max(
        (*committed, *((repo.path / path).stat().st_mtime for path in edited)), default=time.time()
    )


@workstreams.command()
@click.argument("name", shell_complete=completers.workstreams)
@click.pass_obj
def complete(host: Host, name: str) -> None:
    """Archive a workstream. Nothing is deleted."""
    context = options.open_context(name)
    planning = context.planning
    unfinished = [plan for plan in load_project(context).plans if not plan.finished]

    def change(files: Files) -> tuple[Patch, str]:
        if records := [record.unit_id for record in context.store.unlanded().values()]:
            raise GsdError(f"it has work that has not landed: {listing(records)}", "Land it first.")
        message = TicketResolver.of(context, host).message(
            "workstream", f"archive {planning.workstream}"
        )
        return archive(files, planning, date.today()), message

    patch = edit_planning(context, "workstreams", change)
    pointers.clear(context.repo.path / planning.home, only=planning.workstream)
    output.say(f"Archived {planning.workstream} in {patch.moves[planning.root]}")
    for note in patch.notes + [f"It had {counted(len(unfinished), 'unfinished plan')}."] * bool(
        unfinished
    ):
        output.tell(note)
