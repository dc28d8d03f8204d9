"""Telling what came from a remote. No agent can push, so none of that is an agent's doing."""

import re

from gsd_git.git.merged import is_merged
from gsd_git.git.reflog import RefMove
from gsd_git.git.repo import Repo
from gsd_git.git.run import git


def was_pulled(repo: Repo, tip: str, path: str) -> bool:
    """Whether the commit that last changed this file came from a remote."""
    commit = git(repo.path, "rev-list", "-1", tip, "--", f":(literal){path}").line
    return bool(commit) and _is_fetched(repo, commit)


def is_pull(repo: Repo, old: str, move: RefMove) -> bool:
    """Or the same in other steps: a rebase onto what was fetched, or a reset that loses nothing."""
    if move.why.startswith("rebase") and (onto := re.search(r" onto ([0-9a-f]{40})$", move.why)):
        return _is_fetched(repo, onto[1])
    if move.why.startswith(("reset", "merge")) and _is_fetched(repo, move.new):
        return is_merged(repo, old, move.new)
    return move.why.startswith("pull")


def _is_fetched(repo: Repo, commit: str) -> bool:
    fetched = ("--not", "--remotes", "FETCH_HEAD", "--")
    return not git(repo.path, "rev-list", "-1", "--ignore-missing", commit, *fetched).out
