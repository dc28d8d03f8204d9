"""Creating, picking and archiving workstreams."""

from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from gsd_git.errors import GsdError, InputError
from gsd_git.planning.discovery import NO_WORKSTREAMS, layout_for
from gsd_git.planning.dotplanning import pointers
from gsd_git.planning.dotplanning.workstreams import archive, require_new_name
from gsd_git.planning.files import Files
from gsd_git.planning.layout import Patch, PlanningRoot
from gsd_git.project.context import Context
from gsd_git.project.discovery import discover, discover_root
from gsd_git.project.edits import edit_planning
from gsd_git.project.loading import load_project
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.wording import counted, listing

if TYPE_CHECKING:
    from gsd_git.host import Host


def create_workstream(start: Path, host: "Host", name: str) -> tuple[str, list[str]]:
    """Its folder, and notes."""
    root = discover_root(start)
    planning = root.layout.planning
    if planning.layout == "gsd":
        raise InputError(NO_WORKSTREAMS)
    context = Context.at(root, root.config())
    require_new_name(context.files.disk, planning.home, name)
    context = replace(context, layout=layout_for("planning", planning.project_dir, name))

    def change(files: Files) -> tuple[Patch, str]:
        require_new_name(files, planning.home, name)
        message = TicketResolver.of(context, host).message("workstream", f"create {name}")
        return context.layout.skeleton(files, date.today()), message

    return context.planning.root, edit_planning(context, "workstreams", change).notes


def pick_workstream(start: Path, name: str) -> tuple[PlanningRoot, bool]:
    """What was picked, and whether that is for this terminal alone."""
    home = _home(start)
    planning = discover(start, name).layout.planning
    if planning.workstream and not planning.archived:
        name = planning.workstream
    return planning, pointers.write(home, name)


def pick_root(start: Path) -> None:
    pointers.clear(_home(start))


def archive_workstream(context: Context, host: "Host") -> tuple[str | None, list[str]]:
    """Its new folder, and notes."""
    planning = context.planning
    unfinished = sum(not plan.finished for plan in load_project(context).plans)

    def change(files: Files) -> tuple[Patch, str]:
        if ids := [record.unit_id for record in context.store.unlanded().values()]:
            raise GsdError(f"it has work that has not landed: {listing(ids)}", "Land it first.")
        resolver = TicketResolver.of(context, host)
        message = resolver.message("workstream", f"archive {planning.workstream}")
        return archive(files, planning, date.today()), message

    patch = edit_planning(context, "workstreams", change)
    pointers.clear(context.repo.path / planning.home, only=planning.workstream)
    if unfinished:
        patch.notes.append(f"It had {counted(unfinished, 'unfinished plan')}.")
    return patch.moves[planning.root], patch.notes


def _home(start: Path) -> Path:
    root = discover_root(start)
    return root.top / root.layout.planning.home
