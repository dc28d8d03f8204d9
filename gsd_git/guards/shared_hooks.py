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

from gsd_git.git.repo import Repo
from gsd_git.git.run import git
from gsd_git.guards.plan_hooks import setup_hooks
from gsd_git.liveness import is_running, this_process
from gsd_git.storage import locked, read_json, write_json


@contextmanager
def keeping_shared_hooks(tree: Repo) -> Iterator[None]:
    """The first setup to start takes a copy, and the last to end puts it back."""
    folder = tree.common_dir / "gsd/before-setup"
    shared, copy, mine = (
        tree.common_dir / "hooks",
        folder / "hooks",
        folder / f"{tree.git_dir.name}.run",
    )
    # The same lock as for our other writes to the config.
    lock = tree.common_dir / "gsd/locks/config"
    with locked(lock):
        if not _any_running(folder):
            shutil.rmtree(folder, ignore_errors=True)
            copy.mkdir(parents=True)
            for name in _files(shared):
                shutil.copy2(shared / name, copy / name, follow_symlinks=False)
            write_json(folder / "config.json", {"hooks_path": _hooks_path(tree)})
        write_json(mine, {"owner": this_process()})
    try:
        yield
    finally:
        with locked(lock):
            mine.unlink()
            setup_hooks(tree).mkdir(parents=True, exist_ok=True)
            for name in _files(shared) - _files(copy):
                if (shared / name).is_file():
                    _copy_once_written(shared / name, setup_hooks(tree) / name)
            if not _any_running(folder):
                _put_back(tree, shared, copy, folder)


def _copy_once_written(hook: Path, copy: Path) -> None:
    """Another worktree's setup may have just emptied it, to write it again."""
    for _ in range(20):
        shutil.copy2(hook, copy)
        if copy.stat().st_size:
            return
        time.sleep(0.05)


def restore_after_kill(repo: Repo) -> None:
    folder = repo.common_dir / "gsd/before-setup"
    with locked(repo.common_dir / "gsd/locks/config"):
        # The config is noted last, so without it the copy is not whole, and no setup has run.
        if (folder / "config.json").exists() and not _any_running(folder):
            _put_back(repo, repo.common_dir / "hooks", folder / "hooks", folder)


def _put_back(repo: Repo, shared: Path, copy: Path, folder: Path) -> None:
    # The person may have made one of these changes, so the last set that was undone is kept.
    undone = repo.common_dir / "gsd/undone-hooks"
    for name in _files(shared) | _files(copy):
        if not _same(shared / name, copy / name):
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
    if _hooks_path(repo) != before:
        change = ("--unset-all",) if before is None else ("--replace-all",)
        git(repo.path, "config", "--local", *change, "core.hooksPath", *filter(None, [before]))
    (folder / "config.json").unlink()
    shutil.rmtree(folder)


def _any_running(folder: Path) -> bool:
    return any(
        is_running(run["owner"]) for run in filter(None, map(read_json, folder.glob("*.run")))
    )


def _hooks_path(repo: Repo) -> str | None:
    return git(repo.path, "config", "--local", "core.hooksPath", ok=(0, 1)).line or None


def _files(folder: Path) -> set[str]:
    return {path.name for path in folder.glob("*") if path.is_symlink() or path.is_file()}


def _same(one: Path, other: Path) -> bool:
    if one.is_symlink() or other.is_symlink():
        return one.is_symlink() and other.is_symlink() and one.readlink() == other.readlink()
    both = one.exists() and other.exists() and one.stat().st_mode == other.stat().st_mode
    return both and filecmp.cmp(one, other, shallow=False)
