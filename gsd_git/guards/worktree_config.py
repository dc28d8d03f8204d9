"""Git settings that apply to one working tree alone.

The repository's config includes one file of ours, which includes each working tree's own files on
the condition that it is exactly that tree's git dir. No setting of the user's is changed.
"""

import os
import re
from collections.abc import Iterable, Mapping
from enum import StrEnum
from functools import cache
from pathlib import Path

from gsd_git.git.linked_worktrees import git_dirs
from gsd_git.git.repo import Repo
from gsd_git.git.run import git
from gsd_git.storage import replace_file
from gsd_git.store.store import Store

_FOLDER = "gsd-worktree"
# Always true. A plain `include.path` would clash with one that the person sets.
_SECTION = "includeIf.gitdir:/"


class Part(StrEnum):
    """Files of settings that come and go on their own. Git passes over one that is missing."""

    PLAN = "plan"
    CLEAN = "clean"
    CHOSEN = "chosen"


def folder(worktree: Repo) -> Path:
    """Inside the working tree's git dir, so that it goes when the tree does."""
    return worktree.git_dir / _FOLDER


def as_text(settings: Iterable[tuple[str, str]]) -> str:
    text = ""
    for key, value in settings:
        section, _, rest = key.partition(".")
        subsection, _, name = rest.rpartition(".")
        heading = f"{section} {_quoted(subsection)}" if subsection else section
        text += f"[{heading}]\n\t{name} = {_quoted(value)}\n"
    return text


def include_in(git_dir: Path, below: str = "") -> str:
    """The key that includes a file only in this git dir, or in those that match below it."""
    return f"includeIf.gitdir:{_literal(str(git_dir))}{below}.path"


def apply(worktree: Repo, part: Part, settings: Mapping[str, str]) -> None:
    replace_file(folder(worktree) / part, os.fsencode(as_text(settings.items())))
    index = Store(worktree.common_dir).worktrees_config
    if not index.exists() or os.fsencode(_entry(worktree.git_dir)) not in index.read_bytes():
        _write_index(worktree)
    _include_index(worktree.common_dir)


def effective(worktree: Repo, key: str) -> str:
    return git(worktree.path, "config", key, ok=(0, 1), hooks=True).line


def make_effective(worktree: Repo, key: str, value: str) -> bool:
    """Git takes the last value, so our include moves behind any setting that beats it."""
    for scope, path in (
        ("--local", _relative_index(worktree.common_dir)),
        ("--worktree", str(Store(worktree.common_dir).worktrees_config)),
    ):
        if effective(worktree, key) == value:
            return True
        with Store(worktree.common_dir).locked("config"):
            git(worktree.path, "config", scope, "--remove-section", _SECTION, ok=None)
            git(worktree.path, "config", scope, f"{_SECTION}.path", path, ok=None)
    return effective(worktree, key) == value


def clear(worktree: Repo, *parts: Part) -> None:
    for part in parts:
        (folder(worktree) / part).unlink(missing_ok=True)


def _entry(git_dir: Path) -> str:
    paths = "".join(f"\tpath = {_quoted(str(git_dir / _FOLDER / part))}\n" for part in Part)
    return f"[includeIf {_quoted('gitdir:' + _literal(str(git_dir)))}]\n{paths}"


def _write_index(repo: Repo) -> None:
    with Store(repo.common_dir).locked("config"):
        entries = (_entry(git_dir) for git_dir in git_dirs(repo) if (git_dir / _FOLDER).is_dir())
        replace_file(Store(repo.common_dir).worktrees_config, os.fsencode("".join(entries)))


@cache
def _include_index(common_dir: Path) -> None:
    config = ("config", "--file", str(common_dir / "config"), f"{_SECTION}.path")
    with Store(common_dir).locked("config"):
        if git(Path("/"), *config, ok=(0, 1)).line != _relative_index(common_dir):
            git(Path("/"), *config, _relative_index(common_dir))


def own_path_setting(repo: Repo, key: str) -> str | None:
    """What the person set a path to, as if our settings were not laid over theirs."""
    # With hooks off, the runner's own value of core.hooksPath would be listed too.
    args = ("config", "-z", "--type=path", "--get-all", key)
    values = git(repo.path, *args, ok=(0, 1), hooks=True).fields
    own = [value for value in values if Path(value).parent.name != _FOLDER]
    return own[-1] if own else None


def exclude_settings(checkout: Repo, worktree: Repo, paths: Iterable[str]) -> dict[str, str]:
    """Settings under which `git add -A` passes over these paths, and the person's own excludes."""
    patterns = "".join(f"/{_literal(path)}\n" for path in paths if "\n" not in path)
    if not patterns:
        return {}
    default = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git/ignore")
    personal = checkout.path / (own_path_setting(checkout, "core.excludesFile") or default)
    before = personal.read_bytes() + b"\n" if personal.is_file() else b""
    replace_file(folder(worktree) / "exclude", before + os.fsencode(patterns))
    return {"core.excludesFile": str(folder(worktree) / "exclude")}


def _literal(path: str) -> str:
    return re.sub(r"[][*?\\ ]", r"\\\g<0>", path)


def _quoted(value: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", value).replace("\n", "\\n") + '"'


def _relative_index(common_dir: Path) -> str:
    """As the repository's config names it, so that the repository can be moved."""
    return str(Store(common_dir).worktrees_config.relative_to(common_dir))
