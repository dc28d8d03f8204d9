import click

from gsd_git.cli import completers, options, output
from gsd_git.cli.permissions import writes_if
from gsd_git.errors import GsdError
from gsd_git.host import Host
from gsd_git.project.loading import load_project
from gsd_git.project.open_items import open_items
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.run.branching import work_elsewhere
from gsd_git.workflow.description import describe
from gsd_git.workflow.ship import base_name, find_remote, make_branch, phase_to_ship, why_not_ready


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
    """Print a pull request's text for a phase, or push and open it."""
    makes_branch = _makes_branch(to_open, code_only, branch, dry_run)
    if dry_run:
        output.tell("This is a dry run: no branch is made, and nothing is pushed or opened.")
        to_open, branch = False, None
    context = options.open_context(ws, to_read=not makes_branch)
    period, phase = phase_to_ship(context, name)
    files = context.files.current()
    items = open_items(context.layout, files, context.config, load_project(context))
    cause = why_not_ready(period, phase, items)
    if not cause and not period.archive and (other := work_elsewhere(context, [phase])):
        cause = f"{other.branch} {other.about}"
    if cause:
        if to_open and not draft:
            raise GsdError(cause, "Finish it with `git gsd next`, or add --draft.")
        output.warn(cause)
    remote = find_remote(context.repo, host, remote_name) if to_open else None
    resolver = TicketResolver.of(context, host)
    title_of = remote.ticket_title if remote else None
    into = base_name(context, remote_name, base) if context.config.pr_body_sections else ""
    title, body = describe(context, resolver, period, phase, items, title_of, into)

    address = None
    if makes_branch:
        made = make_branch(context, phase, remote_name, name=branch, base=base, code_only=code_only)
        branch = made.name
        if made.was_moved:
            without = ", without the planning commits" if code_only else ""
            output.tell(f"Made branch {branch}{without}")
        if remote:
            remote.push(context.repo, branch)
            output.tell(f"Pushed {branch} to {remote.name}")
            address = remote.open(context.repo, made, title, body, draft=draft)
    if as_json:
        output.say_json(
            {"phase": phase.id, "title": title, "body": body, "branch": branch, "url": address}
        )
    else:
        output.say(address or f"{title}\n\n{body}".rstrip())
