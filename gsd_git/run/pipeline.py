"""`wave`, `retry`, `land` and `resume`. They differ only in where they enter the pipeline."""

from collections.abc import Collection, Container, Mapping, Sequence
from itertools import chain
from typing import Any

from gsd_git.agents.roles.triager import TRIAGER, triage_values
from gsd_git.agents.units import units_for
from gsd_git.errors import GsdError, InputError
from gsd_git.model import Phase, Plan, Progress, Project, Unit
from gsd_git.project.fetched import Fetched
from gsd_git.project.loading import load_project, unlanded_work
from gsd_git.project.ownership import ownership_in
from gsd_git.run import answers, batches, preflight
from gsd_git.run.abandon import give_up
from gsd_git.run.batches import Batch
from gsd_git.run.execute import keep_under_review, new_record
from gsd_git.run.outcome import Outcome, of_plan_status, of_record
from gsd_git.run.plan_status import PlanStatus, next_wave, plan_statuses, side_by_side
from gsd_git.run.schedule import Scheduler
from gsd_git.run.session import Agents, Pair, Session
from gsd_git.store.holds import HoldKind
from gsd_git.store.records import State, WorkRecord
from gsd_git.store.requests import TRIAGE
from gsd_git.store.run_state import RunRequest, WorkspaceRequest
from gsd_git.wording import listing

# The plans of some phases, by each phase's folder.
Statuses = Mapping[str, list[PlanStatus]]
_SEE_STATUS = "`git gsd status` says what to run."


class Pipeline:
    """With no agents, plans are prepared for a person and left live."""

    def __init__(
        self,
        session: Session,
        agents: Agents | None,
        goal: Mapping[str, Any] | None = None,
        workspace: WorkspaceRequest | None = None,
    ) -> None:
        self.session = session
        self._run = session.run
        self._context = session.context
        self._run_state = session.context.store.run_state
        self._agents = agents
        self._by_hand = agents is None
        request = RunRequest.of(session.context.config, check=session.check, goal=goal)
        self._request = request._replace(workspace=workspace)
        # What this command has worked on, by each unit's key.
        self._touched: dict[str, WorkRecord] = {}
        self._again = False
        # Why work that was prepared by hand is not ready to land, by each record's key.
        self._not_ready: dict[str, str | None] = {}
        # The plans that were asked for, and whether any could start, when that was last looked at.
        self._asked: list[PlanStatus] = []
        self._has_more = False

    def wave(
        self, phases: Sequence[Phase], *, to_the_end: bool, again: bool = False
    ) -> list[Outcome]:
        with self.session.open("wave"):
            return self._run_waves(self.request_for(phases, to_the_end=to_the_end, again=again))

    def request_for(self, phases: Sequence[Phase], *, to_the_end: bool, again: bool) -> RunRequest:
        """With `again`, also for plans that another branch has finished."""
        self._again = again
        if to_the_end:
            folders = (phase.folder or "" for phase in phases if not phase.on_hold)
            return self._request._replace(phases=dict.fromkeys(folders))
        project, found = self._read_statuses([phase.folder for phase in phases])
        last_waves: dict[str, int | None] = dict.fromkeys(found)
        if ready := self._ready(found):
            last_waves = {project.phase_of(each.plan).folder or "": each.wave for each in ready}
        elif self._request.workspace:
            # What another member lands meanwhile may free a plan, which is for the next wave.
            last_waves = dict.fromkeys(found, -1)
        return self._request._replace(phases=last_waves)

    def dispatch(self, units: Sequence[Unit], answer: str | None = None) -> list[Outcome]:
        """These plans, or these pieces of one role's work, as one wave."""
        context = self._context
        with self.session.open("dispatch"):
            project = load_project(context)
            unlanded = {record.unit_id for record in context.store.unlanded().values()}
            if busy := [unit.id for unit in units if unit.id in unlanded]:
                raise GsdError(f"{busy[0]} has work that has not landed", _SEE_STATUS)
            phases = project.phases_of(unit.plan for unit in units if unit.plan)
            preflight.require_sound(context, project, phases)
            preflight.require_committed(context, project, units)
            pairs = self._new_work(units)
            if answer:
                for _, record in pairs:
                    record.add_answer(answer)
            else:
                answers.pass_on(self._run, project, pairs)
            self._run_state.set_run_request(self._request)
            self._run_now(project, pairs, self._wave_of(units[0], phases))
            self._end_request(has_more=bool(self._request.goal))
        return self.outcomes()

    def retry(
        self,
        units: Sequence[Unit],
        *,
        fresh: bool = False,
        answer: str | None = None,
        message: str | None = None,
    ) -> list[Outcome]:
        """As one wave."""
        context = self._context
        with self.session.open("retry"):
            project, known = load_project(context), context.store.unlanded()
            for unit in units:
                self._require_retriable(unit, known.get(unit.key))
            preflight.require_committed(context, project, units)
            pairs = [
                (unit, self._to_retry(unit, known.get(unit.key), fresh=fresh)) for unit in units
            ]
            if not (fresh or answer or message):
                answers.pass_on(self._run, project, pairs)
            for _, record in pairs:
                answers.add_words(record, answer, message)
                # One of several may have to wait its turn, and the run may end first.
                if record.held_for is HoldKind.REVIEW or len(units) > 1:
                    record.send_back()
            # An interrupted wave keeps its own request, which covers this plan too.
            is_own_request = not self._by_hand and self._run_state.run_request is None
            if is_own_request:
                self._run_state.set_run_request(self._request)
            self._run_now(project, pairs, None)
            if is_own_request:
                self._end_request(has_more=bool(self._request.goal))
        return self.outcomes()

    def land(self, units: Sequence[Unit], *, skip_waiting: bool = False) -> list[Outcome]:
        """With no units named, all that are prepared, waiting or held."""
        with self.session.open("land"):
            batches.land([self.to_land(units, skip_waiting=skip_waiting)])
        return self.outcomes()

    def to_land(self, units: Sequence[Unit], *, skip_waiting: bool = False) -> Batch:
        context, session = self._context, self.session
        project, records = load_project(context), context.store.unlanded()
        known = {key: record for key, record in records.items() if record.attempt.number}
        for unit in units:
            if unit.key not in known:
                has_landed = unit.plan and unit.plan.finished
                state = "has already landed" if has_landed else "has no work to land"
                raise InputError(f"{unit.id} {state}", _SEE_STATUS)
        named = {unit.key for unit in units}
        named = named or known.keys() - answers.left_for_agents(self._run, project)
        if skip_waiting:
            named = {key for key in named if known[key].held_for is not HoldKind.REVIEW}
        pairs = [pair for pair in unlanded_work(context, project) if pair[0].key in named]
        for _, record in pairs:
            # Held work that is only swept up with the rest has yet to be reviewed.
            is_offered = record.held_for is HoldKind.REVIEW or record.state is State.PREPARED
            if units or is_offered or (session.accept and not record.was_cut_short):
                record.update(record.review._replace(is_approved=True))
        return self._batch(project, pairs, [], None)

    def with_held_halves(self, batch: Batch | None, only: Container[str] | None) -> Batch | None:
        """Adds the work that waits for another member's, since that may be coming now.

        `only` has the full names of the plans to choose from.
        """
        context = self._context
        if not any(each.held_for is HoldKind.GROUP for each in context.store.unlanded().values()):
            return batch
        batch = batch or Batch(self.session, load_project(context), ())
        taken = {unit.key for unit, _ in batch.pairs}
        held = [
            (unit, record)
            for unit, record in unlanded_work(context, batch.project)
            if record.held_for is HoldKind.GROUP
            and unit.key not in taken
            and (only is None or context.full_name(unit.id) in only)
        ]
        self._take_on(held)
        for unit, record in held:
            self.session.gather(batch.project, unit, record)
        return batch._replace(pairs=[*held, *batch.pairs])

    def resume(self, phase: str | None = None) -> list[Outcome]:
        """Land what had finished, go on with what had not, then do the rest of what was asked.

        What has been answered goes on too, or with `phase`, only that phase's.
        """
        with self.session.open("resume"):
            request, phase_ids = self._run_state.run_request, [phase] if phase else None
            if not request and self._request.goal:
                self._run_state.set_run_request(self._request)
            self._land_agreed(phase_ids)  # First, since it needs no provider.
            if batch := self.cut_short():
                _carry_out(batch)
            self._run_answered(phase_ids, may_start=False)
            outcomes = self._run_waves(request) if request and request.phases else self.outcomes()
            if self._run.may_go_on:
                self._run_state.set_run_request(None)
        return outcomes

    def _read_statuses(self, folders: Collection[str | None]) -> tuple[Project, Statuses]:
        context = self._context
        context.files.refresh()
        project, records = load_project(context), context.store.unlanded()
        if not self._again:
            project = preflight.with_other_branches(context, project, Fetched(context))
        scheduler = Scheduler(project, ownership_in(context.planning).forbids)
        return project, {
            phase.folder or "": plan_statuses(phase, scheduler, records)
            for phase in project.phases
            if phase.folder in folders and not phase.on_hold
        }

    def _wave_of(self, unit: Unit, phases: Sequence[Phase]) -> int | None:
        if not phases:
            return None
        _, found = self._read_statuses([phase.folder for phase in phases])
        waves = {each.plan.path: each.wave for each in chain(*found.values())}
        return waves.get(unit.key)

    def _ready(self, found: Statuses) -> list[PlanStatus]:
        waves = (next_wave(phase, attended=self._by_hand) for phase in found.values())
        ready = side_by_side(waves, ownership_in(self._context.planning).forbids)
        # The checkout can be prepared for only one plan at a time.
        return ready[:1] if self._by_hand and not self._context.config.use_worktrees else ready

    def _new_work(self, units: Sequence[Unit]) -> list[Pair]:
        return [(unit, new_record(self._context, unit)) for unit in units]

    def _run_waves(self, request: RunRequest) -> list[Outcome]:
        """Until the request is met, or nothing more can start."""
        while batch := self.next_wave(request):
            _carry_out(batch)
        return self.end_waves()

    def next_wave(self, request: RunRequest, also: Container[str] = ()) -> Batch | None:
        """`also` has the paths of plans that are wanted whatever their wave."""
        self._triage_if_asked()
        if self._context.store.answers:
            phases = load_project(self._context).phases
            ids = [phase.id for phase in phases if phase.folder in request.phases]
            self._land_agreed(ids)
            self._run_answered(ids, may_start=True)
        project, every = self._read_statuses(request.phases)
        found = {
            folder: [s for s in phase if request.covers(folder, s.wave) or s.plan.path in also]
            for folder, phase in every.items()
        }
        ready = self._ready(found)
        self._asked, self._has_more = list(chain(*found.values())), bool(ready)
        if not ready or not self._run.may_go_on or (self._by_hand and self._started):
            return None
        if not self._may_start(project, [each.plan for each in ready], request):
            return None
        self.keep(request)
        pairs = self._new_work([Unit.of(each.plan) for each in ready])
        return self._batch(project, pairs, pairs, ready[0].wave)

    def keep(self, request: RunRequest) -> None:
        """For `resume`."""
        if not self._by_hand:
            self._run_state.set_run_request(request)

    def end_waves(self) -> list[Outcome]:
        self._end_request(has_more=self._has_more)
        keep_under_review(self._context, (each.plan for each in self._asked))
        for each in self._asked:
            if each.at_checkpoint and not self._by_hand:
                self._run.events.emit("waiting", each.plan.id, each.reason or "")
        return self.outcomes()

    def _triage_if_asked(self) -> None:
        context = self._context
        if self._by_hand or not self._run.may_go_on or not context.store.requests.take(TRIAGE):
            return
        values = triage_values(context.files.current(), context.planning.root, of_agents=True)
        if values:
            [unit] = units_for(context, TRIAGER, None, values)
            if unit.key not in context.store.unlanded():
                self._run_now(load_project(context), self._new_work([unit]), None)

    def _land_agreed(self, phase_ids: Collection[str] | None) -> None:
        for question, record, text in () if self._by_hand else answers.agreed(self._run, phase_ids):
            self._touched[question.unit.key] = record
            self._announce([(question.unit, record)], None)
            answers.land(self.session, question, record, text)

    def _run_answered(self, phase_ids: Collection[str] | None, *, may_start: bool) -> None:
        pairs = [] if self._by_hand else answers.to_run(self._run, phase_ids, may_start=may_start)
        if pairs:
            self._run_now(load_project(self._context), pairs, None)

    def _checkout_first(self, pairs: Sequence[Pair]) -> list[Pair]:
        """In serial mode one of them may still have the checkout."""
        branch = self._context.repo.branch()
        return sorted(pairs, key=lambda pair: pair[1].branch != branch)

    def _may_start(self, project: Project, plans: list[Plan], request: RunRequest) -> bool:
        context, events = self._context, self._run.events
        if not context.config.use_worktrees and context.repo.branch() != context.target:
            events.warn(f"no plan can start until the checkout is back on {context.target}")
            return False
        phases = project.phases_of(plans)
        goes_to_the_end = None in request.phases.values()
        to_run = (
            [plan for phase in phases for plan in phase.unfinished] if goes_to_the_end else plans
        )
        try:
            preflight.require_sound(context, project, phases)
            preflight.require_committed(context, project, [Unit.of(plan) for plan in to_run])
        except InputError as error:
            if not self._started:
                raise
            events.warn(error.message)
            return False
        # One that this run has landed must not run again, whatever the files say.
        return not any(plan.path in self._started for plan in plans)

    def _require_retriable(self, unit: Unit, record: WorkRecord | None) -> None:
        progress = unit.plan.progress if unit.plan else Progress.PENDING
        if record is None and progress is not Progress.HALTED:
            state = "not held" if progress is Progress.PENDING else "finished"
            raise InputError(f"{unit.id} is {state}", _SEE_STATUS)

    def _to_retry(self, unit: Unit, record: WorkRecord | None, *, fresh: bool) -> WorkRecord:
        if record and not fresh:
            return record
        new = new_record(self._context, unit)
        if record:
            give_up(self._run, self.session.worktrees.of(record), unit)
            new.update(record.review._replace(head=None))
            if record.workspace_check:
                new.set_workspace_check(record.workspace_check)
            answers.repeat(record, new)
        return new

    def cut_short(self) -> Batch | None:
        """With the plans of the same wave that never started, so that it still lands as one."""
        request = self._run_state.run_request
        project, found = self._read_statuses(request.phases if request else ())
        cut_short = [
            pair for pair in unlanded_work(self._context, project) if pair[1].was_cut_short
        ]
        if not cut_short:
            return None
        keys = {unit.key for unit, _ in cut_short}
        begun = {
            each.plan.phase: each.wave for each in chain(*found.values()) if each.plan.path in keys
        }
        unstarted = [
            Unit.of(each.plan)
            for phase in found.values()
            for each in next_wave(phase, attended=False)
            if (each.plan.phase, each.wave) in begun.items()
        ]
        order = {plan.path: number for number, plan in enumerate(project.plans)}
        pairs = cut_short + self._new_work(unstarted)
        pairs.sort(key=lambda pair: order.get(pair[0].key, 0))
        to_run = [pair for pair in pairs if not pair[1].attempt.finished]
        for _, record in to_run:
            if not record.attempt.number:
                record.move_base(self._context.tip())
        return self._batch(project, pairs, to_run, next(iter(begun.values()), None))

    def _announce(self, pairs: Sequence[Pair], wave: int | None) -> None:
        phases = listing(dict.fromkeys(unit.phase for unit, _ in pairs))
        ids = [unit.id for unit, _ in pairs]
        self._run.events.emit("wave_started", plans=ids, wave=wave, phase=phases)

    def _batch(
        self, project: Project, pairs: Sequence[Pair], to_run: Sequence[Pair], wave: int | None
    ) -> Batch:
        """The work of those that are not to run is collected now."""
        self._take_on(pairs)
        for unit, _ in pairs:  # Any answer that has not been passed on is outdated from here.
            self._context.store.answers.remove(unit.id)
        turns = self._turns(project, pairs)
        for phase, own_wave in turns.items():
            self._announce([pair for pair in pairs if pair[0].phase == phase], own_wave)
        if not turns:
            self._announce(pairs, wave)
        running = {unit.key for unit, _ in to_run}
        for unit, record in pairs:
            if unit.key not in running:
                self._not_ready[record.key] = self.session.gather(project, unit, record)
        to_run = self._checkout_first(to_run)
        return Batch(self.session, project, pairs, to_run, self._agents, wave, turns)

    def _turns(self, project: Project, pairs: Sequence[Pair]) -> dict[str, int | None]:
        """Each phase's wave, if they are to land in turn, as they do under `auto`."""
        goal, units = self._request.goal, {unit.phase: unit for unit, _ in pairs}
        is_auto = goal and goal["command"] == "auto" and self._context.config.use_worktrees
        plans = [unit.plan for unit, _ in pairs if unit.plan and not unit.plan.lands_with]
        if not is_auto or len(units) < 2 or len(plans) < len(pairs):
            return {}
        phases = project.phases_of(plans)
        return {id: self._wave_of(unit, phases) for id, unit in units.items()}

    def _take_on(self, pairs: Sequence[Pair]) -> None:
        workspace = self._request.workspace
        for unit, record in pairs:
            self._touched[unit.key] = record
            if workspace and workspace.check:
                record.set_workspace_check(workspace.check)

    def _run_now(self, project: Project, pairs: Sequence[Pair], wave: int | None) -> None:
        _carry_out(self._batch(project, pairs, pairs, wave))

    def _end_request(self, *, has_more: bool) -> None:
        """Unless `resume` has something left to do."""
        records = self._context.store.unlanded().values()
        if self._by_hand or any(record.was_cut_short for record in records):
            return
        if self._run.may_go_on or not has_more:
            self._run_state.set_run_request(None)

    @property
    def _started(self) -> dict[str, WorkRecord]:
        return {key: record for key, record in self._touched.items() if record.attempt.number}

    def unfinished(self, phases: Sequence[Phase]) -> list[Outcome]:
        """Why each of their plans has not landed."""
        _, found = self._read_statuses([phase.folder for phase in phases])
        statuses = chain(*found.values())
        return [of_plan_status(self._context, each) for each in statuses if not each.plan.finished]

    def outcomes(self) -> list[Outcome]:
        context, started = self._context, self._started
        outcomes = [of_record(context, r, self._not_ready.get(r.key)) for r in started.values()]
        others = [s for s in self._asked if not s.plan.finished and s.plan.path not in started]
        if self._by_hand and any(each.is_prepared for each in self._asked):
            # Asking again for a wave that is prepared shows it again.
            prepared = [each.record for each in others if each.record and each.is_prepared]
            return outcomes + [of_record(context, record) for record in prepared]
        return outcomes + [of_plan_status(context, each) for each in others]


def _carry_out(batch: Batch) -> None:
    batches.work([batch])
    batches.land([batch])
