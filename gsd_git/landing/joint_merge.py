"""One trial merge in each repository, holding no unit without those that it needs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from gsd_git.git.objects import link_to
from gsd_git.landing.groups import Groups
from gsd_git.landing.judge import VettedWork
from gsd_git.landing.merge import Merger, TrialMerge
from gsd_git.project.children import Child, inside
from gsd_git.store.holds import Hold


@dataclass(frozen=True)
class JointMerge:
    # By place, for the repositories that it changes.
    of: Mapping[str, TrialMerge]
    # By place, for all of them.
    commits: Mapping[str, str]
    merged: list[VettedWork]
    left_out: Mapping[VettedWork, Hold]


class JointMerger:
    def __init__(
        self, tips: Mapping[str, str], mergers: Mapping[str, Merger], groups: Groups
    ) -> None:
        self.tips = tips
        self.of = mergers
        self.groups = groups

    def merge(self, works: Iterable[VettedWork]) -> JointMerge:
        works = list(works)
        incomplete: dict[VettedWork, Hold] = {}
        while True:
            by_place: dict[str, list[VettedWork]] = {}
            for part in (part for work in works if work not in incomplete for part in work.parts):
                by_place.setdefault(part.place, []).append(part)
            trials = {place: self.of[place].merge(own) for place, own in by_place.items()}
            conflicts = {
                w: hold for trial in trials.values() for w, hold in trial.conflicts.items()
            }
            merged = [
                w for trial in trials.values() for w in trial.merged if w.record.top is w.record
            ]
            if not (found := self._first_in_part(conflicts) or self.groups.incomplete(merged)):
                break
            incomplete |= found
        trials = {place: trial for place, trial in trials.items() if trial.merged}
        self._link(trials)
        commits = {**self.tips, **{place: trial.commit for place, trial in trials.items()}}
        return JointMerge(trials, commits, merged, incomplete | conflicts)

    def _first_in_part(self, conflicts: Mapping[VettedWork, Hold]) -> dict[VettedWork, Hold]:
        """The first that merges only in some repositories. Others may clash with it alone."""
        in_order = (work for merger in self.of.values() for work in merger.order)
        for work in in_order if conflicts else ():
            if work.shares and (failed := [part for part in work.parts if part in conflicts]):
                holds = (inside(part.context, conflicts[part]) for part in failed)
                return {work: Hold(*(reason for hold in holds for reason in hold.reasons))}
        return {}

    def _link(self, trials: Mapping[str, TrialMerge]) -> None:
        """Point each parent at its children's trials, the innermost first."""
        for place in sorted(trials, reverse=True):
            child = next(iter(trials[place].merged)).context
            if isinstance(child, Child) and child.link_in(
                (outer := trials[child.parent.place]).commit
            ):
                link = {child.path: link_to(trials[place].commit)}
                outer.commit = self.of[child.parent.place].variant(outer, link)

    def pin(self) -> None:
        for merger in self.of.values():
            merger.pin()
