"""Trial merges, made of objects alone. No branch, index or working tree is touched."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from gsd_git.agents.registry import Roles
from gsd_git.git.objects import Entry
from gsd_git.git.run import git
from gsd_git.landing.dependencies.merging import merge_commits
from gsd_git.landing.dependencies.relock import Relocker
from gsd_git.landing.judge import VettedWork
from gsd_git.landing.name_clashes import new_clashes
from gsd_git.landing.tracking import landing_patch
from gsd_git.project.children import Child
from gsd_git.project.context import Context
from gsd_git.storage import REFS
from gsd_git.store.holds import Hold
from gsd_git.wording import listing


@dataclass
class TrialMerge:
    """Plans merged one after another onto the target, then the state files brought up to date."""

    # A draft commit of the final tree.
    commit: str
    # The tree after each plan.
    merged: dict[VettedWork, str] = field(default_factory=dict)
    conflicts: dict[VettedWork, Hold] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    # What code did to merge each plan, beyond what git does.
    repairs: dict[VettedWork, list[str]] = field(default_factory=dict)


class _Step(NamedTuple):
    commit: str
    repairs: list[str]


def trial_ref(context: Context) -> str:
    return f"{REFS}trial/{context.store.scope}"


def pin(context: Context, drafts: Iterable[str]) -> None:
    """Keep them reachable. A check takes long, and `git gc` may run meanwhile."""
    pinned = context.repo.objects.draft_commit(context.tip(), sorted(drafts))
    git(context.repo.path, "update-ref", trial_ref(context), pinned)


def unpin(context: Context) -> None:
    if pinned := context.repo.resolve(trial_ref(context)):
        context.repo.delete_ref(trial_ref(context), pinned)


def start_for(work: VettedWork, ours: str) -> str | None:
    """What it is merged onto: `ours`, unless it moves a submodule. None if the two moves clash."""
    repo, moved_to = work.context.repo, work.submission.moved_to
    if not moved_to:
        return ours
    if ours == work.record.base or repo.is_ancestor(ours, moved_to):
        return moved_to
    is_forward = repo.is_ancestor(work.record.base, moved_to)
    return (
        ours
        if not work.is_only_a_move or (is_forward and repo.is_ancestor(moved_to, ours))
        else None
    )


class Merger:
    def __init__(
        self,
        context: Context,
        roles: Roles,
        relocker: Relocker,
        tip: str,
        order: Sequence[VettedWork],
        now: datetime,
    ) -> None:
        self._context = context
        self._objects = context.repo.objects
        self._roles = roles
        self._relocker = relocker
        self.order = order
        self._now = now
        self._steps: dict[tuple[str, VettedWork], _Step | Hold] = {}
        self._drafts = {work.permitted for work in order}
        self.tip = tip

    def merge(self, works: Iterable[VettedWork]) -> TrialMerge:
        """Always in plan order, so that the same plans give the same tree."""
        trial = TrialMerge(self.tip)
        for work in sorted(works, key=self.order.index):
            step = (trial.commit, work)
            if step not in self._steps:
                self._steps[step] = self._merge(trial, work)
            if isinstance(result := self._steps[step], Hold):
                trial.conflicts[work] = result
            else:
                trial.commit, trial.repairs[work] = result
                trial.merged[work] = self._objects.tree_id(trial.commit)
        if trial.merged:
            if not isinstance(self._context, Child):
                self._add_state(trial)
            self._drafts.add(trial.commit)
        return trial

    def variant(self, trial: TrialMerge, edits: Mapping[str, Entry | None]) -> str:
        """A draft commit of the trial's tree with these paths changed."""
        draft = self._objects.draft_commit(self._objects.edit(trial.commit, edits), [trial.commit])
        self._drafts.add(draft)
        return draft

    def pin(self) -> None:
        pin(self._context, self._drafts)

    def _merge(self, trial: TrialMerge, work: VettedWork) -> _Step | Hold:
        objects, ours, unit = self._objects, start_for(work, trial.commit), work.unit
        if ours is None:
            others = listing(other.unit.id for other in trial.merged) or "other work"
            return Hold.because(f"it and {others} move the submodule to different commits")
        if work.is_only_a_move:
            return _Step(ours, [])
        merge = merge_commits(self._context.repo, ours, work.permitted)
        # Git follows renames, which can carry a change into an owned path after all.
        changes = objects.changes(ours, merge.tree)
        settled = {each.path: each.old for each in changes if work.ownership.forbids(each.path)}
        if work.summary:
            settled[unit.output] = work.summary
        if not merge.conflicts_outside(settled):
            self._relocker.relock(merge, on_start=self.pin)
        if merge.conflicts_outside(settled):
            paths = [path for path in merge.conflicts or () if path not in settled]
            rivals = [other.unit.id for other in trial.merged if self._touches(other, paths)]
            text = (
                f"it conflicts with {listing(rivals) or self._context.target} in {listing(paths)}"
            )
            return Hold.because(merge.with_causes(text), evidence=merge.output)
        tree = objects.edit(merge.tree, settled)
        added = [each.path for each in changes if each.old is None]
        # A clash that it has with the target alone has been accepted.
        if clashes := new_clashes(objects, tree, added, [ours, work.submission.names_with_target]):
            paths = [path for clash in clashes for path in clash]
            rivals = [other.unit.id for other in trial.merged if self._touches(other, paths)]
            return Hold.because(
                f"it and {listing(rivals) or self._context.target} add names that differ only in "
                f"case: {listing(map(' and '.join, clashes))}"
            )
        return _Step(objects.draft_commit(tree, [ours, work.permitted]), merge.notes)

    def _touches(self, work: VettedWork, paths: Sequence[str]) -> bool:
        base, head = work.submission.base, work.submission.head
        return any(self._objects.entry(base, p) != self._objects.entry(head, p) for p in paths)

    def _add_state(self, trial: TrialMerge) -> None:
        context, objects = self._context, self._objects
        outputs = {path: content for work in trial.merged for path, content in work.outputs.items()}
        files = context.files.at(trial.commit, outputs)
        units = [work.unit for work in trial.merged]
        patch = landing_patch(context, self._roles, files, units, self._now)
        trial.notes = patch.notes
        if (tree := context.files.tree_with(trial.commit, patch)) != objects.tree_id(trial.commit):
            trial.commit = objects.draft_commit(tree, [trial.commit])
