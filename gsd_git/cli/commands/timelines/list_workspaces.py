from pathlib import Path

import click

from gsd_git.cli import options, output
from gsd_git.cli.permissions import read_only
from gsd_git.cli.render.workspaces import overview_json, say_overviews
from gsd_git.git.urls import without_credentials
from gsd_git.workspaces import registry, sources
from gsd_git.workspaces.overview import read_overview


@read_only
@click.command("list-workspaces")
@options.as_json
def list_workspaces(as_json: bool) -> None:
    """List your workspaces, and your aliases for repositories.

    If a member of a workspace is broken, this says how to repair it.
    """
    found = [read_overview(folder) for folder in registry.folders(Path.cwd())]
    aliases = {name: without_credentials(url) for name, url in sources.aliases(Path.cwd()).items()}
    if as_json:
        output.say_json({"workspaces": [overview_json(each) for each in found], "aliases": aliases})
    else:
        say_overviews(found, aliases)
