"""Running the gates on work that is finished, while the rest of its wave is not."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from threading import Event

from gsd_git.agents.registry import Roles
from gsd_git.checks.checker import Checker
from gsd_git.errors import GsdError, Interrupted
from gsd_git.landing.groups import Groups
from gsd_git.landing.joint_merge import JointMerger
from gsd_git.landing.judge import VettedWork
from gsd_git.landing.member import Member
from gsd_git.landing.merge import Merger
from gsd_git.landing.trial_checks import TrialChecks
from gsd_git.store.holds import Hold
from gsd_git.store.records import WorkRecord


class _NoFile:
    def write(self, record: WorkRecord) -> None:
        pass

    def delete(self) -> None:
        pass


def check_early(
    checker: Checker, roles: Roles, offer: Mapping[Member, Sequence[WorkRecord]], stop: Event
) -> None:
    """All that comes of it is that passes are remembered. Landing reports what is wrong."""
    trees, now = checker.trees, datetime.now().astimezone()
    with suppress(Interrupted, Hold, GsdError, OSError), trees.stopping_on(stop), trees.turn():
        tips, works, mergers = trees.tips(), [], {}
        for member, records in offer.items():
            context, tip = member.context, tips[member.context.place]
            works += (own := _vetted(member, records, tip))
            mergers[context.place] = Merger(context, roles, member.relocker, tip, own, now)
        merger = JointMerger(tips, mergers, Groups(trees.members, works))
        if not stop.is_set() and (trial := merger.merge(works)).merged:
            TrialChecks(merger, checker, (), accept=False).check_early(trial)


def _vetted(member: Member, records: Sequence[WorkRecord], tip: str) -> list[VettedWork]:
    """Those that the hold rules let through. The rules write on a copy of each record."""
    context, works = member.context, []
    project = context.layout.load(context.files.at(tip), context.config)
    for record in records:
        # Judging any other may make commits, or write on a child's record.
        if record.base == tip and not record.children:
            with suppress(Hold):
                copy = replace(record, file=_NoFile(), notes=[])
                works.append(member.judge.vet(copy, tip, project))
    return works
