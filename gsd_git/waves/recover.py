"""Squaring the records with git, after a run that was killed or work that was merged by hand."""

from contextlib import suppress
from datetime import datetime

from gsd_git.agents.process import end_processes
from gsd_git.git.repo import BRANCHES
from gsd_git.model import Plan, Progress
from gsd_git.storage import locked
from gsd_git.waves.benches import Benches
from gsd_git.waves.collect import save_work
from gsd_git.waves.landing import has_landed, write_loose_files
from gsd_git.waves.records import Hold, Record, State
from gsd_git.waves.run import Run
from gsd_git.waves.site import Site
from gsd_git.waves.standing import INTERRUPTED


def recover(run: Run, benches: Benches) -> None:
    """We hold the run lock, so a record that says it is running has lost its orchestrator."""
    site = run.site
    records = site.records()
    if not records:
        return
    plans = {
        plan.path: plan for plan in site.layout.load(site.files_at(site.tip()), site.config).plans
    }
    for path, record in records.items():
        plan = plans.get(path)
        if has_landed(site, record):
            if plan:
                with locked(site.store.lock_path("state")), site.layout.state_lock(site.repo.path):
                    write_loose_files(site, [record], [plan], datetime.now().astimezone())
            benches.retire(record, reuse=False)
        elif record.state is State.RUNNING:
            end_processes(record.key)
            tree = benches.tree_of(record)
            if tree and plan:
                save_work(site, tree, record, plan)
            # Edits in the checkout may be the person's by now, so it is left unless it is clean.
            if record.in_checkout and not site.repo.dirt().tracked:
                with suppress(Hold):
                    benches.leave(record, discard=False)
            run.hold(record, Hold(INTERRUPTED))
        elif (
            record.state is State.HELD
            and plan
            and plan.finished
            and _is_settled(site, record, plan)
        ):
            if record.in_checkout and benches.tree_of(record):
                continue
            benches.retire(record, reuse=False)
            run.warn(f"{plan.id} was finished some other way; its held work stays in {record.ref}")


def _is_settled(site: Site, record: Record, plan: Plan) -> bool:
    """A summary that is only on disk proves nothing, unless the branch was merged or deleted."""
    head = site.repo.resolve(BRANCHES + record.branch)
    is_merged = head is None or (head != record.base and site.repo.is_ancestor(head, site.tip()))
    return is_merged or plan.progress is Progress.SKIPPED or site.has_on_target(plan.summary_path)
