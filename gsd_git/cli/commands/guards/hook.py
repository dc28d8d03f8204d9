"""What git hooks call. It does nothing in a repository without GSD."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import CalledProcessError

import click

from gsd_git.cli import output
from gsd_git.cli.permissions import open_to_agents, read_only
from gsd_git.errors import GsdError
from gsd_git.git.repo import Repo
from gsd_git.guards.scripts import ALREADY_HANDLED
from gsd_git.host import Host
from gsd_git.project.commit_rules import PendingCommit

# Not 1, which a broken Python installation gives too.
_REFUSED = 3
_MESSAGE = click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
_REST = click.argument("rest", nargs=-1)


@contextmanager
def _pending() -> Iterator[PendingCommit]:
    """A fault of ours, or in the planning files, is no reason to stop someone's commit."""
    try:
        yield PendingCommit(Repo.open(Path.cwd()))
    except (GsdError, OSError, CalledProcessError) as error:
        output.warn(f"git gsd left this commit as it is: {error}")


def _refuse(reasons: list[str]) -> None:
    for reason in reasons:
        output.tell(f"git gsd: {reason}")
    if reasons:
        sys.exit(_REFUSED)


@click.group(hidden=True)
def hook() -> None:
    """Apply one rule to the commit that is being made. Exits 3 to refuse it."""


@read_only
@hook.command()
def ownership() -> None:
    """Refuse state files that a run owns."""
    if not os.environ.get(ALREADY_HANDLED):
        with _pending() as commit:
            if reason := commit.ownership_refusal():
                _refuse([reason])


@open_to_agents
@hook.command()
@_MESSAGE
@_REST
@click.pass_obj
def trailers(host: Host, file: Path, rest: tuple[str, ...]) -> None:
    """Add the project, plan and ticket to the message in FILE."""
    source = rest[0] if rest else os.environ.get("PRE_COMMIT_COMMIT_MSG_SOURCE", "")
    if not os.environ.get(ALREADY_HANDLED):
        with _pending() as commit:
            commit.add_trailers(host, file, source)


@read_only
@hook.command()
@click.argument("files", nargs=-1)
def lint(files: tuple[str, ...]) -> None:
    """Refuse new faults in the staged plans, any in FILES, and edits to finished plans."""
    with _pending() as commit:
        found = commit.lint(list(files))
        # A plan's own summary is its agent's to amend until it lands.
        own = os.environ.get("GSD_OUTPUT", "")
        _refuse([fault for fault in found if not own.endswith("/" + fault.partition(": ")[0])])


@read_only
@hook.command("mcp-secrets")
@click.argument("files", nargs=-1, type=click.Path(path_type=Path))
def mcp_secrets(files: tuple[Path, ...]) -> None:
    """Refuse literal secrets in these .mcp.json files, and a file that cannot be read."""
    from gsd_git.project.mcp.servers import ServerFile

    read = [ServerFile(file) for file in files]
    unreadable = [each.unreadable for each in read if each.unreadable]
    _refuse(unreadable + [problem for each in read for problem in each.literal_secrets])


@open_to_agents
@hook.command("prepare-commit-msg")
@_MESSAGE
@_REST
@click.pass_context
def prepare_commit_msg(ctx: click.Context, file: Path, rest: tuple[str, ...]) -> None:
    """Ownership, then trailers."""
    ctx.invoke(ownership)
    ctx.invoke(trailers, file=file, rest=rest)


hook.add_command(trailers, "commit-msg")
