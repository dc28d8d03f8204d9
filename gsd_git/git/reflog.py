"""Where a ref has been, and what moved it."""

from itertools import pairwise
from typing import NamedTuple

from gsd_git.git.repo import Repo
from gsd_git.git.run import git


class RefMove(NamedTuple):
    new: str
    why: str


def steps_since(repo: Repo, ref: str, then: str, now: str) -> list[tuple[str, RefMove]]:
    """Each move with where it began. If the reflog does not tell, there is one, for no reason."""
    moves = moves_of(repo, ref) if then != now else []
    steps = []
    for move, earlier in pairwise(moves):
        steps.append((earlier.new, move))
        if earlier.new == then and moves[0].new == now:
            return steps
    return [] if then == now else [(then, RefMove(now, ""))]


def moves_of(repo: Repo, ref: str) -> list[RefMove]:
    """Newest first. There are none if the ref is gone, or has no reflog."""
    options = ("-g", "-z", "--no-show-signature", "--format=%H %gs")
    entries = git(repo.path, "log", *options, ref, "--", ok=None).fields
    return [RefMove(entry[:40], entry[41:]) for entry in entries]
