"""Refusing `git clean`.

Git has no hook for it, but it always reads `clean.requireForce`, and dies printing any value that
is not a boolean. That holds however it is called, and even if `-c` sets the key again.
"""

from gsd_git.git.linked_worktrees import git_dirs
from gsd_git.git.repo import Repo
from gsd_git.guards import stash_hook, worktree_config
from gsd_git.guards.worktree_config import Part

_WHY = (
    "git gsd refuses git clean here, because it deletes untracked work for good. "
    "List such files with `git status`, and remove the ones you mean by name, with rm."
)


def block_for_plan(worktree: Repo) -> None:
    worktree_config.apply(worktree, Part.CLEAN, {"clean.requireForce": _WHY})


def turn_on(worktree: Repo, *, shared: bool = False) -> None:
    """A person's choice, which outlasts any plan that runs here."""
    hook = stash_hook.add(worktree, shared=shared)
    message = f"{_WHY} `git gsd guard off` lifts this."
    worktree_config.apply(worktree, Part.CHOSEN, {"clean.requireForce": message, **hook})


def turn_off(worktree: Repo) -> None:
    worktree_config.clear(worktree, Part.CHOSEN, Part.CLEAN)
    chosen = worktree_config.folder(worktree).relative_to(worktree.git_dir) / Part.CHOSEN
    is_last = not any((git_dir / chosen).exists() for git_dir in git_dirs(worktree))
    stash_hook.remove(worktree, is_last=is_last)


def lacks_its_hook(worktree: Repo) -> bool:
    """As when release 0.1.0 turned it on, or the hooks folder has changed since."""
    is_chosen = (worktree_config.folder(worktree) / Part.CHOSEN).exists()
    return is_chosen and not stash_hook.is_present(worktree)


def is_on(worktree: Repo) -> bool:
    return worktree_config.effective(worktree, "clean.requireForce").startswith(_WHY)
