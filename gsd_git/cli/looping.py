"""What the loop's commands have in common: their options, and running towards a goal."""

import functools
import sys
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

import click

from gsd_git.cli import completers, menu, options, output
from gsd_git.cli.render.beside import beside_json, say_beside
from gsd_git.cli.render.notifications import account_json, say_account
from gsd_git.cli.render.outcomes import outcome_json, say_outcomes
from gsd_git.cli.render.progress import plain, progress
from gsd_git.cli.render.steps import say_step, step_json
from gsd_git.cli.reviewing import ask_about
from gsd_git.cli.running import agents_for, with_access_choice
from gsd_git.cli.signals import stop_on_signals
from gsd_git.errors import InputError, Interrupted
from gsd_git.host import Host
from gsd_git.model import Event, Phase
from gsd_git.project.context import Context
from gsd_git.project.fetched import Fetched
from gsd_git.project.loading import load_project
from gsd_git.run.branching import on_branch
from gsd_git.run.outcome import Outcome, command, of_waiting_work
from gsd_git.run.preflight import notes_on_being_behind
from gsd_git.store.holds import HoldKind
from gsd_git.workflow.advice import Advice, advise, state_of_run, with_units
from gsd_git.workflow.asked import pick_phase
from gsd_git.workflow.facts import read_facts
from gsd_git.workflow.independent_steps import phases_beside
from gsd_git.workflow.loop import Goal, Loop, choose, waiting_for
from gsd_git.workflow.notifications import Notification
from gsd_git.workflow.steps import Kind, Step

_UNPROVEN = ("gaps_found", "human_needed")
_MAKE_ROADMAPS = ("new-project", "new-milestone", "next", "auto")
_CHANGE_CODE = (
    *("dispatch", "execute-phase", "code-review", "validate-phase"),
    *("quick", "debug", "run-hook", "start"),
)
_review = click.option(
    "--review", is_flag=True, help="Have changes to code, or a new roadmap, wait for `land`."
)
_yes = click.option("--yes", "-y", is_flag=True, help="Land a new roadmap without showing it.")
phase_argument = click.argument(
    "phase_name", metavar="[PHASE]", shell_complete=completers.phases, required=False
)


@dataclass
class Invocation:
    host: Host
    ws: str | None = None
    agent: str | None = None
    script: str | None = None
    acp: str | None = None
    timeout: float | None = None
    no_check: bool = False
    as_json: bool = False
    review: bool = False
    yes: bool = False
    # What else hears of a run's events, and more keys for its answer.
    listener: Callable[[Event], None] = field(default=lambda _: None, kw_only=True)
    more_json: dict[str, object] = field(default_factory=dict, init=False)
    # Of earlier goals that were reached quietly. They are shown with the next one's.
    _unreported: dict[str, Outcome] = field(default_factory=dict, init=False)
    _ended: float = field(default=0, init=False)

    @functools.cached_property
    def context(self) -> Context:
        context = options.open_context(self.ws)
        return options.with_agent_flags(
            context, self.agent, self.script, self.acp, False, self.timeout
        )

    def phase(self, name: str | None, *, built: bool = False) -> Phase:
        """As its own branch has it, if that has work which the present one lacks."""
        while self.follow(phase := pick_phase(self.context, self.host, name, built=built)):
            pass
        return phase

    def follow(self, phase: Phase | None) -> bool:
        """Whether the checkout moved, to a branch on which the phase has got further."""
        before = self.context
        self.context = on_branch(before, phase, output.tell, to_read=True)
        return self.context is not before

    def enter(self, phase: Phase) -> Context:
        """For a commit of the command's own, which goes on the phase's branch."""
        self.context = on_branch(self.context, phase, output.tell)
        return self.context

    def advice(self) -> Advice:
        facts = read_facts(self.context, self.host)
        return advise(self.context, self.host, facts, state_of_run(self.context, facts.project))

    def preview(self, goal: Goal) -> None:
        """Says what `auto` would begin with, and which phases it would take ahead of their turn."""
        context = self.context = self._as_stopped_run(goal)
        rule, step, way_on = self.advice()
        if rule not in ("resume", "git", "branch") and not context.store.run_lock.holder():
            rule, step = choose(context, self.host, goal)
            way_on = self.hint(step)
        facts = read_facts(context, self.host, goal.phase)
        others = phases_beside(context, facts, goal.to) if goal.takes_any_phase else []
        if self.as_json:
            answer = {"rule": rule, **step_json(with_units(context, step), way_on)}
            output.say_json({**answer, "beside": list(map(beside_json, others))})
        else:
            say_beside(others)
            say_step(step, way_on)

    def hint(self, step: Step) -> str:
        """A step with no command of its own, such as a goal that is met, gets `status`'s advice."""
        if step.command:
            return command(self.context.planning.workstream, *step.command)
        return self.advice().command

    def pursue(self, goal: Goal, *, quiet_if_reached: bool = False) -> bool:
        """Whether the goal was reached."""
        loop, step, reached = self._run(goal)
        while step.kind is Kind.WAIT and (chosen := self._review_roadmap(goal, loop)):
            loop, step, reached = self._run(replace(goal, first=chosen), loop)
            if chosen.kind is Kind.RETRY:  # The rest of a paste must not approve the new version.
                menu.drop_typed_ahead()
        # Some commands stop before gaps are planned, but gaps are never their goal.
        if goal.phase and step.phase and step.phase.status in _UNPROVEN:
            reached = False
        self._unreported |= loop.outcomes
        if reached and quiet_if_reached:
            return True
        # Where a verdict is what was asked for, a bad one is no success.
        if goal.command not in ("next", "auto") and goal.most_steps:
            reached &= not any(outcome.is_blocking for outcome in loop.outcomes.values())
        waiting = self.waiting(step, goal.phase)
        outcomes = list((self._unreported | {each.id: each for each in waiting}).values())
        self._unreported = {}
        left = self._left(step, goal) if goal.command == "auto" else []
        if self.as_json:
            answer = {
                "plans": [outcome_json(outcome) for outcome in outcomes],
                "reached": reached,
                "next": step_json(step, self.hint(step)),
                "cost_usd": loop.spent,
                "account": account_json(loop.account, left),
            }
            output.say_json(answer | self.more_json)
        else:
            say_outcomes(outcomes)
            if goal.command == "auto" or loop.account.agent_runs:
                say_account(loop.account, left)
            say_step(step, self.hint(step))
        if loop.stop.is_set():
            raise Interrupted
        return reached

    def _left(self, step: Step, goal: Goal) -> list[Notification]:
        """What waits for the person, beyond what the step itself says."""
        return [
            each for each in waiting_for(self.context, self.host, goal) if each.text != step.why
        ]

    def waiting(self, step: Step, phase: str | None = None) -> list[Outcome]:
        """If a person is needed, the work that waits for their review or their answer."""
        return of_waiting_work(self.context, phase) if step.kind is Kind.WAIT else []

    @property
    def _can_ask(self) -> bool:
        return output.can_ask() and not self.as_json

    def _review_roadmap(self, goal: Goal, loop: Loop) -> Step | None:
        """What the person wants done with a roadmap that waits. No lock is held meanwhile."""
        if loop.stop.is_set() or loop.spent >= self.context.config.budget_usd:
            return None
        for record in self.context.store.unlanded().values():
            unit = record.role_unit
            is_in_hand = goal.command in _MAKE_ROADMAPS or record.unit_id in loop.outcomes
            if unit and is_in_hand and record.held_for is HoldKind.REVIEW:
                is_planning = not (unit.writes or unit.step)
                if self.yes and not self.review and not loop.steps and is_planning:
                    return Step("you said yes", kind=Kind.LAND, units=[unit])
                if self._can_ask and not self.yes:
                    return ask_about(self.context, self.host, unit)
        return None

    def _with_review(self, context: Context) -> Context:
        config = context.config
        if self.review:
            config = replace(config, review=True, review_roadmap=True)
        elif config.review_roadmap is None:
            is_shown = self._can_ask and not self.yes and config.mode != "yolo"
            config = replace(config, review_roadmap=is_shown)
        return context.with_config(config)

    def _as_stopped_run(self, goal: Goal) -> Context:
        """With the options of a run that this goal goes on with. Those given now still win."""
        context = self.context
        request = context.store.run_state.run_request
        is_other_work = goal.most_steps and goal.first and goal.first.role
        if not request or is_other_work or (goal.job and goal.is_beside(request)):
            return context
        if state_of_run(context, load_project(context)) != "recoverable":
            return context
        config = request.applied_to(context.config)
        if not request.review:  # Then it says only whether that run had a terminal.
            config = replace(config, review_roadmap=context.config.review_roadmap)
        context = context.with_config(config)
        return options.with_agent_flags(
            context, self.agent, self.script, self.acp, False, self.timeout
        )

    def _run(self, goal: Goal, before: Loop | None = None) -> tuple[Loop, Step, bool]:
        """`before` is this command's run up to a review."""
        context = self._with_review(self._as_stopped_run(goal))
        if not before and goal.command in ("next", "auto", "execute-phase"):
            for note in notes_on_being_behind(context, Fetched(context)):
                output.tell(f"note: {note}")
        first = goal.first
        interviews = first and any(each and each.interviews for each in (first.role, *first.units))
        if interviews:
            require_terminal_for_interview()
        context = with_access_choice(context, self.host)
        agents = before.agents if before else agents_for(context, self.host)
        if interviews and first and first.role:
            agents(first.role.name)  # One that cannot do it is refused before the run starts.
        # An agent that talks to the person has the terminal to itself.
        display = nullcontext(plain) if interviews else progress([context], self.host)
        with display as show, stop_on_signals() as stop:

            def listener(event: Event) -> None:
                self.listener(event)
                show(event)

            loop = Loop(context, self.host, listener, stop, agents, not self.no_check)
            if before:
                loop.outcomes, loop.spent = before.outcomes, before.spent
                loop.account = before.account
                loop.account.began += time.time() - self._ended  # The person's time is no cost.
            step, reached = loop.run(goal)
        self.context, self._ended = loop.context, time.time()
        return loop, step, reached

    def finish(self, goal: Goal) -> NoReturn:
        sys.exit(0 if self.pursue(goal) else 1)

    def once(self, name: str, step: Step) -> NoReturn:
        self.finish(Goal(name, most_steps=1, first=step))


def require_terminal_for_interview() -> None:
    if not output.can_ask():
        raise InputError("an interview needs a terminal", "Give TEXT or --brief FILE instead.")


def loop_command(name: str) -> Callable[[Callable[..., None]], click.Command]:
    """The function gets an Invocation, then its own arguments."""

    def decorate(function: Callable[..., None]) -> click.Command:
        @functools.wraps(function)
        def run(host: Host, /, **given: Any) -> None:
            shared = ("ws", "agent", "script", "acp", "timeout", "no_check", "as_json")
            keys = [*shared, *given.keys() & {"review"}]
            keys += ["yes"] if name in _MAKE_ROADMAPS else []
            function(Invocation(host, **{key: given.pop(key) for key in keys}), **given)

        wrapped: Callable[..., None] = click.pass_obj(run)
        if name in _MAKE_ROADMAPS:
            wrapped = _review(_yes(wrapped))
        elif name in _CHANGE_CODE:
            wrapped = _review(wrapped)
        for option in (options.as_json, options.workstream, options.no_check, options.agent_flags):
            wrapped = option(wrapped)
        return click.command(name)(wrapped)

    return decorate
