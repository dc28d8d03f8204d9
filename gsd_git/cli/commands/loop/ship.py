from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import click

from gsd_git.cli import completers, options, output
from gsd_git.cli.permissions import writes_if
from gsd_git.errors import GsdError, InputError
from gsd_git.git import linked_worktrees
from gsd_git.git.filtering import without_paths
from gsd_git.git.repo import BRANCHES, is_branch_name
from gsd_git.git.run import git
from gsd_git.git.urls import without_credentials
from gsd_git.host import PLUGIN_FAILURES, Host, describe_failure
from gsd_git.planning.files import join
from gsd_git.project.context import Context
from gsd_git.project.loading import load_project
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.store.records import slug
from gsd_git.workflow.description import describe
from gsd_git.workflow.forge import Forge, PullRequest, forge_for


def _makes_branch(to_open: bool, code_only: bool, branch: str | None, **_: object) -> bool:
    return to_open or code_only or branch is not None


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
@click.option("--remote", default="origin", metavar="NAME", help="Where to push.")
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
    remote: str,
    ws: str | None,
    as_json: bool,
) -> None:
    """Print a pull request's text for a phase, or push and open it."""
    makes_branch = _makes_branch(to_open, code_only, branch)
    context = options.open_context(ws, to_read=not makes_branch)
    project = load_project(context)
    built = (phase for phase in reversed(project.phases) if phase.counts[0])
    phase = context.layout.find_phase(project, name) if name else next(built, None)
    if phase is None or not phase.counts[0]:
        raise InputError("no plan has landed, so there is nothing to ship")
    if phase.status != "complete" or phase.verification == "gaps_found":
        cause = f"phase {phase.id} is {phase.status.replace('_', ' ')}, and not complete"
        if phase.status == "complete":
            cause = f"the verification of phase {phase.id} found gaps"
        if to_open and not draft:
            raise GsdError(cause, "Finish it with `git gsd next`, or add --draft.")
        output.warn(cause)

    url = dict(context.repo.settings(r"^remote\..*\.url$")).get(f"remote.{remote}.url", "")
    if to_open and not url:
        raise InputError(f"there is no remote named {remote}")
    forge = forge_for(host, url) if to_open else None
    if to_open and not forge:
        hint = "Install one, such as gsd-git-github, or leave out --open and paste the text."
        raise InputError(f"no plugin opens pull requests on {without_credentials(url)}", hint)
    title_of = partial(forge.ticket_title, url) if forge else lambda _: None
    with _blaming(forge):
        title, body = describe(context, TicketResolver.of(context, host), project, phase, title_of)

    address = None
    if makes_branch:
        base, start = _base(context, remote, base or context.config.base_branch)
        is_own = context.target != base and not code_only
        branch = branch or (
            context.target if is_own else f"gsd/ship-{slug(phase.id)}{'-code' * code_only}"
        )
        _make_branch(context, branch, base, start, code_only=code_only)
    if forge and branch and base:
        ref = BRANCHES + branch
        pushed = git(
            context.repo.path,
            "push",
            "-q",
            "--",
            remote,
            f"{ref}:{ref}",
            ok=None,
            hooks=True,
            terminal=True,
        )
        if pushed.code:
            raise GsdError(
                f"git could not push {branch}: {without_credentials(pushed.err.strip())}"
            )
        output.tell(f"Pushed {branch} to {remote}")
        with _blaming(forge):
            address = forge.open(
                PullRequest(context.repo.path, url, base, branch, title, body, draft)
            )
    if as_json:
        output.say_json(
            {"phase": phase.id, "title": title, "body": body, "branch": branch, "url": address}
        )
    else:
        output.say(address or f"{title}\n\n{body}".rstrip())


@contextmanager
def _blaming(forge: Forge | None) -> Iterator[None]:
    try:
        yield
    except PLUGIN_FAILURES as error:
        if forge is None or isinstance(error, GsdError):
            raise
        raise GsdError(f"forge {forge.name} failed: {describe_failure(error)}") from error


def _base(context: Context, remote: str, given: str | None) -> tuple[str, str]:
    """Its name, and its commit: the remote's, since the local branch may be the target itself."""
    tracking = f"refs/remotes/{remote}/"
    default = git(context.repo.path, "symbolic-ref", "-q", "--", f"{tracking}HEAD", ok=None).line
    for name in (
        [given] if given else filter(None, (default.removeprefix(tracking), "main", "master"))
    ):
        if commit := context.repo.resolve(tracking + name) or context.repo.resolve(BRANCHES + name):
            return name, commit
    raise InputError(f"there is no branch {given or 'main'} to merge into", "Name one with --base.")


def _make_branch(context: Context, branch: str, base: str, start: str, *, code_only: bool) -> None:
    repo, ref, head = context.repo, BRANCHES + branch, context.tip()
    if not is_branch_name(branch) or branch == base or (code_only and branch == context.target):
        raise InputError(f"{branch} cannot be the branch to ship", "Name another with --branch.")
    if code_only:
        homes = [join(context.planning.project_dir, name) for name in (".planning", ".gsd")]
        head = without_paths(repo, start, head, homes)
    if repo.is_ancestor(head, start):
        hint = "Name another with --base, or `git branch NAME COMMIT` where the work began."
        raise InputError(f"{base} has all of this already", hint)
    old = repo.resolve(ref)
    if old == head:
        return
    if old and (not repo.is_ancestor(old, head) or linked_worktrees.checked_out_at(repo, branch)):
        raise GsdError(
            f"{branch} exists, and is in use or has other commits", "Name another with --branch."
        )
    repo.update_ref(ref, head, old, "ship")
    output.tell(f"Made branch {branch}" + ", without the planning commits" * code_only)
