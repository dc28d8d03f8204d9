"""Looking up what a plan names in other members of its workspace, and whether it has to wait."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from gsd_git.errors import GsdError
from gsd_git.model import Phase, Plan, Project, Reference
from gsd_git.project.context import Context
from gsd_git.project.repositories import member_context
from gsd_git.store.holds import HoldKind
from gsd_git.wording import listing


class MemberPlan(NamedTuple):
    place: str
    plan: Plan

    @property
    def name(self) -> str:
        return str(Reference(self.place, self.plan.id))

    @property
    def key(self) -> str:
        """Unlike a name, no other plan has it."""
        return f"{self.place}/{self.plan.path}"

    @property
    def is_missing(self) -> bool:
        """It stands for an unknown name, or for a phase that has no plans yet.

        It counts as unfinished, so that nothing starts or lands without it.
        """
        return not self.plan.summary_path


class MemberIndex:
    """A member that was not given is opened, with `load`, when a name leads there."""

    def __init__(
        self, given: Iterable[tuple[Context, Project]], load: Callable[[Context], Project]
    ) -> None:
        self.loaded = {context.place: (context, project) for context, project in given}
        self._load = load
        self._workspace = next((each.workspace for each, _ in self.loaded.values()), None)
        members = self._workspace.members if self._workspace else ()
        self._members = {member.name: member for member in members}
        self._found: dict[Reference, list[MemberPlan]] = {}
        self._held: dict[str, set[str]] = {}

    def named(self, place: str, names: Iterable[Reference]) -> list[MemberPlan]:
        """By a plan in this place. Outside a workspace, members' plans cannot be looked up."""
        found = []
        for member, id in names:
            if not member:
                member = place
            elif self._workspace:
                member = self._workspace.spelled(member)
            else:
                continue
            if (name := Reference(member, id)) not in self._found:
                self._found[name] = [MemberPlan(member, plan) for plan in self._look_up(name)]
            found += self._found[name]
        return found

    def errors(self, place: str, key: str, names: Iterable[Reference]) -> Iterator[str]:
        for name in names:
            for each in self.named(place, [name]):
                if each.is_missing and each.plan.errors:
                    yield f"{key} names {name}, {each.plan.errors[0]}"

    def with_waits(self, place: str) -> Project:
        _, project = self.loaded[place]
        return project.with_plans(lambda plan: self._with_waits(place, plan))

    def _with_waits(self, place: str, plan: Plan) -> Plan:
        if plan.finished or not plan.references:
            return plan
        if not self._workspace:
            names = [str(each) for each in plan.references if each.member]
            why = f"it needs {listing(names)}, and this checkout is in no workspace"
            return _waiting(plan, names, why)
        local, names = list(plan.depends_on), []
        for each in self.named(place, plan.member_dependencies):
            if each.place == place and not each.is_missing:
                local.append(each.plan.id)
            elif not self._can_be_built_on(each):
                names.append(each.name)
        errors = self.errors(place, f"{plan.path}: depends_on", plan.member_dependencies)
        plan = replace(plan, depends_on=tuple(dict.fromkeys(local)), errors=(*plan.errors, *errors))
        verb = "is" if len(names) == 1 else "are"
        return _waiting(plan, names, f"it depends on {listing(names)}, which {verb} unfinished")

    def _can_be_built_on(self, other: MemberPlan) -> bool:
        if other.plan.finished or other.is_missing:
            return other.plan.finished
        if other.place not in self._held:
            records = self.loaded[other.place][0].store.unlanded()
            held = (path for path, record in records.items() if record.held_for is HoldKind.GROUP)
            self._held[other.place] = set(held)
        return other.plan.path in self._held[other.place]

    def _look_up(self, name: Reference) -> list[Plan]:
        place, id = name
        if self._workspace and place not in self.loaded:
            if place not in self._members:
                return [_missing(id, f"but the members are {listing(self._members, 30)}")]
            try:
                context = member_context(self._workspace, self._members[place])
                self.loaded[place] = context, self._load(context)
            except GsdError as error:
                return [_missing(id, f"which cannot be read: {error.message}")]
        context, project = self.loaded[place]
        found = context.layout.look_up(project, id) if id else None
        if found is None:
            return [_missing(id, "which is no plan or phase")]
        return [plan for each in found for plan in _plans_of(each)]


def _plans_of(named: Plan | Phase) -> list[Plan]:
    if isinstance(named, Plan):
        return [named]
    if named.closed_in_roadmap:
        return [plan for plan in named.plans if plan.finished]
    return [_missing(named.id)] if named.status == "unplanned" else list(named.plans)


def _missing(id: str, *errors: str) -> Plan:
    return Plan(id, "", id, "", errors=errors)


def _waiting(plan: Plan, names: list[str], why: str) -> Plan:
    if not names:
        return plan
    return replace(plan, waits_for=tuple(names), waits_because=plan.waits_because or why)
