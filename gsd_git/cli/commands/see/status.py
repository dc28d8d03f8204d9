from pathlib import Path

import click

from gsd_git.cli import options, output
from gsd_git.cli.permissions import read_only
from gsd_git.cli.render.status import say_all_open, say_status, status_json
from gsd_git.errors import InputError
from gsd_git.host import Host
from gsd_git.planning.layout import WorkstreamNeeded
from gsd_git.project.discovery import discover, workspace_root
from gsd_git.reports.project_status import ProjectStatus, read_status


@read_only
@click.command()
@click.option(
    "--watch",
    "-w",
    is_flag=True,
    help="Keep showing the running plans, and warn if their changes conflict.",
)
@click.option(
    "--open",
    "only_open",
    is_flag=True,
    help="List every open item, with the file that it comes from.",
)
@options.workstream
@options.as_json
@click.pass_obj
def status(host: Host, watch: bool, only_open: bool, ws: str | None, as_json: bool) -> None:
    """Show the project's progress, and the command to run next.

    It also shows which plans are held and why, and what is still open, such as gaps, review
    findings and todos.
    """
    if root := workspace_root(Path.cwd()):
        if watch:
            raise InputError(
                f"{root} is a workspace", "Run `status --watch` in one of its members."
            )
        _at_root(root, host, ws, only_open=only_open, as_json=as_json)
        return
    if watch:
        from gsd_git.cli.render.watch import follow

        context = options.open_context(ws, to_read=True)
        follow(context, host, as_json=as_json)
        return
    try:
        found = read_status(discover(Path.cwd(), ws, need_repo=False), host, across=True)
    except WorkstreamNeeded as error:
        found = ProjectStatus("planning", problems=[f"{error.message}. {error.hint or ''}".strip()])
    if as_json:
        output.say_json(status_json(found))
    elif only_open:
        say_all_open(found)
    else:
        say_status(found)


def _at_root(root: Path, host: Host, ws: str | None, *, only_open: bool, as_json: bool) -> None:
    from gsd_git.cli.render.workspace_status import say_workspace, workspace_status_json
    from gsd_git.workspaces.progress import read_workspace

    found = read_workspace(root, host, ws)
    if as_json:
        output.say_json(workspace_status_json(found))
    else:
        say_workspace(found, only_open=only_open)
