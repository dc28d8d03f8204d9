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
    folder = Store(tree.common_dir).hooks_before_setup
    shared, copy, mine = (
        tree.common_dir / "hooks",
        folder / "hooks",
        folder / f"{tree.git_dir.name}.run",
    )
    with Store(tree.common_dir).locked("config"):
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
        with Store(tree.common_dir).locked("config"):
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
    folder, shared = Store(repo.common_dir).hooks_before_setup, repo.common_dir / "hooks"
    with Store(repo.common_dir).locked("config"):
        # The config is noted last, so without it the copy is not whole, and no setup has run.
        if not (noted := read_json(folder / "config.json")) or _any_running(folder):
            return []
        runs = filter(None, map(read_json, folder.glob("*.run")))
        parents = {str(Path(run["tree"]).parent) for run in runs}

        def is_doomed(text: str) -> bool:
            return any(worktree in text for worktree in parents)

        changed, setting = _changed(shared, folder / "hooks"), _hooks_path(repo)
        doomed = {name for name in changed if is_doomed(_text(shared / name))}
        is_broken = setting and (
            is_doomed(setting) or not (repo.path / os.path.expanduser(setting)).is_dir()
        )
        stays = [f".git/hooks/{name}" for name in sorted(changed - doomed)]
        if not is_broken and setting != noted["hooks_path"]:
            stays.append(f"core.hooksPath (it was {noted['hooks_path'] or 'not set'})")
        kept = Store(repo.common_dir).rescued / "hooks"
        earlier = (changed - doomed) & _files(folder / "hooks")
        move_out(folder / "hooks", earlier, kept)
        _put_back(repo, doomed, setting=bool(is_broken))
    where = f" Earlier versions are in {kept}" * bool(earlier)
    said = f"since a setup command was cut off, you or it changed {listing(stays)}.{where}"
    return [said] if stays else []


def _changed(shared: Path, copy: Path) -> set[str]:
    return {name for name in _files(shared) | _files(copy) if not _same(shared / name, copy / name)}


def _text(hook: Path) -> str:
    if hook.is_symlink():
        return str(hook.readlink())
    return os.fsdecode(hook.read_bytes()) if hook.exists() else ""


def _put_back(repo: Repo, names: set[str], *, setting: bool) -> None:
    folder, shared = Store(repo.common_dir).hooks_before_setup, repo.common_dir / "hooks"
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
