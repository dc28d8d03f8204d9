import click

from gsd_git.cli import completers, options, output
from gsd_git.host import Host
from gsd_git.planning.layout import PhaseChange
from gsd_git.project.phases import (
    add_phase,
    edit_phase,
    move_phase,
    removable_phase,
    remove_phase,
    renumber_phases,
)
from gsd_git.wording import listing

_NAME = click.argument("words", metavar="NAME", nargs=-1, required=True)
_GOAL = click.option("--goal", metavar="TEXT", help="What is true once the phase is done.")


@click.group()
def phase() -> None:
    """Add, change, move and remove phases.

    Each command updates the roadmap and the phases' folders together.
    """


@phase.command()
@_NAME
@_GOAL
@options.workstream
@options.as_json
@click.pass_obj
def add(
    host: Host, words: tuple[str, ...], goal: str | None, ws: str | None, as_json: bool
) -> None:
    """Add a phase at the end of the current milestone."""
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
    """Add a phase after an existing phase.

    Other phases keep their numbers. For example, a phase that is inserted after phase 3 becomes
    phase 3.1.
    """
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
    """Remove a phase that has not started.

    Later phases keep their numbers.
    """
    context = options.open_context(ws)
    found = removable_phase(context, context.files.current(), name)
    names = context.files.disk.names(found.folder) if found.folder else {}
    if files := sorted(names.keys() - {".gitkeep"}):
        output.confirm(f"Remove phase {found.id}, with {listing(files, 4)}?", yes=yes)
    output.tell_all(remove_phase(context, host, name))
    output.say(f"Removed phase {found.id} {found.name}")


def _listed(text: str | None) -> list[str] | None:
    if text is None:
        return None
    words = text.replace(",", " ").split()
    return [word for word in words if word.lower() not in ("none", "nothing", "phase", "and")]


@phase.command()
@click.argument("which", metavar="PHASE", shell_complete=completers.phases)
@click.option("--name", metavar="TEXT", help="Its new name.")
@_GOAL
@click.option("--depends-on", metavar="PHASES", help="The phases it needs, such as 2,3, or none.")
@click.option(
    "--requirements", metavar="IDS", help="Those it meets, such as PAY-01,PAY-02, or none."
)
@options.workstream
@click.pass_obj
def edit(
    host: Host,
    which: str,
    name: str | None,
    goal: str | None,
    depends_on: str | None,
    requirements: str | None,
    ws: str | None,
) -> None:
    """Change a phase's name, goal or other details.

    You can also change the phases that it depends on, and the requirements that it meets.
    """
    if (name, goal, depends_on, requirements) == (None,) * 4:
        raise click.UsageError("Give --name, --goal, --depends-on or --requirements.")
    change = PhaseChange(name, goal, requirements=_listed(requirements))
    output.tell_all(edit_phase(options.open_context(ws), host, which, change, _listed(depends_on)))
    output.say(f"Edited phase {which}")


@phase.command()
@click.argument("name", metavar="PHASE", shell_complete=completers.phases)
@click.option("--to", metavar="MILESTONE", help="One in the roadmap, or active, or backlog.")
@click.option(
    "--after",
    metavar="PHASE",
    shell_complete=completers.phases,
    help="The phase that it is to follow.",
)
@options.workstream
@click.pass_obj
def move(host: Host, name: str, to: str | None, after: str | None, ws: str | None) -> None:
    """Move a phase that has not started.

    You can put it after another phase, in another milestone, or in the backlog.
    """
    if (to is None) == (after is None):
        raise click.UsageError("Give either --to or --after.")
    id, notes = move_phase(options.open_context(ws), host, name, to, after)
    output.say(f"Moved phase {name} {f'to {to}' if to else f'after {after}'}, as phase {id}")
    output.tell_all(notes)


@phase.command()
@click.argument("name", metavar="[PHASE", required=False, shell_complete=completers.phases)
@click.argument("number", metavar="NUMBER]", required=False)
@options.workstream
@click.pass_obj
def renumber(host: Host, name: str | None, number: str | None, ws: str | None) -> None:
    """Give a phase that has not started a new number.

    With no arguments, all phases after the last one that has started get consecutive whole numbers.

    If two phases have the same number, name one of them by its folder or its title. In that case it
    can be renumbered even if it has started.
    """
    if name is not None and number is None:
        raise click.UsageError("Give the phase's new number too.")
    numbers, notes = renumber_phases(options.open_context(ws), host, name, number or "")
    for old, new in numbers.items():
        output.say(f"Phase {old} is now phase {new}")
    if not numbers:
        output.say("Nothing to renumber.")
    output.tell_all(notes)
