import signal
import sys
import threading
from collections import deque

import click

from gsd_git.cli import completers, options, output
from gsd_git.cli.commands.timelines import workspace_runs, workspace_undo
from gsd_git.cli.permissions import read_only
from gsd_git.cli.render.workspaces import (
    member_json,
    say_heading,
    say_members,
    say_sync,
    sync_json,
    workspace_json,
)
from gsd_git.errors import Interrupted
from gsd_git.project.manifest import Member
from gsd_git.workspaces import registry
from gsd_git.workspaces.parallel import run_in_all, sync_all, view_all

_NAME = click.argument("name", shell_complete=completers.workspaces, required=False)
_LINES_IN_JSON = 200


@click.group()
def workspace() -> None:
    """Work on all the repositories of a workspace together.

    Each repository is called a member. These commands use the workspace that you are in, unless you
    name another.
    """


for _command in (workspace_runs.wave, workspace_runs.land, workspace_runs.resume):
    workspace.add_command(_command)
workspace.add_command(workspace_undo.undo)


@read_only
@workspace.command()
@_NAME
@options.as_json
def status(name: str | None, as_json: bool) -> None:
    """Show each member's branch, changes and progress."""
    found = registry.find_from_here(name)
    views = view_all(found)
    if as_json:
        members = [member_json(each) for each in views]
        output.say_json({**workspace_json(found), "members": members})
    else:
        say_heading(found)
        say_members(views)


@workspace.command()
@_NAME
@options.as_json
def sync(name: str | None, as_json: bool) -> None:
    """Merge each member's source branch into it.

    The source branch is the one that the member was created from. Its remote branch is fetched and
    merged too. A member that would conflict is left as it was.
    """
    results = sync_all(registry.find_from_here(name))
    if as_json:
        output.say_json({"members": [sync_json(result) for result in results]})
    else:
        for result in results:
            say_sync(result)
    sys.exit(not all(result.synced for result in results))


@workspace.command("exec", context_settings={"allow_interspersed_args": False})
@options.workspace_name
@click.option(
    "--jobs",
    "-j",
    type=click.IntRange(1),
    metavar="N",
    help="Run the command in at most N members at a time.",
)
@options.as_json
@click.argument("words", metavar="-- CMD...", nargs=-1, required=True)
def exec_(name: str | None, jobs: int | None, as_json: bool, words: tuple[str, ...]) -> None:
    """Run a command in every member at the same time.

    If CMD is a single argument, such as a quoted string, the shell runs it.
    """
    found = registry.find_from_here(name)
    argv = ["sh", "-c", words[0]] if len(words) == 1 else list(words)
    width = max((len(member.name) for member in found.members), default=0)
    last_lines = {member: deque[str](maxlen=_LINES_IN_JSON) for member in found.members}

    def on_line(member: Member, line: str) -> None:
        if as_json:
            last_lines[member].append(line)
        else:
            output.say(f"{member.name:<{width}} | {line}")

    # The commands get Ctrl-C too. They may need a moment to save their work, and say where it is.
    stop = threading.Event()
    signal.signal(signal.SIGINT, lambda *_: stop.set())
    results = run_in_all(found, argv, on_line, jobs=jobs, stop=stop)
    if as_json:
        members = [
            {"name": member.name, "code": code, "output": list(last_lines[member])}
            for member, code in results
        ]
        output.say_json({"members": members})
    failures = [f"{member.name} exited with {code}" for member, code in results if code]
    output.tell_all(failures)
    if stop.is_set():
        raise Interrupted
    sys.exit(bool(failures))
