from pathlib import Path

import click

from gsd_git.cli import options, output
from gsd_git.cli.permissions import writes_if
from gsd_git.git.repo import Repo
from gsd_git.guards import clean


@writes_if(lambda switch, **_: switch)
@click.command()
@click.argument("switch", type=click.Choice(["on", "off"]), required=False)
@options.as_json
def guard(switch: str | None, as_json: bool) -> None:
    """Refuse or allow `git clean` in this worktree.

    With no argument, say which it is.
    """
    repo = Repo.open(Path.cwd())
    if switch == "on":
        clean.turn_on(repo)
    elif switch == "off":
        clean.turn_off(repo)
    if as_json:
        output.say_json({"worktree": str(repo.path), "guarded": clean.is_on(repo)})
    else:
        output.say(f"git clean is {'refused' if clean.is_on(repo) else 'allowed'} in {repo.path}")
