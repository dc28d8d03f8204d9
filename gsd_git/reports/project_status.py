"""Where one planning tree stands."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from gsd_git.config import Config
from gsd_git.errors import InputError
from gsd_git.git.repo import BRANCHES, Repo
from gsd_git.model import Milestone, Phase, Project
from gsd_git.planning.files import DiskFiles, Files
from gsd_git.planning.memory import inbox
from gsd_git.planning.memory.paths import CAPTURES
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
from gsd_git.store.run_state import RunRequest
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
        counts = [phase.counts for phase, _ in self.phases]
        return sum(done for done, _ in counts), sum(total for _, total in counts)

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
        every = (each for _, found in self.phases for each in found)
        return [each for each in every if each.status is Status.HELD or each.at_checkpoint]


def read_status(discovery: Discovery) -> ProjectStatus:
    """It never fails: what cannot be read becomes a problem."""
    layout, planning = discovery.layout, discovery.layout.planning
    status = ProjectStatus(planning.layout, planning.workstream, planning.archived)
    status.notes += discovery.notes
    config = Config()
    with _as_problem(status):
        config = discovery.config()
    with _as_problem(status):
        status.context = Context.at(discovery, config)
    context = status.context
    files: Files = DiskFiles(discovery.top)
    if context and discovery.is_elsewhere:
        files = context.files.current()
    project = load_project(context, files) if context else layout.load(files, config)
    records = context.store.unlanded() if context else {}
    scheduler = Scheduler(project, ownership_in(planning).forbids)
    status.phases = [(phase, plan_statuses(phase, scheduler, records)) for phase in project.phases]
    status.in_hand = current_phases(project, config, records)
    status.current = status.in_hand[0] if status.in_hand else None
    with _as_problem(status):
        status.milestones = layout.milestones(files, project)
        status.notes += _steering(files, planning.root, context)

    upstream_notes, upstream_problems = upstream.findings(context) if context else ([], [])
    faults = preflight.faults(layout, files, project, list(project.plans))
    status.problems += [*upstream_problems, *dict.fromkeys([*project.problems, *faults])]
    status.notes += [*upstream_notes, *_notes_on_plans(discovery, project, status.current)]
    # While upstream is in charge, nothing of ours can run.
    if context and not upstream_problems:
        status.other_units = [record for record in records.values() if record.role_unit]
        status.run = _run_state(context, status, records.values())
        status.next = _next_command(context, status, files, project)
    if status.run == "recoverable":
        _add_orphans(status, records.values())
    return status


@contextmanager
def _as_problem(status: ProjectStatus) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        status.problems.append(error.message)


def _steering(files: Files, root: str, context: Context | None) -> Iterator[str]:
    if pending := sum(item.status == "pending" for item in inbox.read(files, root, CAPTURES)):
        yield f"{counted(pending, 'capture')} to sort: `git gsd triage`"
    if overrides := inbox.active_overrides(files, root):
        yield f"{counted(len(overrides), 'override')} that the plans do not follow yet"
    if context and (queued := [request.kind for _, request in context.store.requests]):
        yield f"waiting to be applied between units: {listing(queued)}"


def _notes_on_plans(discovery: Discovery, project: Project, current: Phase | None) -> Iterator[str]:
    if skipped := [phase.id for phase in passed_over(project) if phase is not current]:
        yield (
            f"closed phases have plans with no summary: {listing(skipped)}. "
            "They run only when named, as in `git gsd wave PHASE`."
        )
    if discovery.repo:
        yield from _unlisted_work(discovery, project, discovery.repo)
    if current and current.awaits_review:
        yield f"the plans of phase {current.id} have not passed their review"


def _unlisted_work(discovery: Discovery, project: Project, repo: Repo) -> Iterator[str]:
    for record in Store(repo.common_dir).all_records():
        if record.state is State.LANDED:
            continue
        is_here = record.planning.root == discovery.layout.planning.root
        if record.target != discovery.target:
            note = f"{record.unit_id} is {record.state} for the branch {record.target}"
            if not repo.resolve(BRANCHES + record.target):
                note += (
                    f", which is gone. Its work is on {record.branch} and in {record.ref}. "
                    f"Run `git switch -c {record.target}`, then `git gsd land {record.unit_id}`."
                )
            yield note
        elif is_here and record.unit_in(project) is None:
            yield f"{record.unit_key} is gone, but its work is kept in {record.ref}"


def _next_command(
    context: Context, status: ProjectStatus, files: Files, project: Project
) -> str | None:
    if status.run == "recoverable":
        return command(status.workstream, "resume")
    if status.archived:
        return None
    phase = status.current
    if phase and not preflight.faults(context.layout, files, project, phase.plans):
        plans = next(found for each, found in status.phases if each is phase)
        has_begun = any(each.record for each in plans)
        if (has_begun or not phase.awaits_review) and (words := next_for_plans(plans)[1]):
            return command(status.workstream, *words)
    return None if status.problems else command(status.workstream, "next")


def _run_state(
    context: Context, status: ProjectStatus, records: Iterable[WorkRecord]
) -> str | None:
    store = context.store_of_run
    if store.run_lock.holder():
        return "live"
    request = store.run_state.run_request
    is_cut_short = any(
        record.state is State.RUNNING or record.held_for is HoldKind.RESUME for record in records
    )
    if is_cut_short or (request and _has_more(request, status)) or transactions_to_finish(context):
        return "recoverable"
    return "stale" if store.run_state.open_run or request else None


def _has_more(request: RunRequest, status: ProjectStatus) -> bool:
    return bool(request.goal) or any(
        each.status is Status.PENDING and request.covers(phase.folder, each.wave)
        for phase, found in status.phases
        for each in found
    )


def _add_orphans(status: ProjectStatus, records: Iterable[WorkRecord]) -> None:
    from gsd_git.process import is_at_work

    running = [record for record in records if record.state is State.RUNNING]
    status.orphans = [record.unit_id for record in running if is_at_work(record.key)]
    if status.about_orphans:
        status.notes.append(status.about_orphans)
