"""What follows a move of the target: files outside git, state files and records.

Each step can be done twice, so recovery simply does it all again.
"""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from gsd_git.agents.registry import Roles
from gsd_git.git import ignored
from gsd_git.git.repo import Repo
from gsd_git.landing.tracking import landing_patch
from gsd_git.planning.layout import Patch
from gsd_git.project.context import Context
from gsd_git.storage import replace_file
from gsd_git.store.records import WorkRecord
from gsd_git.store.replaced import Replaced, content_of, place_of
from gsd_git.store.store import Store
from gsd_git.store.transactions import FileChange, Transaction

# What the person should know of files that were set aside, by the name of their rescue folder.
Notes = dict[str, list[str]]


def finish(
    context: Context, roles: Roles, transaction: Transaction, records: Sequence[WorkRecord]
) -> Notes:
    """The caller holds the state lock."""
    store, move, notes = context.store, transaction.move, Notes()
    for change in move.files:
        if note := _change_file(context.repo, change):
            notes.setdefault(change.rescue, []).append(note)
    if move.files:
        # From here on these files may change again, and must not be put back as they are now.
        store.transactions.write(replace(transaction, move=move._replace(files=())))
    for record in records:
        place = place_of(context.repo.git_dir, context.planning.root)
        unit, has_moved = record.role_unit or record.unit_key, move.new != move.old
        Replaced(store, record.key).set_landing(
            unit, place, transaction.name, move.old, commits=has_moved
        )
        shutil.rmtree(store.outputs(record), ignore_errors=True)
        if record.role_unit and record.role_unit.step and record.role_unit.step.is_last:
            store.jobs.forget(record.role_unit.folder)
    for key in transaction.undone_work:
        Replaced(store, key).set_undone()
    context.files.refresh()
    _update_state(context, roles, records, transaction)
    for record in records:
        record.close()
    return notes


def _change_file(repo: Repo, change: FileChange) -> str | None:
    """Says where the text that was there has gone, if there was any."""
    store, path = Store(repo.common_dir), change.path
    replaced, rescued = Replaced(store, change.rescue), store.rescued / change.rescue
    before = content_of(repo.path / path)
    is_known = before in (None, change.content, replaced.earlier(path))
    was_edited = not is_known and (repo.path / path).stat().st_ctime_ns >= change.since_ns
    replaced.keep(path, before, change.content)
    if before is not None and (was_edited or change.content is None):
        ignored.move_out(repo.path, [path], rescued)
    if change.content is None:
        edit = ", which had changed meanwhile" if was_edited else ""
        return None if before is None else f"removed {path}{edit}; a copy is in {rescued}"
    replace_file(repo.path / path, change.content)
    if was_edited:
        return f"replaced {path}, which had changed meanwhile; that version is in {rescued}"
    if replaced.earlier(path) in (None, change.content):
        return None
    return f"replaced {path}; the text that it had is in {replaced.folder}"


def _update_state(
    context: Context, roles: Roles, landed: Sequence[WorkRecord], transaction: Transaction
) -> None:
    """State files outside git are patched as they are now, so no edit made meanwhile is lost."""

    def write(patch: Patch) -> None:
        # What follows from one role's work alone is undone with it.
        is_own = len(landed) == 1 and landed[0].role_unit
        replaced = Replaced(context.store, landed[0].key if is_own else f"state-{transaction.name}")
        for path, content in context.files.part_outside_git(patch).items():
            replaced.keep(path, content_of(context.repo.path / path), content)
            replace_file(context.repo.path / path, content)

    undone = transaction.undone
    if not undone and not (landed and context.files.paths_outside_git()):
        return
    files, now = context.files.at(context.tip()), datetime.now().astimezone()
    project = context.layout.load(files, context.config)
    if units := [unit for record in landed if (unit := record.unit_in(project))]:
        write(landing_patch(context, roles, files, units, now))
    if plans := [plan for path in undone if (plan := project.plan_at(path))]:
        write(context.layout.record_reopening(files, context.config, plans, now))
        # The roles that come after these plans start afresh too.
        folders = [phase.folder for phase in project.phases_of(plans)]
        folders += [milestone.folder for milestone in project.milestones]
        context.store.attempts.forget(*undone, *(f"{folder}#" for folder in folders))
