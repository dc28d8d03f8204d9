"""Running a role whose output is only shown. It takes no run lock, and has no record or ref."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from gsd_git.agents.runtime import Runtime
from gsd_git.checks.check import Check
from gsd_git.errors import InputError
from gsd_git.git import ignored
from gsd_git.git.repo import Repo
from gsd_git.git.scratch import remove_left_over, scratch_repository
from gsd_git.guards import commit_messages, plan_hooks
from gsd_git.guards.commit_messages import Trailers
from gsd_git.model import Unit
from gsd_git.planning.files import DiskFiles, encode, read_text
from gsd_git.process import end_processes
from gsd_git.project.loading import load_project
from gsd_git.project.ownership import ownership_in
from gsd_git.run.briefing import brief
from gsd_git.run.checkout_watch import watching_without_lock
from gsd_git.run.execute import new_record
from gsd_git.run.launch import run_agent
from gsd_git.run.run import Run
from gsd_git.storage import digest, make_private, replace_file
from gsd_git.store import logs
from gsd_git.store.holds import Hold
from gsd_git.store.records import Attempt, WorkRecord, WorktreeState
from gsd_git.worktrees.scratch import ScratchWorktree


class _NoFile:
    def write(self, record: WorkRecord) -> None:
        """So no other command sees the work, or would resume it."""

    def delete(self) -> None:
        """There is nothing to delete."""


def run_read_only(
    run: Run, unit: Unit, runtime: Runtime, commit: str, branches: Mapping[str, str]
) -> str:
    """The text of its output. Raises Hold if the agent fails, or writes none.

    It is given the files of `commit`, and `branches` has more commits for it to read, by name.
    """
    # Whatever the person allows other roles, this one gets no shell, and no server's tools.
    context = run.context = run.context.with_config(replace(run.context.config, full_access=False))
    run.mcp.servers = []
    run.events.leave_out_of_history()  # Those who watch a run would take it for a part of that.
    record = replace(
        new_record(context, unit),
        # It marks the agent's processes and folder. The next use has to know it, with no record.
        key=f"{unit.role}-{digest(str(context.repo.common_dir))}",
        file=_NoFile(),
        base=commit,
        attempt=Attempt(number=1),
        worktree=WorktreeState(),
    )
    log = context.store.log(record)
    with (
        _own_turn(run, record),
        scratch_repository(context.repo, record.key) as scratch,
        watching_without_lock(run, unit.role),
    ):
        log.unlink(missing_ok=True)
        worktree = ScratchWorktree(context, record, scratch, branches)
        tree = worktree.enter()
        ignored.delete(tree.path, [unit.output])  # The project may have a file of that name.
        _prepare(run, record, tree, unit)
        run_agent(run, worktree, tree, unit, runtime, ())
        try:
            text = (read_text(DiskFiles(tree.path), unit.output) or "").strip()
        except InputError as error:  # The agent's fault, and not the person's.
            raise Hold.because(error.message) from None
        if text:
            return text
        printed = logs.excerpt(log, logs.sections(log)[0].start, runtime.describe)
        raise Hold.because("the agent wrote nothing to $GSD_OUTPUT", evidence=printed)


@contextmanager
def _own_turn(run: Run, record: WorkRecord) -> Iterator[None]:
    """Each use of the role has the same prompt file and log. The last may have been killed."""
    with run.context.store.locked(record.role, run.stop):
        end_processes(record.key)
        remove_left_over(record.key)
        yield


def _prepare(run: Run, record: WorkRecord, tree: Repo, unit: Unit) -> None:
    """Its guards, which also hold if it goes to the person's repository, and its prompt."""
    context, trailers = run.context, Trailers()
    settings = commit_messages.script_settings(context.config, trailers)
    ownership = ownership_in(context.planning, unit)
    plan_hooks.install(
        tree, tree, plan_hooks.Rules(context.target, record.branch, ownership, settings, ())
    )
    # With `attended`, the prompt offers no commands and no servers.
    project, files = load_project(context), DiskFiles(tree.path)
    briefing = brief(
        context, project, unit, record, trailers, files, Check(), folder=tree.path, attended=True
    )
    for warning in briefing.warnings:
        run.events.warn(warning)
    make_private(context.store.prompt(record))
    replace_file(context.store.prompt(record), encode(briefing.prompt))
