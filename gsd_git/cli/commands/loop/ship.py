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
@click.option("--open", "to_open", is_flag=True, help="Push, and open it with a forge plugin.")
@click.option("--draft", is_flag=True, help="As a draft. The phase need not be complete.")
@click.option("--code-only", is_flag=True, help="Make a branch without the planning commits.")
@click.option("--branch", metavar="NAME", help="The branch to make and push.")
@click.option(
    "--base",
    metavar="BRANCH",
    shell_complete=completers.branches,
    help="What it is to be merged into.",
)
@click.option("--remote", "remote_name", default="origin", metavar="NAME", help="Where to push.")
@click.option("--dry-run", is_flag=True, help="Only print the text: make no branch, push nothing.")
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
    """Print a pull request's text for a phase, or push and open it.

    At a workspace's root it does so for every member, with the order in which to merge them.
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
