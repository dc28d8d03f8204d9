"""Letting a linked worktree reach what a filter keeps in the git dir, such as git-crypt's keys."""

import os
import re
from pathlib import Path

from gsd_git.git.repo import Repo
from gsd_git.git.run import git, nul_separated
from gsd_git.patterns import regex

# Git's own and ours, and the stores of filters that find the common git dir by themselves.
_NOT_SHARED = regex(
    r"[A-Z_]+|gsd.*|config.*|hooks.*|index.*|annex|branches|commondir|description|gitdir|info|lfs"
    r"|locked|logs|modules|objects|packed-refs|refs|reftable|shallow|worktrees"
)


def share(git_dir: Path, worktree: Repo) -> None:
    """Whatever a filter's name or command names, in `git_dir` or else in the common one.

    Each file gets a link of its own. So no key is copied, locking the checkout leaves none behind,
    and `git-crypt lock` in the worktree deletes only a link.
    """
    homes = dict.fromkeys((git_dir, worktree.common_dir))
    found = [path for home in homes for path in home.iterdir()]
    found = [path for path in found if not _NOT_SHARED.fullmatch(path.name)]
    if not found:
        return
    settings = " ".join(" ".join(setting) for setting in worktree.settings(r"^filter\."))
    words = {*re.findall(r"[\w.-]+", settings), *re.findall(r"[\w-]+", settings)}
    is_new = False
    for top in (path for path in found if path.name in words):
        for file in filter(Path.is_file, (top, *top.rglob("*"))):
            link = worktree.git_dir / file.relative_to(top.parent)
            if not os.path.lexists(link):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(os.path.relpath(file.resolve(), link.parent))
                is_new = True
    if is_new and (worktree.git_dir / "index").exists():
        _check_out_again(worktree)


def _check_out_again(worktree: Repo) -> None:
    """Files that were checked out with no key, and would now be encrypted twice."""
    drivers = {key.split(".")[1] for key, _ in worktree.settings(r"^filter\..*\.smudge$")} - {"lfs"}
    specs = [f":(attr:filter={name})" for name in drivers if re.fullmatch(r"[\w-]+", name)]
    entries = git(worktree.path, "ls-files", "-sz", "--", *specs).fields if specs else []
    stale = []
    for info, _, path in (entry.partition("\t") for entry in entries):
        file, (_, id, stage) = worktree.path / path, info.split()
        if stage == "0" and file.is_file() and file.read_bytes() == worktree.objects.blob(id):
            file.unlink()
            stale.append(path)
    git(worktree.path, "checkout-index", "-uz", "--stdin", stdin=nul_separated(stale))
