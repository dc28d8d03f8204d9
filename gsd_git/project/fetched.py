"""The other branches as they were last fetched, and how far the target is behind them."""

from functools import cached_property
from typing import NamedTuple

from gsd_git.git.repo import BRANCHES
from gsd_git.git.run import git
from gsd_git.project.context import Context

REMOTES = "refs/remotes/"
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
        form = "--format=" + " ".join(f"%({field})" for field in _FIELDS)
        listed = git(context.repo.path, "for-each-ref", form, BRANCHES, REMOTES, ok=None).out
        rows = (Branch(*line.split(" ", 4)) for line in listed.split("\n") if line)
        self.branches = {branch.ref: branch for branch in rows}
        self.target = self.branches.get(BRANCHES + context.target)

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


def branch_to_sync(context: Context) -> str | None:
    """The full ref that `sync` brings in when it is given none."""
    fetched = Fetched(context)
    upstream = fetched.upstream
    found = upstream if upstream and fetched.commits_behind(upstream) else fetched.base or upstream
    return found.ref if found else None
