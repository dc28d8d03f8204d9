"""What a range's commit messages record. A squash has several records, anywhere in its message."""

import re
from dataclasses import replace
from functools import cached_property

from gsd_git.ci.commit_range import CommitRange
from gsd_git.git.log import Commit
from gsd_git.git.run import git
from gsd_git.guards.commit_messages import (
    CHECK,
    LANDED,
    LANDED_CHECK,
    LANDED_NOTE,
    LANDING,
    NOTE,
    PLAN_FILE,
    UNDOES,
    WORK,
)
from gsd_git.guards.quoted_trailers import Block, blocks_in

ACCEPTED = "Accepted: "


class Messages:
    def __init__(self, span: CommitRange) -> None:
        self._span = span
        form = "--format=%H%n%P%n%s%n%b"
        options = ("-z", "--no-show-signature", "--encoding=UTF-8", "--topo-order", form)
        # Both are newest first. A commit has the trailers of all its records.
        self.commits: list[Commit] = []
        self.records: list[Commit] = []
        self._texts: dict[str, str] = {}
        for entry in git(span.repo.path, "log", *options, f"{span.base}..{span.head}", "--").fields:
            id, parents, subject, body = entry.replace("\r\n", "\n").split("\n", 3)
            commit = Commit(id, parents.split(), subject, {})
            self._texts[id] = f"{subject}\n{body}"
            records = [_record(commit, each) for each in blocks_in(self._texts[id])]
            for record in reversed(records):
                for key, values in record.trailers.items():
                    commit.trailers.setdefault(key, []).extend(values)
            self.commits.append(commit)
            self.records += records

    @cached_property
    def landings(self) -> dict[str, Commit]:
        """The last record of landing or undoing each unit, by its plan's path or its key."""
        by_unit: dict[str, list[Commit]] = {}
        for record in self.records:
            if any(map(record.values, (LANDING, LANDED, UNDOES, CHECK, NOTE))):
                keys = record.values(PLAN_FILE) or record.values(WORK) or [record.id]
                by_unit.setdefault(keys[0], []).append(record)
        # A state commit only repeats the merge before it, which a rebase drops.
        return {
            key: older[0] if last.values(LANDED) and older and older[0].values(LANDING) else last
            for key, (last, *older) in by_unit.items()
        }

    @cached_property
    def last_about(self) -> dict[str, Commit]:
        """The last commit that landed or undid each plan, by its path."""
        return {path: each for each in reversed(self.commits) for path in each.values(PLAN_FILE)}

    @cached_property
    def undone(self) -> set[str]:
        undos = (record for record in self.records if record.values(UNDOES))
        return {path for record in undos for path in record.values(PLAN_FILE)}

    def saying(self, words: str) -> str | None:
        """The last commit whose message has them. A squash quotes the subjects of its commits."""
        said = re.compile(rf"{re.escape(words)}(?![\w.]?\w)")
        return next((id for id, text in self._texts.items() if said.search(text)), None)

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


def _record(commit: Commit, block: Block) -> Commit:
    """What a state commit repeats of a landing is given the keys that the landing had."""
    if LANDED in block:
        key = block[LANDED][0].partition(" ")[2]
        block = {
            LANDED: block[LANDED],
            PLAN_FILE if key.lower().endswith(".md") else WORK: [key],
            CHECK: block.get(LANDED_CHECK, []),
            NOTE: block.get(LANDED_NOTE, []),
        }
    return replace(commit, trailers={key.lower(): values for key, values in block.items()})
