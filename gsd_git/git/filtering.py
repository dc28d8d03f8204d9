"""A copy of some commits that leaves some paths as they were. The originals are not touched."""

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from gsd_git.git.branches import write_commit
from gsd_git.git.repo import Repo
from gsd_git.git.run import git

_PEOPLE = [
    f"GIT_{who}_{what}" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL", "DATE")
]
_FORMAT = "%x00".join(("%H %P", "%an", "%ae", "@%ad", "%cn", "%ce", "@%cd", "%B"))


class Original(NamedTuple):
    id: str
    parents: list[str]
    # Its author and committer, with their dates.
    people: tuple[str, ...]
    message: str


class Rewrite:
    """Of the commits in `base..head`."""

    def __init__(self, repo: Repo, base: str, head: str) -> None:
        self._repo = repo
        self._base = base
        self._head = head
        self.commits = commits_between(repo, base, head)

    def changed_paths(self) -> set[str]:
        """Those that any commit changed, even if a later one put them back."""
        changes = self._repo.objects.changes
        pairs = ((self._before(each.id, each.parents), each.id) for each in self.commits)
        return {change.path for pair in pairs for change in changes(*pair)}

    def without(
        self, paths: Collection[str], messages: Mapping[str, str] = {}, *, flatten: bool = False
    ) -> str:
        """The copy of `head`. `messages` has new ones, by commit.

        People and dates are kept, and a commit that needs no change keeps its id. One that is left
        with nothing goes. With `flatten`, so do needless merges and commits that had nothing.
        """
        repo, objects = self._repo, self._repo.objects
        copies: dict[str, str] = {}
        for original in self.commits:
            commit, originals, _, message = original
            parents = list(dict.fromkeys(copies.get(parent, parent) for parent in originals))
            source = self._before(commit, originals if len(originals) > 1 else parents)
            entries = {path: objects.entry(source, path) if source else None for path in paths}
            tree = objects.edit(commit, entries)
            if flatten:
                parents = _independent(repo, parents)
            is_empty = len(parents) == 1 and tree == objects.tree_id(parents[0])
            if is_empty and (flatten or self._can_go(commit, originals[0], parents[0])):
                copies[commit] = parents[0]
            elif (tree, parents) != (objects.tree_id(commit), originals) or commit in messages:
                message = messages.get(commit, message)
                copies[commit] = write_copy(repo, original, tree, parents, message)
        return copies.get(self._head, self._head)

    def _before(self, commit: str, parents: Sequence[str]) -> str | None:
        """What a commit's own changes are measured from."""
        if len(parents) > 1:
            # A merge of the base, by whatever route, brings the base's own changes.
            return self._repo.merge_base(self._base, commit)
        return parents[0] if parents else None

    def _can_go(self, commit: str, old_parent: str, new_parent: str) -> bool:
        """Not if it was meant to be empty, or if there would be nothing left to merge."""
        tree_of = self._repo.objects.tree_id
        if tree_of(commit) == tree_of(old_parent):
            return False
        return commit != self._head or not self._repo.is_ancestor(new_parent, self._base)


def write_copy(repo: Repo, of: Original, tree: str, parents: Sequence[str], message: str) -> str:
    return write_commit(repo, tree, parents, message, dict(zip(_PEOPLE, of.people, strict=True)))


def copies_on(repo: Repo, tip: str, head: str) -> dict[str, str]:
    """Each commit of `tip..head` that has a copy on `tip`, with that copy."""

    def mark(commit: Original) -> tuple[str, ...]:
        return (*commit.people, commit.message.partition("\n")[0])

    candidates: dict[tuple[str, ...], list[str]] = {}
    for commit in commits_between(repo, head, tip):
        candidates.setdefault(mark(commit), []).append(commit.id)
    found, tree_of = {}, repo.objects.tree_id
    for commit in commits_between(repo, tip, head):
        alike = candidates.get(mark(commit), [])
        if len(alike) > 1:
            alike = [id for id in alike if tree_of(id) == tree_of(commit.id)]
        if alike:
            found[commit.id] = alike[0]
    return found


@lru_cache(maxsize=64)
def commits_between(repo: Repo, base: str, head: str) -> Sequence[Original]:
    """Parents first. `base` and `head` are commit ids, so the answer lasts."""
    options = ("-z", "--topo-order", "--reverse", "--no-show-signature")
    form = ("--date=raw", "--encoding=UTF-8", f"--format={_FORMAT}")
    fields = git(repo.path, "log", *options, *form, f"{base}..{head}", "--").fields
    commits = []
    for start in range(0, len(fields), 8):
        ids, *people, message = fields[start : start + 8]
        commit, *parents = ids.split()
        commits.append(Original(commit, parents, tuple(people), message))
    return commits


def _independent(repo: Repo, commits: list[str]) -> list[str]:
    """Without any that is an ancestor of another."""
    return [
        commit
        for commit in commits
        if not any(commit != other and repo.is_ancestor(commit, other) for other in commits)
    ]
