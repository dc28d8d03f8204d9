"""Reading all that the rules may know."""

from collections.abc import Collection, Iterator, Sequence
from enum import IntEnum, auto
from functools import cached_property
from typing import TYPE_CHECKING

from gsd_git.host import Host
from gsd_git.model import Phase, Project, Unit
from gsd_git.planning.files import Files
from gsd_git.planning.memory import inbox
from gsd_git.planning.memory.paths import CAPTURES
from gsd_git.project.context import Context
from gsd_git.project.fetched import Fetched
from gsd_git.project.loading import load_project, unlanded_work
from gsd_git.project.ownership import ownership_in
from gsd_git.run import preflight
from gsd_git.run.plan_status import next_wave, plan_statuses, side_by_side
from gsd_git.run.schedule import Scheduler
from gsd_git.store.records import WorkRecord
from gsd_git.store.requests import TRIAGE
from gsd_git.workflow.position import latest_of, milestone_phases, open_phases, with_dependents
from gsd_git.workflow.steps import MOST_ROUNDS, Step

if TYPE_CHECKING:
    from gsd_git.agents.registry import Roles
    from gsd_git.agents.role import Role
    from gsd_git.project.elsewhere import Elsewhere


class _Urgency(IntEnum):
    """Slices are all closed or planned before any is built, so that they are built together."""

    TO_CLOSE = auto()
    TO_PLAN = auto()
    TO_BUILD = auto()
    STUCK = auto()
    NEEDS_PERSON = auto()


def read_facts(
    context: Context, host: Host, phase_id: str | None = None, *, again: bool = False
) -> "Facts":
    """About the phase that is named, or else the one in hand.

    With `again`, plans that another branch has finished do not wait.
    """
    context.files.refresh()
    files = context.files.current()
    project, fetched = load_project(context, files), Fetched(context)
    if not again:
        project = preflight.with_other_branches(context, project, fetched)
    return _with_members(context, Facts(context, host, files, project, fetched, phase_id))


def _with_members(context: Context, facts: "Facts") -> "Facts":
    if facts.phase and not facts.faults:
        facts.faults = preflight.faults_across_members(context, facts.project, facts.phase.plans)
    return facts


class Facts:
    """`status` asks the rules too, so what few of them need is read, and imported, when asked."""

    def __init__(
        self,
        context: Context,
        host: Host | None,
        files: Files,
        project: Project,
        fetched: Fetched,
        phase_id: str | None = None,
    ) -> None:
        self._context, self._host, self._files = context, host, files
        self._fetched = fetched
        self._named = named = project.phase_with_id(phase_id) if phase_id else None
        root, records = context.planning.root, context.store.unlanded()
        phases = _unblocked(project, [named] if named else open_phases(project, context.config))
        is_owned = ownership_in(context.planning).forbids
        scheduler = Scheduler(project, is_owned)
        statuses = {phase.id: plan_statuses(phase, scheduler, records) for phase in phases}
        waves = {id: next_wave(each, attended=False) for id, each in statuses.items()}
        answered = _answered(context, project, named)
        overrides = inbox.active_overrides(files, root)

        def unheeded(phase: Phase) -> list[inbox.Item]:
            return [item for item in overrides if phase.id not in item.heeded_by]

        def urgency(phase: Phase) -> _Urgency:
            has_wave = bool(waves[phase.id]) or any(unit.phase == phase.id for unit in answered)
            return _urgency(phase, is_steered=bool(unheeded(phase)), has_wave=has_wave)

        phases.sort(key=urgency)
        self.project, self.config = project, context.config
        # The phase in hand, then the other slices that are open.
        self.phases = phases
        # The phase in hand, and where its plans stand.
        self.phase = phase = phases[0] if phases else None
        together = [each for each in phases if each is phase or urgency(each) is _Urgency.TO_BUILD]
        self.plan_statuses = statuses[phase.id] if phase else []
        self.unlanded = _unlanded(context, self.roles, project, named) if records else []
        # Units whose questions have answers: those with work so far, and the phase's with none.
        self.answered = [unit for unit in answered if unit.key in records]
        self.answered_to_start = [
            unit
            for unit in answered
            if unit.key not in records and phase and unit.phase == phase.id
        ]
        self.attempts = context.store.attempts.counts()
        self.faults = preflight.faults(context.layout, files, project, phase.plans if phase else [])
        # The plans that can start now, in this phase and in slices that can run beside it.
        self.ready = side_by_side((waves[each.id] for each in together), is_owned)
        # Overrides that the phase's plans lack, jobs that came of triage, and the triager's work.
        self.overrides = unheeded(phase) if phase else []
        captures = inbox.read(files, root, CAPTURES)
        self.jobs = [item for item in captures if item.is_job]
        self.to_triage = self._to_triage() if captures else None
        self.hooks = self._hooks() if context.config.post_unit_hooks else []

    def about(self, phase: Phase) -> "Facts":
        """As if that phase had been named."""
        known = self._context, self._host, self._files, self.project, self._fetched
        return _with_members(self._context, Facts(*known, phase.id))

    @property
    def is_member(self) -> bool:
        """Of a workspace."""
        return bool(self._context.workspace)

    @cached_property
    def roles(self) -> "Roles":
        from gsd_git.agents.registry import Roles, known_roles
        from gsd_git.agents.roles import ROLES

        return known_roles(self._host) if self._host else Roles(ROLES)

    @cached_property
    def documents(self) -> Collection[str]:
        """Which exist, of the phase, or of the project if there is no phase."""
        return _present(self._context, self._files, self.phase)

    @cached_property
    def first_phase(self) -> int:
        taken = self._elsewhere.taken_ids(self._files) if self._fetched.unmerged else {}
        ids = [id for each in taken.values() for id in each]
        return self._context.layout.next_phase_number(self._files, self.config, ids)

    @cached_property
    def planned_on(self) -> str | None:
        """Another branch that has plans for the phase, which has none here."""
        context, phase = self._context, self.phase
        if not phase or not self._fetched.unmerged or preflight.has_own_branch(context, phase):
            return None
        return self._elsewhere.planned_on(self._files, phase)

    @cached_property
    def _elsewhere(self) -> "Elsewhere":
        from gsd_git.project.elsewhere import Elsewhere

        return Elsewhere(self._context, self._fetched)

    @cached_property
    def parked(self) -> Sequence[str]:
        milestones = self._context.layout.milestones(self._files, self.project)
        return [each.id for each in milestones if each.status == "parked"]

    @cached_property
    def unassessed(self) -> Phase | None:
        """A slice that has just closed, if the roadmap has not been looked at since."""
        own = milestone_phases(self.project, self._named)
        closed = [phase for phase in own if phase.milestone and not phase.lacks_summary]
        latest = reversed(latest_of(self.project, closed))
        return next((p for p in latest if _is_unassessed(self._context, self._files, p)), None)

    def values_for(self, role: "Role") -> dict[str, str]:
        context = self._context
        return role.values_when_asked(self._files, context.layout, self.config, self.phase)

    def _to_triage(self) -> dict[str, str] | None:
        from gsd_git.agents.roles.triager import triage_values

        is_asked = any(request.kind == TRIAGE for _, request in self._context.store.requests)
        return triage_values(self._files, self._context.planning.root, of_agents=is_asked)

    def _hooks(self) -> list[Step]:
        from gsd_git.workflow.after_units import due_hooks

        def due(named: Phase | None) -> Iterator[Step]:
            own = milestone_phases(self.project, named)
            return due_hooks(self._context, self.roles, self._files, self.project, own)

        if self._named:
            return [step for step in due(self._named) if step.phase == self._named]
        # Once a later milestone's slice has closed, nothing asks about it by name.
        later = {each.planned_for: each for each in self.project.phases if each.planned_for}
        steps = (step for each in later.values() for step in due(each))
        return [*due(None), *(s for s in steps if s.phase and s.phase.status == "complete")]


def _answered(context: Context, project: Project, named: Phase | None) -> list[Unit]:
    if not context.store.answers:
        return []
    from gsd_git.run.questions import answered

    return [each.unit for each, _ in answered(context, project, [named.id] if named else None)]


def _unblocked(project: Project, phases: list[Phase]) -> list[Phase]:
    """Here a slice waits for those that it needs to be closed, and not only built."""
    unclosed = with_dependents(project, (each for each in phases if not each.closed_in_roadmap))
    return [phase for phase in phases if unclosed.isdisjoint(phase.depends_on or ())] or phases[:1]


def _urgency(phase: Phase, *, is_steered: bool, has_wave: bool) -> _Urgency:
    if phase.status == "human_needed":
        return _Urgency.NEEDS_PERSON
    if not phase.unfinished:
        return _Urgency.TO_CLOSE if phase.has_summaries else _Urgency.TO_PLAN
    if phase.blocker or is_steered or phase.plan_review == "pending":
        return _Urgency.TO_PLAN
    if phase.plan_review == "issues_found":
        return _Urgency.TO_PLAN if phase.review_round < MOST_ROUNDS else _Urgency.NEEDS_PERSON
    return _Urgency.TO_BUILD if has_wave else _Urgency.STUCK


def _unlanded(
    context: Context, roles: "Roles", project: Project, named: Phase | None
) -> list[tuple[Unit, WorkRecord]]:
    """As far as it matters to the phase that is named, if one is."""
    found = []
    for unit, record in unlanded_work(context, project):
        phase = project.phase_with_id(unit.phase)
        if phase and roles[unit.role].is_moot(phase):
            continue
        if not named or unit.phase == named.id or record.was_cut_short:
            found.append((unit, record))
    return found


def _is_unassessed(context: Context, files: Files, phase: Phase) -> bool:
    from gsd_git.planning.verdicts.report import Report

    # A person's test of the slice goes in the same file.
    path = context.layout.documents(files, context.config, phase)["assessment"]
    front = Report.at(files, path).front
    is_only_a_test = "uatType" in front and "reassessed" not in front
    return files.read(path) is None or is_only_a_test


def _present(context: Context, files: Files, phase: Phase | None) -> set[str]:
    from gsd_git.agents.research import covers_every_side
    from gsd_git.agents.units import matching

    paths = context.layout.documents(files, context.config, phase)
    present = {name for name, path in paths.items() if any(matching(files, path))}
    if covers_every_side(files.names(paths["findings"])):
        present.add("findings")
    return present
