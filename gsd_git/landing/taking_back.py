"""Taking back one repository's move, since another that belongs with it could not be made.

All that is asked comes from git, so it can be done again after a kill.
"""

import re
import time
from collections.abc import Iterable
from enum import Enum, auto

from gsd_git.git.branches import InTheWay, advance, retreat, write_commit
from gsd_git.git.filtering import Rewrite, write_copy
from gsd_git.git.log import read_log
from gsd_git.git.merged import is_merged
from gsd_git.git.repo import BRANCHES, Repo
from gsd_git.git.run import git
from gsd_git.guards import commit_messages
from gsd_git.guards.commit_messages import CHANGE, TAKES_BACK, Trailers
from gsd_git.project.context import Context
from gsd_git.store.records import PLAN_BRANCHES
from gsd_git.store.transactions import Move, Transaction
from gsd_git.wording import listing


class Stage(Enum):
    NOT_MADE = auto()
    MADE = auto()
    # By a commit on top.
    REVERTED = auto()


def stage_of(context: Context, move: Move) -> Stage:
    """The person may have committed, rebased or squashed since."""
    repo, tip = context.repo, context.tip()
    if tip == move.old or move.new == move.old or not repo.resolve(move.new):
        return Stage.NOT_MADE
    if tip == move.new:
        return Stage.MADE
    since = read_log(repo, f"{move.old}..{tip}")
    if any(move.new in commit.values(TAKES_BACK) for commit in since):
        return Stage.REVERTED
    change = _change_id(repo, move)
    has_ours = any(commit.id == move.new or change in commit.values(CHANGE) for commit in since)
    has_changes = repo.objects.tree_id(move.new) != repo.objects.tree_id(move.old)
    is_made = has_ours or (has_changes and is_merged(repo, move.new, tip))
    return Stage.MADE if is_made else Stage.NOT_MADE


def is_reverted_by_hand(context: Context, move: Move) -> bool:
    """Whether `git revert` has since undone any commit of a move that was made."""
    repo = context.repo
    since = git(repo.path, "rev-list", "--format=%B", f"{move.new}..{context.tip()}", "--").out
    reverted = set(re.findall(r"^This reverts commit (\w+)", since, re.MULTILINE))
    return any(commit.id in reverted for commit in read_log(repo, f"{move.old}..{move.new}"))


def take_back(context: Context, transaction: Transaction, keys: Iterable[str]) -> list[str]:
    """`keys` are those of the work that was to land. Gives notes. Raises InTheWay."""
    repo, move, why = context.repo, transaction.move, f"take back {transaction.why}"
    marker, stage = context.store.move_marker(move.branch), stage_of(context, move)
    if stage is Stage.NOT_MADE:
        return []
    if context.tip() == move.new and not _is_pushed(repo, move):
        if edited := retreat(repo, move.branch, move.old, move.new, why, marker):
            return [f"your edits stay, with any of the change that is in them: {listing(edited)}"]
        return []
    if stage is Stage.MADE:
        tip = context.tip()
        if not advance(repo, move.branch, tip, _revert(context, move, tip, why), why, marker):
            raise InTheWay(f"{move.branch} keeps moving", "Let it come to rest.")
    for key in keys:
        _copy_commits(repo, f"{BRANCHES}{PLAN_BRANCHES}{key}", move.old, why)
    return [f"a commit reverts `{transaction.why}`, since that had been built on or pushed"]


def _change_id(repo: Repo, move: Move) -> str | None:
    return next(iter(read_log(repo, "-1", move.new)[0].values(CHANGE)), None)


def _is_pushed(repo: Repo, move: Move) -> bool:
    args = ("for-each-ref", "--count=1", "--contains", move.new, "refs/remotes/")
    return bool(git(repo.path, *args).out)


def _revert(context: Context, move: Move, tip: str, why: str) -> str:
    """A commit on top of `tip` that has all but the move's changes."""
    repo, objects = context.repo, context.repo.objects
    message = commit_messages.message(
        context.config,
        "revert",
        "project",
        why,
        [Trailers(context.config.project_code, change=_change_id(repo, move))],
        "Another repository could not take its share of this change.",
        [f"{TAKES_BACK}: {move.new}"],
    )
    base = objects.draft_commit(move.new, [])
    ours, theirs = (objects.draft_commit(side, [base]) for side in (tip, move.old))
    tree, conflicts = repo.merge_trees(ours, theirs)
    if conflicts is not None:
        to_pick = write_commit(repo, objects.tree_id(move.old), [move.new], message)
        raise InTheWay(
            f"later commits there changed {listing(conflicts)}",
            f"In {repo.path}, on {move.branch}, run `git cherry-pick {to_pick[:12]}`, resolve the "
            "conflicts, and run `git commit --allow-empty --no-edit --cleanup=strip`.",
        )
    return write_commit(repo, tree, [tip], message)


def _copy_commits(repo: Repo, ref: str, base: str, why: str) -> None:
    """Give a branch's commits new ids. Merging reverted ones again would bring no changes."""
    if not (head := repo.resolve(ref)):
        return
    copies: dict[str, str] = {}
    for commit in Rewrite(repo, base, head).commits:
        *people, date = commit.people
        seconds, zone = date.removeprefix("@").split()
        later = commit._replace(
            people=(*people, f"@{max(int(time.time()), int(seconds) + 1)} {zone}")
        )
        parents = [copies.get(parent, parent) for parent in commit.parents]
        tree = repo.objects.tree_id(commit.id)
        copies[commit.id] = write_copy(repo, later, tree, parents, commit.message)
    repo.update_ref(ref, copies.get(head, head), head, why)
