"""Branches that were renamed, as their reflogs tell it."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from gsd_git.git.run import git
from gsd_git.patterns import regex

_ENTRY = regex(r"(?m)^refs/heads/([^ ]+)@\{(\d+)\} .ranch: (\w+) (?:refs/heads/)?([^ \n]+)")


class Rename(NamedTuple):
    # In whole seconds.
    when: int
    old: str
    # What that branch is called now, however many names it has had since.
    branch: str


@cache
def renames(common_dir: Path) -> list[Rename]:
    """Oldest first. They are read once, so that a run's target keeps its name to the end."""
    options = ("--walk-reflogs", "--glob=refs/heads/*", "--grep-reflog=^[Bb]ranch: ")
    form = ("--no-show-signature", "--date=unix", "--format=%gD %gs")
    log = git(common_dir, "log", *options, *form, env={"GIT_DIR": str(common_dir)}, ok=None)
    found = []
    born: dict[str, int] = {}
    for branch, when, what, old in _ENTRY.findall(log.out):
        if what in ("Created", "copied"):
            born.setdefault(branch, int(when))  # The rest of a copy's reflog is the original's.
        elif what == "renamed" and branch not in born:
            found.append(Rename(int(when), old, branch))
    return sorted(found, key=lambda rename: (rename.when, born.get(rename.branch, 0)))


def name_now(common_dir: Path, name: str, since: int) -> str:
    """Of the branch that had this name at that time."""
    later = (each for each in renames(common_dir) if each.old == name and each.when >= since)
    return next((each.branch for each in later), name)
