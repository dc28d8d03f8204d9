"""The other branches as they were last fetched, and how far the target is behind them."""

from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from gsd_git.git.repo import BRANCHES
from gsd_git.git.run import GitError, git
from gsd_git.project.context import Context
from gsd_git.store.records import PLAN_BRANCHES

REMOTES = "refs/remotes/"
# Of the branches that are not merged, only so many of the newest are looked at.
MOST_BRANCHES = 1000
_FIELDS = ("refname", "objectname", "symref", "upstream", "upstream:remotename")


class Branch(NamedTuple):
    ref: str
    commit: str
    # The ref that it stands for, as a remote's HEAD does.
    points_to: str
    upstream: str
    remote: str

    @property
    def name(self) -> str:
        return self.ref.removeprefix(BRANCHES if self.ref.startswith(BRANCHES) else REMOTES)


class Fetched:
    """Git is asked for the branches once, so make another to see them afresh."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.branches = {branch.ref: branch for branch in self._list()}
        self.target = self.branches.get(BRANCHES + context.target)

    def _list(self, *options: str) -> list[Branch]:
        form = "--format=" + " ".join(f"%({field})" for field in _FIELDS)
        args = ("for-each-ref", form, *options, BRANCHES, REMOTES)
        lines = git(self._context.repo.path, *args, ok=None).out.split("\n")
        return [Branch(*line.split(" ", 4)) for line in lines if line]

    @property
    def upstream(self) -> Branch | None:
        return self.branches.get(self.target.upstream) if self.target else None

    @cached_property
    def base(self) -> Branch | None:
        """What the target is to be merged into. For that branch itself, it is what it tracks."""
        remote = self.target.remote if self.target else ""
        tracking = f"{REMOTES}{'origin' if remote in ('', '.') else remote}/"
        names = ["main", "master"]
        if given := self._context.config.base_branch:
            names = [given]
        elif (head := self.branches.get(f"{tracking}HEAD")) and head.points_to:
            names.insert(0, head.points_to.removeprefix(tracking))
        for name in names:
            found = self.branches.get(tracking + name) or self.branches.get(BRANCHES + name)
            if found and name == self._context.target:
                return self.upstream or (None if found is self.target else found)
            if found:
                return found
        return None

    def commits_behind(self, other: Branch) -> int:
        if not self.target or other.commit == self.target.commit:
            return 0
        return self._context.repo.count_commits(self.target.commit, other.commit)

    def merge_base(self, other: Branch) -> str | None:
        """None if the histories are unrelated, or a shallow clone ends before they meet."""
        with suppress(GitError):
            return self.target and self._context.repo.merge_base(self.target.commit, other.commit)
        return None

    @cached_property
    def behind(self) -> dict[Branch, int]:
        """The upstream and the base, if they have commits that the target lacks, and how many."""
        by_commit = {each.commit: each for each in (self.base, self.upstream) if each}
        counts = {each: self.commits_behind(each) for each in reversed(by_commit.values())}
        return {each: count for each, count in counts.items() if count and self.merge_base(each)}

    @cached_property
    def unmerged(self) -> list[Branch]:
        """Those in `behind`, then others that neither they nor the target hold, newest first."""
        if not self.target:
            return []
        known = [self.target.commit, *(each.commit for each in self.behind)]

        def is_other(branch: Branch) -> bool:
            is_a_plans = f"/{PLAN_BRANCHES}" in branch.ref
            return not (branch.points_to or is_a_plans or branch.commit in known)

        others = []
        if any(map(is_other, self.branches.values())):
            apart = (f"--no-merged={commit}" for commit in known)
            others = self._list(*apart, "--sort=-committerdate", f"--count={MOST_BRANCHES}")
        return [*self.behind, *filter(is_other, others)]
