"""The loop's commands for one phase."""

import sys
from pathlib import Path

import click

from gsd_git.agents.roles import ROLES
from gsd_git.cli import options, output
from gsd_git.cli.looping import Invocation, loop_command, phase_argument
from gsd_git.errors import InputError
from gsd_git.model import Phase
from gsd_git.project.brief import write_brief
from gsd_git.run.outcome import command
from gsd_git.workflow.asked import ASKED, research_steps, role_step
from gsd_git.workflow.facts import read_facts
from gsd_git.workflow.loop import Goal, choose
from gsd_git.workflow.steps import Step

_AFTER_PLANNING = ("execute", "audit", "diagnose", "gaps", "summarize", "verify", "done")


@loop_command("discuss-phase")
@phase_argument
@options.brief
@click.option(
    "--assumptions", is_flag=True, help="Have the code's assumptions listed; no interview."
)
def discuss_phase(
    call: Invocation, phase_name: str | None, brief: Path | None, assumptions: bool
) -> None:
    """Settle a phase's open choices, for its planner."""
    # It is read first, since the phase's branch may not have the file, and after the secrets are.
    text = options.read_brief(brief) if call.context and brief else None
    phase = call.phase(phase_name)
    if text:
        output.tell_all(write_brief(call.enter(phase), call.host, text, phase))
        following = command(call.ws, "plan-phase", phase.id)
        output.say(f"Phase {phase.id} has its context. Next: {following}")
        return
    is_analysis = assumptions or call.context.config.discuss_mode == "assumptions"
    role = ROLES["assumptions-analyzer" if is_analysis else "discusser"]
    call.once("discuss-phase", Step(ASKED, role, phase))


@loop_command("research-phase")
@phase_argument
def research_phase(call: Invocation, phase_name: str | None) -> None:
    """Have researchers look into a phase, then combine what they found."""
    phase = call.phase(phase_name)
    *earlier, last = research_steps(read_facts(call.context, call.host, phase.id))
    for step in earlier:
        if not call.pursue(Goal("research-phase", most_steps=1, first=step), quiet_if_reached=True):
            sys.exit(1)
    call.once("research-phase", last)


@loop_command("plan-phase")
@phase_argument
@click.option("--skip-research", is_flag=True, help="Plan from the code and the context alone.")
def plan_phase(call: Invocation, phase_name: str | None, skip_research: bool) -> None:
    """Research a phase, write its plans, and have them reviewed, for up to three rounds."""
    phase = call.phase(phase_name)
    without = ["phase-research"] if skip_research else []
    goal = Goal("plan-phase", _AFTER_PLANNING, without, phase.id)
    if phase.status == "gaps_found":
        _diagnose(call, phase)
        goal.first = role_step(call.context, call.host, ROLES["planner"], phase.id)
    call.finish(goal)


def _diagnose(call: Invocation, phase: Phase) -> None:
    """Any failure that a person has reported, and that has no cause yet."""
    rule, step = choose(call.context, call.host, Goal("plan-phase", (), ["audit"], phase.id))
    if rule == "diagnose" and step.starts_work:
        goal = Goal("next", most_steps=1, first=step)
        if not call.pursue(goal, quiet_if_reached=True):
            sys.exit(1)


@loop_command("execute-phase")
@phase_argument
def execute_phase(call: Invocation, phase_name: str | None) -> None:
    """Run a phase's plans wave by wave, then verify it."""
    phase = call.phase(phase_name)
    if not phase.plans:
        raise InputError(f"phase {phase.id} has no plans", f"Run `git gsd plan-phase {phase.id}`.")
    call.finish(
        Goal("execute-phase", ("diagnose", "gaps", "done"), without=("review",), phase=phase.id)
    )
