"""Keeping everything that a working tree holds reachable from a plan's ref."""

from gsd_git.git.objects import Entry
from gsd_git.git.repo import BRANCHES, Repo
from gsd_git.git.run import git
from gsd_git.git.snapshot import snapshot_tree
from gsd_git.guards.plan_hooks import unstaged_before_hook
from gsd_git.model import PathSet
from gsd_git.store.records import WorkRecord


def save(tree: Repo, record: WorkRecord) -> str:
    """Also notes what is uncommitted, and what git cannot hold. Returns HEAD."""
    never_commit = PathSet(record.never_commit)
    snapshot = snapshot_tree(tree, never_commit)
    head = tree.head()
    changed = [change.path for change in tree.objects.changes(head, snapshot.tree)]
    record.uncommitted = [path for path in changed if path not in never_commit]
    # Commits that were reset or amended away are in the reflog, which goes with the worktree.
    visited = [] if record.in_checkout else _visited(tree)
    visited += filter(
        None, [unstaged_before_hook(tree), _staged_only(tree, head, snapshot.tree, never_commit)]
    )
    keep(tree, record, head, snapshot.tree if record.uncommitted else head, visited)
    record.unsaved = snapshot.unsaved
    return head


def _staged_only(tree: Repo, head: str, on_disk: str, never_commit: PathSet) -> str | None:
    """A commit of versions that were staged and then changed or deleted on disk."""
    fields = git(tree.path, "diff-index", "--cached", "-z", "--diff-filter=AMT", head, "--").fields
    staged = {
        path: Entry(int(info.split()[1], 8), info.split()[3])
        for info, path in zip(fields[::2], fields[1::2], strict=True)
    }
    lone = {
        p: e
        for p, e in staged.items()
        if p not in never_commit and e != tree.objects.entry(on_disk, p)
    }
    objects = tree.objects
    return objects.draft_commit(objects.edit(head, lone), [head], "Staged\n") if lone else None


def _visited(tree: Repo) -> list[str]:
    return git(tree.path, "rev-list", "-g", "--max-count=500", "HEAD", "--", ok=None).out.split()


def keep(
    repo: Repo,
    record: WorkRecord,
    head: str,
    tree: str | None = None,
    others: list[str] | None = None,
) -> None:
    """Point the ref at `head`, or at a snapshot of `tree` on top of all that would be lost."""
    previous = repo.resolve(record.ref)
    branch = repo.resolve(BRANCHES + record.branch)
    rest = {commit for commit in (previous, branch, *(others or ())) if commit and commit != head}
    # Nearly always they are HEAD's own line of commits, which is seen without asking git.
    rest -= repo.objects.first_parents(head, until=record.base)
    tips = git(repo.path, "merge-base", "--independent", head, *rest).out.split() if rest else []
    parents = [head, *(tip for tip in tips if tip != head)]
    wanted = repo.objects.tree_id(tree or head)
    if previous and tips == [previous] and (not tree or repo.objects.tree_id(previous) == wanted):
        return
    new = head
    if wanted != repo.objects.tree_id(head) or len(parents) > 1:
        new = repo.objects.draft_commit(wanted, parents, f"Snapshot of {record.branch}\n")
    if new != previous:
        repo.update_ref(record.ref, new, previous, "snapshot")
