"""Recognising a branch's own earlier work in a squash, which git takes for unrelated work."""

from gsd_git.git.repo import Repo
from gsd_git.git.run import git

# Of each side's newest commits.
_MOST = 300


def with_squashed_parent(repo: Repo, ours: str, theirs: str) -> str:
    """Theirs, or if it has a squash of ours, a draft of it that descends from what was squashed.

    Merged from the older base, an undo on either side would look like no change at all.
    """
    objects, base = repo.objects, repo.merge_base(ours, theirs)

    def paths(old: str | None, new: str) -> frozenset[str]:
        return frozenset(change.path for change in objects.changes(old, new))

    def listed(*args: str) -> list[list[str]]:
        found = git(repo.path, "rev-list", "--parents", f"--max-count={_MOST}", *args, "--")
        return [line.split() for line in found.out.splitlines()]

    squashes: dict[frozenset[str], list[tuple[str, str]]] = {}
    for commit, parent in listed("--min-parents=1", "--max-parents=1", f"{ours}..{theirs}"):
        squashes.setdefault(paths(parent, commit), []).append((commit, parent))
    for own, *_ in listed("--topo-order", "--ancestry-path", f"{base}..{ours}"):
        changed = paths(base, own)
        for commit, parent in squashes.get(changed, ()) if changed else ():
            if not repo.merge_base(parent, own):
                continue
            if repo.merge_trees(parent, own) == (objects.tree_id(commit), None):
                return objects.draft_commit(theirs, [theirs, own])
    return theirs
