import click

from gsd_git.cli import completers, options, output
from gsd_git.cli.permissions import writes_if
from gsd_git.cli.render.ship import requests_json, say_requests
from gsd_git.cli.workspace_root import members_at_root
from gsd_git.errors import InputError
from gsd_git.host import Host
from gsd_git.workflow import pull_requests
from gsd_git.workflow.shipments import Options


def _makes_branch(
    to_open: bool, code_only: bool, branch: str | None, dry_run: bool, **_: object
) -> bool:
    return not dry_run and (to_open or code_only or branch is not None)


@writes_if(_makes_branch)
@click.command()
@click.argument("name", metavar="[PHASE]", required=False, shell_complete=completers.phases)
@click.option(
    "--open",
    "to_open",
    is_flag=True,
    help="Push the branch and open the pull request. This needs a plugin, such as GitHub's.",
)
@click.option(
    "--draft",
    is_flag=True,
    help="Open the pull request as a draft. The phase does not have to be complete.",
)
@click.option(
    "--code-only", is_flag=True, help="Make a branch that leaves out the changes to planning files."
)
@click.option(
    "--branch", metavar="NAME", help="Use this name for the branch that is made and pushed."
)
@click.option(
    "--base",
    metavar="BRANCH",
    shell_complete=completers.branches,
    help="Ask to merge into this branch. The default is git.base_branch, or the remote's default "
    "branch.",
)
@click.option(
    "--remote",
    "remote_name",
    default="origin",
    metavar="NAME",
    help="Push to this remote. The default is origin.",
)
@click.option(
    "--dry-run",
    is_flag=True,
    help="Only print the text. Do not make a branch, push or open anything.",
)
@options.workstream
@options.as_json
@click.pass_obj
def ship(
    host: Host,
    name: str | None,
    to_open: bool,
    draft: bool,
    code_only: bool,
    branch: str | None,
    base: str | None,
    remote_name: str,
    dry_run: bool,
    ws: str | None,
    as_json: bool,
) -> None:
    """Print the text of a pull request for a phase, or open the pull request.

    With no PHASE, it uses the last phase that has landed work. Nothing is pushed unless you add
    --open. At the root of a workspace, it does this for every member, and gives the order in which
    to merge them.
    """
    makes_branch = _makes_branch(to_open, code_only, branch, dry_run)
    if dry_run:
        output.tell("This is a dry run: no branch is made, and nothing is pushed or opened.")
        to_open, branch = False, None
    asked = Options(name, makes_branch, to_open, draft, code_only, branch, base, remote_name)
    members = members_at_root(ws, on_fault=_refuse)
    if members is None:
        context = options.open_context(ws, to_read=not makes_branch)
        requests = pull_requests.of_project(context, host, asked, output.warn)
    else:
        requests = pull_requests.of_workspace(members, host, asked, output.warn)
    output.tell_all(f"{place} is left out: {why}" for place, why in requests.left_out.items())
    pull_requests.send(requests, draft=draft, tell=output.tell, warn=output.warn)
    if as_json:
        output.say_json(requests_json(requests, at_root=members is not None))
    else:
        say_requests(requests, at_root=members is not None)


def _refuse(cause: str) -> None:
    raise InputError(cause, "Nothing was shipped.")
