"""Doing one thing in every member at once: looking, syncing, or running a command."""

import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from threading import Event
from typing import NamedTuple

from gsd_git.errors import GsdError
from gsd_git.git.run import clean_environment
from gsd_git.git.urls import without_credentials
from gsd_git.project.manifest import Member, Workspace
from gsd_git.storage import changed_checkouts
from gsd_git.workspaces.members import open_member
from gsd_git.workspaces.projects import MemberView, live_work, merge_message, view
from gsd_git.workspaces.sync import sync

# As a shell gives them.
_CANNOT_RUN = 127
_INTERRUPTED = 130


class SyncResult(NamedTuple):
    member: str
    synced: bool
    message: str
    hint: str | None = None


def view_all(workspace: Workspace) -> list[MemberView]:
    with ThreadPoolExecutor() as pool:
        return list(pool.map(partial(view, workspace), workspace.members))


def sync_all(workspace: Workspace) -> list[SyncResult]:
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(partial(_sync, workspace), workspace.members))
    changed_checkouts.update(map(workspace.folder, workspace.members))
    return results


def _sync(workspace: Workspace, member: Member) -> SyncResult:
    try:
        repo = open_member(workspace, member)
        if busy := live_work(repo):
            raise GsdError(busy[0])
        message = sync(repo, member, partial(merge_message, repo))
    except GsdError as error:
        return SyncResult(member.name, False, without_credentials(error.message), error.hint)
    return SyncResult(member.name, True, message)


def run_in_all(
    workspace: Workspace,
    argv: list[str],
    on_line: Callable[[Member, str], None],
    *,
    jobs: int | None,
    stop: Event,
) -> list[tuple[Member, int]]:
    """Each member with its exit code. Once `stop` is set, no more are started."""

    def run_in(member: Member) -> tuple[Member, int]:
        if stop.is_set():
            return member, _INTERRUPTED
        try:
            folder = open_member(workspace, member).path
            return member, _run(argv, folder, partial(on_line, member))
        except (GsdError, OSError) as error:
            on_line(member, str(error))
            return member, _CANNOT_RUN

    with ThreadPoolExecutor(jobs or len(workspace.members) or 1) as pool:
        return list(pool.map(run_in, workspace.members))


def _run(argv: list[str], folder: Path, on_line: Callable[[str], None]) -> int:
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
            on_line(line.decode(errors="replace").rstrip("\r\n"))
    return process.returncode
