"""The loop's commands for one phase."""

import sys
from pathlib import Path

import click

from gsd_git.agents.roles import ROLES
from gsd_git.cli import completers, options, output
from gsd_git.cli.looping import Invocation, loop_command, phase_argument
from gsd_git.cli.words import phase_and_text, words_argument
from gsd_git.errors import InputError
from gsd_git.model import Phase
from gsd_git.project.brief import write_brief
from gsd_git.run.outcome import command
from gsd_git.workflow.asked import ASKED, RESEARCH_RULES, research_steps, role_step
from gsd_git.workflow.facts import read_facts
from gsd_git.workflow.jobs import topic_step
from gsd_git.workflow.loop import Goal, choose
from gsd_git.workflow.steps import Kind, Step

_AFTER_PLANNING = ("execute", "audit", "diagnose", "gaps", "summarize", "verify", "done")


@loop_command("discuss-phase")
@words_argument("[PHASE] [TEXT]", shell_complete=completers.phases)
@options.brief
@click.option(
    "--assumptions",
    is_flag=True,
    help="Skip the interview. Have an agent read the code and list its assumptions about the "
    "phase.",
)
def discuss_phase(
    call: Invocation, words: tuple[str, ...], brief: Path | None, assumptions: bool
) -> None:
    """Make the decisions about a phase that its planner needs.

    An agent interviews you, and writes your decisions in the phase's CONTEXT.md. To skip the
    interview, give the decisions in TEXT or with --brief.
    """
    phase_name, text = phase_and_text(call.context, words)
    # It is read first, since the phase's branch may not have the file.
    text = options.brief_from(brief, "" if assumptions else text) or text
    phase = call.phase(phase_name)
    if brief or (text and not assumptions):
        output.tell_all(write_brief(call.enter(phase), call.host, text, phase))
        following = command(call.ws, "plan-phase", phase.id)
        output.say(f"Phase {phase.id} has its context. Next: {following}")
        return
    is_analysis = assumptions or call.context.config.discuss_mode == "assumptions"
    role = ROLES["assumptions-analyzer" if is_analysis else "discusser"]
    call.once("discuss-phase", Step(ASKED, role, phase).with_words(text))


@loop_command("research-phase")
@words_argument("[PHASE] [TEXT]", shell_complete=completers.phases)
def research_phase(call: Invocation, words: tuple[str, ...]) -> None:
    """Have agents research a phase, then combine their findings.

    With TEXT, one agent researches that topic instead. Planners are given the result.
    """
    phase_name, text = phase_and_text(call.context, words, needs_phase=False)
    if text:
        call.once(
            "research-phase", topic_step(text, call.phase(phase_name) if phase_name else None)
        )
    phase = call.phase(phase_name)
    *earlier, last = research_steps(read_facts(call.context, call.host, phase.id))
    for step in earlier:
        if not call.pursue(Goal("research-phase", most_steps=1, first=step), quiet_if_reached=True):
            sys.exit(1)
    call.once("research-phase", last)


@loop_command("plan-phase")
@words_argument("[PHASE] [TEXT]", shell_complete=completers.phases)
@options.skip_research
def plan_phase(call: Invocation, words: tuple[str, ...], skip_research: bool) -> None:
    """Have a phase researched and planned, and have the plans reviewed.

    A second agent reviews the plans and the planner revises them, for up to three rounds. TEXT is
    an instruction for the planner. If the phase already has plans, the planner follows TEXT to
    change them or add more.
    """
    phase_name, text = phase_and_text(call.context, words)
    phase = call.phase(phase_name)
    without = RESEARCH_RULES if skip_research else ()
    goal = Goal("plan-phase", _AFTER_PLANNING, without, phase.id, words=text)
    units = (record.role_unit for record in call.context.store.unlanded().values())
    held = [unit for unit in units if unit and (unit.role, unit.phase) == ("planner", phase.id)]
    if text and held:
        goal.first = Step(ASKED, kind=Kind.RETRY, units=held, values={"message": text})
    elif phase.status == "gaps_found" or (text and phase.status != "unplanned"):
        if phase.status == "gaps_found":
            _diagnose(call, phase)
        goal.first = role_step(call.context, call.host, ROLES["planner"], phase.id).with_words(text)
    if text:
        # Earlier rounds were about other plans, so they must not use up these ones' attempts.
        ids = (f"{phase.id}-planner", f"{phase.id}-plan-checker")
        call.context.store.attempts.forget(*(f"{phase.folder}#{id}#" for id in ids))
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
    """Run all of a phase's plans, wave by wave, then verify the phase."""
    phase = call.phase(phase_name)
    if not phase.plans:
        raise InputError(f"phase {phase.id} has no plans", f"Run `git gsd plan-phase {phase.id}`.")
    if phase.unfinished and phase.waits_because:
        output.warn(f"phase {phase.id} runs since you named it, although {phase.waits_because}")
    call.finish(
        Goal("execute-phase", ("diagnose", "gaps", "done"), without=("review",), phase=phase.id)
    )
