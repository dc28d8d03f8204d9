"""`workspace undo`."""

import click

from gsd_git.agents.registry import known_roles
from gsd_git.cli import options, undoing
from gsd_git.cli.commands.timelines.workspace_runs import check_option, member_of, request_for
from gsd_git.cli.joint_running import open_projects
from gsd_git.cli.permissions import writes_if
from gsd_git.host import Host
from gsd_git.landing.work import Work
from gsd_git.project.loading import require_finished
from gsd_git.workspaces import registry
from gsd_git.workspaces.joint import naming
from gsd_git.workspaces.landed_work import LandedWork, Works


@writes_if(lambda dry_run, **_: not dry_run)
@click.command()
@click.argument("names", metavar="[MEMBER:PLAN | CHANGE-ID]...", nargs=-1)
@options.workspace_name
@check_option
@undoing.dry_run
@undoing.whole
@options.yes
@options.no_check
@options.as_json
@click.pass_obj
def undo(
    host: Host,
    names: tuple[str, ...],
    name: str | None,
    command: str | None,
    dry_run: bool,
    whole: bool,
    yes: bool,
    no_check: bool,
    as_json: bool,
) -> None:
    """Revert landed work in all members together.

    With no argument, it reverts the last landing. The revert is made in every member or in none.
    Plans that are tied together by `lands_with` are undone together. A plan that is undone can run
    again.
    """
    request_for(command, no_check)
    workspace = registry.find_from_here(name)
    contexts = open_projects(workspace)
    for context in contexts:
        with naming(context.place):
            require_finished(context)
    landed = LandedWork(contexts)
    undoing.run_undo(
        host,
        landed,
        landed.with_groups(_named(host, landed, names) if names else landed.last()),
        seen_from=None,
        dry_run=dry_run,
        whole=whole,
        yes=yes,
        check=not no_check,
        workspace_check=command or workspace.check,
        as_json=as_json,
    )


def _named(host: Host, landed: LandedWork, names: tuple[str, ...]) -> Works:
    found: dict[str, list[Work]] = {}
    contexts, roles = list(landed.contexts.values()), known_roles(host).names
    for name in names:
        if ":" in name:
            context, id = member_of(contexts, name)
            with naming(context.place):
                works: Works = {context.place: landed.of(context.place).named([id], roles)}
        else:
            works = landed.of_change(name.lower())
        for place, own in works.items():
            found.setdefault(place, []).extend(own)
    return found
