"""Which side of a person's merge gives way, where both have taken one id."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal

from gsd_git.errors import InputError
from gsd_git.git.repo import BRANCHES, Repo
from gsd_git.git.run import git
from gsd_git.planning.discovery import layouts_holding
from gsd_git.planning.files import TreeFiles
from gsd_git.project.discovery import config_in

Side = Literal["ours", "theirs"]
_USUAL_MAINS = ("main", "master")


def unpublished_side_now() -> Side:
    """For the merge driver. Only `git merge` names the other commit. The rest copy one."""
    others = [name.removeprefix("GITHEAD_") for name in os.environ if name.startswith("GITHEAD_")]
    if not others:
        return "theirs"
    repo = Repo.open(Path.cwd())
    return unpublished_side(repo, repo.head(), others[0])


def unpublished_side(repo: Repo, ours: str, theirs: str) -> Side:
    """The one that fewer people have seen. A remote's main branch outranks its others."""
    form = "--format=%(refname) %(objectname)"
    listed = git(repo.path, "for-each-ref", form, BRANCHES, "refs/remotes/").out
    tips = dict(line.split(" ") for line in listed.split("\n") if line)
    remote = [ref for ref in tips if not ref.startswith(BRANCHES)]
    names = _base_branches(repo, ours, theirs) or ("HEAD", *_USUAL_MAINS)
    mains = [ref for ref in remote if ref.split("/", 3)[-1] in names]
    for refs in (mains, remote):
        known = [tips[ref] for ref in refs]
        ours_seen, theirs_seen = (
            _has_own_commits_in(repo, side, other, known)
            for side, other in ((ours, theirs), (theirs, ours))
        )
        if ours_seen != theirs_seen:
            return "theirs" if ours_seen else "ours"
        if ours_seen and refs is mains:
            return "ours"
    is_local_branch = any(id == theirs and ref.startswith(BRANCHES) for ref, id in tips.items())
    return "theirs" if is_local_branch and repo.branch() in names else "ours"


def _base_branches(repo: Repo, ours: str, theirs: str) -> tuple[str, ...]:
    """As `ours` sets them, so that the driver and the hook after it agree."""
    found = []
    for layout in layouts_holding(change.path for change in repo.objects.changes(ours, theirs)):
        with suppress(InputError):
            found.append(config_in(repo, layout, TreeFiles(repo.objects, ours)).base_branch)
    return tuple(filter(None, found))


def _has_own_commits_in(repo: Repo, side: str, other: str, tips: list[str]) -> bool:
    """Whether any commit that `side` has, and `other` lacks, is on one of these."""
    if not tips:
        return False
    hidden = "".join(f"^{tip}\n" for tip in (other, *tips))
    unseen = git(repo.path, "rev-list", "--count", side, "--stdin", stdin=hidden).out
    return int(unseen) < repo.count_commits(other, side)
