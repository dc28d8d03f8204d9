"""Where a whole workspace stands, for `status`, `graph` and `report` at its root."""

import shlex
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from gsd_git.errors import GsdError
from gsd_git.host import Host
from gsd_git.planning.discovery import layout_in, timelines
from gsd_git.project import manifest
from gsd_git.project.discovery import Discovery
from gsd_git.project.manifest import Member, Workspace
from gsd_git.project.member_plans import MemberPlan
from gsd_git.project.repositories import member_context
from gsd_git.project.workspace_plans import WorkspacePlans
from gsd_git.reports.project_status import ProjectStatus, read_status
from gsd_git.run.plan_status import PlanStatus, next_wave
from gsd_git.store.holds import HoldKind
from gsd_git.workflow.steps import Kind
from gsd_git.workspaces.members import Broken, open_member
from gsd_git.workspaces.projects import project_statuses


class Next(NamedTuple):
    command: str | None
    why: str


class MemberStatus(NamedTuple):
    """A member has one for each of its workstreams."""

    name: str
    status: ProjectStatus

    @property
    def label(self) -> str:
        return f"{self.name}/{self.status.workstream}" if self.status.workstream else self.name

    @property
    def next(self) -> str | None:
        """As it is typed at the root."""
        command = self.status.next
        return command and command.replace("git ", f"git -C {shlex.quote(self.name)} ", 1)

    @property
    def own_next(self) -> Next:
        advice = self.status.advice
        why = advice.step.why if advice else self.status.blockers[0]
        return Next(self.next, f"in {self.label}, {why}")


@dataclass
class WorkspaceStatus:
    workspace: Workspace
    members: list[MemberStatus]
    plans: WorkspacePlans

    @cached_property
    def faults(self) -> list[str]:
        """Those that no member shows by itself."""
        shown = {f"{name}/{each}" for name, status in self.members for each in status.problems}
        return [fault for fault in self.plans.faults() if fault not in shown]

    @property
    def counts(self) -> tuple[int, int]:
        counts = [each.status.counts for each in self.members]
        return sum(done for done, _ in counts), sum(total for _, total in counts)

    @property
    def edges(self) -> list[tuple[MemberPlan, MemberPlan]]:
        """Each unfinished plan, with each plan in another member that it depends on."""
        unfinished = (each for each in self.plans.given if not each.plan.finished)
        return [(each, other) for each in unfinished for other in self.plans.dependencies(each)]

    @property
    def groups(self) -> list[list[str]]:
        """Those that have yet to land."""
        found = (group for group in self.plans.groups if not all(e.plan.finished for e in group))
        return [[each.name for each in group] for group in found]

    @property
    def held(self) -> list[str]:
        return [f"{name}:{id}" for name, status in self.members for id in status.held]

    @cached_property
    def next(self) -> Next:
        return next(self._ways_on(), Next(None, "no member has anything left to do"))

    def _ways_on(self) -> Iterator[Next]:
        """The most pressing first."""
        for each in self._where(lambda status: bool(status.cut_off)):
            yield Next("git gsd workspace resume", f"in {each.label}, {each.status.cut_off}")
        for each in self._where(lambda status: status.run == "live"):
            yield Next(each.next, f"a run is under way in {each.label}")
        if self.plans.faults():
            yield Next(None, "nothing can start until the plans that name other members are fixed")
        for each in self._where(_can_start):
            yield Next("git gsd workspace wave", f"plans can start in {each.label}")
        to_land = self._where(lambda status: any(map(_has_only_to_land, status.blocked)))
        if len(to_land) > 1:  # They may pass only together.
            yield to_land[0].own_next._replace(command="git gsd workspace land")
        for each in self._where(lambda status: not all(map(_is_for_others, status.blocked))):
            yield each.own_next
        for each in self._where(lambda status: any(plan.record for plan in status.blocked)):
            why = f"work in {each.label} is held until it can land with other members'"
            yield Next("git gsd workspace land", why)
        for each in self._where(lambda status: not status.blocked and _has_more(status)):
            yield each.own_next
        for each in self._where(lambda status: bool(status.blockers)):
            yield Next(None, f"in {each.label}, {each.status.blockers[0]}")

    def _where(self, holds: Callable[[ProjectStatus], bool]) -> list[MemberStatus]:
        return [each for each in self.members if holds(each.status)]


def _is_for_others(blocked: PlanStatus) -> bool:
    """Whether it is another member that has to act."""
    record = blocked.record
    return record.held_for is HoldKind.GROUP if record else bool(blocked.plan.waits_for)


def _has_only_to_land(blocked: PlanStatus) -> bool:
    return bool(blocked.record and blocked.record.held_for in (HoldKind.LAND, HoldKind.NO_CHECK))


def _has_more(status: ProjectStatus) -> bool:
    return bool(status.advice and status.advice.step.kind is not Kind.DONE)


def _can_start(status: ProjectStatus) -> bool:
    """A member that is at another step, such as planning, has that to do first."""
    if not status.advice or status.advice.step.role:
        return False
    in_hand = (plans for phase, plans in status.phases if phase in status.in_hand)
    return any(next_wave(plans, attended=False) for plans in in_hand)


def read_workspace(root: Path, host: Host | None, ws: str | None) -> WorkspaceStatus:
    """With `ws`, a member that has that workstream shows only that."""
    workspace = manifest.read(root)

    def statuses(member: Member) -> list[MemberStatus]:
        try:
            found = project_statuses(open_member(workspace, member), host)
        except Broken as error:
            found = [ProjectStatus("planning", problems=[f"{error.message}. {error.hint}"])]
        found = [each for each in found if ws and each.workstream == ws] or found
        return [MemberStatus(member.name, each) for each in found or [ProjectStatus("planning")]]

    with ThreadPoolExecutor() as pool:
        members = [each for found in pool.map(statuses, workspace.members) for each in found]
    by_name: dict[str, list[ProjectStatus]] = {}
    for name, status in members:
        by_name.setdefault(name, []).append(status)
    contexts = []
    for member in workspace.members:
        first, *others = by_name[member.name]
        with suppress(GsdError):  # Its status says why.
            if first.context:
                contexts.append(member_context(workspace, member) if others else first.context)
    return WorkspaceStatus(workspace, [*_of_root(workspace), *members], WorkspacePlans.of(contexts))


def _of_root(workspace: Workspace) -> list[MemberStatus]:
    """Upstream keeps a workspace's planning there. It can be read, but not run."""
    root = workspace.path
    layouts = timelines(root, root) if layout_in(root) else []
    found = (read_status(Discovery(root, None, None, layout)) for layout in layouts)
    return [MemberStatus(".", status) for status in found if status.phases]
