"""After `git branch -m`, moving what is stored under the target's old name.

Records are read with the new name at once. The rest waits for a command that writes.
"""

import os
import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from gsd_git.git.renames import renames
from gsd_git.git.repo import BRANCHES
from gsd_git.landing.merge import unpin
from gsd_git.model import Unit
from gsd_git.planning.discovery import layout_at
from gsd_git.project.context import Context
from gsd_git.project.loading import load_project
from gsd_git.project.locks import holding_run_lock
from gsd_git.store.records import WorkRecord
from gsd_git.worktrees.pool import Pool


def follow_renames(context: Context) -> None:
    """It is refused while a run goes on under the old name."""
    latest = {rename.old: rename for rename in renames(context.repo.common_dir)}
    taken_again = latest.get(context.target)
    if taken_again and taken_again.when == int(time.time()):
        time.sleep(1)  # Or new work could not be told from work that began before the rename.

    groups: dict[tuple[str, str, str], list[WorkRecord]] = {}
    for record in context.store.all_records():
        if record.former_target:
            key = (record.former_target, record.target, record.planning.root)
            groups.setdefault(key, []).append(record)
    for (old, new, _), group in groups.items():
        # Work for any other branch is moved too, if it lies under this one's name.
        if context.target in (old, new):
            renamed = replace(context, target=new, layout=layout_at(group[0].planning))
            _move(replace(renamed, target=old), renamed, group)
    for old, rename in latest.items():
        if rename.branch == context.target and not context.repo.resolve(BRANCHES + old):
            former = replace(context, target=old)
            _move(former, context, [])
            for unit in map(Unit.of, load_project(context).plans):
                _move_files(former.store.unit_folder(unit), context.store.unit_folder(unit))


def _move(old: Context, new: Context, records: Sequence[WorkRecord]) -> None:
    """Each step can be done twice, and the records come last."""
    holder = old.store.run_lock.holder()
    is_ours = holder and holder.owner[0] == os.getpid()
    with nullcontext() if is_ours else holding_run_lock(old, "resume"):
        Pool(old).remove_spares()
        unpin(old)
        old.store.run_state.move_to(new.store.run_state)
        for transaction in old.store.transactions.read():
            move = transaction.move._replace(branch=new.target)
            new.store.transactions.write(replace(transaction, move=move))
            old.store.transactions.remove(transaction)
        if (marker := old.store.move_marker(old.target)).exists():
            marker.replace(new.store.move_marker(new.target))
        for record in records:
            before = old.store.folder_of(replace(record, target=old.target))
            _move_files(before, new.store.folder_of(record))
            record.settle_target()


def _move_files(old: Path, new: Path) -> None:
    if old.exists() and not any(new.glob("*")):
        old.replace(new)
