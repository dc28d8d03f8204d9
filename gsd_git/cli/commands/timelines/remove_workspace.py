import os
from pathlib import Path

import click

from gsd_git.cli import completers, options, output
from gsd_git.errors import GsdError, InputError
from gsd_git.project.manifest import Workspace
from gsd_git.wording import printable
from gsd_git.workspaces import registry
from gsd_git.workspaces.projects import unfinished_work
from gsd_git.workspaces.remove import caches_in, obstacles, remove


@click.command("remove-workspace")
@click.argument("name", shell_complete=completers.workspaces)
@options.yes
def remove_workspace(name: str, yes: bool) -> None:
    """Remove a workspace, unless it holds work that would be lost.

    The original repositories, and any branches that have not been merged, are kept.
    """
    workspace = registry.find(Path.cwd(), name)
    _require_nothing_to_lose(workspace)
    output.tell_all(caches_in(workspace))
    if not yes:
        if not output.can_ask():
            raise InputError("there is no terminal to confirm on", "Add --yes to go ahead.")
        question = printable(f"This removes {workspace.path}. Type its name to confirm")
        if click.prompt(question, err=True, default="", show_default=False) != workspace.name:
            raise GsdError(f"that is not {workspace.name}, so nothing was removed")
        _require_nothing_to_lose(workspace)  # The question may have stood for a long time.
    os.chdir("/")  # We may be standing in it.
    output.tell_all(remove(workspace))
    output.say(f"Removed workspace {workspace.name}")


def _require_nothing_to_lose(workspace: Workspace) -> None:
    if found := obstacles(workspace, unfinished_work):
        listed = "".join(f"\n  {obstacle}" for obstacle in found)
        raise GsdError(
            f"workspace {workspace.name} was not removed:{listed}",
            "Commit, push, move or delete those, then run this again.",
        )
