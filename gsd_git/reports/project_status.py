"""Where one planning tree stands."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from gsd_git.config import Config
from gsd_git.errors import InputError
from gsd_git.model import Milestone, Phase, Project
from gsd_git.planning.files import DiskFiles, Files
from gsd_git.planning.memory import inbox
from gsd_git.project import upstream
from gsd_git.project.context import Context
from gsd_git.project.discovery import Discovery
from gsd_git.project.loading import load_project, transactions_to_finish
from gsd_git.project.ownership import ownership_in
from gsd_git.run import preflight
from gsd_git.run.outcome import command
from gsd_git.run.plan_status import PlanStatus, Status, plan_statuses
from gsd_git.run.schedule import Scheduler
from gsd_git.store.holds import HoldKind
from gsd_git.store.records import State, WorkRecord
from gsd_git.store.store import Store
from gsd_git.wording import counted, listing
from gsd_git.workflow.position import current_phases, next_for_plans, passed_over


@dataclass(eq=False, repr=False)
class ProjectStatus:
    layout: str
    workstream: str | None = None
    archived: bool = False
    context: Context | None = None
    phases: list[tuple[Phase, list[PlanStatus]]] = field(default_factory=list)
    current: Phase | None = None
    # The current phase, and slices that run beside it.
    in_hand: list[Phase] = field(default_factory=list)
    milestones: Sequence[Milestone] = ()
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    next: str | None = None
    # Unlanded work of roles other than the executor.
    other_units: list[WorkRecord] = field(default_factory=list)
    # live, recoverable (`resume` has work to do), stale (it has only tidying to do), or None.
    run: str | None = None
    # Units whose run was killed, and whose agents work on.
    orphans: list[str] = field(default_factory=list)

    @property
    def counts(self) -> tuple[int, int]:
        """Plans done, and plans in all."""
        done, total = (sum(phase.counts[side] for phase, _ in self.phases) for side in (0, 1))
        return done, total

    @property
    def about_orphans(self) -> str | None:
        if not self.orphans:
            return None
        stop, resume = (command(self.workstream, verb) for verb in ("stop", "resume"))
        return (
            f"the run was killed, and agents still work on {listing(self.orphans)}. "
            f"`{stop}` ends them, and `{resume}` takes over."
        )

    @property
    def next_to_plan(self) -> Phase | None:
        ahead = (phase for phase, _ in self.phases if phase.in_scope)
        return next((phase for phase in ahead if phase.status == "unplanned"), None)

    @property
    def position(self) -> Phase | None:
        """The phase being built, or else the next to plan, or else the last."""
        last = self.phases[-1][0] if self.phases else None
        return self.current or self.next_to_plan or last

    @property
    def blocked(self) -> list[PlanStatus]:
        """Held plans, and those that wait for a person."""
        every = (plan_status for _, found in self.phases for plan_status in found)
        return [s for s in every if s.status is Status.HELD or s.at_checkpoint]


def read_status(discovery: Discovery) -> ProjectStatus:
    layout = discovery.layout
    project_status = ProjectStatus(
        layout.planning.layout, layout.planning.workstream, layout.planning.archived
    )
    project_status.notes += discovery.notes
    try:
        config = discovery.config()
    except InputError as error:
        config = Config()
        project_status.problems.append(error.message)
    try:
        project_status.context = Context.at(discovery, config)
    except InputError as error:
        project_status.problems.append(error.message)
    context = project_status.context
    files = (
        context.files.current() if context and discovery.is_elsewhere else DiskFiles(discovery.top)
    )
    project = load_project(context, files) if context else layout.load(files, config)
    records = context.store.unlanded() if context else {}
    scheduler = Scheduler(project, ownership_in(layout.planning).forbids)
    project_status.phases = [
        (phase, plan_statuses(phase, scheduler, records)) for phase in project.phases
    ]
    project_status.in_hand = current_phases(project, config, records)
    project_status.current = next(iter(project_status.in_hand), None)
    try:
        project_status.milestones = layout.milestones(files, project)
        project_status.notes += _steering(files, layout.planning.root, context)
    except InputError as error:
        project_status.problems.append(error.message)
    if context:
        notes, problems = upstream.findings(context)
        project_status.notes += notes
        project_status.problems += problems
    faults = preflight.faults(layout, files, project, list(project.plans))
    project_status.problems += dict.fromkeys([*project.problems, *faults])
    if skipped := [
        phase.id for phase in passed_over(project) if phase is not project_status.current
    ]:
        project_status.notes.append(
            f"closed phases have plans with no summary: {listing(skipped)}. "
            "They run only when named, as in `git gsd wave PHASE`."
        )
    if discovery.repo:
        project_status.notes += _other_work(
            discovery, project, Store(discovery.repo.common_dir).all_records()
        )
    found = next(
        (found for phase, found in project_status.phases if phase is project_status.current), []
    )
    is_sound = project_status.current and not preflight.faults(
        layout, files, project, project_status.current.plans
    )
    if project_status.current and project_status.current.plan_review in ("pending", "issues_found"):
        project_status.notes.append(
            f"the plans of phase {project_status.current.id} have not passed their review"
        )
        is_sound = is_sound and any(plan_status.record for plan_status in found)
    if context and problems:
        return project_status
    if context and is_sound and not project_status.archived and (step := next_for_plans(found)[1]):
        project_status.next = command(project_status.workstream, *step)
    if context:
        project_status.run = _run_state(context, project_status)
        project_status.other_units = [record for record in records.values() if record.role_unit]
        if not project_status.next and not project_status.archived and not project_status.problems:
            project_status.next = command(project_status.workstream, "next")
    if project_status.run == "recoverable":
        from gsd_git.process import is_at_work

        project_status.next = command(project_status.workstream, "resume")
        running = (record for record in records.values() if record.state is State.RUNNING)
        project_status.orphans = [record.unit_id for record in running if is_at_work(record.key)]
        project_status.notes += filter(None, [project_status.about_orphans])
    return project_status


def _steering(files: Files, root: str, context: Context | None) -> Iterator[str]:
    if pending := sum(item.status == "pending" for item in inbox.read(files, root, inbox.CAPTURES)):
        yield f"{counted(pending, 'capture')} to sort: `git gsd triage`"
    if overrides := inbox.active_overrides(files, root):
        yield f"{counted(len(overrides), 'override')} that the plans do not follow yet"
    if queued := [request.kind for _, request in context.store.requests] if context else []:
        yield f"waiting to be applied between units: {listing(queued)}"


def _run_state(context: Context, project_status: ProjectStatus) -> str | None:
    if context.store.run_lock.holder():
        return "live"
    state, records = context.store.run_state, context.store.unlanded().values()
    run_request = state.run_request
    asked = (
        s
        for p, found in project_status.phases
        for s in found
        if run_request and run_request.covers(p.folder, s.wave)
    )
    if (run_request and run_request.goal) or any(s.status is Status.PENDING for s in asked):
        return "recoverable"
    if any(r.state is State.RUNNING or r.held_for is HoldKind.RESUME for r in records):
        return "recoverable"
    if transactions_to_finish(context):
        return "recoverable"
    return "stale" if state.open_run or run_request else None


def _other_work(discovery: Discovery, project: Project, records: list[WorkRecord]) -> list[str]:
    """Unlanded work that no row of this listing shows."""
    listed = {plan.path for plan in project.plans}
    notes = []
    for record in (record for record in records if record.state is not State.LANDED):
        if record.target != discovery.target:
            notes.append(f"{record.unit_id} is {record.state} for the branch {record.target}")
        elif (
            not record.role_unit
            and record.planning.root == discovery.layout.planning.root
            and record.unit_key not in listed
        ):
            notes.append(f"{record.unit_key} is gone, but its work is kept in {record.ref}")
    return notes
