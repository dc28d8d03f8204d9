"""Adding, finding and removing linked worktrees."""

import os
import shutil
from pathlib import Path

from gsd_git.git.repo import BRANCHES, NoRepository, Repo
from gsd_git.git.run import git
from gsd_git.storage import replace_file


def add_empty(repo: Repo, path: Path, commit: str, lock_reason: str) -> Repo:
    """A locked worktree with a detached HEAD and no files yet."""
    options = ("--quiet", "--no-checkout", "--detach", "--lock", "--reason", lock_reason)
    git(repo.path, "worktree", "add", *options, str(path), commit)
    named = os.fsdecode((path / ".git").read_bytes()).removeprefix("gitdir: ").removesuffix("\n")
    worktree = Repo(path.resolve(), (path / named).resolve(), repo.common_dir, repo.object_format)
    # Git copies a sparse checkout's patterns, which would hide files from the agent and the check.
    (worktree.git_dir / "info/sparse-checkout").unlink(missing_ok=True)
    return worktree


def reopen(repo: Repo, path: Path) -> Repo | None:
    """A worktree of ours, even if the repository has since been moved. None if it is gone."""
    if not (path / ".git").exists():
        return None
    try:
        worktree = Repo.open(path)
    except NoRepository:
        if not is_registered(repo, path):
            return None
        git(repo.path, "worktree", "repair", str(path))
        worktree = Repo.open(path)
    if worktree.common_dir == repo.common_dir:
        return worktree
    # This repository is a copy. The worktree is the original's, and only the entry is ours.
    shutil.rmtree(repo.common_dir / "worktrees" / worktree.git_dir.name, ignore_errors=True)
    return None


def remove(repo: Repo, path: Path) -> None:
    """Remove one worktree whatever it holds, or its registration if the folder is gone."""
    git(repo.path, "worktree", "remove", "--force", "--force", str(path))


def remove_remains(repo: Repo, path: Path) -> None:
    """The same if it is registered at all, even if an earlier removal was cut off."""
    if is_registered(repo, path):
        shutil.rmtree(path, ignore_errors=True)
        remove(repo, path)


def git_dirs(repo: Repo) -> list[Path]:
    return [repo.common_dir, *sorted((repo.common_dir / "worktrees").glob("*"))]


def checked_out_at(repo: Repo, branch: str) -> Path | None:
    for path, attributes in _listed(repo).items():
        if f"branch {BRANCHES}{branch}" in attributes and path.is_dir():
            return path
    return None


def being_rebased(repo: Repo, branch: str) -> bool:
    """A rebase detaches HEAD, so no worktree lists the branch that it will move at its end."""
    return any(
        name.read_text(errors="surrogateescape").strip() == BRANCHES + branch
        for git_dir in git_dirs(repo)
        for name in git_dir.glob("rebase-*/head-name")
    )


def set_lock_reason(worktree: Repo, reason: str) -> None:
    """Git's own command cannot change a reason without unlocking first."""
    replace_file(worktree.git_dir / "locked", reason.encode())


def locked_for(repo: Repo, reason: str) -> list[Path]:
    return [path for path, attributes in _listed(repo).items() if f"locked {reason}" in attributes]


def paths(repo: Repo) -> list[Path]:
    """The main one first."""
    return list(_listed(repo))


def of_the_person(repo: Repo) -> dict[Path, str | None]:
    """Working trees other than ours, each with its commit if it is on no branch."""
    found = {}
    for path, lines in _listed(repo).items():
        if "bare" not in lines and not any(line.startswith("locked git gsd: ") for line in lines):
            head = (line.removeprefix("HEAD ") for line in lines if line.startswith("HEAD "))
            found[path] = next(head, None) if "detached" in lines else None
    return found


def is_registered(repo: Repo, path: Path) -> bool:
    return path in _listed(repo)


def _listed(repo: Repo) -> dict[Path, list[str]]:
    found: dict[Path, list[str]] = {}
    attributes: list[str] = []
    for line in git(repo.path, "worktree", "list", "--porcelain", "-z").fields:
        if line.startswith("worktree "):
            attributes = []
            found[Path(line.removeprefix("worktree "))] = attributes
        else:
            attributes.append(line)
    return found
