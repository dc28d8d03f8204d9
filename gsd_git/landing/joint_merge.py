"""One trial merge in each repository, holding no unit without those that it needs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from gsd_git.landing.groups import Groups
from gsd_git.landing.judge import VettedWork
from gsd_git.landing.merge import Merger, TrialMerge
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
            for work in works:
                if work not in incomplete:
                    by_place.setdefault(work.place, []).append(work)
            trials = {place: self.of[place].merge(own) for place, own in by_place.items()}
            conflicts = {
                w: hold for trial in trials.values() for w, hold in trial.conflicts.items()
            }
            merged = [work for trial in trials.values() for work in trial.merged]
            if not (found := self.groups.incomplete(merged)):
                break
            incomplete |= found
        trials = {place: trial for place, trial in trials.items() if trial.merged}
        commits = {**self.tips, **{place: trial.commit for place, trial in trials.items()}}
        return JointMerge(trials, commits, merged, incomplete | conflicts)

    def pin(self) -> None:
        for merger in self.of.values():
            merger.pin()
