"""Planning files outside git, while a unit works in the checkout and so on the only copies."""

import shutil
from pathlib import Path

from gsd_git.project.context import Context
from gsd_git.storage import replace_file
from gsd_git.store.records import WorkRecord
from gsd_git.store.replaced import Replaced, content_of
from gsd_git.wording import listing


def copy(context: Context, record: WorkRecord) -> None:
    """Before the work starts."""
    settle(context, record)
    if not context.files.paths_outside_git():
        return
    folder = context.store.documents_before(record)
    draft = _emptied_draft(folder)
    draft.mkdir(mode=0o700, parents=True)
    for path in context.files.documents_outside_git():
        (draft / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(context.repo.path / path, draft / path)
    draft.rename(folder)


def settle(context: Context, record: WorkRecord) -> None:
    """Keep the earlier text of all that has changed, and put back what waits for the landing."""
    folder, root = context.store.documents_before(record), context.repo.path
    if not folder.exists():
        return
    context.files.refresh()
    copied = {str(file.relative_to(folder)) for file in folder.rglob("*") if file.is_file()}
    waiting = {change.path: change.content for change in context.store.file_changes(record)}
    replaced, stay = Replaced(context.store, record.key), []
    for path in sorted(copied.union(context.files.documents_outside_git())):
        before, now = content_of(folder / path), content_of(root / path)
        if before == now:
            continue
        replaced.keep(path, before, now)
        if path not in waiting or waiting[path] != now:
            stay += [path] if before is not None else []
        elif before is None:
            (root / path).unlink()
        else:
            replace_file(root / path, before)
    if stay:
        record.note(f"{listing(stay)} changed while it ran; earlier text is in {replaced.folder}")
    shutil.rmtree(folder.rename(_emptied_draft(folder)))


def _emptied_draft(folder: Path) -> Path:
    """Copies come and go under another name, since a missing one means that the file is new."""
    draft = folder.with_name(f"{folder.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    return draft
