"""Where one planning tree stands."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from gsd_git.config import Config
from gsd_git.errors import GsdError
from gsd_git.git.repo import BRANCHES, Repo
from gsd_git.host import Host
from gsd_git.model import Milestone, OpenItem, Phase, Plan, Project
from gsd_git.planning.files import DiskFiles, Files
from gsd_git.planning.memory import inbox
from gsd_git.planning.memory.paths import CAPTURES
from gsd_git.project import upstream
from gsd_git.project.context import DETACHED, Context
from gsd_git.project.discovery import Discovery
from gsd_git.project.fetched import Branch, Fetched
from gsd_git.project.loading import about_unsettled, load_alone, load_project, resume_words
from gsd_git.project.open_items import open_items
from gsd_git.project.ownership import ownership_in
from gsd_git.run import preflight
from gsd_git.run.outcome import command
from gsd_git.run.plan_status import PlanStatus, Status, plan_statuses
from gsd_git.run.schedule import Scheduler
from gsd_git.store.records import State, WorkRecord
from gsd_git.store.run_state import ProviderWait
from gsd_git.store.store import Store
from gsd_git.wording import counted, listing
from gsd_git.workflow.advice import Advice, advise, state_of_run
from gsd_git.workflow.facts import Facts
from gsd_git.workflow.position import current_phases, passed_over


@dataclass(eq=False, repr=False)
class ProjectStatus:
    """All that `status` shows."""

    layout: str
    workstream: str | None = None
    archived: bool = False
    context: Context | None = None
    # Its name as a member of a workspace.
    place: str = ""
    phases: list[tuple[Phase, list[PlanStatus]]] = field(default_factory=list)
    current: Phase | None = None
    # The current phase, and slices that run beside it.
    in_hand: list[Phase] = field(default_factory=list)
    milestones: Sequence[Milestone] = ()
    open: Sequence[OpenItem] = ()
    # The upstream and the base, each with how many of its commits the target lacks.
    behind: dict[Branch, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    advice: Advice | None = None
    # Unlanded work of roles other than the executor.
    other_units: list[WorkRecord] = field(default_factory=list)
    # As `state_of_run` gives it.
    run: str | None = None
    provider_wait: ProviderWait | None = None
    # Units whose run was killed, and whose agents work on.
    orphans: list[str] = field(default_factory=list)

    @property
    def next(self) -> str | None:
        return self.advice.command if self.advice else None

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
        """Held plans, and those that wait for a person or for another member's."""
        return [
            each
            for _, found in self.phases
            for each in found
            if each.status is Status.HELD
            or each.at_checkpoint
            or (each.is_stuck and (each.record or each.plan.waits_for))
        ]

    @property
    def unfinished(self) -> list[Plan]:
        return [plan for phase, _ in self.phases for plan in phase.unfinished]

    @property
    def held(self) -> list[str]:
        """The ids of plans, and of other roles' work."""
        plans = [each.plan.id for each in self.blocked if each.record or each.status is Status.HELD]
        return plans + [record.unit_id for record in self.other_units if record.held_for]

    @property
    def cut_off(self) -> str | None:
        """Why `resume` is due, if it is."""
        if self.advice and self.advice.rule == "resume" and self.run == "recoverable":
            return self.advice.step.why
        return "a run did not get to its end" if self.run == "recoverable" else None

    @property
    def blockers(self) -> list[str]:
        """All that stands in the way, one line each."""
        return [
            *filter(None, [self.cut_off]),
            *(f"{each.plan.id} {each.status}: {each.reason}" for each in self.blocked),
            *(f"{r.unit_id} {r.status}: {r.reason}" for r in self.other_units if r.held_for),
            *self.problems,
        ]


def read_status(
    discovery: Discovery, host: Host | None = None, *, across: bool = False
) -> ProjectStatus:
    """It never fails: what cannot be read becomes a problem. `host` brings plugins' rules.

    With `across`, it follows plans into other members, to find cycles.
    """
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
    project = _load(status, context, files) if context else layout.load(files, config)
    fetched = Fetched(context) if context else None
    if context and fetched:
        with _as_problem(status):
            project = preflight.with_other_branches(context, project, fetched)
        status.behind = fetched.behind
        status.notes += preflight.notes_on_being_behind(context, fetched)
    records = context.store.unlanded() if context else {}
    scheduler = Scheduler(project, ownership_in(planning).forbids)
    status.phases = [(phase, plan_statuses(phase, scheduler, records)) for phase in project.phases]
    status.open = open_items(layout, files, config, project)
    status.in_hand = current_phases(project, config, records)
    status.current = status.in_hand[0] if status.in_hand else None
    with _as_problem(status):
        status.milestones = layout.milestones(files, project)
        status.notes += _steering(files, planning.root, context)

    upstream_notes, upstream_problems = upstream.findings(context) if context else ([], [])
    faults = preflight.faults(layout, files, project, list(project.plans))
    if across and context and status.place:
        faults += preflight.faults_across_members(context, project, list(project.plans))
    status.problems += [*upstream_problems, *dict.fromkeys([*project.problems, *faults])]
    status.notes += [*upstream_notes, *_notes_on_plans(discovery, project, status.current)]
    with _as_problem(status):
        status.problems += _cut_off(discovery, config)
    # While upstream is in charge, nothing of ours can run.
    if context and fetched and not upstream_problems:
        status.other_units = [record for record in records.values() if record.role_unit]
        status.run = state_of_run(context, project)
        if status.run == "live":
            status.provider_wait = context.store_of_run.run_state.provider_wait
        if status.run == "recoverable" or not status.archived:
            with _as_problem(status):
                facts = Facts(context, host, files, project, fetched)
                status.advice = advise(context, host, facts, status.run)
    if status.run == "recoverable":
        _add_orphans(status, records.values())
    return status


def _load(status: ProjectStatus, context: Context, files: Files) -> Project:
    with _as_problem(status):
        status.place = context.place  # This reads the manifest, which may be broken.
        return load_project(context, files)
    return load_alone(context, files)


@contextmanager
def _as_problem(status: ProjectStatus) -> Iterator[None]:
    try:
        yield
    except GsdError as error:
        if error.message not in status.problems:
            status.problems.append(error.message)


def _cut_off(discovery: Discovery, config: Config) -> Iterator[str]:
    """Also where HEAD is detached, so that there is no advice."""
    if discovery.repo and (about := about_unsettled(discovery.repo, discovery.target)):
        context = Context(discovery.repo, discovery.target or DETACHED, discovery.layout, config)
        yield f"{about}. `git gsd {resume_words(context)}` settles it."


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
    for branch, plans in preflight.by_other_branch(project.plans).items():
        yield f"{branch} has finished {listing(plan.id for plan in plans)}"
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


def _add_orphans(status: ProjectStatus, records: Iterable[WorkRecord]) -> None:
    from gsd_git.process import is_at_work

    running = [record for record in records if record.state is State.RUNNING]
    status.orphans = [record.unit_id for record in running if is_at_work(record.key)]
    if status.about_orphans:
        status.notes.append(status.about_orphans)
