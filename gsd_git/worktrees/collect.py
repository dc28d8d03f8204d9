"""Gathering what a plan's working tree holds, once the work there has ended."""

import os
import re

from gsd_git.git.ignored import is_cache
from gsd_git.git.repo import BRANCHES, Repo
from gsd_git.git.run import GitError
from gsd_git.guards import commit_messages
from gsd_git.guards.commit_messages import Trailers
from gsd_git.guards.plan_hooks import unstaged_before_hook
from gsd_git.model import PathSet, Unit
from gsd_git.project import outputs_outside_git
from gsd_git.project.context import Context
from gsd_git.project.ownership import ownership_in
from gsd_git.store.records import Hold, Remedy, WorkRecord
from gsd_git.wording import listing
from gsd_git.worktrees.agent_settings import restore_settings
from gsd_git.worktrees.saving import save

# Meant to be ignored, so no reason to hold a plan.
_LOCAL_SETTINGS = re.compile(r"(^|/)\.env[^/]*$|\.local\b")


def save_work(context: Context, tree: Repo, record: WorkRecord, unit: Unit) -> str:
    """Snapshot it, and set aside the planning files that git will not carry. Returns HEAD."""
    restore_settings(tree, record)
    outputs_outside_git.copy_out(context, tree, record, unit)
    head = save(tree, record)
    if unstaged := unstaged_before_hook(tree):
        record.note(f"its unstaged edits from before a pre-commit hook are in {unstaged[:12]}")
    # It may have merged the target, and must not bring those commits back if they are dropped.
    shared = tree.merge_base(context.tip(), head)
    if shared and tree.is_ancestor(record.base, shared):
        record.base = shared
    record.ignored_work = [
        path for path in unit.files if _is_ignored_work(context, tree, record, path)
    ]
    context.store.save(record)
    return head


def _is_ignored_work(context: Context, tree: Repo, record: WorkRecord, path: str) -> bool:
    file = tree.path / path
    if (
        path.startswith(("/", "../"))
        or _LOCAL_SETTINGS.search(path)
        or path in PathSet(record.never_commit)
    ):
        return False
    is_new = os.path.isfile(file) and file.stat().st_ctime_ns >= record.ready_ns
    is_planning = path in PathSet([context.planning.home])
    return (
        is_new
        and not is_planning
        and not tree.objects.entry(tree.head(), path)
        and tree.is_ignored(path)
    )


def collect(
    context: Context, tree: Repo, record: WorkRecord, unit: Unit, trailers: Trailers
) -> None:
    """Afterwards the plan's branch has all that may land, and its ref has everything."""
    head = save_work(context, tree, record, unit)
    if operation := tree.operation():
        conflicts = tree.conflicts()
        raise Hold(
            f"a {operation} is unfinished" + (f": {listing(conflicts)}" if conflicts else "")
        )
    branch = tree.resolve(BRANCHES + record.branch)
    if branch and not tree.is_ancestor(branch, head):
        raise Hold(f"its worktree has left {record.branch}, and lacks commits that are there")

    if not unit.plan or any(
        (root / unit.output).is_file() for root in (tree.path, context.store.outputs(record))
    ):
        head = _commit_forgotten(context, tree, record, unit, trailers) or head
    if (branch := tree.resolve(BRANCHES + record.branch)) != head:
        tree.update_ref(BRANCHES + record.branch, head, branch, "collect")
    if named := [path for path in record.uncommitted if not is_cache(path)]:
        record.note(f"left uncommitted, and kept in {record.ref}: {listing(named)}")
    context.store.save(record)


def _commit_forgotten(
    context: Context, tree: Repo, record: WorkRecord, unit: Unit, trailers: Trailers
) -> str | None:
    ownership = ownership_in(context.planning, unit)
    declared = unit.declared(path for path in record.uncommitted if not is_cache(path))
    forgotten = {path for path in declared if not ownership.forbids(path)}
    if not context.files.is_outside_git(unit.output):
        forgotten |= {unit.output} & set(record.uncommitted)
    if not forgotten:
        return None
    kind = "docs" if forgotten == {unit.output} else "chore"
    words = (kind, unit.id, "commit what the agent left")
    if not unit.plan:  # These roles are not asked to commit.
        words = ("docs", unit.phase or "project", f"add the {unit.role}'s work")
    message = commit_messages.message(context.config, *words, [trailers])
    try:
        tree.with_paths("add", paths=(p for p in forgotten if os.path.lexists(tree.path / p)))
        # The project's hooks keep their veto: they may be why the agent did not commit this.
        tree.with_paths("commit", "-q", "--only", "-m", message, paths=forgotten, hooks=True)
    except GitError as error:
        reason = f"git refused to commit what it left: {listing(sorted(forgotten))}"
        raise Hold(reason, Remedy.RETRY, error.stderr) from error
    if unit.plan:
        record.note(f"committed what it left uncommitted: {listing(sorted(forgotten))}")
    return save(tree, record)
