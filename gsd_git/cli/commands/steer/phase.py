import click

from gsd_git.cli import completers, options, output
from gsd_git.errors import GsdError, InputError
from gsd_git.host import Host
from gsd_git.model import Phase
from gsd_git.planning.files import Files
from gsd_git.planning.layout import Patch
from gsd_git.project.context import Context
from gsd_git.project.edits import edit_planning
from gsd_git.project.loading import load_project
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.wording import listing, one_line

_NAME = click.argument("words", metavar="NAME", nargs=-1, required=True)
_GOAL = click.option("--goal", metavar="TEXT", help="What is true once the phase is done.")


@click.group()
def phase() -> None:
    """Add and remove phases, in the roadmap and the folders together."""


@phase.command()
@_NAME
@_GOAL
@options.workstream
@options.as_json
@click.pass_obj
def add(
    host: Host, words: tuple[str, ...], goal: str | None, ws: str | None, as_json: bool
) -> None:
    """Add a phase after the last."""
    _add(host, ws, " ".join(words), goal, None, as_json)


@phase.command()
@click.argument("after", metavar="AFTER", shell_complete=completers.phases)
@_NAME
@_GOAL
@options.workstream
@options.as_json
@click.pass_obj
def insert(
    host: Host, after: str, words: tuple[str, ...], goal: str | None, ws: str | None, as_json: bool
) -> None:
    """Add a phase between two others: after 3 comes 3.1."""
    _add(host, ws, " ".join(words), goal, after, as_json)


def _add(
    host: Host, ws: str | None, name: str, goal: str | None, after: str | None, as_json: bool
) -> None:
    if not name.strip() or len(name) > 200 or len(goal or "") > 400:
        raise InputError("a phase needs a name of up to 200 characters, and a goal may have 400")
    context = options.open_context(ws)
    layout, config, ids = context.layout, context.config, []

    def change(files: Files) -> tuple[Patch, str]:
        previous = None if after is None else layout.find_phase(layout.load(files, config), after)
        id, patch = layout.add_phase(files, config, name, goal, previous)
        ids.append(id)
        return patch, TicketResolver.of(context, host).message(
            f"phase-{id}", "add the phase", one_line(name, 100)
        )

    notes = edit_planning(context, "phase", change).notes
    added = layout.find_phase(load_project(context), ids[0])
    if as_json:
        output.say_json({"id": added.id, "folder": added.folder})
    else:
        output.say(f"Added phase {added.id} in {added.folder}")
    for note in notes:
        output.tell(note)


@phase.command()
@click.argument("name", metavar="PHASE", shell_complete=completers.phases)
@options.yes
@options.workstream
@click.pass_obj
def remove(host: Host, name: str, yes: bool, ws: str | None) -> None:
    """Remove a phase that has not started. Later phases keep their numbers."""
    context = options.open_context(ws)
    doomed = _removable(context, name)
    if (
        files := sorted(context.files.disk.names(doomed.folder).keys() - {".gitkeep"})
        if doomed.folder
        else []
    ):
        output.confirm(f"Remove phase {doomed.id}, with {listing(files, 4)}?", yes=yes)

    def change(files: Files) -> tuple[Patch, str]:
        found = _removable(context, name)
        message = TicketResolver.of(context, host).message(found, "remove the phase")
        return context.layout.remove_phase(files, found), message

    for note in edit_planning(context, "phase", change).notes:
        output.tell(note)
    output.say(f"Removed phase {doomed.id} {doomed.name}")


def _removable(context: Context, name: str) -> Phase:
    project = load_project(context)
    found = context.layout.find_phase(project, name)
    if (
        found.has_summaries
        or found.closed_in_roadmap
        or context.store.unlanded().keys() & {p.path for p in found.plans}
    ):
        raise GsdError(f"phase {found.id} has been worked on, so it stays as a record")
    ids = {plan.id for plan in found.plans}
    others = (plan for plan in project.plans if plan not in found.plans)
    if needing := [
        p.id for p in others if ids.intersection(p.depends_on) or found.id in p.unplanned_phases
    ]:
        raise GsdError(
            f"plans depend on phase {found.id}: {listing(needing)}", "Change them first."
        )
    return found
