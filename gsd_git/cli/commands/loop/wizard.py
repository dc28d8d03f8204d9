"""Bare `git gsd`: where the project stands, and the choices that fit. Nothing runs unasked."""

import shlex
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import click

from gsd_git.agents.roles import ROLES
from gsd_git.agents.units import drafts
from gsd_git.cli import menu, output
from gsd_git.cli.commands.see.status import status
from gsd_git.cli.commands.start.init import init
from gsd_git.cli.looping import Invocation
from gsd_git.cli.permissions import writes_if
from gsd_git.cli.render.outcomes import say_outcomes
from gsd_git.cli.render.steps import step_line
from gsd_git.errors import GsdError, Interrupted
from gsd_git.model import Phase, Unit
from gsd_git.project.discovery import workspace_root
from gsd_git.run.outcome import of_record
from gsd_git.store.records import WorkRecord
from gsd_git.wording import counted, listing
from gsd_git.workflow import milestones
from gsd_git.workflow.advice import state_of_run
from gsd_git.workflow.agent_runs import runs_of, runs_of_due_research, runs_of_planning
from gsd_git.workflow.asked import ASKED, RESEARCH_RULES, research_steps
from gsd_git.workflow.facts import Facts, read_facts
from gsd_git.workflow.loop import Goal, choose
from gsd_git.workflow.setup import has_planning, repository_for
from gsd_git.workflow.steps import Kind, Step

Choices = dict[str, Callable[[], object]]
_ROADMAP = ("Write the roadmap", ["new-milestone"])


@writes_if(output.can_ask)
@click.command()
@click.pass_context
def wizard(ctx: click.Context) -> None:
    if not output.can_ask() or workspace_root(Path.cwd()):
        ctx.invoke(status)
        return
    if not has_planning(Path.cwd()):
        repository_for(Path.cwd())  # It refuses the home folder and system folders.
        output.confirm(f"{Path.cwd()} has no GSD project. Start one?", yes=False)
        ctx.invoke(init)
    while True:
        # Opened afresh, since the last choice may have changed the branch or the settings.
        call = Invocation(ctx.obj)
        if holder := call.context.store.run_lock.holder():
            hint = "`git gsd logs -f` follows it, and `git gsd stop` ends it."
            raise GsdError(f"{holder} is running", hint)
        try:
            choices = _Menu(ctx, call, read_facts(call.context, call.host)).choices()
            chosen = menu.pick(list(choices), "Quit")
        except KeyboardInterrupt:
            ctx.exit(Interrupted.exit_code)  # Nothing was running, so there is nothing to say.
        if chosen is None:
            return
        try:
            choices[chosen]()
        except Interrupted:
            raise
        except GsdError as error:
            output.fail(error)
        output.tell("")


@dataclass
class _Menu:
    """Each method that gives choices first says what they are about."""

    ctx: click.Context
    call: Invocation
    facts: Facts

    def choices(self) -> Choices:
        context = self.call.context
        rule, step = choose(context, self.call.host, Goal("next"))
        about = {unit.id for unit in step.units}.union(step.command[1:])
        records = list(context.store.unlanded().values())
        left = next((unit for unit, _ in self.facts.unlanded if unit.interviews), None)
        held = next((record for record in records if record.unit_id in about), None)
        if left:
            choices = self._left_interview(left)
        elif held:
            choices = self._hold(held)
        elif rule == "define":
            choices = self._undescribed(step)
        elif rule in (*RESEARCH_RULES, "plan", "roadmap") and step.starts_work:
            choices = self._unplanned(step.phase)
        else:
            choices = self._next_step(step)
        is_paused = state_of_run(context, self.facts.project) == "recoverable"
        if is_paused and not left and step.kind is not Kind.RESUME:
            choices = {"Resume the paused run": partial(self._run, "resume")} | choices
        if not left and step.kind not in (Kind.WAIT, Kind.DONE):
            choices["Go on by itself, until a person is needed"] = partial(self._run, "auto")
        for record in records:
            if record is not held and not record.was_cut_short and not _is_interview(record):
                choices[f"Look at {record.unit_id}, which has not landed"] = partial(
                    self._look_at, record
                )
        choices["Show the status"] = partial(self._run, "status")
        if milestones.has_active_milestone(context):
            choices["Park or discard the milestone"] = self._set_aside
        return choices

    def _next_step(self, step: Step) -> Choices:
        _say(step.phase.heading if step.phase and step.starts_work else step_line(step))
        if step.kind is Kind.RESUME:
            choices: Choices = {"Resume the interrupted run, for one step": self._take}
            request = self.call.context.store.run_state.run_request
            if request and request.goal:
                label = f"Resume it, and go on to the end of {request.goal['command']}"
                choices[label] = partial(self._run, "resume")
            return choices
        if step.starts_work:
            return {self._costing(f"Run {step.name}", len(step.units)): self._take}
        if step.command == ("complete-milestone",):
            return {"Close the milestone": partial(self._run, "complete-milestone")}
        if step.command in ((), ("status",), ("next",)):
            return {}
        command = self.call.hint(step)
        return {f"Run {command}": partial(self._run_with_text, command)}

    def _undescribed(self, step: Step) -> Choices:
        if found := drafts(self.call.context, None):
            return self._draft(None, found) | self._skipping_milestone()
        choices = self._next_step(step)
        what = "next milestone" if "project" in self.facts.documents else "project"
        label = self._costing(f"Describe the {what} to an agent", 1)
        return {label: partial(self._discuss, None)} | (choices if self.facts.parked else {})

    def _unplanned(self, phase: Phase | None) -> Choices:
        documents = self.facts.documents
        has = " and ".join(name for name in ("context", "research") if name in documents)
        lack = "The milestone has no roadmap yet."
        if phase:
            lack = f"Phase {phase.id}, {phase.name}, has no plans yet."
        _say(f"{lack} It has its {has}." if has else lack)
        if not phase or "context" in documents:
            return self._planning(phase)
        if found := drafts(self.call.context, phase):
            skip = {"Skip the discussion": lambda: _offer(self._planning(phase))}
            return {**self._draft(phase, found), **skip}
        label = self._costing(f"Discuss phase {phase.id}", 1)
        return {label: partial(self._run, "discuss-phase", phase.id), **self._planning(phase)}

    def _planning(self, phase: Phase | None) -> Choices:
        context, facts = self.call.context, self.facts
        choices: Choices = {}
        if phase and "research" not in facts.documents:
            label = self._costing("Research it", runs_of(context, research_steps(facts)))
            choices[label] = partial(self._run, "research-phase", phase.id)
        what, command = ("Plan it", ["plan-phase", phase.id]) if phase else _ROADMAP
        runs = runs_of_planning(context, facts)
        if research := runs_of_due_research(context, self.call.host, facts):
            label = self._costing(f"{what}, with research first", research + runs)
            choices[label] = partial(self._run, *command)
            what, command = f"{what} without research", [*command, "--skip-research"]
        choices[self._costing(what, runs)] = partial(self._run, *command)
        if phase:
            _say("Plans that their review sends back take more runs.")
        return choices

    def _draft(self, phase: Phase | None, paths: list[str]) -> Choices:
        _say(f"An earlier discussion left a draft: {listing(paths)}")
        afresh = self._costing("Start the discussion again; the draft is kept", 1)
        return {
            self._costing("Go on from the draft", 1): partial(self._discuss, phase),
            afresh: partial(self._discuss, phase, afresh=True),
        }

    def _skipping_milestone(self) -> Choices:
        if not milestones.has_active_milestone(self.call.context):
            return {}
        return {"Skip this milestone; it is parked with its draft": partial(self._run, "park")}

    def _left_interview(self, unit: Unit) -> Choices:
        about = f"phase {unit.phase}" if unit.phase else "what to build"
        _say(f"An interview about {about} was left before its end.")
        going_on = Step(ASKED, kind=Kind.RETRY, units=[unit])
        give_up = partial(self._run, "cleanup", "--abandon", unit.id, "--yes")

        def restart() -> None:
            give_up()
            self._discuss(self.facts.project.phase_with_id(unit.phase), afresh=True)

        return {
            self._costing("Go on with it", 1): partial(self._take, going_on),
            self._costing("Start it again; what it wrote is kept", 1): restart,
            "Skip it; what it wrote is kept": give_up,
        }

    def _hold(self, record: WorkRecord) -> Choices:
        outcome = of_record(self.call.context, record)
        say_outcomes([outcome._replace(next=(), ref=None)])
        return {
            f"Run {command}, {when}": partial(self._run_with_text, command)
            for command, when in outcome.next
        }

    def _look_at(self, record: WorkRecord) -> None:
        _offer(self._hold(record))

    def _set_aside(self) -> None:
        park, discard = partial(self._run, "park"), partial(self._run, "queue", "discard")
        _offer({"Park it, to come back to": park, "Discard it": discard})

    def _costing(self, label: str, runs: int) -> str:
        hooks = ", and any hooks'" if self.call.context.config.post_unit_hooks else ""
        return f"{label} ({counted(runs, 'agent run')}{hooks})"

    def _take(self, step: Step | None = None) -> None:
        self.call.pursue(Goal("next", most_steps=1, first=step))

    def _discuss(self, phase: Phase | None, *, afresh: bool = False) -> None:
        step = Step(ASKED, ROLES["discusser"], phase) if phase else milestones.interview(self.facts)
        if afresh:
            step = replace(step, values={**step.values, "afresh": "yes"})
            step = step.with_words("Start afresh, and leave any earlier draft unread.")
        self._take(step)

    def _run_with_text(self, command: str) -> None:
        """Where it says TEXT, the person is asked for that. Without any, it is not run."""
        words = shlex.split(command)[2:]
        if "TEXT" in words:
            text = menu.read_line("Your answer" if "--answer" in words else "What to say")
            if not text:
                return
            words[words.index("TEXT")] = text
        self._run(*words)

    def _run(self, name: str, *arguments: str) -> None:
        group = self.ctx.find_root().command
        assert isinstance(group, click.Group)
        _, command, rest = group.resolve_command(self.ctx, [name, *arguments])
        assert command
        with suppress(SystemExit), command.make_context(name, rest, self.ctx) as inner:
            command.invoke(inner)


def _is_interview(record: WorkRecord) -> bool:
    return bool(record.role_unit and record.role_unit.interviews)


def _say(text: str) -> None:
    output.tell(output.wrapped(text))


def _offer(choices: Choices) -> None:
    if chosen := menu.pick(list(choices), "Back"):
        choices[chosen]()
