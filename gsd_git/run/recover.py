"""Squaring the records with git, after a run that was killed or work that was merged by hand."""

from gsd_git.agents.registry import known_roles
from gsd_git.git import branches
from gsd_git.git.repo import BRANCHES, Repo
from gsd_git.guards.shared_hooks import restore_after_kill
from gsd_git.landing import transaction
from gsd_git.landing.merge import unpin
from gsd_git.landing.pulled import was_pulled
from gsd_git.landing.settling import settle
from gsd_git.model import Plan, Progress, Unit
from gsd_git.process import end_processes, end_run
from gsd_git.project.children import descendants
from gsd_git.project.edit_steps import take_back_cut_off_edit
from gsd_git.project.locks import state_locked
from gsd_git.run.plan_status import INTERRUPTED
from gsd_git.run.renamed_target import follow_renames
from gsd_git.run.run import Run
from gsd_git.storage import remove_drafts
from gsd_git.store.holds import Hold, HoldKind
from gsd_git.store.records import State
from gsd_git.worktrees.manager import Worktrees
from gsd_git.worktrees.worktree import Worktree


def recover(run: Run, worktrees: Worktrees) -> None:
    """We hold the run lock, so a record that says it is running has lost its orchestrator."""
    context = run.context
    follow_renames(context)
    roles = known_roles(run.host)
    for line in settle(context, roles):
        run.events.warn(line)
    records = [record for record in context.store.records() if not record.worktree.kept]
    running = [record for record in records if record.state is State.RUNNING]
    stopped = [record for record in running if end_processes(record.key)]
    _clear_up_after_kill(run, worktrees)
    for line in transaction.recover(context, roles, records):
        run.events.warn(line)
    for line in take_back_cut_off_edit(context):
        run.events.warn(line)
    if not records:
        return
    context.files.refresh()
    project = context.layout.load(context.files.at(context.tip()), context.config)
    for record in records:
        unit, worktree = record.unit_in(project), worktrees.of(record)
        if record.state is State.LANDED:
            worktree.retire()
        elif record.state is State.RUNNING:
            _hold_interrupted(run, worktree, unit, was_stopped=record in stopped)
            if not (unit and was_pulled(context.repo, context.tip(), unit.output)):
                continue
        if unit and unit.plan and _is_settled(worktree, unit.plan):
            worktree.retire()
            fate = "skipped" if unit.plan.progress is Progress.SKIPPED else "finished without it"
            run.events.warn(
                f"the held work of {unit.id} is put away, since the plan was {fate}; "
                f"it is kept in {record.ref}"
            )


def _clear_up_after_kill(run: Run, worktrees: Worktrees) -> None:
    context = run.context
    if killed := run.state.open_run:
        end_run(killed)
        for warning in restore_after_kill(context.repo):
            run.events.warn(warning)
        worktrees.pool.remove_spares()
        for each in (context, *descendants(context)):
            unpin(each)
    marker = context.store.move_marker(context.target)
    if killed or marker.exists():
        # Taking upstream's locks also clears those that the dead run held.
        with state_locked(context):
            branches.repair(context.repo, context.target, marker)
            remove_drafts(context.repo.path / context.planning.root)


def _hold_interrupted(
    run: Run, worktree: Worktree, unit: Unit | None, *, was_stopped: bool
) -> None:
    record, tree = worktree.record, worktree.open()
    if tree:
        worktree.drop_git_locks(tree)
    if tree and unit:
        if _had_finished(worktree, tree, unit, was_stopped=was_stopped):
            record.update(record.attempt._replace(finished=True))
        worktree.save_work(tree, unit)
    worktree.tear_down()
    worktree.leave_after_kill()
    evidence = record.hold.evidence if record.hold else ""
    run.hold(record, Hold.because(INTERRUPTED, HoldKind.RESUME, evidence))


def _had_finished(worktree: Worktree, tree: Repo, unit: Unit, *, was_stopped: bool) -> bool:
    """The summary comes last. If we cut the agent off, it counts only if it was committed."""
    summary, started = tree.path / unit.output, worktree.record.attempt.started_ns
    if not summary.is_file() or not 0 < started <= summary.stat().st_ctime_ns:
        return False
    if not was_stopped:
        return True
    is_outside_git = worktree.context.files.is_outside_git(unit.output)
    return not is_outside_git and unit.output not in tree.status().uncommitted


def _is_settled(worktree: Worktree, plan: Plan) -> bool:
    """Whether held work is no longer needed.

    A summary that is only on disk proves nothing, unless the branch was merged or deleted.
    """
    context, record = worktree.context, worktree.record
    if record.state is not State.HELD or not plan.finished:
        return False
    if worktree.is_checkout and worktree.open():
        return False
    is_summed_up = context.files.is_on_target(plan.summary_path) and not record.has_stray_summary
    if plan.progress is Progress.SKIPPED or is_summed_up:
        return True
    head = context.repo.resolve(BRANCHES + record.branch)
    return head is None or (head != record.base and context.repo.is_ancestor(head, context.tip()))
