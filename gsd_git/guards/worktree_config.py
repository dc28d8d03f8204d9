"""Git settings that apply to one working tree alone.

The repository's config includes one file of ours, which includes each working tree's own file on
the condition that it is exactly that tree's git dir. No setting of the user's is changed.
"""

import os
import re
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from gsd_git.git.repo import Repo
from gsd_git.git.run import git
from gsd_git.git.worktrees import git_dirs
from gsd_git.storage import locked, replace_file

# Relative to the repository's config file.
_INDEX = "gsd/worktrees.config"
_FOLDER = "gsd-worktree"


def folder(worktree: Repo) -> Path:
    """Inside the working tree's git dir, so that it goes when the tree does."""
    return worktree.git_dir / _FOLDER


def apply(worktree: Repo, settings: Mapping[str, str]) -> None:
    pairs = ((*key.split("."), value) for key, value in settings.items())
    text = "".join(f"[{section}]\n\t{name} = {_quoted(value)}\n" for section, name, value in pairs)
    is_new = not (folder(worktree) / "config").exists()
    replace_file(folder(worktree) / "config", os.fsencode(text))
    if is_new:
        _write_index(worktree)


def clear(worktree: Repo) -> None:
    if folder(worktree).exists():
        shutil.rmtree(folder(worktree))
        _write_index(worktree)


def _write_index(repo: Repo) -> None:
    with locked(repo.common_dir / "gsd/locks/config"):
        entries = (
            f"[includeIf {_quoted('gitdir:' + _literal(str(git_dir)))}]\n"
            f"\tpath = {_quoted(str(git_dir / _FOLDER / 'config'))}\n"
            for git_dir in git_dirs(repo)
            if (git_dir / _FOLDER / "config").exists()
        )
        replace_file(repo.common_dir / _INDEX, os.fsencode("".join(entries)))
        included = git(repo.path, "config", "--local", "--get-all", "include.path", ok=(0, 1))
        if _INDEX not in included.out.splitlines():
            git(repo.path, "config", "--local", "--add", "include.path", _INDEX)


def hiding(checkout: Repo, worktree: Repo, paths: Iterable[str]) -> dict[str, str]:
    """Settings under which `git add -A` passes over these paths, and the person's own excludes."""
    patterns = "".join(f"/{_literal(path)}\n" for path in paths if "\n" not in path)
    if not patterns:
        return {}
    found = git(
        checkout.path, "config", "-z", "--type=path", "--get-all", "core.excludesFile", ok=None
    )
    default = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git/ignore")
    files = [default, *(checkout.path / name for name in found.fields)]
    personal = [file for file in files if file.parent.name != _FOLDER][-1]
    before = personal.read_bytes() + b"\n" if personal.is_file() else b""
    replace_file(folder(worktree) / "exclude", before + os.fsencode(patterns))
    return {"core.excludesFile": str(folder(worktree) / "exclude")}


def _literal(path: str) -> str:
    return re.sub(r"[][*?\\ ]", r"\\\g<0>", path)


def _quoted(value: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", value).replace("\n", "\\n") + '"'
