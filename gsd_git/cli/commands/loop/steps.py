"""`next` and `auto`."""

from dataclasses import replace

import click

from gsd_git.cli import completers, options, output
from gsd_git.cli.explaining import Explainer, explained
from gsd_git.cli.looping import Invocation, loop_command
from gsd_git.cli.permissions import writes_if
from gsd_git.cli.render.outcomes import outcome_json, say_outcomes
from gsd_git.cli.render.steps import say_step, step_json
from gsd_git.workflow.advice import with_units
from gsd_git.workflow.asked import RESEARCH_RULES, pick_phase
from gsd_git.workflow.loop import Goal, choose


@writes_if(lambda dry_run, **_: not dry_run)
@loop_command("next")
@click.option("--dry-run", is_flag=True, help="Say which step is next and why, without running it.")
@click.option(
    "--verbose", "-v", is_flag=True, help="List the rules in order, and why each did not apply."
)
@click.option(
    "--debug",
    is_flag=True,
    help="Do what --verbose does. Also print, on stderr, the facts that the rules saw, and each "
    "git, agent and gate command with its time. Secrets are hidden.",
)
@options.skip_research
def next_(call: Invocation, dry_run: bool, verbose: bool, debug: bool, skip_research: bool) -> None:
    """Run the one step that is due next, then stop.

    The step may be research, planning, a wave of plans, a repair or a verification. git gsd goes
    through a list of rules in order, and the first rule that applies picks the step.
    """
    with explained(call, verbose=verbose, debug=debug) as explainer:
        if dry_run:
            _say_next(call, explainer, skip_research)
        else:
            call.finish(Goal("next", without=RESEARCH_RULES if skip_research else (), most_steps=1))


def _say_next(call: Invocation, explainer: Explainer, skip_research: bool) -> None:
    rule, step, command = call.advice()
    if skip_research and rule in RESEARCH_RULES:
        rule, step = choose(call.context, call.host, Goal("next", without=RESEARCH_RULES))
        command = call.hint(replace(step, command=("next --skip-research",)))
    explainer.show(output.say)
    waiting = call.waiting(step)
    if call.as_json:
        answer = {"rule": rule, **step_json(with_units(call.context, step), command)}
        answer["waiting"] = [outcome_json(each) for each in waiting]
        output.say_json(answer | call.more_json)
    else:
        say_outcomes(waiting)
        say_step(step, command)


@writes_if(lambda dry_run, **_: not dry_run)
@loop_command("auto")
@click.option(
    "--dry-run",
    is_flag=True,
    help="Show the first step and the phases that can start early, without running anything.",
)
@options.skip_research
@click.option(
    "--to",
    metavar="PHASE",
    shell_complete=completers.phases,
    help="Stop when this phase is complete.",
)
@click.option(
    "--only",
    metavar="PHASE",
    shell_complete=completers.phases,
    help="Work on this phase and no other.",
)
@click.option(
    "--wait",
    is_flag=True,
    help="If it needs an answer from you, wait for `git gsd answer` instead of stopping.",
)
def auto(
    call: Invocation,
    dry_run: bool,
    skip_research: bool,
    to: str | None,
    only: str | None,
    wait: bool,
) -> None:
    """Run step after step until the milestone is done or you are needed.

    It researches, plans, builds and verifies each phase, as `git gsd next` would one step at a
    time. Phases that the roadmap calls independent are built side by side if they share no file.
    At the end it says what it did, and what is waiting for you.
    """
    goal = Goal("auto", without=RESEARCH_RULES if skip_research else (), waits=wait)
    if to is not None and only is not None:
        raise click.UsageError("Use only one of --to and --only.")
    if to is not None:
        goal.to = pick_phase(call.context, call.host, to).id
    elif only is not None:
        goal.phase = (pick_phase(call.context, call.host, only) if dry_run else call.phase(only)).id
    if dry_run:
        call.preview(goal)
    else:
        call.finish(goal)
