"""The hook that goes with `guard on`, which refuses `git stash -u` before it has done anything."""

import os
import re
import shlex
from pathlib import Path

from gsd_git.errors import GsdError
from gsd_git.git.repo import Repo
from gsd_git.git.run import git
from gsd_git.guards import install
from gsd_git.guards.install import GUARD_HOOKS
from gsd_git.guards.scripts import SCRIPTS, project_hooks
from gsd_git.storage import replace_file
from gsd_git.store.store import Store

[_NAME] = GUARD_HOOKS.names
_SECTION = "hook.gsd-guard"


def add(worktree: Repo, *, shared: bool) -> dict[str, str]:
    """Gives the settings that it needs. `shared` allows a folder outside the repository."""
    version = [int(part) for part in re.findall(r"\d+", git(worktree.path, "version").line)]
    if version >= [2, 54]:
        # The whole script, so that it outlives this installation of ours.
        script = (SCRIPTS / GUARD_HOOKS.script).read_text(encoding="utf-8")
        command = shlex.join(["sh", "-c", script, "gsd-guard"])
        return {f"{_SECTION}.event": _NAME, f"{_SECTION}.command": command}
    folder = project_hooks(worktree).resolve()
    cause = f"the guard needs a {_NAME} hook, or `git stash -u` would stop halfway"
    if in_tree := _in_tree(worktree, folder):
        if worktree.tracked([in_tree]):
            raise GsdError(f"{cause}, and git tracks yours", "With git 2.54 it needs no file.")
        if not worktree.is_ignored(in_tree):
            _set_excluded(worktree, in_tree, True)
    elif not (_is_in_repository(worktree, folder) or shared or is_present(worktree)):
        raise GsdError(
            f"{cause}, and other repositories may use {folder}",
            "Allow it with --shared; it does nothing where the guard is off. "
            "With git 2.54 it needs no file.",
        )
    with Store(worktree.common_dir).locked("config"):
        install.install(folder, GUARD_HOOKS)
    return {}


def remove(worktree: Repo, *, is_last: bool) -> None:
    """`is_last` if no other worktree is guarded. Other repositories may need a shared folder's."""
    # core.hooksPath may have been set since it was installed.
    for folder in {project_hooks(worktree).resolve(), (worktree.common_dir / "hooks").resolve()}:
        in_tree = _in_tree(worktree, folder)
        if in_tree or (is_last and _is_in_repository(worktree, folder)):
            with Store(worktree.common_dir).locked("config"):
                install.uninstall(folder, GUARD_HOOKS)
        if in_tree and is_last:
            _set_excluded(worktree, in_tree, False)


def is_present(worktree: Repo) -> bool:
    is_in_config = worktree.settings(r"^hook\.gsd-guard\.event$")
    return bool(is_in_config) or install.is_ours(project_hooks(worktree) / _NAME)


def _is_in_repository(worktree: Repo, folder: Path) -> bool:
    return folder.is_relative_to(worktree.common_dir)


def _in_tree(worktree: Repo, folder: Path) -> str | None:
    """The hook's path, if that is among the working tree's files."""
    if folder.is_relative_to(worktree.path) and not _is_in_repository(worktree, folder):
        return str(folder.relative_to(worktree.path) / _NAME)
    return None


def _set_excluded(worktree: Repo, path: str, wanted: bool) -> None:
    """So that it is not committed along with the project's own hooks."""
    file = worktree.common_dir / "info/exclude"
    entry = os.fsencode(f"\n# git gsd guard\n/{path}\n")
    before = file.read_bytes() if file.exists() else b""
    after = before.replace(entry, b"") + (entry if wanted else b"")
    if after != before:
        replace_file(file, after)
