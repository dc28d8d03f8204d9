"""The finished plans that a member's base branch lacks, and how they are tied to other members'."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from gsd_git.guards.commit_messages import PLAN_FILE
from gsd_git.model import Plan, Progress, Project
from gsd_git.project.children import descendants
from gsd_git.project.context import Context
from gsd_git.project.history import History, history_of
from gsd_git.project.joint_changes import change_ids
from gsd_git.project.loading import load_alone
from gsd_git.project.member_plans import MemberIndex
from gsd_git.project.periods import Period, periods
from gsd_git.workflow.merge_order import Ties


class Unmerged(NamedTuple):
    context: Context
    # With the phases of closed milestones too, since plans may name those.
    project: Project
    # Each with the joint changes that it landed in.
    plans: dict[Plan, list[str]]

    @property
    def is_tied(self) -> bool:
        return any(changes or plan.references for plan, changes in self.plans.items())


def unmerged(context: Context, base: str | None) -> Unmerged:
    """With no commit of the base to go by, every finished plan counts."""
    every, repo = periods(context), context.repo
    open_ = [
        period
        for period in every
        if not (base and period.closed_by and repo.is_ancestor(period.closed_by, base))
    ]
    on_base = History(context, base, None) if base else None
    histories = [history_of(each) for each in (context, *descendants(context))]
    plans = {}
    for period in open_:
        for plan in (each for each in period.project.plans if each.progress is Progress.DONE):
            if not (base and on_base and _is_on(base, on_base, period, plan)):
                entries = (entry for each in histories for entry in each.mentioning(plan.path))
                plans[plan] = change_ids(entries, PLAN_FILE, [plan.path])
    phases = tuple(phase for period in open_ for phase in period.project.phases)
    return Unmerged(context, replace(every[0].project, phases=phases), plans)


def _is_on(base: str, history: History, period: Period, plan: Plan) -> bool:
    context, summary = period.context, period.where(plan.summary_path)
    there = context.repo.objects.entry(base, summary)
    if there:
        return there == context.repo.objects.entry(context.tip(), summary)
    return history.of_plan(plan) is not None


def ties_among(members: Iterable[Unmerged]) -> dict[str, Ties]:
    by_place: Mapping[str, Unmerged] = {each.context.place: each for each in members}
    index = MemberIndex([(each.context, each.project) for each in by_place.values()], load_alone)
    ties = {place: Ties() for place in by_place}
    for place, member in by_place.items():
        for plan, changes in member.plans.items():
            for id in changes:
                ties[place].changes.setdefault(id, set())
            for name in plan.references:
                for other, theirs in index.named(place, [name]):
                    if (
                        other == place
                        or other not in by_place
                        or theirs not in by_place[other].plans
                    ):
                        continue
                    ties[place].needs.add(other)
                    if name in plan.lands_with:
                        ties[other].needs.add(place)
                    for id in {*changes} & {*by_place[other].plans[theirs]}:
                        ties[place].changes[id].add(other)
    return ties
