"""What a range's commit messages record. A squash has several records, anywhere in its message."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from textwrap import dedent

from gsd_git.ci.commit_range import CommitRange
from gsd_git.git.log import Commit
from gsd_git.git.run import git
from gsd_git.guards.commit_messages import CHECK, LANDING, NOTE, PLAN_FILE, UNDOES, WORK

ACCEPTED = "Accepted: "
_TRAILER = re.compile(r"(?m)^(GSD-[\w-]+): (.*(?:\n .+)*)")


class Messages:
    def __init__(self, span: CommitRange) -> None:
        self._span = span
        form = "--format=%H%n%P%n%s%n%b"
        options = ("-z", "--no-show-signature", "--encoding=UTF-8", "--topo-order", form)
        # Both are newest first. A commit has the trailers of all its records.
        self.commits: list[Commit] = []
        self.records: list[Commit] = []
        for entry in git(span.repo.path, "log", *options, f"{span.base}..{span.head}", "--").fields:
            id, parents, subject, body = entry.replace("\r\n", "\n").split("\n", 3)
            commit = Commit(id, parents.split(), subject, {})
            records = [replace(commit, trailers=each) for each in _trailers_in(body)]
            for record in records:
                for key, values in record.trailers.items():
                    commit.trailers.setdefault(key, []).extend(values)
            self.commits.append(commit)
            # `git merge --squash` lists the newest first, and a forge the oldest.
            self.records += records if "\n    GSD-" in body else reversed(records)

    @cached_property
    def landings(self) -> dict[str, Commit]:
        """The last record of landing or undoing each unit, by its plan's path or its key."""
        found: dict[str, Commit] = {}
        for record in self.records:
            if any(map(record.values, (LANDING, UNDOES, CHECK, NOTE))):
                keys = record.values(PLAN_FILE) or record.values(WORK) or [record.id]
                found.setdefault(keys[0], record)
        return found

    @cached_property
    def plan_files(self) -> set[str]:
        """The plans that landed or were undone. This outlasts a rebase, which drops merges."""
        return {path for commit in self.commits for path in commit.values(PLAN_FILE)}

    @cached_property
    def _accepted(self) -> list[tuple[str, Commit]]:
        notes = ((note, record) for record in self.records for note in record.values(NOTE))
        return [(note, record) for note, record in notes if note.startswith(ACCEPTED)]

    def accepts(self, lead: str, name: str, path: str | None, commit: str | None = None) -> bool:
        """Whether a hold for `lead name` was accepted. What `commit` brought later was not."""
        repo, named = self._span.repo, re.compile(rf" {re.escape(name)}(?=,| \(|$)")
        for note, record in self._accepted:
            is_later = commit and not repo.is_ancestor(commit, record.id)
            if is_later or not note.startswith(ACCEPTED + lead):
                continue
            if named.search(note):
                return True
            # A long list is cut short, and then stands for all the files that its landing changed.
            if note.endswith("…") and path and record.parents:
                old, new = (repo.objects.entry(id, path) for id in (record.parents[0], record.id))
                if old != new:
                    return True
        return False


def _trailers_in(body: str) -> Iterator[dict[str, list[str]]]:
    """Ours, for each paragraph that has some."""
    for paragraph in re.split(r"\n[ \t]*\n", body):
        found: dict[str, list[str]] = {}
        for key, value in _TRAILER.findall(dedent(paragraph)):
            found.setdefault(key.lower(), []).append(" ".join(value.split()))
        if found:
            yield found
