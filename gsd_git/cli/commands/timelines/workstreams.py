import os
import time
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path

import click

from gsd_git.cli import completers, options, output
from gsd_git.errors import GsdError, InputError
from gsd_git.git import ignored
from gsd_git.git.repo import Repo
from gsd_git.host import Host
from gsd_git.planning.discovery import NO_WORKSTREAMS, layout_for, timelines
from gsd_git.planning.dotplanning import pointers
from gsd_git.planning.dotplanning.workstreams import archive, require_new_name
from gsd_git.planning.files import Files
from gsd_git.planning.layout import Patch
from gsd_git.project.edits import edit_planning
from gsd_git.project.site import Site, locate, locate_root
from gsd_git.reports.survey import take_survey
from gsd_git.run import preflight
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
    preflight.refuse_agents()
    root = locate_root(Path.cwd())
    if root.layout.place.layout == "gsd":
        raise InputError(NO_WORKSTREAMS)
    site = Site.at(root, root.config())
    require_new_name(site.disk, root.layout.place.home, name)
    site.layout = layout_for("planning", root.layout.place.project_dir, name)

    def change(files: Files) -> tuple[Patch, str]:
        require_new_name(files, root.layout.place.home, name)
        message = site.threads(host).message("workstream", f"create {name}")
        return site.layout.skeleton(files, date.today()), message

    for note in edit_planning(site, "workstreams", change).notes:
        output.tell(note)
    if as_json:
        output.say_json({"name": name, "path": site.layout.place.root})
    else:
        output.say(f"Created workstream {name} in {site.layout.place.root}")
        output.say(f"Next: git gsd workstreams switch {name}")


@workstreams.command()
@click.argument("name", shell_complete=completers.workstreams, required=False)
@click.option("--root", "to_root", is_flag=True, help="Pick none.")
def switch(name: str | None, to_root: bool) -> None:
    """Pick the workstream for this terminal. An archived one can be looked at."""
    preflight.refuse_agents()
    if bool(name) == to_root:
        raise click.UsageError("Name a workstream, or use --root.")
    root = locate_root(Path.cwd())
    home = root.top / root.layout.place.home
    if not name:
        pointers.clear(home)
        output.say("No workstream is picked.")
        return
    place = locate(Path.cwd(), name).layout.place
    is_own = pointers.write(home, name if place.archived else place.workstream or name)
    where = "in this terminal" if is_own else "wherever no terminal has picked another"
    state = " (archived, read-only)" if place.archived else ""
    output.say(f"Workstream {place.workstream}{state} is picked {where}.")
    if os.environ.get("GSD_WORKSTREAM"):
        output.warn("GSD_WORKSTREAM is set, and wins over this")


@workstreams.command("list")
@click.option("--all", "with_archived", is_flag=True, help="Archived ones too.")
@options.as_json
def list_(with_archived: bool, as_json: bool) -> None:
    """Show each workstream's status and phase, and when it was last touched."""
    root, picked = locate_root(Path.cwd()), None
    assert root.repo
    with suppress(InputError):
        picked = locate(Path.cwd(), None).layout.place.root
    found, rows = [], []
    for layout in timelines(
        root.top, root.top / root.layout.place.project_dir, archived=with_archived
    ):
        place = layout.place
        if not place.workstream:
            continue
        phase = take_survey(replace(root, layout=layout)).position
        status = "archived" if place.archived else "active"
        touched = _last_touched(root.repo, place.root)
        facts = {"name": place.workstream, "status": status, "phase": phase and phase.id}
        when = datetime.fromtimestamp(touched).astimezone().isoformat(timespec="seconds")
        found.append(
            {**facts, "last_touched": when, "path": place.root, "picked": place.root == picked}
        )
        name = place.workstream + " *" * (place.root == picked)
        folder = place.root.rpartition("/")[2]
        status += f" as {folder}" if place.archived and folder != place.workstream else ""
        rows.append((name, status, phase.id if phase else "-", ago(time.time() - touched)))
    if as_json:
        output.say_json({"workstreams": found})
    elif rows:
        output.say_table(("NAME", "STATUS", "PHASE", "LAST TOUCHED"), rows)
    else:
        output.say("There are no workstreams." if with_archived else "No workstream is active.")


def _last_touched(repo: Repo, folder: str) -> float:
    """A clone gives every file a new time, so for committed files it is git that knows."""
    committed = repo.last_commit_times(folder)
    dirt = repo.dirt(ignored=True, within=folder)
    paths = dirt.uncommitted + dirt.ignored if committed else [folder]
    edited = ignored.documents(repo, paths, lambda _: False)
    return max(
        (*committed, *((repo.path / path).stat().st_mtime for path in edited)), default=time.time()
    )


@workstreams.command()
@click.argument("name", shell_complete=completers.workstreams)
@click.pass_obj
def complete(host: Host, name: str) -> None:
    """Archive a workstream. Nothing is deleted."""
    preflight.refuse_agents()
    site = options.open_site(name)
    place = site.layout.place
    unfinished = [plan for plan in site.project().plans if not plan.finished]

    def change(files: Files) -> tuple[Patch, str]:
        if records := [record.plan_id for record in site.records().values()]:
            raise GsdError(f"it has work that has not landed: {listing(records)}", "Land it first.")
        message = site.threads(host).message("workstream", f"archive {place.workstream}")
        return archive(files, place, date.today()), message

    patch = edit_planning(site, "workstreams", change)
    pointers.clear(site.repo.path / place.home, only=place.workstream)
    output.say(f"Archived {place.workstream} in {patch.moves[place.root]}")
    for note in patch.notes + [f"It had {counted(len(unfinished), 'unfinished plan')}."] * bool(
        unfinished
    ):
        output.tell(note)
