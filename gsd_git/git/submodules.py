"""What is in a working tree's submodules, and giving a worktree those that the checkout has."""

import shutil
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from gsd_git.git.repo import Repo
from gsd_git.git.run import git


def declared(repo: Repo, tree: str) -> list[str]:
    """The paths in `.gitmodules` at which the tree points at a commit."""
    if not (file := repo.objects.entry(tree, ".gitmodules")):
        return []
    entries = {path: repo.objects.entry(tree, path) for path in _paths_in(repo.path, file.id)}
    return [path for path, entry in entries.items() if entry and entry.is_submodule]


@lru_cache(maxsize=256)
def _paths_in(root: Path, blob: str) -> list[str]:
    asked = ("config", "-z", f"--blob={blob}", "--get-regexp", r"^submodule\..*\.path$")
    return [field.partition("\n")[2].rstrip("/") for field in git(root, *asked, ok=None).fields]


def _recorded(root: Path) -> dict[str, str]:
    if not (root / ".gitmodules").exists():
        return {}
    entries = (line.partition("\t") for line in git(root, "ls-files", "--stage", "-z").fields)
    return {path: info.split()[1] for info, _, path in entries if info.startswith("160000")}


def all_ignored(repo: Repo) -> Iterator[str]:
    """Ignored paths, with those in submodules, of which git's status says nothing."""
    yield from repo.status(ignored=True).ignored
    for path in _recorded(repo.path):
        if (repo.path / path / ".git").exists() and not (repo.path / path).is_symlink():
            yield from (f"{path}/{each}" for each in all_ignored(Repo.open(repo.path / path)))


def has_unpushed(git_dir: Path) -> bool:
    """True as well if git cannot tell."""
    location = (f"--git-dir={git_dir}", "--work-tree=.")
    unpushed = ("--all", "--not", "--remotes", "--tags")
    found = git(Path("/"), *location, "rev-list", "-1", *unpushed, ok=None)
    return bool(found.code or found.out)


def populate(checkout: Path, worktree: Path) -> None:
    """It needs no network, and finds commits that were never pushed. Older contents go."""
    for path, commit in _recorded(worktree).items():
        source, folder = checkout / path, worktree / path
        if not (source / ".git").exists():
            continue
        shutil.rmtree(folder, ignore_errors=True)
        options = ("--quiet", "--no-checkout", "--origin=origin", "--")
        config = {"protocol.file.allow": "always"}
        git(worktree, "clone", *options, str(source), path, config=config)
        if url := git(source, "config", "remote.origin.url", ok=(0, 1)).line:
            git(folder, "config", "remote.origin.url", url)
        if git(folder, "cat-file", "-e", commit, ok=None).code:
            git(folder, "fetch", "--quiet", "origin")
        git(folder, "checkout", "--quiet", "--detach", commit)
        # So that this commit is not later taken for one that exists only here.
        git(folder, "update-ref", "refs/remotes/checkout/start", commit)
        populate(source, folder)
