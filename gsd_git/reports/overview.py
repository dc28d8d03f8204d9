"""The whole project for the report: every milestone, with each phase in exactly one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from gsd_git.errors import InputError
from gsd_git.host import Host
from gsd_git.landing.check_trailers import recorded
from gsd_git.model import Milestone, Phase, Plan, Progress, Project, Requirement
from gsd_git.planning.project_name import project_name
from gsd_git.project.claims import tickets_of
from gsd_git.project.context import Context
from gsd_git.project.ownership import ownership_in
from gsd_git.project.periods import Period, periods
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.reports.history import RunHistory, read_history
from gsd_git.reports.project_status import ProjectStatus
from gsd_git.run.plan_status import PlanStatus, plan_statuses
from gsd_git.run.schedule import Scheduler
from gsd_git.storage import digest
from gsd_git.store.evidence import Evidence
from gsd_git.wording import slugify


class PlanView(NamedTuple):
    plan: Plan
    ticket: str | None
    # What its landing's commit records.
    evidence: Evidence | None


class PhaseView(NamedTuple):
    # Its name is the one for people.
    phase: Phase
    statuses: list[PlanStatus]
    plans: list[PlanView]
    # As the list of what is open names it, such as `v1.0/03`.
    full_id: str


@dataclass(eq=False)
class MilestoneView:
    milestone: Milestone
    phases: list[PhaseView] = field(default_factory=list)
    # Of an archived one.
    requirements: Sequence[Requirement] = ()
    closed_at: datetime | None = None


@dataclass(eq=False)
class Overview:
    name: str
    status: ProjectStatus
    # The active milestone, then those that wait. Together they have all that has not shipped.
    ahead: list[MilestoneView]
    # The newest first.
    shipped: list[MilestoneView]
    requirements: Sequence[Requirement]
    runs: Sequence[RunHistory]

    @property
    def phases(self) -> list[PhaseView]:
        return phases_in([*self.ahead, *self.shipped])


def phases_in(milestones: Iterable[MilestoneView]) -> list[PhaseView]:
    return [phase for milestone in milestones for phase in milestone.phases]


def plans_in(phases: Iterable[PhaseView]) -> list[PlanView]:
    return [plan for phase in phases for plan in phase.plans]


def counts_of(phases: Iterable[PhaseView]) -> tuple[int, int]:
    """Plans done, and plans in all."""
    counts = [each.phase.counts for each in phases]
    return sum(done for done, _ in counts), sum(total for _, total in counts)


def read_overview(context: Context, host: Host, status: ProjectStatus) -> Overview:
    planning, layout, files = context.planning, context.layout, context.files.current()
    present, *archived = periods(context)
    reader = _Reader(present, TicketResolver.of(context, host))
    live = {_key(view.phase): view for view in reader.read(present, status.phases)}
    shipped = {}
    for milestone, phases in layout.shipped(files, context.config, present.project):
        own = [live.pop(_key(phase)) for phase in phases if _key(phase) in live]
        moved = [phase for phase in phases if phase not in present.project.phases]
        shipped[milestone.id] = MilestoneView(milestone, own + reader.read_moved(moved))
    for period in reversed(archived):
        assert period.archive
        version = period.archive.version
        view = shipped.setdefault(version, MilestoneView(Milestone(version, "", "complete")))
        view.phases += reader.read(period, _scheduled(context, period.project))
        view.requirements, view.closed_at = layout.requirements(period.files), period.closed_at
    _drop_mere_mentions(list(shipped.values()))
    folder = planning.project_dir.rpartition("/")[2] or context.repo.path.name
    return Overview(
        name=project_name(files, planning) or folder,
        status=status,
        ahead=_ahead(status.milestones, list(live.values())),
        shipped=[each for each in shipped.values() if each.milestone.id or each.phases],
        requirements=layout.requirements(files),
        runs=[run for run in read_history(context.store) if run.root == planning.root],
    )


def _key(phase: Phase) -> tuple[str, str | None]:
    return phase.id, phase.folder


def _scheduled(context: Context, project: Project) -> list[tuple[Phase, list[PlanStatus]]]:
    """For archived phases, which are closed whatever their copy of the roadmap says."""
    scheduler = Scheduler(project, ownership_in(context.planning).forbids)
    closed = (replace(phase, closed_in_roadmap=True) for phase in project.phases)
    return [(phase, plan_statuses(phase, scheduler, {})) for phase in closed]


class _Reader:
    """People also archive by copying, so a phase that has been read once is passed over."""

    def __init__(self, present: Period, resolver: TicketResolver) -> None:
        self._present, self._resolver = present, resolver
        self._seen: set[tuple[str, ...]] = set()

    def read(
        self, period: Period, found: Sequence[tuple[Phase, list[PlanStatus]]]
    ) -> list[PhaseView]:
        titles = period.context.layout.phase_titles(period.files, [phase for phase, _ in found])
        pairs = zip(found, titles, strict=True)
        titled = [(replace(phase, name=title), plans) for (phase, plans), title in pairs]
        return list(self._views(period, titled, period.project))

    def read_moved(self, phases: Sequence[Phase]) -> list[PhaseView]:
        project = Project(tuple(phases))
        return list(self._views(self._present, _scheduled(self._present.context, project), project))

    def _views(
        self, period: Period, found: Sequence[tuple[Phase, list[PlanStatus]]], project: Project
    ) -> Iterator[PhaseView]:
        known = [plan for plan in project.plans if period.project.plan_at(plan.path)]
        tickets = tickets_of(period, self._resolver, known)
        evidence = recorded(period.context, project.plans, period.closed_by)
        for phase, statuses in found:
            if self._is_copy(period, phase):
                continue
            plans = [PlanView(p, tickets.get(p.path), evidence.get(p.path)) for p in phase.plans]
            yield PhaseView(phase, statuses, plans, period.full_id(phase.id))

    def _is_copy(self, period: Period, phase: Phase) -> bool:
        done = [plan for plan in phase.plans if plan.progress is Progress.DONE]
        paths = (path for plan in done for path in (plan.source, plan.summary_path))
        try:
            content = (phase.id, *(digest(repr(period.files.read(path))) for path in paths))
        except InputError:
            return False
        is_copy = bool(done) and content in self._seen
        self._seen.add(content)
        return is_copy


def _drop_mere_mentions(shipped: Sequence[MilestoneView]) -> None:
    """The roadmap goes on listing a phase whose folder has been archived, or only its number."""
    kept = [(each, view.phase) for each in shipped for view in each.phases if view.phase.folder]
    by_place = {(each.milestone.id, phase.id) for each, phase in kept}
    by_name = {(slugify(phase.name).lower(), phase.id) for _, phase in kept}

    def is_wanted(milestone: Milestone, phase: Phase) -> bool:
        name = slugify(phase.name).lower()
        is_archived = (milestone.id, phase.id) in by_place or (name, phase.id) in by_name
        return bool(phase.folder or (name and not is_archived))

    for each in shipped:
        each.phases = [view for view in each.phases if is_wanted(each.milestone, view.phase)]


def _ahead(milestones: Sequence[Milestone], phases: Sequence[PhaseView]) -> list[MilestoneView]:
    waiting = sorted(milestones, key=lambda each: each.status != "active")
    found = {each.id: MilestoneView(each) for each in waiting if each.status != "complete"}
    active = next((each.id for each in milestones if each.status == "active"), "")
    for view in phases:
        phase = view.phase
        id = phase.milestone or phase.planned_for or ("" if phase.backlog else active)
        status = "planned" if phase.planned_for else "backlog" if phase.backlog else "active"
        found.setdefault(id, MilestoneView(Milestone(id, "", status))).phases.append(view)
    return list(found.values())
