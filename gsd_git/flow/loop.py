"""Reading the facts, and carrying out the step that the rules choose, again and again."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace

from gsd_git.agents.runtime import Runtime
from gsd_git.flow.position import passed_over
from gsd_git.flow.rules import Facts, Kind, Step, next_step, wait
from gsd_git.host import Host
from gsd_git.model import Event, Phase
from gsd_git.waves import preflight
from gsd_git.waves.attempts import Attempts
from gsd_git.waves.branching import branch_for, on_branch
from gsd_git.waves.outcome import Outcome
from gsd_git.waves.pipeline import Pipeline
from gsd_git.waves.run import Run
from gsd_git.waves.schedule import Scheduler
from gsd_git.waves.session import Session
from gsd_git.waves.site import Site
from gsd_git.waves.standing import standings
from gsd_git.waves.tasks import matching, units_for
from gsd_git.wording import counted

_SIDES = 4


def read_facts(site: Site, phase_id: str | None = None) -> Facts:
    """About the phase that is named, or else the first that is not complete."""
    site.look_again()
    files, project, records = site.files(), site.project(), site.records()
    phase = (
        project.phase_with_id(phase_id)
        if phase_id
        else _first_open(project.phases, passed_over(project))
    )
    paths = site.layout.documents(files, site.config, phase)
    present = {name for name, path in paths.items() if any(matching(files, path))}
    if len(list(matching(files, f"{paths['findings']}/*.md"))) >= _SIDES:
        present.add("findings")
    scheduler = Scheduler(project, site.ownership().forbids)
    return Facts(
        project,
        site.config,
        phase,
        standings(phase, scheduler, records) if phase else [],
        present,
        site.unlanded(project),
        Attempts(site).counts(),
        preflight.faults(site.layout, files, scheduler, phase.plans if phase else []),
        site.layout.next_phase_number(files, site.config),
    )


def _first_open(phases: Collection[Phase], left_behind: Collection[Phase]) -> Phase | None:
    wanted = (
        p
        for p in phases
        if not p.backlog and p not in left_behind and (p.in_milestone or p.unfinished)
    )
    return next((phase for phase in wanted if phase.status != "complete"), None)


@dataclass
class Goal:
    """How far a command goes."""

    command: str
    # It ends when the next step comes from one of these rules.
    ends_at: Collection[str] = ("done",)
    without: Collection[str] = ()
    phase: str | None = None
    most_steps: int | None = None
    # A step that the person asked for. It runs first, whatever the rules and the caps say.
    first: Step | None = None


def choose(site: Site, host: Host, goal: Goal) -> tuple[str, Step]:
    facts = read_facts(site, goal.phase)
    if goal.phase and facts.phase and facts.phase.status == "complete":
        return "done", Step(f"phase {goal.phase} is complete", kind=Kind.DONE)
    rule, step = next_step(facts, host.rules, goal.without)
    if step.role:
        step = replace(
            step, plans=units_for(site, step.role, step.phase, step.values, turn=step.turn)
        )
    if step.kind in (Kind.ROLE, Kind.WAVE):
        for plan in step.plans:
            if (count := facts.attempts.get(plan.path, 0)) >= site.config.max_attempts:
                why = f"{plan.id} has had {counted(count, 'attempt')}, and is due again: {step.why}"
                names = (step.role.name, plan.phase) if step.role else (plan.id,)
                return rule, wait(why, "dispatch", *filter(None, names), phase=step.phase)
    return rule, step


@dataclass
class Loop:
    site: Site
    host: Host
    listener: Callable[[Event], None]
    agents: Callable[[str], Runtime]
    check: bool = True
    # The latest for each unit.
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    spent: float = 0
    steps: int = 0
    interrupted: bool = False

    def run(self, goal: Goal) -> tuple[Step, bool]:
        """The step at which it stopped, and whether the goal was reached."""
        while True:
            step = goal.first or choose(self.site, self.host, goal)[1]
            if step.kind in (Kind.ROLE, Kind.WAVE):
                self.site = on_branch(self.site, branch_for(self.site, step.phase))
            run = Run(self.site, self.host, self.listener)
            run.budget = self.site.config.budget_usd - self.spent
            session = Session(run, check=self.check)
            with session.open(goal.command):
                ending = self._run_on_this_branch(session, goal)
                if run.may_go_on and self.steps:
                    run.state.intend(None)
            self.spent, self.interrupted = self.spent + run.spent, run.stop.is_set()
            if ending:
                return ending

    def _run_on_this_branch(self, session: Session, goal: Goal) -> tuple[Step, bool] | None:
        run, site = session.run, session.site
        while True:
            rule, step = ("asked", goal.first) if goal.first else choose(site, self.host, goal)
            goal.first = None if goal.first is step else goal.first
            is_enough = goal.most_steps is not None and self.steps >= goal.most_steps
            is_clear = not any(o.outcome in ("held", "waiting") for o in self.outcomes.values())
            if rule != "asked" and (rule in goal.ends_at or step.kind is Kind.DONE or is_enough):
                return step, is_clear or step.kind is Kind.DONE
            if step.kind is Kind.WAIT:
                return step, False
            if run.spent >= run.budget:
                why = f"${self.spent + run.spent:.2f} is spent, which is past workflow.budget_usd"
                return wait(why, goal.command), False
            if not run.may_go_on:
                return wait("the run was paused", "resume"), False
            if step.kind in (Kind.ROLE, Kind.WAVE) and branch_for(site, step.phase) != site.target:
                return None
            run.emit("step_started", message=f"{step.name}: {step.why}", rule=rule)
            found = self._carry_out(
                Pipeline(session, self.agents, is_auto=goal.command == "auto"), step
            )
            self.outcomes |= {outcome.id: outcome for outcome in found}
            self.steps += 1
            if run.may_go_on and not any(o.outcome in ("landed", "held") for o in found):
                return wait(f"{step.name} could not start", "status"), False

    def _carry_out(self, pipeline: Pipeline, step: Step) -> list[Outcome]:
        if step.kind is Kind.RESUME:
            return pipeline.resume()
        if step.kind is Kind.RETRY:
            return pipeline.retry(step.plans[0], fresh=False, answer=step.values.get("answer"))
        if step.role:
            units = step.plans or units_for(
                self.site, step.role, step.phase, step.values, turn=step.turn
            )
            return pipeline.dispatch(units)
        return pipeline.dispatch(step.plans, step.values.get("answer"))
