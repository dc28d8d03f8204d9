"""`wave`, `retry`, `land` and `resume`. They differ only in where they enter the pipeline."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from typing import Any

from gsd_git.agents.role_work import triage_values, units_for
from gsd_git.agents.roles import ROLES
from gsd_git.errors import GsdError, InputError
from gsd_git.git.repo import BRANCHES
from gsd_git.landing.judge import require_same_history
from gsd_git.model import Phase, Plan, Progress, Project
from gsd_git.project.loading import load_project, unlanded_work
from gsd_git.project.ownership import ownership_in
from gsd_git.project.steering import TRIAGE
from gsd_git.run import preflight
from gsd_git.run.execute import new_record
from gsd_git.run.outcome import Outcome, of_plan_status, of_record
from gsd_git.run.plan_status import PlanStatus, next_wave, plan_statuses, side_by_side
from gsd_git.run.schedule import Scheduler
from gsd_git.run.session import Agents, Pair, Session
from gsd_git.store.records import Hold, WorkRecord
from gsd_git.store.run_state import RunRequest
from gsd_git.wording import listing


class Pipeline:
    """With no agents, plans are prepared for a person and left live."""

    def __init__(
        self, session: Session, agents: Agents | None, goal: Mapping[str, Any] | None = None
    ) -> None:
        self._session = session
        self._run = session.run
        self._context = session.context
        self._agents = agents
        self._run_request = RunRequest.of(session.context.config, check=session.check, goal=goal)
        # The plans that this command has worked on, by path.
        self._touched: dict[str, WorkRecord] = {}

    def wave(self, phases: Sequence[Phase], *, to_the_end: bool) -> list[Outcome]:
        with self._session.open("wave"):
            project, found = self._read_statuses([phase.folder for phase in phases])
            last: dict[str, int | None] = dict.fromkeys(found)
            if not to_the_end and (ready := self._ready(found)):
                last = {project.phase_of(s.plan).folder or "": s.wave for s in ready}
            return self._go_on(self._run_request._replace(phases=last))

    def _read_statuses(
        self, folders: Collection[str | None]
    ) -> tuple[Project, dict[str, list[PlanStatus]]]:
        context = self._context
        context.files.refresh()
        project, records = load_project(context), context.store.unlanded()
        scheduler = Scheduler(project, ownership_in(context.planning).forbids)
        phases = (
            phase for phase in project.phases if phase.folder in folders and not phase.on_hold
        )
        return project, {p.folder or "": plan_statuses(p, scheduler, records) for p in phases}

    def _ready(self, found: Mapping[str, list[PlanStatus]]) -> list[PlanStatus]:
        waves = (next_wave(phase, attended=self._agents is None) for phase in found.values())
        return side_by_side(waves, ownership_in(self._context.planning).forbids)

    def _go_on(self, run_request: RunRequest) -> list[Outcome]:
        """Run waves until the request is met, or nothing more can start."""
        context, attended = self._context, self._agents is None
        while True:
            self._triage_if_asked()
            project, found = self._read_statuses(run_request.phases)
            found = {
                key: [s for s in phase if run_request.covers(key, s.wave)]
                for key, phase in found.items()
            }
            ready = self._ready(found)
            if not ready or not self._run.may_go_on or (attended and self._touched):
                break
            ready = ready[:1] if attended and not context.config.use_worktrees else ready
            if not self._may_start(
                project, [plan_status.plan for plan_status in ready], run_request
            ):
                break
            if not attended:
                self._run.state.set_run_request(run_request)
            tip = context.tip()
            pairs = [(s.plan, new_record(context, s.plan, tip)) for s in ready]
            self._carry_out(project, pairs, ready[0].wave)
        self._note_whether_done(more=bool(ready))
        for plan_status in (s for s in chain(*found.values()) if s.at_checkpoint and not attended):
            self._run.events.emit("waiting", plan_status.plan.id, plan_status.reason or "")
        return self._outcomes([plan_status for phase in found.values() for plan_status in phase])

    def _triage_if_asked(self) -> None:
        context = self._context
        is_asked = self._agents and self._run.may_go_on and context.store.requests.take(TRIAGE)
        if is_asked and (
            values := triage_values(context.files.current(), context.planning.root, of_agents=True)
        ):
            [unit] = units_for(context, ROLES["triager"], None, values)
            if unit.path not in context.store.unlanded():
                self._carry_out(
                    load_project(context), [(unit, new_record(context, unit, context.tip()))], None
                )

    def _may_start(self, project: Project, plans: list[Plan], run_request: RunRequest) -> bool:
        context, phases = self._context, project.phases_of(plans)
        if not context.config.use_worktrees and context.repo.branch() != context.target:
            self._run.events.warn(
                f"no plan can start until the checkout is back on {context.target}"
            )
            return False
        later = [
            plan
            for phase in phases
            for plan in phase.unfinished
            if None in run_request.phases.values()
        ]
        try:
            preflight.require_sound(context, project, phases)
            preflight.require_committed(context, project, later or plans)
        except InputError as error:
            if not self._touched:
                raise
            self._run.events.warn(error.message)
            return False
        # One that this run has landed must not run again, whatever the files say.
        return not any(plan.path in self._touched for plan in plans)

    def _announce(self, pairs: Sequence[Pair], wave: int | None) -> None:
        phases = listing(dict.fromkeys(plan.phase for plan, _ in pairs))
        self._run.events.emit(
            "wave_started", plans=[plan.id for plan, _ in pairs], wave=wave, phase=phases
        )

    def _carry_out(self, project: Project, pairs: Sequence[Pair], wave: int | None) -> None:
        self._announce(pairs, wave)
        self._session.work(project, pairs, self._agents)
        self._land(pairs, wave)

    def _land(self, pairs: Sequence[Pair], wave: int | None) -> None:
        started = {plan.path: record for plan, record in pairs if record.attempt}
        self._touched |= started
        self._session.land(list(started.values()), wave)

    def _note_whether_done(self, *, more: bool) -> None:
        is_cut_short = any(
            record.was_cut_short for record in self._context.store.unlanded().values()
        )
        if self._agents and not is_cut_short and (self._run.may_go_on or not more):
            self._run.state.set_run_request(None)

    def _outcomes(self, found: Sequence[PlanStatus]) -> list[Outcome]:
        others = [s for s in found if not s.plan.finished and s.plan.path not in self._touched]
        outcomes = [of_record(self._context, record) for record in self._touched.values()]
        if self._agents is None and any(plan_status.is_prepared for plan_status in found):
            # Asking again for a wave that is prepared shows it again.
            prepared = (s.record for s in others if s.record and s.is_prepared)
            return outcomes + [of_record(self._context, record) for record in prepared]
        return outcomes + [of_plan_status(self._context, plan_status) for plan_status in others]

    def dispatch(self, units: Sequence[Plan], answer: str | None = None) -> list[Outcome]:
        """These plans, or these pieces of one role's work, as one wave."""
        context = self._context
        with self._session.open("dispatch"):
            project, known = load_project(context), context.store.unlanded()
            for unit in (unit for unit in units if unit.id in (r.plan_id for r in known.values())):
                raise GsdError(
                    f"{unit.id} has work that has not landed", "`git gsd status` says what to run."
                )
            phases = project.phases_of(units)
            preflight.require_sound(context, project, phases)
            preflight.require_committed(context, project, units)
            pairs = [(unit, new_record(context, unit, context.tip())) for unit in units]
            for _, record in pairs:
                record.answers = list(filter(None, [answer]))
            found = chain(*self._read_statuses([phase.folder for phase in phases])[1].values())
            self._run.state.set_run_request(self._run_request)
            self._carry_out(
                project, pairs, next((s.wave for s in found if s.plan.path == units[0].path), None)
            )
            self._note_whether_done(more=bool(self._run_request.goal))
        return self._outcomes([])

    def retry(self, plan: Plan, *, fresh: bool, answer: str | None = None) -> list[Outcome]:
        context = self._context
        with self._session.open("retry"):
            project, record = load_project(context), context.store.unlanded().get(plan.path)
            if record is None and plan.progress is not Progress.HALTED:
                state = "finished" if plan.finished else "not held"
                raise InputError(f"{plan.id} is {state}", "`git gsd status` says what to run.")
            preflight.require_committed(context, project, [plan])
            if record and fresh:
                self._session.abandon(record, plan)
            elif record:
                self._require_resumable(record)
            if record is None or fresh:
                record = new_record(context, plan, context.tip())
            record.answers += filter(None, [answer])
            # An interrupted wave keeps its own request, which covers this plan too.
            is_own_request = self._agents is not None and self._run.state.run_request is None
            if is_own_request:
                self._run.state.set_run_request(self._run_request)
            self._carry_out(project, [(plan, record)], None)
            if is_own_request:
                self._note_whether_done(more=bool(self._run_request.goal))
        return self._outcomes([])

    def _require_resumable(self, record: WorkRecord) -> None:
        context = self._context
        head = context.repo.resolve(BRANCHES + record.branch) or record.base
        try:
            require_same_history(context, record, head, context.tip())
        except Hold as hold:
            raise GsdError(hold.reason, f"{hold.evidence} Or use --fresh to start again.") from hold

    def land(self, plans: Sequence[Plan]) -> list[Outcome]:
        """With no plans named, all that are prepared or held."""
        context, session = self._context, self._session
        with session.open("land"):
            project, known = load_project(context), context.store.unlanded()
            for plan in (plan for plan in plans if plan.path not in known):
                state = "has already landed" if plan.finished else "has no work to land"
                raise InputError(f"{plan.id} {state}", "`git gsd status` says what to run.")
            named = {plan.path for plan in plans} or known.keys()
            pairs = [
                (plan, record)
                for plan, record in unlanded_work(context, project)
                if plan.path in named
            ]
            self._announce(pairs, None)
            waiting = {record.key: session.gather(project, plan, record) for plan, record in pairs}
            session.land([record for _, record in pairs], None)
        return [of_record(context, record, waiting[record.key]) for _, record in pairs]

    def resume(self) -> list[Outcome]:
        """Land what had finished, go on with what had not, then do the rest of what was asked."""
        context, session = self._context, self._session
        with session.open("resume"):
            run_request = self._run.state.run_request
            project, found = self._read_statuses(run_request.phases if run_request else ())
            cut_short = [pair for pair in unlanded_work(context, project) if pair[1].was_cut_short]
            if cut_short:
                self._finish_wave(project, cut_short, found)
            outcomes = (
                self._go_on(run_request)
                if run_request and run_request.phases
                else self._outcomes([])
            )
            if self._run.may_go_on:
                self._run.state.set_run_request(None)
        return outcomes

    def _finish_wave(
        self, project: Project, cut_short: list[Pair], found: Mapping[str, list[PlanStatus]]
    ) -> None:
        """With the plans of the same wave that never started, so that it still lands as one."""
        context, session = self._context, self._session
        paths = {plan.path for plan, _ in cut_short}
        begun = {s.plan.phase: s.wave for s in chain(*found.values()) if s.plan.path in paths}
        wave = next(iter(begun.values()), None)
        ready = (s for phase in found.values() for s in next_wave(phase, attended=False))
        unstarted = (s.plan for s in ready if begun.get(s.plan.phase, -1) == s.wave)
        pairs = cut_short + [(p, new_record(context, p, context.tip())) for p in unstarted]
        order = {plan.path: number for number, plan in enumerate(project.plans)}
        pairs.sort(key=lambda pair: order.get(pair[0].path, 0))
        self._announce(pairs, wave)
        to_run = [(plan, record) for plan, record in pairs if not record.finished]
        for plan, record in (pair for pair in pairs if pair[1].finished):
            session.gather(project, plan, record)
        # In serial mode one of them may still have the checkout.
        to_run.sort(
            key=lambda pair: not (pair[1].in_checkout and session.worktrees.tree_of(pair[1]))
        )
        if to_run:
            session.work(project, to_run, self._agents)
        self._land(pairs, wave)
