"""Planning files outside git that a unit writes. They wait in the store until it lands."""

import shutil

from gsd_git.git import ignored
from gsd_git.git.caches import Caches
from gsd_git.git.repo import Repo
from gsd_git.git.run import git
from gsd_git.model import Unit
from gsd_git.paths import PathSet
from gsd_git.project.context import Context
from gsd_git.project.ownership import ownership_in
from gsd_git.storage import replace_file
from gsd_git.store.records import WorkRecord
from gsd_git.store.replaced import content_of
from gsd_git.wording import listing


def set_summary_aside(context: Context, tree: Repo, record: WorkRecord, unit: Unit) -> bool:
    """Says whether there was one that git will not carry."""
    is_wanted = bool(unit.plan) and context.files.is_outside_git(unit.output)
    return is_wanted and _set_aside(context, tree, record, unit.output)


def set_documents_aside(context: Context, tree: Repo, record: WorkRecord, unit: Unit) -> None:
    """Those that the unit lists. Also notes which of them it has removed."""
    if not _outside_git(context, unit):
        return
    written, removed = changed_documents(context, tree, record, unit)
    for path in written:
        _set_aside(context, tree, record, path)
    record.update(record.uncommitted._replace(removed=removed))


def changed_documents(
    context: Context, tree: Repo, record: WorkRecord, unit: Unit
) -> tuple[list[str], list[str]]:
    """Those that it may change, and has written; and those that it has removed."""
    roots = _outside_git(context, unit)
    ownership = ownership_in(context.planning, unit)
    files = Caches(tree.path).files_outside(roots)
    written = unit.declared(ignored.newer(tree.path, files, record.worktree.ready_ns))
    gone = [path for path in record.worktree.given if not (tree.path / path).exists()]
    return (
        [path for path in written if not ownership.forbids(path)],
        [path for path in gone if not ownership.forbids(path)],
    )


def _outside_git(context: Context, unit: Unit) -> list[str]:
    """A role's output may be the first file that an ignore rule matches."""
    roots = context.files.paths_outside_git()
    is_new = not unit.plan and unit.output not in PathSet(roots)
    return [*roots, unit.output] if is_new and context.files.is_outside_git(unit.output) else roots


def _set_aside(context: Context, tree: Repo, record: WorkRecord, path: str) -> bool:
    if not (tree.path / path).is_file():
        return False
    replace_file(context.store.outputs(record) / path, (tree.path / path).read_bytes())
    return True


def adopt_summary(context: Context, record: WorkRecord, unit: Unit, *, replacing: bool) -> None:
    """One that was written in the checkout, as a person fixing the plan may do."""
    if replacing or not (context.store.outputs(record) / unit.output).exists():
        set_summary_aside(context, context.repo, record, unit)


def put_back(context: Context, tree: Repo, record: WorkRecord) -> None:
    """For a retry in a working tree that lacks them."""
    for path, content in context.store.waiting_outputs(record).items():
        if not (tree.path / path).exists():
            replace_file(tree.path / path, content)


def merge_edits(context: Context, tree: Repo, record: WorkRecord, unit: Unit) -> str:
    """Bring in what has changed in the checkout since the last attempt. Gives news for the agent.

    Git does that for files that it keeps. For the others, copies are kept to compare with.
    """
    folder = tree.git_dir / "gsd-given"
    given, merged = folder / record.key, []
    if not given.exists():  # The worktree may have been another unit's.
        shutil.rmtree(folder, ignore_errors=True)
    for path in unit.declared(context.files.documents_outside_git()):
        own, base, latest = tree.path / path, given / path, context.repo.path / path
        before, now = content_of(base), content_of(latest)
        if now is None or now == before:
            continue
        if before is not None and content_of(own) not in (None, now):
            git(tree.path, "merge-file", "--union", str(own), str(base), str(latest), ok=None)
            merged.append(path)
        replace_file(base, now)
    news = "The person's edits have been merged into yours. Keep them, and tidy any doubled lines"
    return f"\n\n{news}: {listing(merged, 50)}" if merged else ""


def rescue_undelivered(context: Context, record: WorkRecord) -> None:
    if paths := list(context.store.waiting_outputs(record)):
        folder = context.store.rescue_folder(record)
        ignored.move_out(context.store.outputs(record), paths, folder)
        record.note(f"moved planning files that git does not keep to {folder}: {listing(paths)}")
    shutil.rmtree(context.store.outputs(record), ignore_errors=True)
