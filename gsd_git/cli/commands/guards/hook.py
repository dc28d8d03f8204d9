"""What git hooks call. It does nothing in a repository without GSD."""

import os
import subprocess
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
from gsd_git.guards.scripts import ALREADY_HANDLED, SCRIPTS
from gsd_git.host import Host
from gsd_git.project.commit_rules import PendingCommit
from gsd_git.storage import replace_file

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


def _merging_script(*call: str) -> bool:
    script = ["sh", "-c", '. "$0" && "$@"', str(SCRIPTS / "merging.sh")]
    return not subprocess.run([*script, *call]).returncode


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
            # An installed hook has done this, but a hook manager calls us directly.
            _merging_script("gsd_note_merge")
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


@open_to_agents
@hook.command(context_settings={"allow_interspersed_args": False})
@click.argument("base", type=click.Path(path_type=Path))
@click.argument("ours", type=click.Path(path_type=Path))
@click.argument("theirs", type=click.Path(path_type=Path))
@click.argument("marker_size", type=int)
@click.argument("path")
@click.argument("labels", nargs=3)
def merge(
    base: Path, ours: Path, theirs: Path, marker_size: int, path: str, labels: tuple[str, ...]
) -> None:
    """The merge driver. Writes over OURS, and exits 4, or 3 if it has a conflict."""
    from gsd_git.guards.merge_driver import CONFLICT, MERGED
    from gsd_git.planning.merging.files import merge_file
    from gsd_git.project.merge_sides import unpublished_side_now

    # Before git 2.44, the placeholders for the labels reach us as they are.
    one, old, other = ("ours", "base", "theirs") if labels[0] == "%X" else labels
    merged = merge_file(
        path,
        *(file.read_bytes() for file in (base, ours, theirs)),
        unpublished=unpublished_side_now(),
        marker_size=marker_size,
        labels=(one, old, other),
    )
    replace_file(ours, merged.content)
    sys.exit(CONFLICT if merged.has_conflict else MERGED)


@open_to_agents
@hook.command()
@click.argument("event", nargs=-1)
@click.pass_obj
def settle(host: Host, event: tuple[str, ...]) -> None:
    """After a merge, commit what the planning files still need.

    From a hook of your own, EVENT is its name and its arguments.
    """
    from gsd_git.landing.after_merge import settle_merges

    if os.environ.get(ALREADY_HANDLED) or (event and not _merging_script("gsd_has_merged", *event)):
        return
    for line in settle_merges(Repo.open(Path.cwd()), host):
        output.tell(f"git gsd: {line}")


@open_to_agents
@hook.command()
def attributes() -> None:
    """Keep the merge driver off the files for which the project has chosen another."""
    from gsd_git.guards import merge_driver

    merge_driver.refresh(Repo.open(Path.cwd()))


hook.add_command(trailers, "commit-msg")
