"""A worktree's copies of the person's instructions, which follow the checkout's."""

import os
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

from gsd_git.git import ignored
from gsd_git.git.repo import Repo
from gsd_git.project.context import Context
from gsd_git.store.records import WorkRecord
from gsd_git.wording import listing


def refresh(
    context: Context, tree: Repo, record: WorkRecord, wanted: Mapping[str, str | None]
) -> None:
    """An agent's edit stays for as long as the person's file is the same."""
    checkout, state, head = context.repo, record.worktree, tree.head()
    edits = [path for path in edited(context, tree, record) if _is_there(tree, path)]
    given = {
        path: state.instructions[path]
        for path in edits
        if path in wanted and _digest((checkout.path / path).resolve()) == state.instructions[path]
    }
    old = [p for p in state.instructions if p not in given and not tree.objects.entry(head, p)]
    if replaced := sorted(set(edits).intersection(old)):
        folder = context.store.rescue_folder(record)
        ignored.move_out(tree.path, replaced, folder)
        record.note(f"moved its edits of {listing(replaced)} to {folder}, since yours now differ")
    ignored.delete(tree.path, [path for path in old if _is_there(tree, path)])

    new = [path for path in wanted if path not in given and not tree.objects.entry(head, path)]
    ignored.copy_in(checkout, tree, [path for path in new if not wanted[path]])
    for path in filter(wanted.get, new):
        file = tree.path / path
        if _is_within(tree, path) and (file.is_symlink() or not file.is_dir()):
            file.unlink(missing_ok=True)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.symlink_to(os.path.relpath(f"{tree.path}/{wanted[path]}", file.parent))
    given |= {path: _digest(tree.path / path) for path in new}
    committed = {path for path in old if checkout.objects.entry(context.tip(), path)}
    never_commit = sorted({*state.never_commit, *given} - committed)
    record.update(state._replace(instructions=given, never_commit=never_commit))


def edited(context: Context, tree: Repo, record: WorkRecord) -> list[str]:
    """Those that are neither as they were given nor as the person now has them."""
    return [
        path
        for path, given in record.worktree.instructions.items()
        if (now := _digest(tree.path / path)) != given and now != _digest(context.repo.path / path)
    ]


def remove(tree: Repo, record: WorkRecord) -> None:
    """Before another unit gets the worktree. The caller has saved any edits."""
    copies = record.worktree.instructions
    ignored.delete(tree.path, [path for path in copies if _is_there(tree, path)])


def _is_there(tree: Repo, path: str) -> bool:
    """Not as a folder that has taken its place, nor beyond a link."""
    file = tree.path / path
    return _is_within(tree, path) and (file.is_symlink() or file.is_file())


def _is_within(tree: Repo, path: str) -> bool:
    folder = os.path.dirname(path)
    return ignored.real_path(tree.path, folder) == folder


def _digest(file: Path) -> str:
    if file.is_symlink():
        return os.readlink(file)
    return sha256(file.read_bytes()).hexdigest()[:16] if file.is_file() else ""
