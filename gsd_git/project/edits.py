"""A planning command's own change to the files: under the locks, and committed on its own."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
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
from gsd_git.storage import changed_checkouts, replace_file, unused_name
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
    patch.notes += apply_patches(repo, [patch], message, is_outside_git, hooks=hooks)


def apply_patches(
    repo: Repo,
    patches: Sequence[Patch],
    message: str,
    is_outside_git: Callable[[str], bool],
    *,
    hooks: bool = True,
    must_commit: bool = False,
) -> list[str]:
    """All of them in one commit, or none. Each was made from the files as the last leaves them.

    They are not committed along with anything that the person has edited. Gives notes.
    """
    changed, arriving = _paths_in_git(repo, patches, is_outside_git)
    own_edits = {path for patch in patches for path in patch.own_edits}
    ours = PathSet(path for path in changed if path not in own_edits)
    dirty = [path for path in repo.status().uncommitted if path in ours]
    if dirty and must_commit:
        raise GsdError(
            f"these planning files have uncommitted changes: {listing(dirty)}",
            "Nothing was changed. Commit them, and run this again.",
        )
    stamp = f"{datetime.now():%Y%m%d-%H%M%S}-{os.urandom(2).hex()}"
    rescued = Store(repo.common_dir).rescued / stamp
    notes = []
    if any(patch.takes_out_text for patch in patches):
        notes.append(f"What was taken out is kept in {rescued}")
    with ExitStack() as undo:
        for patch in patches:
            _write(repo.path, patch, rescued, undo)
        if dirty:
            notes.append(f"This is not committed, since you have edits in {listing(dirty)}.")
        elif changed and not repo.has_identity():
            notes.append("This is not committed, since git has no identity to commit with.")
        elif changed:
            _commit(repo, list(dict.fromkeys([*changed, *arriving])), message, hooks, undo)
        undo.pop_all()
    changed_checkouts.add(repo.path)
    return notes


def _paths_in_git(
    repo: Repo, patches: Sequence[Patch], is_outside_git: Callable[[str], bool]
) -> tuple[list[str], list[str]]:
    """The files that are written or moved, and where the moved ones arrive."""
    sources = [source for patch in patches for source in patch.moves if not is_outside_git(source)]
    present = set(repo.tracked(sources))
    changed: list[str] = []
    arrivals: list[str] = []
    for patch in patches:
        moved = sorted(filter(PathSet(patch.moves).__contains__, present))
        written = [path for path in patch.files if not is_outside_git(path)]
        arriving = [
            destination + path.removeprefix(source)
            for source, destination in patch.moves.items()
            for path in moved
            if destination and source in lineage(path)
        ]
        present = present.difference(moved).union(written, arriving)
        changed += [*written, *moved]
        arrivals += arriving
    return changed, arrivals


def _write(root: Path, patch: Patch, rescued: Path, undo: ExitStack) -> None:
    """An earlier patch may have rescued another file from the same path."""
    for source, destination in patch.moves.items():
        new = root / destination if destination else unused_name(rescued / source)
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
                replace_file(unused_name(rescued / path), file.read_bytes())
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
    tracked = set(repo.tracked(paths))
    new = {path for path in paths if os.path.lexists(repo.path / path)} - tracked
    # One patch may have moved on what another wrote, and git does not know such a path.
    paths = [path for path in paths if path in tracked or path in new]
    try:
        # Only files that were tracked before they moved can be ignored ones.
        repo.with_paths("add", "--intent-to-add", "--force", paths=new)
        undo.callback(repo.with_paths, "rm", "-q", "--cached", "--force", paths=new)
        args = ("commit", "-q", "--only", "-m", message)
        repo.with_paths(*args, paths=paths, hooks=hooks, env={ALREADY_HANDLED: "1"})
    except GitError as error:
        raise GsdError(f"git refused the commit: {error.stderr}", "Nothing was changed.") from error
