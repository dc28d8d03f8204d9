"""Which of a landing's units can land only together, as plans in different members may."""

from collections.abc import Collection, Iterable, Sequence

from gsd_git.landing.judge import VettedWork
from gsd_git.project.context import Context
from gsd_git.project.workspace_plans import WorkspacePlans
from gsd_git.store.holds import Hold, HoldKind
from gsd_git.wording import listing

Group = tuple[VettedWork, ...]


class Groups:
    def __init__(self, contexts: Collection[Context], works: Sequence[VettedWork]) -> None:
        self._needs: dict[VettedWork, list[str]] = {work: [] for work in works}
        self._members_at_work = {work.place for work in works}
        if any(work.unit.plan and work.context.workspace for work in works):
            plans = WorkspacePlans.of(contexts)
            self._members_at_work.update(
                each.place
                for each in contexts
                if any(not plan.finished for plan in plans.project(each.place).plans)
            )
            for work in works:
                self._needs[work] = [each.name for each in plans.needs(work.place, work.unit.key)]
        self._of: dict[VettedWork, Group] = {work: (work,) for work in works}
        by_name = {work.name: work for work in works}
        for work, names in self._needs.items():
            for other in filter(None, map(by_name.get, names)):
                if other not in self._of[work]:
                    group = (*self._of[other], *self._of[work])
                    self._of.update(dict.fromkeys(group, group))

    def among(self, works: Iterable[VettedWork]) -> list[Group]:
        """These units, with those that need one another put together."""
        groups: dict[Group, list[VettedWork]] = {}
        for work in works:
            groups.setdefault(self._of[work], []).append(work)
        return [tuple(group) for group in groups.values()]

    def are_one(self, work: VettedWork, other: VettedWork) -> bool:
        return other in self._of[work]

    def incomplete(self, works: Collection[VettedWork]) -> dict[VettedWork, Hold]:
        """Those that need a plan which has not landed, and is not among them."""
        present, found = {work.name for work in works}, {}
        for work in works:
            if absent := [name for name in self._needs[work] if name not in present]:
                text = f"it can land only together with {listing(absent)}"
                found[work] = Hold.because(text, HoldKind.GROUP)
        return found

    def may_be_half(self, work: VettedWork) -> bool:
        """Whether another member has work to come, which may mend what this breaks."""
        return bool(self._members_at_work - {work.place})
