"""Refusing `git clean`.

Git has no hook for it, but it always reads `clean.requireForce`, and dies printing any value that
is not a boolean. That holds however it is called, and even if `-c` sets the key again.
"""

from gsd_git.git.repo import Repo
from gsd_git.guards import worktree_config
from gsd_git.guards.worktree_config import Part

_WHY = (
    "git gsd refuses git clean here, because it deletes untracked work for good. "
    "List such files with `git status`, and remove the ones you mean by name, with rm."
)


def block_for_plan(worktree: Repo) -> None:
    worktree_config.apply(worktree, Part.CLEAN, {"clean.requireForce": _WHY})


def turn_on(worktree: Repo) -> None:
    """A person's choice, which outlasts any plan that runs here."""
    message = f"{_WHY} `git gsd guard off` lifts this, as `git stash -u` needs too."
    worktree_config.apply(worktree, Part.CHOSEN, {"clean.requireForce": message})


def turn_off(worktree: Repo) -> None:
    worktree_config.clear(worktree, Part.CHOSEN, Part.CLEAN)


def is_on(worktree: Repo) -> bool:
    return worktree_config.effective(worktree, "clean.requireForce").startswith(_WHY)
