"""The commits that `BASE..HEAD` means, in whatever clone a CI service has made."""

import os
import re
from dataclasses import dataclass
from functools import cached_property

from gsd_git.errors import InputError
from gsd_git.git.log import Commit
from gsd_git.git.objects import Change
from gsd_git.git.repo import BRANCHES, Repo
from gsd_git.git.run import git
from gsd_git.planning.discovery import layouts_holding

# The empty tree, which git knows without storing it. It is the base of a whole history.
NOTHING = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
_DEEPEN = (
    "Set `fetch-depth: 0` for actions/checkout or `GIT_DEPTH: 0` on GitLab, "
    "or run `git fetch --unshallow`."
)


@dataclass(frozen=True)
class CommitRange:
    repo: Repo
    # The commits are `base..head`. Their changes are counted from `start`, the merge base.
    base: str
    start: str
    head: str

    @cached_property
    def commits(self) -> list[str]:
        return git(self.repo.path, "rev-list", f"{self.base}..{self.head}", "--").out.split()

    @cached_property
    def changes(self) -> list[Change]:
        return self.repo.objects.changes(self.start, self.head)

    def paths_of(self, commit: Commit) -> list[str]:
        parent = commit.parents[0] if commit.parents else None
        return [change.path for change in self.repo.objects.changes(parent, commit.id)]

    def is_only_planning(self, commit: Commit) -> bool:
        paths = self.paths_of(commit)
        return bool(paths) and all(layouts_holding([path]) for path in paths)


def read_range(repo: Repo, text: str) -> CommitRange:
    names = re.split(r"\.{2,3}", text)
    # An empty base is most often a variable that is not set, and would check nothing.
    if len(names) != 2 or not names[0]:
        raise InputError(f"{text} is not a range", "Give BASE..HEAD, as in origin/main..HEAD.")
    file = repo.common_dir / "shallow"
    cut_off = set(file.read_text().split()) if file.exists() else set()

    def commit(name: str) -> str:
        if found := repo.resolve(name):
            return found
        if cut_off:
            raise InputError(f"{name} is not in this clone, which may be too shallow", _DEEPEN)
        raise InputError(f"{name} is not a commit in this clone", "Fetch it, or name another.")

    head = commit(names[1] or "HEAD")
    base = _base_of_new_branch(repo, head) if re.fullmatch("0{40}", names[0]) else commit(names[0])
    start = base if base == NOTHING else repo.merge_base(base, head)
    found = CommitRange(repo, base, start or NOTHING, head)
    if (cut_off and not start) or any(_has_parent(repo, id) for id in cut_off & {*found.commits}):
        raise InputError(f"this clone is too shallow to show where {text} begins", _DEEPEN)
    if not start:
        raise InputError(f"the two ends of {text} share no history", "Name another base.")
    return found


def _has_parent(repo: Repo, commit: str) -> bool:
    """Git hides those that a shallow clone lacks."""
    return repo.objects.blob(commit).split(b"\n")[1].startswith(b"parent ")


def _base_of_new_branch(repo: Repo, head: str) -> str:
    """The default branch, or else where it left the others. A first branch has none."""
    env = os.environ
    own = env.get("GITHUB_REF_NAME") or env.get("CI_COMMIT_REF_NAME") or repo.branch()
    form = "--format=%(refname) %(objectname) %(symref)"
    others, defaults = {}, ["main", "master"]
    for prefix in (BRANCHES, "refs/remotes/origin/"):
        for line in git(repo.path, "for-each-ref", form, prefix).out.split("\n")[:-1]:
            name, tip, target = (each.removeprefix(prefix) for each in line.split(" "))
            if target:
                defaults.insert(0, target)
            elif name != own and (own or tip != head):
                others[name] = tip
    if default := next((others[name] for name in defaults if name in others), None):
        return default
    if not others or own in defaults:
        return NOTHING
    return git(repo.path, "merge-base", head, *others.values(), ok=(0, 1)).line or NOTHING
