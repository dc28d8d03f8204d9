"""Completing a change to several repositories that was cut off, or else taking all of it back.

Each has it written down before any moves, and marked as made before any forgets it. So if one
lacks it and none has the mark, it either never began or has been taken back.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path

from gsd_git.agents.registry import Roles
from gsd_git.errors import InputError
from gsd_git.git import branches
from gsd_git.git.branches import InTheWay
from gsd_git.git.repo import Repo, ref_of
from gsd_git.git.run import GitError, current_run
from gsd_git.landing.taking_back import Stage, is_reverted_by_hand, stage_of
from gsd_git.landing.transaction import (
    Part,
    all_locked,
    can_make_all,
    finish_all,
    make,
    reverse_all,
)
from gsd_git.planning.discovery import layout_at
from gsd_git.process import end_run
from gsd_git.project.context import Context
from gsd_git.project.discovery import Discovery
from gsd_git.project.loading import resume_words, unsettled
from gsd_git.project.manifest import Workspace
from gsd_git.project.repositories import member_context
from gsd_git.storage import remove_drafts
from gsd_git.store.store import Store
from gsd_git.store.transactions import Joint, Share, Transaction, Unsettled
from gsd_git.wording import listing


def settle(context: Context, roles: Roles) -> list[str]:
    """In all of its repositories, given any one. Gives lines for the person. Raises Unsettled.

    The caller holds no state lock, and has not yet read any of their records.
    """
    found = unsettled(context.repo, context.target)
    return [line for own in found if own.joint for line in _settle(context, roles, own, own.joint)]


def settle_workspace(workspace: Workspace, roles: Roles) -> Iterator[str]:
    for member in workspace.members:
        try:
            context = member_context(workspace, member)
        except InputError:
            continue  # If it has a share in a change, the others say that it is missing.
        yield from settle(context, roles)


def _settle(context: Context, roles: Roles, own: Transaction, joint: Joint) -> list[str]:
    opened = [(share, _open(context, own, joint, share)) for share in joint.shares]
    with all_locked(each for _, each in opened if each), ExitStack() as stack:
        # Read only now, since someone else may have settled it meanwhile.
        parts = [part for share, each in opened if each and (part := _part(each, share))]
        if not parts:
            return []
        # Its git may still be moving one of them. Ours is marked alike, since we may be killed too.
        run = joint.run or joint.shares[0].transaction
        end_run(run)
        stack.callback(current_run.reset, current_run.set(run))
        for each, _, _ in parts:
            branches.repair(each.repo, each.target, each.store.move_marker(each.target))
            remove_drafts(each.repo.path / each.planning.root)
        what = f"{own.why}, in {listing(share.place for share in joint.shares)}"
        if _is_made(opened, parts) or (len(parts) == len(opened) and _complete(parts)):
            notes = finish_all(roles, parts)
            return [f"finished what an earlier run had begun: {what}", *chain(*notes.values())]
        return [f"took back what an earlier run had begun: {what}", *reverse_all(parts)]


def _open(context: Context, own: Transaction, joint: Joint, share: Share) -> Context | None:
    """None if the change can be settled without it."""
    # From here, since they may all have been moved, or copied, together.
    way = os.path.relpath(share.move.checkout, own.move.checkout)
    folder = Path(os.path.normpath(context.repo.path / way))
    if (folder / ".git").exists():
        repo = Repo.open(folder)
        written = _written(repo, share)
        branch = written.move.branch if written else share.move.branch
        if repo.resolve(ref_of(branch)):
            found = Discovery(repo.path, repo, branch, layout_at(share.planning))
            return Context(repo, branch, found.layout, found.config())
        lack, way_on = f"its branch {branch} is gone", "Bring it back under that name."
    elif _has_left(context, folder):
        return None
    elif context.workspace:
        lack = f"{folder} is gone"
        way_on = "Put it back, or if it is gone for good, take its row out of WORKSPACE.md."
    elif own.move.checkout != str(context.repo.path):
        lack, way_on = f"{folder} is not there", f"Move this folder back to {own.move.checkout}."
    else:
        lack, way_on = f"{folder} is gone", "Put it back, or clone it there again."
    if joint.is_made:
        return None  # It finishes its own share when it is back.
    raise Unsettled(
        f"`{own.why}` was cut off, and cannot be settled without {share.place}: {lack}",
        f"{way_on} Then run `git gsd {resume_words(context)}`.",
    )


def _has_left(context: Context, folder: Path) -> bool:
    """Whether the workspace no longer lists the member that it is, or is in."""
    if not (workspace := context.workspace):
        return False
    return not any(folder.is_relative_to(workspace.folder(each)) for each in workspace.members)


def _written(repo: Repo, share: Share) -> Transaction | None:
    found = Store(repo.common_dir).all_transactions()
    return next((each for each in found if each.name == share.transaction), None)


def _part(context: Context, share: Share) -> Part | None:
    if not (written := _written(context.repo, share)):
        return None
    records = [record for record in context.store.records() if record.key in written.landed]
    return Part(context, written, records)


def _is_made(opened: Sequence[tuple[Share, Context | None]], parts: Sequence[Part]) -> bool:
    if any(part.transaction.joint and part.transaction.joint.is_made for part in parts):
        return True
    # One that was away when the others finished may lack the mark.
    moving = [(share.move, each) for share, each in opened if share.move.new != share.move.old]
    return bool(moving) and all(
        each and stage_of(each, move) is Stage.MADE for move, each in moving
    )


def _complete(parts: Sequence[Part]) -> bool:
    """Make the remaining moves, if some were made and all can be."""
    stages = [stage_of(part.context, part.transaction.move) for part in parts]
    left = [part for part, stage in zip(parts, stages, strict=True) if stage is Stage.NOT_MADE]
    made = [part for part, stage in zip(parts, stages, strict=True) if stage is Stage.MADE]
    if any(is_reverted_by_hand(part.context, part.transaction.move) for part in made):
        return False
    if made and Stage.REVERTED not in stages:
        with suppress(InTheWay, GitError):  # `git gc` may have taken the commits to move to.
            return can_make_all(left) and all(map(make, left))
    return False
