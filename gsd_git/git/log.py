"""Commits with their trailers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from gsd_git.git.repo import Repo
from gsd_git.git.run import git

_OPTIONS = ("-z", "--no-show-signature", "--encoding=UTF-8", "--topo-order")


@dataclass(frozen=True)
class Commit:
    id: str
    parents: list[str]
    subject: str
    trailers: dict[str, list[str]]

    def values(self, key: str) -> list[str]:
        return self.trailers.get(key.lower(), [])


def read_log(repo: Repo, *args: str, stdin: str = "") -> list[Commit]:
    form = "--format=%H%n%P%n%s%n%(trailers:only,unfold)"
    commits = []
    for entry in git(repo.path, "log", *_OPTIONS, form, *args, "--", stdin=stdin).fields:
        id, parents, subject, *lines = entry.split("\n")
        trailers: dict[str, list[str]] = {}
        for line in lines:
            if line:
                key, _, value = line.partition(": ")
                trailers.setdefault(key.lower(), []).append(value)
        commits.append(Commit(id, parents.split(), subject, trailers))
    return commits


class Logged(NamedTuple):
    id: str
    parents: list[str]
    author: str
    message: str
    # The old and the new path of each file that it added, removed or moved. A merge has none.
    files: list[tuple[str | None, str | None]]


def read_messages(repo: Repo, pathspecs: list[str], *args: str) -> Iterator[Logged]:
    """Every commit, each before its parents, with what it did to the files that match."""
    every = ("--full-history", "--sparse", "--root", "--no-follow", "--format=%H %P%n%ae%n%B")
    files = ("--name-status", "--find-renames", "--no-relative")
    fields = iter(git(repo.path, "log", *_OPTIONS, *every, *files, *args, "--", *pathspecs).fields)
    commit = None
    for field in fields:
        status = field.lstrip("\n")
        if "\n" in status:
            if commit:
                yield commit
            ids, author, message = status.split("\n", 2)
            commit = Logged(ids[:40], ids.split()[1:], author, message, [])
        elif commit and status:
            path = next(fields)
            if status[0] == "R":
                commit.files.append((path, next(fields)))
            elif status in "AD":
                commit.files.append((None, path) if status == "A" else (path, None))
    if commit:
        yield commit
