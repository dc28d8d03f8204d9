"""Keeping the repository's hooks as they were while setup commands run in our worktrees.

All worktrees share one hooks folder and one config. An installer such as pre-commit, lefthook or
husky would point them at a worktree that is about to be removed.
"""

import filecmp
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gsd_git.git.ignored import move_out
from gsd_git.git.repo import Repo
from gsd_git.git.run import git
from gsd_git.guards.plan_hooks import setup_hooks
from gsd_git.liveness import is_running, this_process
from gsd_git.storage import read_json, write_json
from gsd_git.store.store import Store
from gsd_git.wording import listing


@contextmanager
def keeping_shared_hooks(tree: Repo) -> Iterator[None]:
    """The first setup to start takes a copy, and the last to end puts it back."""
    store = Store(tree.common_dir)
    folder = store.hooks_before_setup
    shared = tree.common_dir / "hooks"
    copy = folder / "hooks"
    mine = folder / f"{tree.git_dir.name}.run"
    with store.locked("config"):
        if not _any_running(folder):
            shutil.rmtree(folder, ignore_errors=True)
            copy.mkdir(parents=True)
            for name in _files(shared):
                shutil.copy2(shared / name, copy / name, follow_symlinks=False)
            write_json(folder / "config.json", {"hooks_path": _hooks_path(tree)})
        write_json(mine, {"owner": this_process(), "tree": str(tree.path)})
    try:
        yield
    finally:
        with store.locked("config"):
            mine.unlink()
            setup_hooks(tree).mkdir(parents=True, exist_ok=True)
            for name in _files(shared) - _files(copy):
                if (shared / name).is_file():
                    _copy_once_written(shared / name, setup_hooks(tree) / name)
            if not _any_running(folder):
                _put_back(tree, _changed(shared, copy), setting=True)


def _copy_once_written(hook: Path, copy: Path) -> None:
    """Another worktree's setup may have just emptied it, to write it again."""
    for _ in range(20):
        shutil.copy2(hook, copy)
        if copy.stat().st_size:
            return
        time.sleep(0.05)


def restore_after_kill(repo: Repo) -> list[str]:
    """The person may have changed things since, so only what is sure to break is put back.

    Returns a warning about the changes that stay.
    """
    store = Store(repo.common_dir)
    folder = store.hooks_before_setup
    shared = repo.common_dir / "hooks"
    copy = folder / "hooks"
    kept = store.rescued_hooks
    with store.locked("config"):
        # The config is noted last, so without it the copy is not whole, and no setup has run.
        noted = read_json(folder / "config.json")
        if not noted or _any_running(folder):
            return []
        parents = {str(Path(setup["tree"]).parent) for setup in _setups(folder)}

        def names_a_worktree(text: str) -> bool:
            return any(parent in text for parent in parents)

        changed = _changed(shared, copy)
        broken = {name for name in changed if names_a_worktree(_text(shared / name))}
        hooks_path = _hooks_path(repo)
        is_path_broken = hooks_path is not None and (
            names_a_worktree(hooks_path)
            or not (repo.path / os.path.expanduser(hooks_path)).is_dir()
        )
        stays = [f".git/hooks/{name}" for name in sorted(changed - broken)]
        if not is_path_broken and hooks_path != noted["hooks_path"]:
            stays.append(f"core.hooksPath (it was {noted['hooks_path'] or 'not set'})")
        earlier = (changed - broken) & _files(copy)
        move_out(copy, earlier, kept)
        _put_back(repo, broken, setting=is_path_broken)
    if not stays:
        return []
    warning = f"since a setup command was cut off, you or it changed {listing(stays)}."
    if earlier:
        warning += f" Earlier versions are in {kept}"
    return [warning]


def _changed(shared: Path, copy: Path) -> set[str]:
    return {name for name in _files(shared) | _files(copy) if not _same(shared / name, copy / name)}


def _text(hook: Path) -> str:
    if hook.is_symlink():
        return str(hook.readlink())
    return os.fsdecode(hook.read_bytes()) if hook.exists() else ""


def _put_back(repo: Repo, names: set[str], *, setting: bool) -> None:
    folder = Store(repo.common_dir).hooks_before_setup
    shared = repo.common_dir / "hooks"
    copy = folder / "hooks"
    # The person may have made one of these changes, so the last set that was undone is kept.
    undone = Store(repo.common_dir).undone_hooks
    for name in names:
        if os.path.lexists(shared / name):
            undone.mkdir(exist_ok=True)
            (undone / name).unlink(missing_ok=True)
            shutil.copy2(shared / name, undone / name, follow_symlinks=False)
        # In one step, since a running agent's commit must find the hook there.
        if os.path.lexists(copy / name):
            draft = shutil.copy2(copy / name, folder / "draft", follow_symlinks=False)
            shutil.move(draft, shared / name)
        else:
            (shared / name).unlink()
    before = (read_json(folder / "config.json") or {}).get("hooks_path")
    if setting and _hooks_path(repo) != before:
        if before is None:
            git(repo.path, "config", "--local", "--unset-all", "core.hooksPath")
        else:
            git(repo.path, "config", "--local", "--replace-all", "core.hooksPath", before)
    (folder / "config.json").unlink()
    shutil.rmtree(folder)


def _setups(folder: Path) -> list[dict[str, Any]]:
    """The notes of the setups that have started and not ended."""
    return [setup for path in folder.glob("*.run") if (setup := read_json(path))]


def _any_running(folder: Path) -> bool:
    return any(is_running(setup["owner"]) for setup in _setups(folder))


def _hooks_path(repo: Repo) -> str | None:
    return git(repo.path, "config", "--local", "core.hooksPath", ok=(0, 1)).line or None


def _files(folder: Path) -> set[str]:
    return {path.name for path in folder.glob("*") if path.is_symlink() or path.is_file()}


def _same(one: Path, other: Path) -> bool:
    if one.is_symlink() or other.is_symlink():
        return one.is_symlink() and other.is_symlink() and one.readlink() == other.readlink()
    if not one.exists() or not other.exists():
        return False
    return one.stat().st_mode == other.stat().st_mode and filecmp.cmp(one, other, shallow=False)
