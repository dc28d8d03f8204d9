"""Undoing a change to the repository's hooks, and telling the person if it may have been theirs."""

import os
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gsd_git.git.repo import Repo
from gsd_git.git.run import git
from gsd_git.patterns import regex
from gsd_git.storage import digest, replace_file
from gsd_git.store.store import Store
from gsd_git.wording import listing

HOOKS_PATH = "core.hookspath"
_INSTALLER = regex(r"pre-commit\.com|\bprek\b|lefthook|husky|git.lfs|simple-git-hooks")


class Undone(NamedTuple):
    name: str
    # The command that makes the change again.
    redo: str
    # An installer's output, or a copy of the project's own file, which was undone before too.
    is_routine: bool


def hook_settings(repo: Repo) -> dict[str, list[str]]:
    args = ("--local", "-z", "--get-regexp", r"^(core\.hookspath|hook\..*)$")
    found: dict[str, list[str]] = {}
    for entry in git(repo.path, "config", *args, ok=(0, 1)).fields:
        key, has_value, value = entry.partition("\n")
        found.setdefault(key, []).append(value if has_value else "true")
    return found


def hook_text(hook: Path) -> str:
    if hook.is_symlink():
        return str(hook.readlink())
    return os.fsdecode(hook.read_bytes()) if hook.exists() else ""


def undo_hook(repo: Repo, hook: Path, earlier: Path) -> Undone:
    name, text = f".git/hooks/{hook.name}", hook_text(hook)
    redo, is_routine = shlex.join(["rm", "-f", str(hook)]), False
    if os.path.lexists(hook):
        kept = _place_for(repo, hook.name, text)
        if os.path.lexists(kept):
            is_routine = bool(_INSTALLER.search(text)) or _is_in_git(repo, hook)
        else:
            kept.parent.mkdir(parents=True, exist_ok=True)
            _copy_whole(repo, hook, kept)
        redo += " && " + shlex.join(["cp", "-Pp", str(kept), str(hook)])
    if os.path.lexists(earlier):
        _copy_whole(repo, earlier, hook)
    else:
        hook.unlink()
    return Undone(name, redo, is_routine)


def undo_setting(repo: Repo, key: str, now: Sequence[str], earlier: Sequence[str]) -> Undone:
    redo = " && ".join(shlex.join(["git", *args]) for args in _commands_to_set(key, now))
    kept = _place_for(repo, "config.sh", redo)
    is_tracked = key == HOOKS_PATH and any(repo.objects.entry(repo.head(), each) for each in now)
    is_routine = kept.exists() and bool(now) and (is_tracked or bool(_INSTALLER.search(redo)))
    if not kept.exists():
        replace_file(kept, os.fsencode(f"{redo}\n"))
    for args in _commands_to_set(key, earlier):
        git(repo.path, *args)
    return Undone(key.replace(HOOKS_PATH, "core.hooksPath"), redo, is_routine)


def warning(undone: Sequence[Undone]) -> str:
    return (
        f"undid what changed in {listing(each.name for each in undone)} while setup or verify "
        f"commands ran. If that was you, run: {' && '.join(each.redo for each in undone)}"
    )


def _commands_to_set(key: str, values: Sequence[str]) -> list[list[str]]:
    if not values:
        return [["config", "--local", "--unset-all", key]]
    actions = ["--replace-all", *["--add"] * (len(values) - 1)]
    pairs = zip(actions, values, strict=True)
    return [["config", "--local", action, key, value] for action, value in pairs]


def _place_for(repo: Repo, name: str, text: str) -> Path:
    """Each version has its own, so none is overwritten."""
    return Store(repo.common_dir).undone_hooks / digest(name, text) / name


def _is_in_git(repo: Repo, hook: Path) -> bool:
    id = git(repo.path, "hash-object", "--no-filters", "--", str(hook), ok=None).line
    return bool(id) and not git(repo.path, "cat-file", "-e", id, ok=None).code


def _copy_whole(repo: Repo, source: Path, copy: Path) -> None:
    """In one step, since a running agent's commit must find the hook there."""
    draft = Store(repo.common_dir).hooks_before_setup / "draft"
    draft.unlink(missing_ok=True)
    shutil.move(shutil.copy2(source, draft, follow_symlinks=False), copy)
