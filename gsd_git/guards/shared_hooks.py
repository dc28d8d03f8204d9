"""Keeping the repository's hooks as they were while setup commands run in our worktrees.

All worktrees share one hooks folder and one config. An installer such as pre-commit, lefthook or
husky would point them at a worktree that is about to be removed.
"""

import filecmp
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from gsd_git.git.ignored import move_out
from gsd_git.git.repo import Repo
from gsd_git.guards import hook_changes
from gsd_git.guards.hook_changes import HOOKS_PATH, Undone, hook_settings, hook_text
from gsd_git.guards.plan_hooks import setup_hooks
from gsd_git.liveness import is_running, this_process
from gsd_git.storage import read_json, write_json
from gsd_git.store.store import Store
from gsd_git.wording import listing


@contextmanager
def keeping_shared_hooks(tree: Repo, warn: Callable[[str], None]) -> Iterator[None]:
    """The first setup to start takes a copy, and the last to end puts it back.

    It warns of each change that may have been the person's.
    """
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
            settings = hook_settings(tree)
            hooks_path = settings[HOOKS_PATH][-1] if HOOKS_PATH in settings else None
            write_json(folder / "config.json", {"hooks_path": hooks_path, "settings": settings})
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
                if undone := _put_back(tree):
                    warn(hook_changes.warning(undone))
                _forget(folder)


def _put_back(tree: Repo) -> list[Undone]:
    """Gives the changes that are not known to be setup's."""
    folder = Store(tree.common_dir).hooks_before_setup
    shared, copy = tree.common_dir / "hooks", folder / "hooks"
    worktrees = f"{tree.path.parent}/"
    undone = []
    for name in sorted(_changed(shared, copy)):
        # Installers set an earlier hook aside, as in `pre-commit.legacy`.
        stem, dot, _ = name.partition(".")
        was_set_aside = bool(dot) and _same(shared / name, copy / stem)
        is_setups = was_set_aside or worktrees in hook_text(shared / name)
        change = hook_changes.undo_hook(tree, shared / name, copy / name)
        undone += [] if is_setups else [change]
    before, now = _noted_settings(folder), hook_settings(tree)
    for key in _changed_keys(before, now):
        values = now.get(key, [])
        change = hook_changes.undo_setting(tree, key, values, before.get(key, []))
        undone += [] if any(worktrees in value for value in values) else [change]
    return [change for change in undone if not change.is_routine]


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
        if not (folder / "config.json").exists() or _any_running(folder):
            return []
        parents = {str(Path(setup["tree"]).parent) for setup in _setups(folder)}

        def names_a_worktree(text: str) -> bool:
            return any(parent in text for parent in parents)

        def is_broken(key: str, values: list[str]) -> bool:
            folders = (repo.path / os.path.expanduser(value) for value in values)
            is_missing = key == HOOKS_PATH and not all(each.is_dir() for each in folders)
            return is_missing or any(map(names_a_worktree, values))

        changed = _changed(shared, copy)
        broken = {name for name in changed if names_a_worktree(hook_text(shared / name))}
        stays = [f".git/hooks/{name}" for name in sorted(changed - broken)]
        earlier = (changed - broken) & _files(copy)
        move_out(copy, earlier, kept)
        for name in broken:
            hook_changes.undo_hook(repo, shared / name, copy / name)
        before, now = _noted_settings(folder), hook_settings(repo)
        for key in _changed_keys(before, now):
            values, was = now.get(key, []), before.get(key, [])
            if is_broken(key, values):
                hook_changes.undo_setting(repo, key, values, was)
            else:
                name = key.replace(HOOKS_PATH, "core.hooksPath")
                stays.append(f"{name} (it was {listing(was) or 'not set'})")
        _forget(folder)
    if not stays:
        return []
    warning = f"since a setup command was cut off, you or it changed {listing(stays)}."
    if earlier:
        warning += f" Earlier versions are in {kept}"
    return [warning]


def _changed(shared: Path, copy: Path) -> set[str]:
    return {name for name in _files(shared) | _files(copy) if not _same(shared / name, copy / name)}


def _changed_keys(before: dict[str, list[str]], now: dict[str, list[str]]) -> list[str]:
    return [key for key in before | now if before.get(key) != now.get(key)]


def _noted_settings(folder: Path) -> dict[str, list[str]]:
    noted = read_json(folder / "config.json") or {}
    # Release 0.1.0 noted only the one setting.
    older = {HOOKS_PATH: [noted["hooks_path"]]} if noted.get("hooks_path") else {}
    return dict(noted.get("settings", older))


def _forget(folder: Path) -> None:
    (folder / "config.json").unlink()
    shutil.rmtree(folder)


def _setups(folder: Path) -> list[dict[str, Any]]:
    """The notes of the setups that have started and not ended."""
    return [setup for path in folder.glob("*.run") if (setup := read_json(path))]


def _any_running(folder: Path) -> bool:
    return any(is_running(setup["owner"]) for setup in _setups(folder))


def _files(folder: Path) -> set[str]:
    return {path.name for path in folder.glob("*") if path.is_symlink() or path.is_file()}


def _same(one: Path, other: Path) -> bool:
    if one.is_symlink() or other.is_symlink():
        return one.is_symlink() and other.is_symlink() and one.readlink() == other.readlink()
    if not one.exists() or not other.exists():
        return False
    return one.stat().st_mode == other.stat().st_mode and filecmp.cmp(one, other, shallow=False)
