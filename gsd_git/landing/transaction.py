"""The one way in which targets move: write it down, move them all, then do what follows.

If one of several cannot move, the others are taken back. settling.py does either after a kill.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from gsd_git.agents.registry import Roles
from gsd_git.errors import GsdError
from gsd_git.git.branches import InTheWay, advance, can_advance
from gsd_git.git.run import current_run
from gsd_git.landing.finishing import Notes, finish
from gsd_git.landing.taking_back import take_back
from gsd_git.liveness import this_process
from gsd_git.project.context import Context
from gsd_git.project.loading import is_made, require_settled, resume_words
from gsd_git.project.locks import state_locked
from gsd_git.project.repositories import in_lock_order
from gsd_git.store.records import WorkRecord
from gsd_git.store.transactions import Joint, Share, Transaction, Unsettled


class Part(NamedTuple):
    """One repository's share of a change."""

    context: Context
    # Its move is of the context's target.
    transaction: Transaction
    # Those that land with it.
    records: Sequence[WorkRecord] = ()


def new_change_id() -> str:
    return os.urandom(6).hex()


def commit(roles: Roles, parts: Sequence[Part]) -> Notes | None:
    """All of the moves, in the order given, or none.

    None if a target is not where it was expected. Then, as after InTheWay, no move stands.
    Raises Unsettled if a move can be taken back only by a person.
    """
    parts = _joined(parts)
    for record in (record for part in parts for record in part.records):
        record.save_notes()
    with all_locked(part.context for part in parts):
        for part in parts:
            require_settled(part.context)
        if len(parts) > 1 and not can_make_all(parts):
            return None
        try:
            return finish_all(roles, parts) if _write_and_make(parts) else None
        except (GsdError, OSError):
            _give_up(parts)
            raise


def recover(context: Context, roles: Roles, records: Sequence[WorkRecord]) -> Iterator[str]:
    """Of those in one repository alone, finish any that has happened, and drop the others.

    Gives lines for the person.
    """
    for transaction in context.store.unfinished_transactions():
        if transaction.joint:
            continue
        if not is_made(context.repo, transaction.move):
            context.store.transactions.remove(transaction)
            if context.tip() != transaction.move.old:
                yield f"an earlier run began `{transaction.why}`, which is not on {context.target}"
            continue
        own = [record for record in records if record.key in transaction.landed]
        with state_locked(context):
            notes = finish_all(roles, [Part(context, transaction, own)])
        yield f"finished what an earlier run had begun: {transaction.why}"
        yield from chain(*notes.values())


@contextmanager
def all_locked(contexts: Iterable[Context]) -> Iterator[None]:
    """As `state_locked`. Worktrees of one repository share our lock, and not upstream's."""
    ordered = in_lock_order(contexts)
    with ExitStack() as stack:
        for store in {each.repo.common_dir: each.store for each in ordered}.values():
            stack.enter_context(store.locked("state"))
        for each in ordered:
            stack.enter_context(each.layout.state_lock(each.repo.path))
        yield


def _joined(parts: Sequence[Part]) -> Sequence[Part]:
    if len(parts) < 2:
        return parts
    shares = [
        Share(_place(context), context.planning, own.name, own.move._replace(files=()))
        for context, own, _ in parts
    ]
    joint = Joint(shares, this_process(), current_run.get())
    return [part._replace(transaction=replace(part.transaction, joint=joint)) for part in parts]


def _place(context: Context) -> str:
    return context.place or context.repo.path.name


@contextmanager
def _naming(part: Part) -> Iterator[None]:
    """Says in which of the repositories it went wrong."""
    try:
        yield
    except GsdError as error:
        if part.transaction.joint:
            error.message = f"in {_place(part.context)}, {error.message}"
            error.args = (error.message,)
        raise


def can_make_all(parts: Sequence[Part]) -> bool:
    """Raises InTheWay."""

    def can_make(part: Part) -> bool:
        move = part.transaction.move
        with _naming(part):
            return can_advance(part.context.repo, move.branch, move.old, move.new)

    return all(map(can_make, parts))


def make(part: Part) -> bool:
    """Raises InTheWay."""
    repo, move, why = part.context.repo, part.transaction.move, part.transaction.why
    marker = part.context.store.move_marker(move.branch)
    with _naming(part):
        return move.new == move.old or advance(repo, move.branch, move.old, move.new, why, marker)


def _write_and_make(parts: Sequence[Part]) -> bool:
    try:
        for part in parts:
            part.context.store.transactions.write(part.transaction)
        has_moved = all(map(make, parts))
    except (GsdError, OSError) as error:
        # Whether a move that is alone was made is otherwise left for recovery to find out.
        if isinstance(error, InTheWay) or len(parts) > 1:
            reverse_all(parts)
        raise
    if not has_moved:
        reverse_all(parts)
    return has_moved


def finish_all(roles: Roles, parts: Sequence[Part]) -> Notes:
    """Once all have moved."""
    notes = Notes()
    # Each has to know that before the first forgets the change.
    for part in [_marked_as_made(part) for part in parts]:
        with _naming(part):
            for name, lines in finish(part.context, roles, part.transaction, part.records).items():
                notes.setdefault(name, []).extend(lines)
    _forget(parts)
    return notes


def _marked_as_made(part: Part) -> Part:
    if not (joint := part.transaction.joint):
        return part
    marked = replace(part.transaction, joint=joint._replace(is_made=True))
    part.context.store.transactions.write(marked)
    return part._replace(transaction=marked)


def reverse_all(parts: Sequence[Part]) -> list[str]:
    """Take back the moves that were made, and forget the change. Gives lines for the person."""
    keys = [key for part in parts for key in part.transaction.landed]
    lines = []
    for part in (each for each in reversed(parts) if each.transaction.joint):
        place, why = _place(part.context), part.transaction.why
        try:
            notes = take_back(part.context, part.transaction, keys)
        except GsdError as error:
            then = f"Then run `git gsd {resume_words(part.context)}`."
            raise Unsettled(
                f"`{why}` has to be taken back in {place}, since another repository could not "
                f"follow, but {error.message}",
                f"{error.hint or 'See to that.'} {then}",
            ) from error
        lines += [f"in {place}, {note}" for note in notes]
    _forget(parts)
    return lines


def _forget(parts: Sequence[Part]) -> None:
    for part in parts:
        part.context.store.transactions.remove(part.transaction)


def _give_up(parts: Sequence[Part]) -> None:
    """What is left of a joint change counts as cut off at once, though this process goes on."""
    for context, own, _ in (each for each in parts if each.transaction.joint):
        with suppress(GsdError, OSError):
            for left in context.store.transactions.read():
                if left.joint and left.name == own.name:
                    joint = left.joint._replace(owner=None, run=None)
                    context.store.transactions.write(replace(left, joint=joint))
