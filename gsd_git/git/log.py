"""Commits with their trailers."""

from dataclasses import dataclass

from gsd_git.git.repo import Repo
from gsd_git.git.run import git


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
    options = ("-z", "--no-show-signature", "--encoding=UTF-8", "--topo-order", form)
    commits = []
    for entry in git(repo.path, "log", *options, *args, "--", stdin=stdin).fields:
        id, parents, subject, *lines = entry.split("\n")
        trailers: dict[str, list[str]] = {}
        for line in lines:
            if line:
                key, _, value = line.partition(": ")
                trailers.setdefault(key.lower(), []).append(value)
        commits.append(Commit(id, parents.split(), subject, trailers))
    return commits
