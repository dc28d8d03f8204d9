"""Squaring the records with git, after a run that was killed or work that was merged by hand."""

from contextlib import suppress
from datetime import datetime

from gsd_git.agents.registry import known_roles
from gsd_git.git import branches
from gsd_git.git.repo import BRANCHES, Repo
from gsd_git.guards.shared_hooks import restore_after_kill
from gsd_git.landing.landing import write_files_outside_git
from gsd_git.model import Progress, Unit
from gsd_git.process import end_processes, end_run
from gsd_git.project.context import Context
from gsd_git.project.loading import has_landed
from gsd_git.project.locks import state_locked
from gsd_git.run.plan_status import INTERRUPTED
from gsd_git.run.run import Run
from gsd_git.storage import remove_drafts
from gsd_git.store.records import Hold, Remedy, State, WorkRecord
from gsd_git.worktrees.collect import save_work
from gsd_git.worktrees.manager import Worktrees
from gsd_git.worktrees.services import tear_down


def recover(run: Run, worktrees: Worktrees) -> None:
    """We hold the run lock, so a record that says it is running has lost its orchestrator."""
    context = run.context
    records = [record for record in context.store.records() if not record.kept]
    stopped = {r.key for r in records if r.state is State.RUNNING and end_processes(r.key)}
    if killed := run.state.open_run:
        end_run(killed)
        for warning in restore_after_kill(context.repo):
            run.events.warn(warning)
        worktrees.pool.remove_spares()
    marker = context.store.move_marker(context.target)
    if killed or marker.exists():
        # Taking upstream's locks also clears those that the dead run held.
        with state_locked(context):
            branches.repair(context.repo, context.target, marker)
            remove_drafts(context.repo.path / context.planning.root)
    if not records:
        return
    context.files.refresh()
    project = context.layout.load(context.files.at(context.tip()), context.config)
    for record in records:
        unit = record.unit_in(project)
        if record.state is State.LANDED:
            worktrees.retire(record, reuse=False)
        elif has_landed(context, record):
            with state_locked(context):
                write_files_outside_git(
                    context,
                    known_roles(run.host),
                    [record],
                    [unit] if unit else [],
                    datetime.now().astimezone(),
                )
            worktrees.retire(record, reuse=False)
        elif record.state is State.RUNNING:
            _hold_interrupted(run, worktrees, record, unit, was_stopped=record.key in stopped)
        elif record.state is State.HELD and unit and _is_settled(context, record, unit):
            if record.in_checkout and worktrees.tree_of(record):
                continue
            worktrees.retire(record, reuse=False)
            run.events.warn(
                f"{unit.id} was finished some other way; its held work stays in {record.ref}"
            )


def _hold_interrupted(
    run: Run, worktrees: Worktrees, record: WorkRecord, unit: Unit | None, *, was_stopped: bool
) -> None:
    context = run.context
    tree = worktrees.tree_of(record)
    if tree and not record.in_checkout:
        _drop_git_locks(tree, record)
    if tree and unit:
        summary = tree.path / unit.output
        is_new = summary.is_file() and 0 < record.started_ns <= summary.stat().st_ctime_ns
        # The summary comes last. One that we cut off counts only if it was committed.
        is_uncommitted = (
            context.files.is_outside_git(unit.output) or unit.output in tree.status().uncommitted
        )
        if is_new and not (was_stopped and is_uncommitted):
            record.finished = True
            context.store.save(record)
        save_work(context, tree, record, unit)
    tear_down(context, tree, record)
    # Edits in the checkout may be the person's by now, so it is left unless it is clean.
    if (
        record.in_checkout
        and not context.files.edits_to_commit(context.repo.status())
        and not record.uncommitted
    ):
        with suppress(Hold):
            worktrees.leave(record, discard=False)
    run.hold(record, Hold(INTERRUPTED, Remedy.RESUME, record.evidence))


def _drop_git_locks(tree: Repo, record: WorkRecord) -> None:
    """Every process that could hold one of these has ended."""
    refs = (tree.common_dir / f"{ref}.lock" for ref in (BRANCHES + record.branch, record.ref))
    for lock in (*tree.git_dir.glob("*.lock"), *refs):
        with suppress(FileNotFoundError, NotADirectoryError):
            lock.unlink()


def _is_settled(context: Context, record: WorkRecord, unit: Unit) -> bool:
    """A summary that is only on disk proves nothing, unless the branch was merged or deleted."""
    if not unit.plan or not unit.plan.finished:
        return False
    head = context.repo.resolve(BRANCHES + record.branch)
    is_merged = head is None or (
        head != record.base and context.repo.is_ancestor(head, context.tip())
    )
    return (
        is_merged
        or unit.plan.progress is Progress.SKIPPED
        or context.files.is_on_target(unit.output)
    )
