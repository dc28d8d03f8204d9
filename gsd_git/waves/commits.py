"""The commits that the orchestrator itself makes."""

from collections.abc import Sequence

from gsd_git.git.repo import Repo
from gsd_git.git.run import git


def write_commit(repo: Repo, tree: str, parents: Sequence[str], message: str) -> str:
    """`commit-tree` pays no heed to `commit.gpgSign`, so we do."""
    sign = ["-S"] if repo.flag("commit.gpgSign") else []
    links = [word for parent in parents for word in ("-p", parent)]
    args = ("commit-tree", *sign, *links, tree)
    return git(repo.path, *args, stdin=message, terminal=bool(sign)).line
