"""A planning command's own change to the files: under the locks, and committed on its own."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext

from gsd_git.errors import GsdError
from gsd_git.git.repo import Repo
from gsd_git.git.run import GitError, current_run
from gsd_git.guards.scripts import ALREADY_HANDLED
from gsd_git.paths import PathSet, lineage
from gsd_git.planning.files import Files
from gsd_git.planning.layout import Patch
from gsd_git.project.context import Context
from gsd_git.project.edit_steps import Editor
from gsd_git.project.loading import require_finished
from gsd_git.project.locks import owning_root
from gsd_git.storage import changed_checkouts
from gsd_git.wording import listing


def edit_planning(
    context: Context, command: str, change: Callable[[Files], tuple[Patch, str]]
) -> Patch:
    """`change` gives a patch and a commit message. It sees the files only once nobody else can
    write them, so no update is lost.
    """
    with editing(context, command):
        return edit_owned(context, command, change)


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


def edit_owned(
    context: Context, command: str, change: Callable[[Files], tuple[Patch, str]]
) -> Patch:
    """For a caller that holds the run lock and the state lock."""
    with ExitStack() as upstream:
        upstream.enter_context(context.layout.state_lock(context.repo.path))
        patch, message = change(context.files.disk)
        if context.planning.root in patch.moves:
            upstream.close()  # Its lock files are in the folder that is about to move.
        is_outside_git, editor = context.files.is_outside_git, Editor.logged(context, command)
        patch.notes += apply_patches(context.repo, [patch], message, is_outside_git, editor=editor)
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
    editor: Editor | None = None,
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
    editor, notes = editor or Editor(repo), []
    if any(patch.takes_out_text for patch in patches):
        notes.append(f"What was taken out is kept in {editor.rescued}")
    with editor:
        for patch in patches:
            for source, destination in patch.moves.items():
                editor.move(source, destination)
            for path, content in patch.files.items():
                editor.write(path, content, keeps_copy=patch.takes_out_text)
        if dirty:
            notes.append(f"This is not committed, since you have edits in {listing(dirty)}.")
        elif changed and not repo.has_identity():
            notes.append("This is not committed, since git has no identity to commit with.")
        elif changed:
            _commit(repo, list(dict.fromkeys([*changed, *arriving])), message, hooks, editor)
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


def _commit(repo: Repo, paths: list[str], message: str, hooks: bool, editor: Editor) -> None:
    tracked = set(repo.tracked(paths))
    new = {path for path in paths if os.path.lexists(repo.path / path)} - tracked
    # One patch may have moved on what another wrote, and git does not know such a path.
    paths = [path for path in paths if path in tracked or path in new]
    try:
        editor.stage(sorted(new))
        args = ("commit", "-q", "--only", "-m", message)
        repo.with_paths(*args, paths=paths, hooks=hooks, env={ALREADY_HANDLED: "1"})
    except GitError as error:
        raise GsdError(f"git refused the commit: {error.stderr}", "Nothing was changed.") from error
