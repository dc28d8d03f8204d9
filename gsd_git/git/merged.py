"""Whether one branch's work is on another, however it was merged."""

from gsd_git.git.repo import Repo
from gsd_git.git.run import git

_MOST_TRIALS = 20


def changed_apart(repo: Repo, one: str, other: str) -> set[str]:
    """The paths that `one` has changed since the two parted, and that `other` has otherwise."""
    since = {change.path for change in repo.objects.changes(repo.merge_base(one, other), one)}
    return since & {change.path for change in repo.objects.changes(other, one)}


def is_merged(repo: Repo, head: str, into: str) -> bool:
    """By a merge commit, a fast-forward, a squash or a rebase. Both are commit ids."""
    base = repo.merge_base(head, into)
    if base in (None, head, into):
        return base == head
    marks = git(repo.path, "cherry", into, head).out.split()[::2]
    return set(marks) == {"-"} or _is_squashed(repo, head, into)


def _is_squashed(repo: Repo, head: str, into: str) -> bool:
    """Later commits may have changed the same lines, so each that could be the squash is tried."""
    changes = repo.objects.changes(repo.merge_base(head, into), head)
    if not changes:
        return True
    # A squash touches every path of the branch's. An added one has the shortest history.
    path = next((change for change in changes if not change.old), changes[0]).path
    args = ("rev-list", "--reverse", f"{head}..{into}", "--", f":(literal){path}")
    commits = [into, *git(repo.path, *args).out.split()[:_MOST_TRIALS]]
    with repo.on_trial() as trial:
        return any(
            trial.merge_trees(commit, head) == (repo.objects.tree_id(commit), None)
            for commit in commits
        )
