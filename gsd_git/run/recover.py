"""Squaring the records with git, after a run that was killed or work that was merged by hand."""

from contextlib import suppress
from datetime import datetime

from gsd_git.git import branches
from gsd_git.git.repo import BRANCHES, Repo
from gsd_git.guards.shared_hooks import restore_after_kill
from gsd_git.landing.landing import write_loose_files
from gsd_git.model import Plan, Progress
from gsd_git.process import end_processes, end_run
from gsd_git.project.site import Site
from gsd_git.run.run import Run
from gsd_git.run.standing import INTERRUPTED
from gsd_git.storage import remove_drafts
from gsd_git.store.records import Hold, Record, Remedy, State
from gsd_git.worktrees.benches import Benches
from gsd_git.worktrees.collect import save_work
from gsd_git.worktrees.services import tear_down


def recover(run: Run, benches: Benches) -> None:
    """We hold the run lock, so a record that says it is running has lost its orchestrator."""
    site = run.site
    records = [record for record in site.all_records() if not record.kept]
    stopped = {r.key for r in records if r.state is State.RUNNING and end_processes(r.key)}
    if killed := run.state.open_run:
        end_run(killed)
        for warning in restore_after_kill(site.repo):
            run.warn(warning)
        benches.pool.remove_spares()
    if killed or branches.was_cut_short(site.repo, site.target):
        # Taking upstream's locks also clears those that the dead run held.
        with site.state_locked():
            branches.repair(site.repo, site.target)
            remove_drafts(site.repo.path / site.layout.place.root)
    if not records:
        return
    site.look_again()
    project = site.layout.load(site.files_at(site.tip()), site.config)
    plans = {plan.path: plan for plan in project.plans}
    for record in records:
        plan = record.unit or plans.get(record.plan_path)
        if record.state is State.LANDED:
            benches.retire(record, reuse=False)
        elif site.has_landed(record):
            with site.state_locked():
                write_loose_files(
                    site, [record], [plan] if plan else [], datetime.now().astimezone()
                )
            benches.retire(record, reuse=False)
        elif record.state is State.RUNNING:
            _hold_interrupted(run, benches, record, plan, was_stopped=record.key in stopped)
        elif record.state is State.HELD and plan and _is_settled(site, record, plan):
            if record.in_checkout and benches.tree_of(record):
                continue
            benches.retire(record, reuse=False)
            run.warn(f"{plan.id} was finished some other way; its held work stays in {record.ref}")


def _hold_interrupted(
    run: Run, benches: Benches, record: Record, plan: Plan | None, *, was_stopped: bool
) -> None:
    site = run.site
    tree = benches.tree_of(record)
    if tree and not record.in_checkout:
        _drop_git_locks(tree, record)
    if tree and plan:
        summary = tree.path / plan.summary_path
        is_new = summary.is_file() and 0 < record.started_ns <= summary.stat().st_ctime_ns
        # The summary comes last. One that we cut off counts only if it was committed.
        is_uncommitted = (
            site.is_loose(plan.summary_path) or plan.summary_path in tree.dirt().uncommitted
        )
        if is_new and not (was_stopped and is_uncommitted):
            record.finished = True
            site.store.save(record)
        save_work(site, tree, record, plan)
    tear_down(site, tree, record)
    # Edits in the checkout may be the person's by now, so it is left unless it is clean.
    if record.in_checkout and not site.edits(site.repo.dirt()) and not record.uncommitted:
        with suppress(Hold):
            benches.leave(record, discard=False)
    run.hold(record, Hold(INTERRUPTED, Remedy.RESUME, record.evidence))


def _drop_git_locks(tree: Repo, record: Record) -> None:
    """Every process that could hold one of these has ended."""
    refs = (tree.common_dir / f"{ref}.lock" for ref in (BRANCHES + record.branch, record.ref))
    for lock in (*tree.git_dir.glob("*.lock"), *refs):
        with suppress(FileNotFoundError, NotADirectoryError):
            lock.unlink()


def _is_settled(site: Site, record: Record, plan: Plan) -> bool:
    """A summary that is only on disk proves nothing, unless the branch was merged or deleted."""
    if not plan.finished:
        return False
    head = site.repo.resolve(BRANCHES + record.branch)
    is_merged = head is None or (head != record.base and site.repo.is_ancestor(head, site.tip()))
    return is_merged or plan.progress is Progress.SKIPPED or site.has_on_target(plan.summary_path)
