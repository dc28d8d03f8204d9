from collections.abc import Sequence
from pathlib import Path

import click

from gsd_git.cli import options, output
from gsd_git.cli.permissions import writes_if
from gsd_git.errors import GsdError, InputError
from gsd_git.git.repo import Repo
from gsd_git.guards.safety_copy import SafetyCopy, restoring
from gsd_git.guards.safety_copy.part import Difference
from gsd_git.store.store import Store
from gsd_git.wording import listing, timestamp


@writes_if(lambda name, **_: name)
@click.command()
@click.argument("name", metavar="[COPY]", required=False)
@click.argument("things", metavar="[NAME]...", nargs=-1)
@click.option(
    "--all",
    "everything",
    is_flag=True,
    help="Restore everything that was changed, as well as what vanished.",
)
@options.as_json
def restore(name: str | None, things: tuple[str, ...], everything: bool, as_json: bool) -> None:
    """Bring back your files, branches or git settings that vanished during a wave.

    git gsd takes a safety copy before agents run, and keeps it if anything of yours vanishes or
    changes. With no COPY, this lists the copies. With a COPY, it restores everything that has
    vanished.

    Something that was changed is restored only if you give its NAME or use --all. The version that
    it replaces is saved in a new copy.
    """
    if everything and (things or not name):
        raise click.UsageError("--all takes a copy, and no names.")
    repo = Repo.open(Path.cwd())
    copies = {copy.stored.name: copy for copy in restoring.kept_copies(repo)}
    if name is None:
        if len(Store(repo.common_dir).copies.all()) > len(copies):
            output.tell("A run has yet to compare its copy. If it was killed, run `git gsd stop`.")
        _list(list(copies.values()), as_json)
        return
    if name not in copies:
        raise InputError(f"there is no safety copy {name}", "`git gsd restore` lists them.")
    result = restoring.restore(copies[name], things, everything=everything)
    if as_json:
        answer = {"restored": _shape(result.done), "failed": _shape(list(result.failed))}
        output.say_json({**answer, "left": _shape(result.left), "replaced_in": result.replaced_in})
    else:
        _say_result(name, result)
    if result.failed:
        lines = (f"could not restore {each.label}: {why}" for each, why in result.failed.items())
        raise GsdError("\n".join(lines), f"The copy is still in {copies[name].stored.folder}.")


def _shape(found: Sequence[Difference]) -> list[dict[str, object]]:
    return [
        {"name": each.short_name, "what": each.label, "vanished": each.has_vanished}
        for each in found
    ]


def _list(copies: Sequence[SafetyCopy], as_json: bool) -> None:
    if as_json:
        shapes = [
            {
                "name": copy.stored.name,
                "taken": timestamp(copy.contents.taken),
                "expires": timestamp(copy.stored.expires),
                "differences": _shape(copy.differences()),
            }
            for copy in copies
        ]
        output.say_json({"copies": shapes})
        return
    if not copies:
        output.say("There is no safety copy. One is kept only if something vanishes or changes.")
    for copy in copies:
        taken, expires = timestamp(copy.contents.taken), timestamp(copy.stored.expires)
        output.say(
            f"{copy.stored.name}  taken {taken[:16].replace('T', ' ')}, kept to {expires[:10]}"
        )
        found = copy.differences()
        for each in found:
            output.say(f"  {'vanished' if each.has_vanished else 'changed '}  {each.label}")
        if not found:
            output.say("  all of it is as it was")


def _say_result(name: str, result: restoring.Restored) -> None:
    for each in result.done:
        output.say(f"restored {each.label}")
    if not result.done and not result.failed:
        output.say("Nothing that is in that copy has vanished.")
    if result.replaced_in:
        output.say(f"To go back: git gsd restore {result.replaced_in} --all")
    if result.left:
        output.say(f"Left alone: {listing(each.label for each in result.left)}.")
        output.say(f"To put those back too: git gsd restore {name} --all")
