"""Worktrees that wait between runs. They are the repository's, and any run may take one.

A lock reason marks one as kept. It is written last and taken away first, under the lock
`worktrees`, so whatever differs in a kept worktree is a person's doing, and is never thrown away.
"""

import filecmp
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from gsd_git.errors import GsdError
from gsd_git.git import ignored, linked_worktrees
from gsd_git.git.caches import Caches
from gsd_git.git.repo import Repo
from gsd_git.git.run import git
from gsd_git.guards import worktree_config
from gsd_git.paths import lineage
from gsd_git.storage import digest, read_json, write_json
from gsd_git.store.store import Store
from gsd_git.wording import listing
from gsd_git.worktrees import filling, installed
from gsd_git.worktrees.folders import folders_of

_NOTE = "gsd-kept.json"
_OF_FILES = r"^(filter\.|attr\.|core\.(autocrlf|eol|symlinks|attributesfile|ignorecase|precomp))"


class Use(StrEnum):
    """Each is a lock reason. A worktree never changes from one use to the other."""

    PLANS = "git gsd: kept for plans"
    CHECKS = "git gsd: kept for checks"


class Kept(NamedTuple):
    tree: Repo
    use: Use


class FileSettings(NamedTuple):
    """All that decides, besides a commit, what git writes into its files."""

    digest: str
    # Filters other than LFS. What they write may be decrypted, or change with their programs.
    filters: list[str]


def file_settings(repo: Repo) -> FileSettings:
    settings = dict(repo.settings(_OF_FILES))
    personal = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git/attributes")
    named = os.path.expanduser(settings.get("core.attributesfile", personal))
    files = (repo.common_dir / "info/attributes", repo.path / named)
    rules = [file.read_bytes() if file.is_file() else b"" for file in files]
    found = (re.fullmatch(r"filter\.(.+)\.(smudge|process)", key) for key in settings)
    filters = sorted({match[1] for match in found if match} - {"lfs"})
    return FileSettings(digest(repr((settings, rules, os.getenv("GIT_LFS_SKIP_SMUDGE")))), filters)


def all_kept(repo: Repo) -> list[Kept]:
    """Read from git's files, since a damaged one must not stop a run."""
    found = []
    for git_dir in linked_worktrees.git_dirs(repo)[1:]:
        with suppress(OSError, ValueError):
            use = Use((git_dir / "locked").read_text())
            link = os.fsdecode((git_dir / "gitdir").read_bytes()).removesuffix("\n")
            path = Path(os.path.normpath(git_dir / link)).parent
            found.append(Kept(Repo(path, git_dir, repo.common_dir, repo.object_format), use))
    return found


def make_ready(tree: Repo, commit: str, settings: FileSettings) -> bool:
    """Leave only the commit's files and the dependencies in it. False if it cannot be kept."""
    if not filling.filled_with(tree):
        return False
    ignored.delete(tree.git_dir, [worktree_config.folder(tree).name, "modules"])
    left = filling.fill(tree, commit)
    if _has_filtered_files(tree, settings.filters):
        return False
    staying = installed.staying(tree, left)
    ignored.delete(tree.path, sorted({*left} - {*staying}))
    for key in installed.folders_of(tree):
        # A tool's cache among them may hold what it read from an included file.
        if has := installed.recall(tree, key):
            installed.remove_changes(tree.path, has)
    for path in folders_of(tree.common_dir, commit).submodules:
        ignored.delete(tree.path, [path])
        (tree.path / path).mkdir(parents=True)
    others = filling.unknown_paths(tree, commit) if left else []
    in_use = {folder for path in staying for folder in lineage(path.rstrip("/"))}
    # Empty folders that were among the ignored files.
    ignored.delete(tree.path, [path for path in others if path.rstrip("/") not in in_use])
    others = [path for path in others if path.rstrip("/") in in_use]
    write_json(tree.git_dir / _NOTE, {"settings": settings.digest, "others": others})
    ignored.file_time_after_now(tree)  # So that nothing of ours is as new as the lock.
    return True


def _has_filtered_files(tree: Repo, filters: list[str]) -> bool:
    specs = [f":(attr:filter={name})" for name in filters]
    return bool(specs and git(tree.path, "ls-files", "--", *specs).out)


def is_as_left(tree: Repo, settings: FileSettings) -> bool:
    try:
        note = read_json(tree.git_dir / _NOTE) or {}
        is_whole = note.get("settings") == settings.digest and _owner(tree) == tree.git_dir
        return is_whole and not _has_git_work(tree) and not _changed(tree)
    except (GsdError, OSError, ValueError):
        return False


def is_adopted(tree: Repo) -> bool:
    """Whether someone has used git in it: to switch, commit or stage, or to set a flag."""
    with suppress(GsdError, OSError, ValueError):
        return _has_git_work(tree)
    return False


def _has_git_work(tree: Repo) -> bool:
    git_dir, commit = tree.git_dir, filling.filled_with(tree)
    index, saved = git_dir / "index", git_dir / filling.SAVED / "index"

    def ask(*args: str, index: Path = index) -> str:
        env = {"GIT_DIR": str(git_dir), "GIT_INDEX_FILE": str(index)}  # Its folder may be gone.
        return git(git_dir, *args, env=env, ok=(0, 1)).out

    if commit and tree.resolve(commit) and tree.resolve("HEAD") not in (None, commit):
        return True
    if b"ref: " in (git_dir / "HEAD").read_bytes() and ask("symbolic-ref", "-q", "HEAD"):
        return True
    if {*ask("rev-list", "-g", "HEAD", "--").split()} - {commit}:
        return True
    # `git status` writes the index too, and that is no work.
    is_ours = filecmp.cmp(index, saved)
    return not is_ours and ask("ls-files", "-vs") != ask("ls-files", "-vs", index=saved)


def _changed(tree: Repo) -> list[str]:
    note, commit = read_json(tree.git_dir / _NOTE) or {}, filling.filled_with(tree) or ""
    folders = folders_of(tree.common_dir, commit)
    paths = {*filling.unknown_paths(tree, commit)} - {*note.get("others", ())}
    among_dependencies = Caches(tree.path).files_outside(note.get("others", ()))
    paths.update(ignored.newer(tree.path, among_dependencies, _kept_since(tree)))
    paths.update(path for path in folders.submodules if any((tree.path / path).glob("*")))
    return [*paths, *filling.changed_paths(tree)]


def _kept_since(tree: Repo) -> int:
    return (tree.git_dir / "locked").stat().st_mtime_ns


def _owner(tree: Repo) -> Path | None:
    """The git dir that the folder itself names, if there is one."""
    link = tree.path / ".git"
    if link.is_file():
        named = os.fsdecode(link.read_bytes()).removeprefix("gitdir: ").removesuffix("\n")
        link = tree.path / named
    return link.resolve() if os.path.isfile(link / "HEAD") else None


def discard(tree: Repo) -> Iterator[str]:
    """Take it out of the pool. Yields a note if someone has worked in it."""
    owner = _owner(tree)
    if owner not in (None, tree.git_dir):
        # This repository is a copy, and the folder is the original's.
        _unregister(tree)
    elif is_adopted(tree):
        (tree.git_dir / "locked").unlink()
        yield f"someone has worked in {tree.path}, so it is left to you as an ordinary worktree"
    else:
        if tree.path.is_dir():
            yield from _rescue(tree, is_damaged=not owner)
            shutil.rmtree(tree.path)
        _unregister(tree)


def _unregister(tree: Repo) -> None:
    (tree.git_dir / "gitdir").unlink()  # From here on, git passes over what a kill may leave.
    shutil.rmtree(tree.git_dir)


def _rescue(tree: Repo, *, is_damaged: bool) -> Iterator[str]:
    paths = [name for name in os.listdir(tree.path) if name != ".git"]
    if not is_damaged:
        with suppress(GsdError, ValueError):
            paths = [path.rstrip("/") for path in _changed(tree)]
    files, since = Caches(tree.path).files_outside(paths), _kept_since(tree)
    # The files in a folder that was moved here keep their times, and only the folder's is new.
    if written := sorted({f for f in files if ignored.newer(tree.path, lineage(f), since)}):
        folder = Store(tree.common_dir).rescued / tree.path.name
        ignored.move_out(tree.path, written, folder)
        yield f"moved files that were written in {tree.path} to {folder}: {listing(written)}"
