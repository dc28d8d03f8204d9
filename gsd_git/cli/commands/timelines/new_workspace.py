import itertools
from pathlib import Path

import click

from gsd_git.cli import options, output
from gsd_git.cli.render.workspaces import workspace_json
from gsd_git.project.manifest import Member
from gsd_git.storage import changed_checkouts
from gsd_git.workspaces import sources
from gsd_git.workspaces.create import Request, create
from gsd_git.workspaces.projects import populate


@click.command("new-workspace")
@click.option("--name", required=True, help="Give the workspace this name.")
@click.option(
    "--repos",
    required=True,
    metavar="A,B",
    help="Include these repositories, separated by commas. Each is a path, a git URL or an alias.",
)
@click.option(
    "--strategy",
    type=click.Choice(["worktree", "clone"]),
    default="worktree",
    help="Make each member a git worktree (the default) or a separate clone.",
)
@click.option("--branch", help="Put the members on this branch. The default is workspace/NAME.")
@click.option(
    "--path",
    type=click.Path(path_type=Path),
    help="Create the workspace here. The default is ~/gsd-workspaces/NAME.",
)
@click.option(
    "--check",
    metavar="CMD",
    help="Require this command to pass before work lands. It runs in a folder that holds all the "
    "members.",
)
@options.as_json
def new_workspace(
    name: str,
    repos: str,
    strategy: str,
    branch: str | None,
    path: Path | None,
    check: str | None,
    as_json: bool,
) -> None:
    """Create a workspace, for work that spans several repositories.

    A workspace is a folder with a checkout of each repository. Each checkout is called a member,
    and has its own planning files.
    """
    found = sources.resolve(Path.cwd(), filter(None, map(str.strip, repos.split(","))))
    if not found:
        raise click.UsageError("--repos names no repository.")
    if check is not None and not check.strip():
        raise click.UsageError("--check cannot be empty.")
    counter = itertools.count(1)

    def report(member: Member) -> None:
        output.tell(
            f"[{next(counter)}/{len(found)}] {member.name}: {member.strategy} on {member.branch}"
        )

    folder = path.expanduser() if path else None
    workspace = create(Request(name, found, strategy, branch, folder, populate, report, check))
    changed_checkouts.update(map(workspace.folder, workspace.members))
    if as_json:
        output.say_json(workspace_json(workspace))
    else:
        output.say(f"Made workspace {name} in {workspace.path}")
