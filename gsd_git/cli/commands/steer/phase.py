import click

from gsd_git.cli import completers, options, output
from gsd_git.host import Host
from gsd_git.project.phases import add_phase, removable_phase, remove_phase
from gsd_git.wording import listing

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
    added, notes = add_phase(options.open_context(ws), host, name, goal, after)
    if as_json:
        output.say_json({"id": added.id, "folder": added.folder})
    else:
        output.say(f"Added phase {added.id} in {added.folder}")
    output.tell_all(notes)


@phase.command()
@click.argument("name", metavar="PHASE", shell_complete=completers.phases)
@options.yes
@options.workstream
@click.pass_obj
def remove(host: Host, name: str, yes: bool, ws: str | None) -> None:
    """Remove a phase that has not started. Later phases keep their numbers."""
    context = options.open_context(ws)
    found = removable_phase(context, name)
    names = context.files.disk.names(found.folder) if found.folder else {}
    if files := sorted(names.keys() - {".gitkeep"}):
        output.confirm(f"Remove phase {found.id}, with {listing(files, 4)}?", yes=yes)
    output.tell_all(remove_phase(context, host, name))
    output.say(f"Removed phase {found.id} {found.name}")
