"""Copying a unit's own commits onto a target that was rewritten. No ref or file is touched."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from gsd_git.git.filtering import Original, Rewrite, write_copy
from gsd_git.git.objects import Entry
from gsd_git.git.run import GitError
from gsd_git.guards.commit_messages import Trailers, missing_from, with_trailers
from gsd_git.landing.dependencies.merging import Merge, merge_commits
from gsd_git.landing.dropped import dropped_commits, not_its_own
from gsd_git.landing.rewrite import on_no_other_branch
from gsd_git.model import Unit
from gsd_git.patterns import regex
from gsd_git.project.context import Context
from gsd_git.project.ownership import ownership_in
from gsd_git.store.holds import Hold, HoldKind
from gsd_git.store.records import WorkRecord

Relock = Callable[[Merge], None]
_ID = regex(rb"\b[0-9a-f]{7,40}\b")


@dataclass(frozen=True)
class Carry:
    """The work of `head`, merged with `tip` as if that had come after the dropped commits."""

    context: Context
    record: WorkRecord
    unit: Unit
    tip: str
    head: str
    dropped: Sequence[str]
    merge: Merge
    # Conflicts that need no agent, each with what the path is to have.
    settled: Mapping[str, Entry | None]

    @classmethod
    def of(
        cls, context: Context, record: WorkRecord, unit: Unit, tip: str, head: str, relock: Relock
    ) -> "Carry | None":
        """None if the branch has nothing that the target has dropped."""
        repo, objects = context.repo, context.repo.objects
        if not (dropped := dropped_commits(context, record, tip, head)):
            return None
        # With these as its parents, git takes what they changed for the target's to undo.
        target = objects.draft_commit(tip, [tip, *repo.independent(dropped)])
        merge = merge_commits(repo, target, head)
        owned = filter(ownership_in(context.planning, unit).forbids, merge.conflicts or ())
        links = record.children.keys() & set(merge.conflicts or ())
        settled = {path: objects.entry(tip, path) for path in (*owned, *links)}
        if unit.plan and unit.output in (merge.conflicts or ()):
            settled[unit.output] = objects.entry(head, unit.output)
        if not merge.conflicts_outside(settled):
            relock(merge)
        return cls(context, record, unit, tip, head, dropped, merge, settled)

    @property
    def has_conflict(self) -> bool:
        return self.merge.conflicts_outside(self.settled)

    @property
    def conflicts(self) -> list[str]:
        return [path for path in self.merge.conflicts or () if path not in self.settled]

    def copy(self, trailers: Trailers) -> dict[str, str]:
        """Gives each commit's copy. Those leave out any path that conflicts. Raises Hold."""
        repo, dropped = self.context.repo, set(self.dropped)
        commits = Rewrite(repo, self.tip, self.head).commits
        others = self._of_other_branches([each for each in commits if each.id not in dropped])
        copies = dict.fromkeys([self.head, *dropped], self.tip)
        own: dict[str, str] = {}
        for commit in commits:
            is_tangled = commit.id in dropped and any(each in own for each in commit.parents)
            if is_tangled or (commit.id in others and not dropped.isdisjoint(commit.parents)):
                raise Hold.because(
                    f"{self.context.target} was rewritten, and the commits that it dropped cannot "
                    "be parted from the others on this branch",
                    HoldKind.FRESH,
                )
            if commit.id in others:  # They stay as they are, for the rule that asks about them.
                copies[commit.id] = commit.id
            elif commit.id not in dropped:
                parents = [copies.get(each, self.tip) for each in commit.parents] or [self.tip]
                # Or landing would copy it again, and the summary would cite a commit that is gone.
                if missing_from(commit.message, trailers):
                    commit = commit._replace(message=with_trailers(commit.message, trailers))
                copies[commit.id] = own[commit.id] = self._copy(commit, parents, own)
        return {self.head: copies[self.head], **own}

    def _of_other_branches(self, commits: Sequence[Original]) -> set[str]:
        unknown = {commit.id for commit in not_its_own(self.context, self.record, commits)}
        return unknown and unknown - on_no_other_branch(self.context.repo, self.tip, self.head)

    def _copy(self, commit: Original, parents: list[str], copies: Mapping[str, str]) -> str:
        repo, tree = self.context.repo, self._tree_for(commit.id, copies)
        if len(parents) > 1:
            needed = repo.independent(parents)
            parents = [parent for parent in dict.fromkeys(parents) if parent in needed]
            if len(parents) == 1 and tree == repo.objects.tree_id(parents[0]):
                return parents[0]  # It only merged the target.
        try:
            return write_copy(repo, commit, tree, parents, commit.message)
        except GitError as error:
            reason = f"git could not make or sign a copy of the commits of {self.unit.id}"
            raise Hold.because(reason, HoldKind.LAND, error.stderr) from error

    def _tree_for(self, commit: str, copies: Mapping[str, str]) -> str:
        """All the work up to this commit, so that a conflict that was resolved later stays so."""
        repo, objects, output = self.context.repo, self.context.repo.objects, self.unit.output
        left_out = {path: objects.entry(self.tip, path) for path in self.conflicts}
        tree = final = objects.edit(self.merge.tree, {**self.settled, **left_out})
        if commit != self.head:
            tree, conflicts = repo.merge_trees(self.merge.ours, commit)
            changed = {change.path for change in objects.changes(self.tip, tree)}
            paths = {*(conflicts or ()), *left_out, *changed.intersection(self.merge.written)}
            tree = objects.edit(tree, {path: objects.entry(final, path) for path in paths})
        entry = objects.entry(tree, output)
        if entry and entry.is_file and entry != objects.entry(self.tip, output):
            text = objects.write_file(with_new_ids(objects.blob(entry.id), copies))
            tree = objects.edit(tree, {output: entry._replace(id=text.id)})
        return tree


def with_new_ids(text: bytes, copies: Mapping[str, str]) -> bytes:
    """Where it cites a commit that was copied, it cites the copy, as briefly."""
    by_start = {old[:7]: old for old in copies}

    def new_id(match: re.Match[bytes]) -> bytes:
        cited = os.fsdecode(match[0])
        old = by_start.get(cited[:7], "")
        return copies[old][: len(cited)].encode() if old.startswith(cited) else match[0]

    return _ID.sub(new_id, text) if copies else text
