"""What one landing or undo did in several repositories, found by the id that its commits share."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gsd_git.guards.commit_messages import CHANGE, LANDING, PLAN, PLAN_FILE, UNDOES, WORK
from gsd_git.guards.quoted_trailers import Block
from gsd_git.model import Plan
from gsd_git.project.context import Context
from gsd_git.project.history import Entry, History, history_of, summary_beside


class Landing(NamedTuple):
    """Of one unit."""

    # A plan's id and its path. Another role's work has its record's key for both.
    id: str
    key: str
    # The commit that took it back.
    undone_by: str | None


class Share(NamedTuple):
    """What one repository has of a change."""

    context: Context
    landings: list[Landing]
    # Newest first.
    commits: list[Entry]


class JointChange(NamedTuple):
    id: str
    is_undo: bool
    shares: list[Share]


def change_ids(entries: Iterable[Entry], key: str, values: Iterable[str]) -> list[str]:
    """Of the trailers that have one of these values. A squash quotes other work's too."""
    wanted = set(values)
    blocks = (block for entry in entries for block in entry.blocks)
    ours = (block for block in blocks if not wanted.isdisjoint(block.get(key, ())))
    return list(dict.fromkeys(id for block in ours for id in block.get(CHANGE, ())))


def follow(ids: Sequence[str], contexts: Iterable[Context]) -> list[JointChange]:
    shares: dict[str, list[Share]] = {id: [] for id in ids}
    undos = set()
    for context in contexts if ids else ():
        history = history_of(context)
        for id in shares:
            marked = [
                (entry, block)
                for entry in history.mentioning(id)
                for block in entry.blocks
                if id in block.get(CHANGE, ())
            ]
            if any(UNDOES in block for _, block in marked):
                undos.add(id)
            if marked:
                shares[id].append(_share(context, history, marked, is_undo=id in undos))
    return [JointChange(id, id in undos, found) for id, found in shares.items() if found]


def _share(
    context: Context, history: History, marked: list[tuple[Entry, Block]], *, is_undo: bool
) -> Share:
    commits = {entry for entry, _ in marked}
    landings: dict[str, Landing] = {}
    for entry, block in marked:
        for id, key in _units(block):
            if key in landings:
                continue
            undo = None if is_undo else _undoing(context, history, key, block)
            landings[key] = Landing(id, key, undo)
            if not is_undo and LANDING not in block:
                # A rebase has dropped the merge, and the unit's own commits have no change id.
                plan = Plan(id, "", key, summary_beside(key))
                landed = history.of_plan(plan, entry.place) if id != key else history.of_work(key)
                commits.update(landed.commits if landed else ())
    return Share(context, sorted(landings.values()), sorted(commits, key=lambda each: each.place))


def _units(block: Block) -> Iterator[tuple[str, str]]:
    yield from zip(block.get(PLAN, ()), block.get(PLAN_FILE, ()), strict=False)
    yield from ((key, key) for key in block.get(WORK, ()))


def _undoing(context: Context, history: History, key: str, marked: Block) -> str | None:
    """By `undo`, or by anything else that took the plan's summary away and left the plan."""
    objects, summary, found = context.repo.objects, summary_beside(key), None
    for entry in history.mentioning(key, summary):
        for block in entry.blocks:
            if block is marked:
                return found
            if UNDOES in block and key in (*block.get(PLAN_FILE, ()), *block.get(WORK, ())):
                found = entry.id
        is_reopened = (summary, None) in entry.commit.files and objects.entry(entry.id, key)
        if is_reopened and not objects.entry(context.tip(), summary):
            found = entry.id
    return found
