from pathlib import Path

import click

from gsd_git.cli import options, output
from gsd_git.cli.permissions import writes_if
from gsd_git.git.repo import Repo
from gsd_git.guards import clean


@writes_if(lambda switch, **_: switch)
@click.command()
@click.argument("switch", type=click.Choice(["on", "off"]), required=False)
@click.option(
    "--shared", is_flag=True, help="Go ahead even if other repositories use the same hooks folder."
)
@options.as_json
def guard(switch: str | None, shared: bool, as_json: bool) -> None:
    """Make git refuse `git clean` in this worktree, or allow it again.

    While the guard is on, `git stash -u` is refused too, because it runs `git clean`. With no
    argument, this shows whether the guard is on.
    """
    repo = Repo.open(Path.cwd())
    if switch == "on":
        clean.turn_on(repo, shared=shared)
    elif switch == "off":
        clean.turn_off(repo)
    if clean.lacks_its_hook(repo):
        output.tell("note: `git stash -u` would stop halfway. Run `git gsd guard on` again.")
    if as_json:
        output.say_json({"worktree": str(repo.path), "guarded": clean.is_on(repo)})
    else:
        output.say(f"git clean is {'refused' if clean.is_on(repo) else 'allowed'} in {repo.path}")
