import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import click

from gsd_git.cli import completers, options, output
from gsd_git.cli.permissions import read_only
from gsd_git.cli.render.tables import say_table
from gsd_git.errors import GsdError, Interrupted
from gsd_git.git.repo import NoRepository
from gsd_git.git.run import clean_environment
from gsd_git.git.urls import without_credentials
from gsd_git.project.discovery import checkout_of
from gsd_git.workspaces import registry
from gsd_git.workspaces.manifest import Member, Workspace
from gsd_git.workspaces.members import open_member
from gsd_git.workspaces.projects import live_work, merge_message, view, write_status
from gsd_git.workspaces.sync import sync as sync_member

_NAME = click.argument("name", shell_complete=completers.workspaces, required=False)
_LINES_IN_JSON = 200


@click.group()
def workspace() -> None:
    """Work across the members of a workspace: the one you are in, or one that you name."""


def _find(name: str | None) -> Workspace:
    try:
        start = checkout_of(Path.cwd()).path
    except NoRepository:
        start = Path.cwd()
    return registry.find(Path.cwd() if name else start, name)


@read_only
@workspace.command()
@_NAME
@options.as_json
def status(name: str | None, as_json: bool) -> None:
    """Show each member's branch, changes, phase and held plans."""
    found = _find(name)
    with ThreadPoolExecutor() as pool:
        views = list(pool.map(partial(view, found), found.members))
    if as_json:
        output.say_json(
            {"name": found.name, "path": str(found.path), "members": list(map(asdict, views))}
        )
        return
    output.say(f"Workspace {found.name} in {found.path}\n")
    rows = []
    for each in views:
        numbers = ("-" if n is None else str(n) for n in (each.ahead, each.behind, each.dirty))
        branch = "(broken)" if each.problem else each.branch or "(detached)"
        rows.append((each.name, branch, *numbers, f"{each.done}/{each.total}", each.phase or "-"))
    say_table(("REPO", "BRANCH", "AHEAD", "BEHIND", "DIRTY", "PLANS", "PHASE"), rows)
    lines = [f"{each.name}: {blocker}" for each in views for blocker in each.blockers]
    lines += [f"{each.name}: {each.problem}\n  {each.repair}" for each in views if each.problem]
    if lines:
        output.say("\n" + "\n".join(lines))


@workspace.command()
@_NAME
@options.as_json
def sync(name: str | None, as_json: bool) -> None:
    """Bring each member up to date with the branch that it came from."""
    found = _find(name)

    def one(member: Member) -> dict[str, Any]:
        try:
            repo = open_member(found, member)
            if busy := live_work(repo):
                raise GsdError(busy[0])
            done = sync_member(repo, member, partial(merge_message, repo))
        except GsdError as error:
            cause = without_credentials(error.message)
            return {"name": member.name, "synced": False, "message": cause, "hint": error.hint}
        return {"name": member.name, "synced": True, "message": done, "hint": None}

    with ThreadPoolExecutor() as pool:
        results = list(pool.map(one, found.members))
    write_status(found, list(found.members))
    if as_json:
        output.say_json({"members": results})
    for result in () if as_json else results:
        hint = f"\n  {result['hint']}" if result["hint"] else ""
        verdict = "" if result["synced"] else "not synced: "
        output.say(f"{result['name']}: {verdict}{result['message']}{hint}")
    sys.exit(not all(result["synced"] for result in results))


@workspace.command("exec", context_settings={"allow_interspersed_args": False})
@click.option(
    "--name", shell_complete=completers.workspaces, help="The workspace, if you are not in it."
)
@click.option("--jobs", "-j", type=click.IntRange(1), metavar="N", help="Members at a time.")
@options.as_json
@click.argument("words", metavar="-- CMD...", nargs=-1, required=True)
def exec_(name: str | None, jobs: int | None, as_json: bool, words: tuple[str, ...]) -> None:
    """Run a command in every member at once. A single word is run by the shell."""
    found = _find(name)
    argv = ["sh", "-c", words[0]] if len(words) == 1 else list(words)
    width = max((len(member.name) for member in found.members), default=0)
    stop = threading.Event()

    def one(member: Member) -> dict[str, Any]:
        lines: deque[str] = deque(maxlen=_LINES_IN_JSON)
        show = (
            lines.append if as_json else lambda line: output.say(f"{member.name:<{width}} | {line}")
        )
        try:
            code = 130 if stop.is_set() else _run(argv, open_member(found, member).path, show)
        except (GsdError, OSError) as error:
            show(str(error))
            code = 127
        return {"name": member.name, "code": code, "output": list(lines)}

    # The commands get Ctrl-C too. They may need a moment to save their work, and say where it is.
    signal.signal(signal.SIGINT, lambda *_: stop.set())
    with ThreadPoolExecutor(jobs or len(found.members) or 1) as pool:
        results = list(pool.map(one, found.members))
    if as_json:
        output.say_json({"members": results})
    for result in (result for result in results if result["code"]):
        output.tell(f"{result['name']} exited with {result['code']}")
    if stop.is_set():
        raise Interrupted
    sys.exit(any(result["code"] for result in results))


def _run(argv: list[str], folder: Path, show: Callable[[str], None]) -> int:
    env = {**clean_environment(), "PWD": str(folder)}
    with subprocess.Popen(
        argv,
        cwd=folder,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as process:
        assert process.stdout
        while line := process.stdout.readline(1 << 16):
            show(line.decode(errors="replace").rstrip("\r\n"))
    return process.returncode
