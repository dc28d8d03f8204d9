"""A planning command's own change to the files: under the locks, and committed on its own."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from datetime import datetime
from pathlib import Path

from gsd_git.errors import GsdError
from gsd_git.git.repo import Repo
from gsd_git.git.run import GitError, current_run
from gsd_git.guards.scripts import ALREADY_HANDLED
from gsd_git.paths import PathSet, lineage
from gsd_git.planning.files import Files
from gsd_git.planning.layout import Patch
from gsd_git.project.context import Context
from gsd_git.project.loading import require_finished
from gsd_git.project.locks import owning_root
from gsd_git.storage import changed_checkouts, replace_file
from gsd_git.store.store import Store
from gsd_git.wording import listing


def edit_planning(
    context: Context, command: str, change: Callable[[Files], tuple[Patch, str]]
) -> Patch:
    """`change` gives a patch and a commit message. It sees the files only once nobody else can
    write them, so no update is lost.
    """
    with editing(context, command):
        return edit_owned(context, change)


@contextmanager
def editing(context: Context, command: str) -> Iterator[None]:
    # Edits wait for one another, and for another workstream's landing, but never for a run.
    holder = context.store.run_lock.holder()
    is_own_run = holder and holder.run and holder.run == current_run.get()
    owning = nullcontext() if is_own_run else owning_root(context, command)
    with context.store.locked("state"), owning:
        if context.repo.branch() != context.target:
            raise GsdError(f"the checkout is not on {context.target}", "Switch back to it first.")
        require_finished(context)
        yield


def edit_owned(context: Context, change: Callable[[Files], tuple[Patch, str]]) -> Patch:
    """For a caller that holds the run lock and the state lock."""
    with ExitStack() as upstream:
        upstream.enter_context(context.layout.state_lock(context.repo.path))
        patch, message = change(context.files.disk)
        if context.planning.root in patch.moves:
            upstream.close()  # Its lock files are in the folder that is about to move.
        apply_patch(context.repo, patch, message, context.files.is_outside_git)
    context.files.refresh()
    return patch


def apply_patch(
    repo: Repo,
    patch: Patch,
    message: str,
    is_outside_git: Callable[[str], bool],
    *,
    hooks: bool = True,
) -> None:
    """All of it, or none. It is not committed along with anything that the person has edited."""
    moved = repo.tracked([source for source in patch.moves if not is_outside_git(source)])
    written = [path for path in patch.files if not is_outside_git(path)]
    arriving = [
        destination + path.removeprefix(source)
        for source, destination in patch.moves.items()
        for path in moved
        if destination and source in lineage(path)
    ]
    ours = PathSet(path for path in (*written, *moved) if path not in patch.own_edits)
    dirty = [path for path in repo.status().uncommitted if path in ours]
    with ExitStack() as undo:
        _write(repo, patch, undo)
        if dirty:
            patch.notes.append(f"This is not committed, since you have edits in {listing(dirty)}.")
        elif (written or moved) and not repo.has_identity():
            patch.notes.append("This is not committed, since git has no identity to commit with.")
        elif paths := [*written, *moved, *arriving]:
            _commit(repo, list(dict.fromkeys(paths)), message, hooks, undo)
        undo.pop_all()
    changed_checkouts.add(repo.path)


def _write(repo: Repo, patch: Patch, undo: ExitStack) -> None:
    root = repo.path
    stamp = f"{datetime.now():%Y%m%d-%H%M%S}-{os.urandom(2).hex()}"
    rescued = Store(repo.common_dir).rescued / stamp
    if patch.takes_out_text:
        patch.notes.append(f"What was taken out is kept in {rescued}")
    for source, destination in patch.moves.items():
        new = root / destination if destination else rescued / source
        _make_parents(new, undo)
        shutil.move(root / source, new)
        undo.callback(_move_back, new, root / source)
        _remove_if_empty((root / source).parent)
    for path, content in patch.files.items():
        file = root / path
        _make_parents(file, undo)
        if file.exists():
            undo.callback(replace_file, file, file.read_bytes())
            if patch.takes_out_text:
                replace_file(rescued / path, file.read_bytes())
        else:
            undo.callback(file.unlink, missing_ok=True)
        replace_file(file, content)


def _make_parents(path: Path, undo: ExitStack) -> None:
    for folder in reversed(path.parents):
        if not folder.exists():
            folder.mkdir()
            undo.callback(_remove_if_empty, folder)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _move_back(current: Path, original: Path) -> None:
    original.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(current, original)


def _commit(repo: Repo, paths: list[str], message: str, hooks: bool, undo: ExitStack) -> None:
    new = {path for path in paths if os.path.lexists(repo.path / path)} - set(repo.tracked(paths))
    try:
        # Only files that were tracked before they moved can be ignored ones.
        repo.with_paths("add", "--intent-to-add", "--force", paths=new)
        undo.callback(repo.with_paths, "rm", "-q", "--cached", "--force", paths=new)
        args = ("commit", "-q", "--only", "-m", message)
        repo.with_paths(*args, paths=paths, hooks=hooks, env={ALREADY_HANDLED: "1"})
    except GitError as error:
        raise GsdError(f"git refused the commit: {error.stderr}", "Nothing was changed.") from error
