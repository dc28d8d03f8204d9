"""Reading the facts, and carrying out the step that the rules choose, again and again."""

import threading
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import takewhile
from typing import Any

from gsd_git.agents.runtime import Runtime
from gsd_git.errors import GsdError, InputError
from gsd_git.host import Host
from gsd_git.model import Event
from gsd_git.planning.derivation import is_closed
from gsd_git.project.context import Context
from gsd_git.project.events import Listener
from gsd_git.project.loading import load_project
from gsd_git.run.account import Account
from gsd_git.run.branching import on_branch, switch_for
from gsd_git.run.execute import keep_under_review
from gsd_git.run.outcome import Outcome
from gsd_git.run.pipeline import Pipeline
from gsd_git.run.run import Run
from gsd_git.run.session import Session
from gsd_git.store.requests import TRIAGE
from gsd_git.store.run_state import RunRequest
from gsd_git.workflow.advice import due_step, with_units
from gsd_git.workflow.answers import Listening
from gsd_git.workflow.facts import Facts, read_facts
from gsd_git.workflow.independence import independent_phases
from gsd_git.workflow.independent_steps import auto_step
from gsd_git.workflow.notifications import Notification, notifications
from gsd_git.workflow.providers import Providers
from gsd_git.workflow.steps import Job, Kind, Step, wait

# What only `next` and `auto` do, since the other commands are about one thing.
_ASIDES = ("triage", "job", "reassess")
_PAUSED = wait("the run was paused", "resume")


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
    # The milestone that was active when it began.
    milestone: str | None = None
    # What the person asks of each role on the way.
    words: str = ""
    # The last phase to work on. `phase` is then the first that is not complete.
    to: str | None = None
    # When only answers could let it go on, it waits for them.
    waits: bool = False
    # It takes this job's steps, in place of those that the rules give.
    job: Job | None = None

    @classmethod
    def resumed(cls, stored: Mapping[str, Any]) -> "Goal":
        """The reverse of `to_resume`."""
        kept = (stored["command"], stored["ends_at"], stored["without"], stored["phase"])
        newer = {key: stored[key] for key in ("words", "to", "waits") if key in stored}
        return cls(*kept, **newer, job=Job(*stored["job"]) if "job" in stored else None)

    @property
    def takes_any_phase(self) -> bool:
        """Whether it also works on phases that are independent of the one in hand."""
        return self.command == "auto" and bool(self.to or not self.phase)

    @property
    def to_resume(self) -> dict[str, Any] | None:
        """None if it is a single step, which a record says enough about."""
        kept = {"ends_at": list(self.ends_at), "without": list(self.without), "phase": self.phase}
        newer: dict[str, Any] = {"words": self.words, "to": self.to, "waits": self.waits}
        newer |= {"job": list(self.job)} if self.job else {}
        return None if self.most_steps else {"command": self.command, **kept, **newer}

    def is_beside(self, stopped: RunRequest) -> bool:
        """Whether it is other work, which leaves a stopped run to be resumed."""
        if self.job:
            return not stopped.goal or Goal.resumed(stopped.goal).job != self.job
        return bool(self.most_steps and self.first and self.first.kind is not Kind.RESUME)


def choose(context: Context, host: Host, goal: Goal, *, capped: bool = True) -> tuple[str, Step]:
    """The next step, after the name of its rule. With `capped`, attempts can run out."""
    if goal.to:
        goal.phase = _first_to_finish(context, host, goal.to)
    facts = read_facts(context, host, goal.phase)
    if goal.job:
        from gsd_git.workflow.job_steps import next_step_of

        return "workflow", with_units(context, next_step_of(context, host, facts, goal.job))
    if not goal.milestone and facts.project.active:
        goal.milestone = facts.project.active.id
    if done := _goal_is_met(facts, goal):
        return "done", done
    asides = () if goal.command in ("next", "auto") and not goal.phase else _ASIDES
    without = [*goal.without, *asides]
    if goal.takes_any_phase:
        rule, step = auto_step(context, host, facts, without, goal.to)
    else:
        rule, step = due_step(context, host, facts, without, capped=capped)
    return rule, with_units(context, step if rule == "hook" else step.with_words(goal.words))


def waiting_for(context: Context, host: Host, goal: Goal) -> list[Notification]:
    """What waits for the person, in the phases that the goal takes in."""
    ids = [goal.phase]
    if goal.to:
        ids += (p.id for p in independent_phases(load_project(context), context.config, goal.to))
    found = (each for id in dict.fromkeys(ids) for each in notifications(context, host, id))
    return list({(each.id, each.key): each for each in found}.values())


def _first_to_finish(context: Context, host: Host, last: str) -> str:
    """Of the phases up to this one, which is also the answer once the others are complete."""
    context.files.refresh()
    project = load_project(context)
    context.layout.find_phase(project, last)  # It may have been removed meanwhile.
    earlier = list(takewhile(lambda phase: phase.id != last, project.phases))
    hooks = read_facts(context, host).hooks if context.config.post_unit_hooks else []
    # A phase that has closed is not finished until the hooks that follow it have run.
    due = {step.phase.id for step in hooks if step.phase and is_closed(step.phase)}
    to_do = [id for id in (*(phase.id for phase in earlier), last) if id in due]
    to_do += [phase.id for phase in earlier if phase.in_scope and not is_closed(phase)]
    return next(iter(to_do), last)


def _goal_is_met(facts: Facts, goal: Goal) -> Step | None:
    if facts.hooks or any(record.was_cut_short for _, record in facts.unlanded):
        return None
    if goal.phase:
        is_complete = facts.phase and facts.phase.status == "complete"
        return Step(f"phase {goal.phase} is complete", kind=Kind.DONE) if is_complete else None
    active = facts.project.active
    for milestone in facts.project.milestones:
        if milestone.id == goal.milestone and milestone != active:
            command = ("auto" if active else "new-milestone",)
            return Step(f"{milestone.id} is {milestone.status}", kind=Kind.DONE, command=command)
    return None


@dataclass
class Loop:
    context: Context
    host: Host
    listener: Listener
    stop: threading.Event
    agents: Callable[[str], Runtime]
    check: bool = True
    # The latest for each unit.
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    spent: float = 0
    steps: int = 0
    account: Account = field(default_factory=Account)

    @cached_property
    def _providers(self) -> Providers:
        return Providers(self.agents)

    @cached_property
    def _listening(self) -> Listening:
        return Listening()

    def run(self, goal: Goal) -> tuple[Step, bool]:
        """The step at which it stopped, and whether the goal was reached."""
        # One step that is asked for meanwhile leaves a paused run to be resumed.
        paused = self.context.store.run_state.run_request
        kept = paused if paused and (paused.phases or paused.goal) else None
        kept = kept if kept and goal.is_beside(kept) else None
        while True:
            rule, step = (
                ("asked", goal.first) if goal.first else choose(self.context, self.host, goal)
            )
            if step.starts_work and not self._is_at_end(goal, rule, step):
                try:
                    self.context = on_branch(self.context, step.phase, self._tell)
                except GsdError as error:
                    if not self.steps:
                        raise
                    # What has been done so far is still to be reported.
                    return wait(error.message, phase=step.phase), False
            run = Run(self.context, self.host, self.listener, self.stop, self.account)
            run.budget = self.context.config.budget_usd - self.spent
            session = Session(run, check=self.check)
            with session.open(goal.command):
                ending = self._run_on_this_branch(session, goal)
                if ending:
                    self._end(run, goal, ending[0])
                if run.may_go_on and (self._has_begun or (ending and ending[1])):
                    run.state.set_run_request(kept)
            self.spent += run.spent
            if ending:
                return ending

    def _end(self, run: Run, goal: Goal, step: Step) -> None:
        if step.kind is Kind.WAIT and not run.stop.is_set():
            run.events.emit("waiting", message=step.why)
        if step.kind is Kind.WAIT and step.phase:
            keep_under_review(self.context, step.phase.plans)
        if goal.takes_any_phase and self.context.config.review:
            others = independent_phases(load_project(self.context), self.context.config, goal.to)
            keep_under_review(self.context, (plan for each in others for plan in each.plans))
        if goal.command == "auto":
            found = waiting_for(self.context, self.host, goal)
            waiting = [(each.id, each.why) for each in found if each.text != step.why]
            ending = f"{'Stopped' if step.kind is Kind.WAIT else 'Done'}: {step.why}"
            run.events.emit("account", message="\n".join([*self.account.lines(waiting), ending]))

    def _tell(self, message: str) -> None:
        self.listener(Event("switched", message=message))

    def _run_on_this_branch(self, session: Session, goal: Goal) -> tuple[Step, bool] | None:
        """None if the next step belongs on another branch."""
        run, context = session.run, session.context
        while True:
            if goal.first:
                rule, step, goal.first = "asked", goal.first, None
            else:
                rule, step = self._choose(run, goal)
                if self._is_at_end(goal, rule, step):
                    is_stuck = any(each.is_stuck for each in self.outcomes.values())
                    return step, step.kind is Kind.DONE or not is_stuck
            if obstacle := self._obstacle(run, goal, step):
                return obstacle, False
            if rule != "asked" and step.starts_work and switch_for(context, step.phase):
                return None
            try:
                found = self._take(session, goal, rule, step)
            except InputError as error:
                if not self._has_begun:
                    raise
                # What has been done so far is still to be reported.
                return wait(f"{error.message}. {error.hint or ''}".strip(), goal.command), False
            if run.may_go_on and not any(
                each.outcome in ("landed", "done") or each.branch for each in found
            ):
                return wait(f"{step.name} could not start", "status"), False

    def _take(self, session: Session, goal: Goal, rule: str, step: Step) -> list[Outcome]:
        run = session.run
        if rule == "triage":
            run.context.store.requests.take(TRIAGE)
        if goal.job:
            run.context.store.jobs.keep(goal.job.folder, self._request(goal))
        run.is_on_fallback = self._providers.is_on_fallback
        run.events.emit("step_started", message=f"{step.name}: {step.why}", rule=rule)
        pipeline = Pipeline(session, self._providers.agent_for, goal.to_resume)
        found = self._carry_out(pipeline, step, goal)
        self.outcomes |= {outcome.id: outcome for outcome in found}
        self.steps += 1
        if goal.command == "auto":
            has_landed = any(each.outcome == "landed" for each in found)
            records = run.context.store.unlanded().values()
            ids = {each.id for each in found}
            has_worked = has_landed or any(r.attempt.finished and r.unit_id in ids for r in records)
            self._providers.after_step(run, has_landed=has_landed, has_worked=has_worked)
        return found

    def _choose(self, run: Run, goal: Goal) -> tuple[str, Step]:
        """With what a person has answered meanwhile. `auto` may wait for that."""
        listening, is_auto = self._listening, goal.command == "auto"
        find = partial(waiting_for, run.context, self.host, goal)
        while True:
            listening.look(run, find, asks_plugins=is_auto)
            rule, step = choose(run.context, self.host, goal)
            if step.kind is not Kind.WAIT or not is_auto:
                return rule, step
            if not listening.wait(run, find, self._request(goal), is_told_to=goal.waits):
                is_cut_short = listening.has_waited and (run.stop.is_set() or run.is_paused)
                return rule, _PAUSED if is_cut_short else step

    def _request(self, goal: Goal) -> RunRequest:
        return RunRequest.of(self.context.config, check=self.check, goal=goal.to_resume)

    @property
    def _has_begun(self) -> bool:
        return bool(self.steps) or self._listening.has_waited

    def _is_at_end(self, goal: Goal, rule: str, step: Step) -> bool:
        has_done_enough = goal.most_steps is not None and self.steps >= goal.most_steps
        return rule in goal.ends_at or step.kind is Kind.DONE or has_done_enough

    def _obstacle(self, run: Run, goal: Goal, step: Step) -> Step | None:
        if step.kind is Kind.WAIT:
            return step
        if run.spent >= run.budget:
            why = f"${self.spent + run.spent:.2f} is spent, which is past workflow.budget_usd"
            return wait(why, goal.command)
        if run.may_go_on:
            return None
        state = run.context.store.run_state
        if goal.to_resume and not state.run_request:
            state.set_run_request(self._request(goal))
        return _PAUSED

    def _carry_out(self, pipeline: Pipeline, step: Step, goal: Goal) -> list[Outcome]:
        answer = None if step.role else step.values.get("answer")
        if step.kind is Kind.RESUME:
            return pipeline.resume(step.phase.id if goal.to and step.phase else goal.phase)
        if step.kind is Kind.RETRY:
            return pipeline.retry(step.units[:1], answer=answer, message=step.values.get("message"))
        if step.kind is Kind.LAND:
            return pipeline.land(step.units)
        return pipeline.dispatch(with_units(self.context, step).units, answer)
