"""The commits that the orchestrator itself makes."""

from collections.abc import Iterable, Sequence

from gsd_git.config import Config
from gsd_git.git.repo import Repo
from gsd_git.git.run import git
from gsd_git.guards import trailers
from gsd_git.guards.trailers import Thread


def describe(
    config: Config, kind: str, scope: str, what: str, threads: Iterable[Thread], body: str = ""
) -> str:
    return trailers.message(f"{kind}({scope}): {what}", body, threads)


def write_commit(repo: Repo, tree: str, parents: Sequence[str], message: str) -> str:
    """`commit-tree` pays no heed to `commit.gpgSign`, so we do."""
    sign = ["-S"] if repo.flag("commit.gpgSign") else []
    links = [word for parent in parents for word in ("-p", parent)]
    args = ("commit-tree", *sign, *links, tree)
    return git(repo.path, *args, stdin=message, terminal=bool(sign)).line
