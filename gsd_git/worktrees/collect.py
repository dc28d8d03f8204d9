"""Gathering what a plan's working tree holds, once the work there has ended."""

import os

from gsd_git.git import ignored
from gsd_git.git.caches import Caches
from gsd_git.git.repo import BRANCHES, Repo
from gsd_git.git.run import GitError, git
from gsd_git.guards import commit_messages
from gsd_git.guards.commit_messages import Trailers
from gsd_git.model import Unit
from gsd_git.project.ownership import ownership_in
from gsd_git.store.holds import Hold, HoldKind
from gsd_git.wording import listing
from gsd_git.worktrees.worktree import Worktree


def collect(
    worktree: Worktree, tree: Repo, unit: Unit, trailers: Trailers, reviewed: str | None = None
) -> None:
    """Afterwards the unit's branch has all that may land, and its ref has everything.

    `reviewed` is its snapshot from when it began to wait. What differs is the person's own work.
    """
    seen = {
        child.context.place: child.context.repo.resolve(child.record.ref)
        for child, _ in (worktree.open_descendants() if reviewed else ())
    }
    worktree.save_work(tree, unit)
    _require_children(worktree)
    # Nothing is committed for a plan with no summary.
    places = (tree.path, worktree.context.store.outputs(worktree.record))
    is_done = not unit.plan or any((place / unit.output).is_file() for place in places)
    for child, child_tree in reversed(worktree.open_descendants()):
        snapshot = reviewed and (seen.get(child.context.place) or child.record.base)
        with child.naming_itself():
            _collect(child, child_tree, child.share_of(unit), trailers, snapshot, is_done=is_done)
    _collect(worktree, tree, unit, trailers, reviewed, is_done=is_done)


def _require_children(worktree: Worktree) -> None:
    """The rest of the work must not land without files that took a child's place."""
    for child in worktree.children:
        folder = child.record.worktree.path
        if child.open():
            _require_children(child)
        elif folder and os.path.isdir(folder) and os.listdir(folder):
            with child.naming_itself():
                raise Hold.because(
                    "it replaced the folder, so its files there are outside the repository",
                    evidence="A retry rescues them, and puts the repository back. "
                    "Change the files in it, and leave its `.git` alone.",
                )


def _collect(
    worktree: Worktree,
    tree: Repo,
    unit: Unit,
    trailers: Trailers,
    reviewed: str | None,
    *,
    is_done: bool,
) -> None:
    record, head = worktree.record, tree.head()
    if operation := tree.operation():
        conflicts = f": {listing(tree.conflicts())}" if tree.conflicts() else ""
        raise Hold.because(f"a {operation} is unfinished{conflicts}")
    ref = BRANCHES + record.branch
    _rename_back(tree, ref)
    branch = tree.resolve(ref)
    if (other := tree.branch()) not in (None, record.branch):
        raise Hold.because(
            f"its worktree is on {other}, and not on {record.branch}",
            evidence=f"Go back with `git switch {record.branch}`, and commit the work there.",
        )
    if branch and not tree.is_ancestor(branch, head):
        raise Hold.because(
            f"its worktree has left {record.branch}, and lacks commits that are there"
        )

    edited = _edited_since(worktree, tree, unit, reviewed) if reviewed else []
    tracked = [path for path in edited if tree.objects.entry(head, path)]
    own = _forgotten(worktree, tree, unit) if is_done else []
    if forgotten := sorted({*own, *tracked}):
        _commit(worktree, tree, unit, trailers, forgotten)
        head = worktree.snapshot(tree)
    if (branch := tree.resolve(ref)) != head:
        tree.update_ref(ref, head, branch, "collect")
        worktree.copy_refs(tree)
    caches = Caches(tree.path, unit)
    # A file with a secret is not in the snapshot, and has a note of its own.
    kept = {change.path for change in tree.objects.changes(head, tree.resolve(record.ref) or head)}
    kept -= record.worktree.replaced_settings.keys()
    left = [path for path in record.uncommitted.in_snapshot if path in kept and path not in caches]
    if left:
        record.note(f"left uncommitted, and kept in {record.ref}: {listing(left)}")
    if new := [path for path in edited if path not in forgotten]:
        advice = "Commit them in its worktree, or land it again to leave them out."
        text = f"it has new files that are not committed: {listing(new)}"
        raise Hold.because(text, HoldKind.REVIEW, advice)


def _edited_since(worktree: Worktree, tree: Repo, unit: Unit, snapshot: str) -> list[str]:
    """Uncommitted files that it may write, and that the snapshot has otherwise."""
    record, caches = worktree.record, Caches(tree.path, unit)
    ownership = ownership_in(worktree.context.planning, unit)
    changes = tree.objects.changes(snapshot, tree.resolve(record.ref) or snapshot)
    paths = {change.path for change in changes}.intersection(record.uncommitted.in_snapshot)
    return sorted(path for path in paths if path not in caches and not ownership.forbids(path))


def _rename_back(tree: Repo, ref: str) -> None:
    """In a reftable repository, git calls no hook for `git branch -m`."""
    if not tree.resolve(ref) and tree.branch():
        history = git(tree.path, "log", "-g", "--format=%gs", f"{BRANCHES}{tree.branch()}", "--")
        if f" renamed {ref} to " in history.out:
            git(tree.path, "branch", "-m", ref.removeprefix(BRANCHES))


def _forgotten(worktree: Worktree, tree: Repo, unit: Unit) -> list[str]:
    """Uncommitted files that are its own."""
    context, record = worktree.context, worktree.record
    uncommitted, ownership = record.uncommitted.in_snapshot, ownership_in(context.planning, unit)
    caches = Caches(tree.path, unit)
    declared = unit.declared(path for path in uncommitted if path not in caches)
    # What it writes to a listed link changes the file that the link leads to.
    targets = {ignored.real_path(tree.path, path) for path in unit.files}.difference(unit.files)
    declared += [path for path in uncommitted if path in targets and path not in caches]
    forgotten = {path for path in declared if not ownership.forbids(path)}
    if unit.output in uncommitted and not context.files.is_outside_git(unit.output):
        forgotten.add(unit.output)
    return sorted(forgotten)


def _commit(
    worktree: Worktree, tree: Repo, unit: Unit, trailers: Trailers, paths: list[str]
) -> None:
    kind, what = "docs", f"add the {unit.worker}'s work"
    # Only the executor is asked to commit its work itself.
    if unit.plan or (unit.step and paths != [unit.output]):
        kind, what = "docs" if paths == [unit.output] else "chore", "commit what the agent left"
    config = worktree.context.config
    message = commit_messages.message(config, kind, unit.commit_scope, what, [trailers])
    try:
        tree.with_paths("add", paths=(path for path in paths if os.path.lexists(tree.path / path)))
        # The project's hooks keep their veto: they may be why the agent did not commit this.
        args = ("commit", "-q", "--only", "-m", message)
        tree.with_paths(*args, paths=paths, hooks=True, config=worktree.context.repo.identity)
    except GitError as error:
        reason = f"git refused to commit what it left: {listing(paths)}"
        raise Hold.because(reason, HoldKind.RETRY, error.stderr) from error
    if unit.plan:
        worktree.record.note(f"committed what it left uncommitted: {listing(paths)}")
