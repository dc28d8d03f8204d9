"""What has landed in each member of a workspace, and what of that is undone only together.

A project that is in no workspace is its only member.
"""

from collections.abc import Collection, Container, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache

from gsd_git.errors import GsdError, InputError
from gsd_git.git.run import git
from gsd_git.guards.commit_messages import CHANGE, PLAN_FILE, UNDOES, WORK
from gsd_git.landing.last_landing import last_landing, latest_work, unsure
from gsd_git.landing.reversals import Reversals, dependents, undo_command
from gsd_git.landing.work import Work
from gsd_git.model import Progress
from gsd_git.project.context import Context
from gsd_git.project.history import History
from gsd_git.project.member_plans import MemberPlan
from gsd_git.project.workspace_plans import WorkspacePlans
from gsd_git.wording import listing
from gsd_git.workspaces.joint import naming

# By member.
Works = Mapping[str, Sequence[Work]]


def within(place: str) -> AbstractContextManager[None]:
    return naming(place) if place else nullcontext()


class LandedWork:
    def __init__(self, contexts: Sequence[Context]) -> None:
        self.contexts = {each.place: each for each in contexts}
        self._plans = WorkspacePlans.of(contexts)
        # A member's history is read only if it is asked about.
        self.of = cache(self._of)

    def _of(self, place: str) -> Reversals:
        return Reversals(self.contexts[place], self._plans.project(place))

    def last(self) -> Works:
        """The last landing, in every member that it moved. Raises GsdError if it cannot be sure."""
        latest = {}
        for place in self.contexts:
            with within(place):
                if work := latest_work(self.of(place))[0]:
                    latest[place] = work
        if not latest:
            return {}
        times = {place: self._time_ns(place, work) for place, work in latest.items()}
        lead = max(times, key=times.__getitem__)
        newest = latest[lead]
        found = self.of_change(newest.change) if newest.change else {lead: [newest]}
        last, is_sure = {}, True
        for place, own in found.items():
            with within(place):
                last[place] = last_landing(self.of(place))
            is_sure = is_sure and all(work in last[place] for work in own)
        # Without a note of our own there are only the commits' dates, which a squash resets.
        rivals = {
            place: [work]
            for place, work in latest.items()
            if place not in found and not newest.replaced
            if work.replaced or newest.squash or times[place] == times[lead]
        }
        if rivals or not is_sure:
            names = [name for each in (found, last, rivals) for name in self.names(each)]
            raise unsure(self.contexts[lead], dict.fromkeys(names))
        return last

    def _time_ns(self, place: str, work: Work) -> int:
        if work.replaced:
            return work.replaced.time_ns
        if not work.landed:
            return 0
        asked = ("log", "-1", "--no-show-signature", "--format=%at", work.landed.newest.id)
        return int(git(self.contexts[place].repo.path, *asked).line) * 10**9

    def names(self, works: Works) -> list[str]:
        return [self.contexts[p].full_name(work.unit.id) for p in works for work in works[p]]

    def still_landed(self, changes: Container[str | None]) -> Works:
        found = {
            place: [work for work in self.of(place).works if work.change and work.change in changes]
            for place in self.contexts
        }
        return {place: works for place, works in found.items() if works}

    def of_change(self, id: str) -> Works:
        """All that `undo` has not taken back yet. Raises GsdError unless that is all there."""
        found = self.still_landed([id])
        written = {place: _landed_by(self.of(place).history, id) for place in self.contexts}
        places = {*found, *(place for place, keys in written.items() if keys is not None)}
        if not places:
            raise InputError(
                f"{id} is neither MEMBER:PLAN nor the id of a change that has landed here",
                "`git gsd trace MEMBER:PLAN` gives the id of a plan's change.",
            )
        if not found:
            raise GsdError(f"nothing that change {id} landed is left to undo")
        command = undo_command(self.contexts[next(iter(found))], self.names(found))
        hint = f"Nothing was changed. To take back the rest all the same, run `{command}`."
        for place, keys in written.items():
            if lost := (keys or set()) - {work.key for work in found.get(place, ())}:
                plans = {plan.path: plan.id for plan in self.of(place).project.plans}
                names = [self.contexts[place].full_name(plans.get(key, key)) for key in lost]
                raise GsdError(
                    f"change {id} also landed {listing(sorted(names))}, "
                    "which has been undone by hand or is no longer among the plans",
                    hint,
                )
        if absent := self._absent(found, places):
            raise GsdError(f"change {id} also moved {absent}, where it cannot be found", hint)
        unknown = {p: [work for work in own if not work.can_be_undone] for p, own in found.items()}
        if names := self.names(unknown):
            raise GsdError(
                f"change {id} landed {listing(names)}, whose commits cannot be found",
                "Nothing was changed. Take that back with `git revert`, then name the other plans.",
            )
        return found

    def _absent(self, found: Works, places: Collection[str]) -> str:
        """Where else a change must be, which these places have."""
        if note := next((w.change_note for p in found for w in found[p] if w.change_note), None):
            absent = [member for member in note.members if member not in places]
            return listing(absent) if len(note.members) > 1 else ""
        is_alone = len(places) < 2 and not any(self.of(place).children for place in places)
        return "another repository" if is_alone else ""

    def with_groups(self, works: Works) -> Works:
        """And the landed plans that `lands_with` ties to them."""
        found = {place: list(own) for place, own in works.items()}
        named = {(place, work.key) for place in works for work in works[place]}
        for group in self._plans.groups:
            rest = [each for each in group if (each.place, each.plan.path) not in named]
            for place, plan in rest if len(rest) < len(group) else ():
                if plan.progress is Progress.DONE and place in self.contexts:
                    with within(place):
                        found.setdefault(place, []).extend(self.of(place).of_plans([plan]))
        return found

    def require_one_member(self, place: str, last: Sequence[Work]) -> None:
        """Refuses a landing that is half of a change."""
        if any(work.change_note and len(work.change_note.members) == 1 for work in last):
            return
        change = next((work.change for work in last if work.change), None)
        found = self.of_change(change) if change else {}
        if change and (others := self.names({p: own for p, own in found.items() if p != place})):
            raise GsdError(
                f"the last landing here was one change with {listing(others, 30)}",
                f"`{undo_command(self.contexts[place], [change])}` takes all of it back.",
            )

    def require_whole_groups(self, place: str, works: Sequence[Work]) -> None:
        if not self.contexts[place].workspace:
            return
        names = self.names({place: works})
        if rest := [n for n in self.names(self.with_groups({place: works})) if n not in names]:
            raise GsdError(
                f"`lands_with` ties this to {listing(rest, 30)}, so it cannot be undone alone",
                f"`{undo_command(self.contexts[place], names)}` undoes them together.",
            )

    def dependents(self, works: Works) -> list[MemberPlan]:
        """Every other plan that needs one of these, however indirectly."""
        pending = {p: [w.unit.plan for w in own if w.unit.plan] for p, own in works.items()}
        reached = {MemberPlan(place, plan).key for place in pending for plan in pending[place]}
        found = []
        while pending:
            place, plans = pending.popitem()
            local = dependents(self._plans.project(place), plans)
            needing = [MemberPlan(place, plan) for plan in local]
            for plan in (*plans, *local):
                needing += self._plans.needed_by(place, plan.path)
            for each in needing:
                if each.key not in reached:
                    reached.add(each.key)
                    found.append(each)
                    if each.place != place:
                        pending.setdefault(each.place, []).append(each.plan)
        return found


def _landed_by(history: History, change: str) -> set[str] | None:
    """The keys of the work that it landed and `undo` has left. None if it landed nothing here."""
    found: set[str] | None = None
    undone = set[str]()
    for block in (block for entry in history.entries.values() for block in entry.blocks):
        keys = {*block.get(PLAN_FILE, ()), *block.get(WORK, ())}
        if UNDOES in block:
            undone |= keys
        if change in block.get(CHANGE, ()):
            found = set() if UNDOES in block else (found or set()) | (keys - undone)
    return found
