"""Planning files that a plan writes in a project that keeps them out of git."""

import shutil
from pathlib import Path

from gsd_git.git import ignored
from gsd_git.git.repo import Repo
from gsd_git.model import PathSet, Unit
from gsd_git.project.context import Context
from gsd_git.project.ownership import ownership_in
from gsd_git.storage import remove_drafts, replace_file
from gsd_git.store.records import WorkRecord
from gsd_git.wording import listing


def copy_out(context: Context, tree: Repo, record: WorkRecord, unit: Unit) -> None:
    """The summary, and files that the plan lists."""
    paths = [unit.output] if unit.plan and context.files.is_outside_git(unit.output) else []
    if (not unit.plan or not record.in_checkout) and (
        outside_git := context.files.paths_outside_git()
    ):
        written = ignored.written_since(tree, outside_git, record.ready_ns)
        ownership, is_outside_git = (
            ownership_in(context.planning, unit),
            PathSet(outside_git).__contains__,
        )
        paths += [
            p for p in unit.declared(filter(is_outside_git, written)) if not ownership.forbids(p)
        ]
        record.removed = [
            p for p in record.given if not (tree.path / p).exists() and not ownership.forbids(p)
        ]
    for path in (path for path in paths if (tree.path / path).is_file()):
        replace_file(context.store.outputs(record) / path, (tree.path / path).read_bytes())
        if record.in_checkout and unit.plan:
            (tree.path / path).unlink()  # Upstream would take the plan as done.


def adopt_summary(context: Context, record: WorkRecord, unit: Unit, *, replacing: bool) -> None:
    """One that was written in the checkout, as a person fixing the plan may do."""
    written, kept = (
        root / unit.output for root in (context.repo.path, context.store.outputs(record))
    )
    is_wanted = unit.plan and (replacing or not kept.exists())
    if is_wanted and context.files.is_outside_git(unit.output) and written.is_file():
        replace_file(kept, written.read_bytes())


def note_given(context: Context, tree: Repo, record: WorkRecord, unit: Unit) -> None:
    """So that it can be told later which of them the agent removed."""
    listed = [] if record.in_checkout else unit.declared(context.files.documents_outside_git())
    record.given = [path for path in listed if (tree.path / path).exists()]


def changes(context: Context, record: WorkRecord) -> dict[str, bytes | None]:
    """None stands for a file that it removed."""
    return {**_waiting(context, record), **dict.fromkeys(record.removed)}


def _waiting(context: Context, record: WorkRecord) -> dict[str, bytes]:
    folder = context.store.outputs(record)
    remove_drafts(folder)
    files = (file for file in folder.rglob("*") if file.is_file())
    return {str(file.relative_to(folder)): file.read_bytes() for file in files}


def put_back(context: Context, tree: Repo, record: WorkRecord) -> None:
    """For a retry in a working tree that lacks them."""
    for path, content in _waiting(context, record).items():
        if not (tree.path / path).exists():
            replace_file(tree.path / path, content)


def deliver(context: Context, record: WorkRecord) -> None:
    """Doing it twice does no harm."""
    rescue = context.store.rescue_folder(record)
    for path, content in _waiting(context, record).items():
        if _was_edited(context.repo.path / path, content, record.ready_ns):
            ignored.move_out(context.repo.path, [path], rescue)
            record.note(
                f"replaced {path}, which had changed meanwhile; that version is in {rescue}"
            )
        replace_file(context.repo.path / path, content)
    if gone := [path for path in record.removed if (context.repo.path / path).is_file()]:
        ignored.move_out(context.repo.path, gone, rescue)
        record.note(f"removed {listing(gone)}; copies are in {rescue}")
    shutil.rmtree(context.store.outputs(record), ignore_errors=True)


def rescue_undelivered(context: Context, record: WorkRecord) -> None:
    if paths := list(_waiting(context, record)):
        folder = context.store.rescue_folder(record)
        ignored.move_out(context.store.outputs(record), paths, folder)
        record.note(f"moved planning files that git does not keep to {folder}: {listing(paths)}")
    shutil.rmtree(context.store.outputs(record), ignore_errors=True)


def _was_edited(file: Path, incoming: bytes, since_ns: int) -> bool:
    return file.is_file() and file.stat().st_ctime_ns >= since_ns and file.read_bytes() != incoming
