"""Where one planning tree stands."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from gsd_git.config import Config
from gsd_git.errors import InputError
from gsd_git.guards.ownership import Ownership
from gsd_git.model import Milestone, Phase, Project
from gsd_git.planning.files import DiskFiles, Files
from gsd_git.planning.memory import inbox
from gsd_git.planning.owned import owned_patterns
from gsd_git.project import upstream
from gsd_git.project.site import Location, Site
from gsd_git.run import preflight
from gsd_git.run.outcome import command
from gsd_git.run.schedule import Scheduler
from gsd_git.run.standing import Standing, Status, standings
from gsd_git.store.records import Record, Remedy, State, Store
from gsd_git.store.requests import Requests
from gsd_git.store.run_lock import holder_of
from gsd_git.store.run_state import RunState
from gsd_git.wording import counted, listing
from gsd_git.workflow.position import current_phases, next_command, passed_over


@dataclass(eq=False, repr=False)
class Survey:
    layout: str
    workstream: str | None = None
    archived: bool = False
    site: Site | None = None
    phases: list[tuple[Phase, list[Standing]]] = field(default_factory=list)
    current: Phase | None = None
    # The current phase, and slices that run beside it.
    in_hand: list[Phase] = field(default_factory=list)
    milestones: Sequence[Milestone] = ()
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    next: str | None = None
    # Unlanded work of roles other than the executor.
    other_units: list[Record] = field(default_factory=list)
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
    def blocked(self) -> list[Standing]:
        """Held plans, and those that wait for a person."""
        every = (standing for _, found in self.phases for standing in found)
        return [s for s in every if s.status is Status.HELD or s.at_checkpoint]


def take_survey(location: Location) -> Survey:
    layout = location.layout
    survey = Survey(layout.place.layout, layout.place.workstream, layout.place.archived)
    survey.notes += location.notes
    try:
        config = location.config()
    except InputError as error:
        config = Config()
        survey.problems.append(error.message)
    try:
        survey.site = Site.at(location, config)
    except InputError as error:
        survey.problems.append(error.message)
    site = survey.site
    files = site.files() if site and location.is_elsewhere else DiskFiles(location.top)
    project = site.project(files) if site else layout.load(files, config)
    records = site.records() if site else {}
    scheduler = Scheduler(project, Ownership(owned_patterns(layout.place.project_dir)).forbids)
    survey.phases = [(phase, standings(phase, scheduler, records)) for phase in project.phases]
    survey.in_hand = current_phases(project, config, records)
    survey.current = next(iter(survey.in_hand), None)
    try:
        survey.milestones = layout.milestones(files, project)
        survey.notes += _steering(files, layout.place.root, site)
    except InputError as error:
        survey.problems.append(error.message)
    if site:
        notes, problems = upstream.findings(site)
        survey.notes += notes
        survey.problems += problems
    faults = preflight.faults(layout, files, project, list(project.plans))
    survey.problems += dict.fromkeys([*project.problems, *faults])
    if skipped := [phase.id for phase in passed_over(project) if phase is not survey.current]:
        survey.notes.append(
            f"closed phases have plans with no summary: {listing(skipped)}. "
            "They run only when named, as in `git gsd wave PHASE`."
        )
    if location.repo:
        survey.notes += _other_work(location, project, Store(location.repo.common_dir).all())
    found = next((found for phase, found in survey.phases if phase is survey.current), [])
    is_sound = survey.current and not preflight.faults(layout, files, project, survey.current.plans)
    if survey.current and survey.current.plan_review in ("pending", "issues_found"):
        survey.notes.append(f"the plans of phase {survey.current.id} have not passed their review")
        is_sound = is_sound and any(standing.record for standing in found)
    if site and problems:
        return survey
    if site and is_sound and not survey.archived and (step := next_command(found)):
        survey.next = command(survey.workstream, *step)
    if site:
        survey.run = _run_state(site, survey)
        survey.other_units = [record for record in records.values() if record.role_work]
        if not survey.next and not survey.archived and not survey.problems:
            survey.next = command(survey.workstream, "next")
    if survey.run == "recoverable":
        from gsd_git.process import is_at_work

        survey.next = command(survey.workstream, "resume")
        running = (record for record in records.values() if record.state is State.RUNNING)
        survey.orphans = [record.plan_id for record in running if is_at_work(record.key)]
        survey.notes += filter(None, [survey.about_orphans])
    return survey


def _steering(files: Files, root: str, site: Site | None) -> Iterator[str]:
    if pending := sum(item.status == "pending" for item in inbox.read(files, root, inbox.CAPTURES)):
        yield f"{counted(pending, 'capture')} to sort: `git gsd triage`"
    if overrides := inbox.active_overrides(files, root):
        yield f"{counted(len(overrides), 'override')} that the plans do not follow yet"
    if queued := [request.kind for _, request in Requests(site)] if site else []:
        yield f"waiting to be applied between units: {listing(queued)}"


def _run_state(site: Site, survey: Survey) -> str | None:
    if holder_of(site):
        return "live"
    state, records = RunState(site), site.records().values()
    intent = state.intent
    asked = (
        s for p, found in survey.phases for s in found if intent and intent.covers(p.folder, s.wave)
    )
    if (intent and intent.goal) or any(s.status is Status.PENDING for s in asked):
        return "recoverable"
    cut_short = (
        r
        for r in records
        if r.state is State.RUNNING or (r.state, r.remedy) == (State.HELD, Remedy.RESUME)
    )
    if any(not site.has_landed(record) for record in cut_short):
        return "recoverable"
    return "stale" if state.open_run or intent else None


def _other_work(location: Location, project: Project, records: list[Record]) -> list[str]:
    """Unlanded work that no row of this listing shows."""
    listed = {plan.path for plan in project.plans}
    notes = []
    for record in (record for record in records if record.state is not State.LANDED):
        if record.target != location.target:
            notes.append(f"{record.plan_id} is {record.state} for the branch {record.target}")
        elif (
            not record.role_work
            and record.place.root == location.layout.place.root
            and record.plan_path not in listed
        ):
            notes.append(f"{record.plan_path} is gone, but its work is kept in {record.ref}")
    return notes
