"""Bare `git gsd`: one unit of work, then the choices that fit."""

import shlex
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import click

from gsd_git.agents.roles import ROLES
from gsd_git.cli import output
from gsd_git.cli.commands.loop.milestones import complete_milestone
from gsd_git.cli.commands.see.status import status
from gsd_git.cli.commands.start.init import init
from gsd_git.cli.looping import Invocation, describe
from gsd_git.cli.permissions import writes_if
from gsd_git.errors import GsdError
from gsd_git.project.loading import load_project
from gsd_git.workflow import milestones
from gsd_git.workflow.asked import ASKED, plan_step
from gsd_git.workflow.facts import read_facts
from gsd_git.workflow.loop import Goal, choose
from gsd_git.workflow.setup import has_planning, repository_for
from gsd_git.workflow.steps import Kind, Step
from gsd_git.workspaces import registry

Choices = dict[str, Callable[[], object]]


@writes_if(output.can_ask)
@click.command()
@click.pass_context
def wizard(ctx: click.Context) -> None:
    call = Invocation(ctx.obj)
    if not output.can_ask():
        ctx.invoke(status)
        return
    if not has_planning(Path.cwd()):
        registry.require_not_a_workspace(Path.cwd())
        repository_for(Path.cwd())  # It refuses the home folder and system folders.
        output.confirm(f"{Path.cwd()} has no GSD project. Start one?", yes=False)
        ctx.invoke(init)
    if holder := call.context.store.run_lock.holder():
        raise GsdError(
            f"{holder} is running", "`git gsd logs -f` follows it, and `git gsd stop` ends it."
        )

    step = _next(call)
    if step.kind in (Kind.ROLE, Kind.WAVE, Kind.RETRY):
        call.pursue(Goal("next", most_steps=1))
    else:
        output.say(describe(step, call.hint(step)))
    while chosen := _ask(list(choices := _choices(ctx, call, _next(call))), "Quit"):
        try:
            choices[chosen]()
        except GsdError as error:
            if error.exit_code == 130:
                raise
            output.fail(error)


def _next(call: Invocation) -> Step:
    return choose(call.context, call.host, Goal("next"))[1]


def _ask(labels: list[str], leaving: str) -> str | None:
    keys = {str(number): label for number, label in enumerate(labels, 1)}
    output.tell("".join(f"\n  {key}. {label}" for key, label in {**keys, "q": leaving}.items()))
    choice = click.Choice([*keys, "q"], case_sensitive=False)
    return keys.get(click.prompt("Choose", type=choice, default="1", show_choices=False, err=True))


def _choices(ctx: click.Context, call: Invocation, step: Step) -> Choices:
    def run(first: Step | None = None) -> None:
        call.pursue(Goal("next", most_steps=1, first=first))

    def answer() -> None:
        run(
            plan_step(
                call.context, call.host, step.units[0].id, click.prompt("Your answer", err=True)
            )
        )

    choices: Choices = {}
    words = step.command[0] if step.command else ""
    if step.kind not in (Kind.WAIT, Kind.DONE):
        choices[
            "Resume the interrupted run" if step.kind is Kind.RESUME else f"Run {step.name}"
        ] = run
        choices["Go on by itself, until a person is needed"] = lambda: call.pursue(Goal("auto"))
    elif words.startswith("new-"):
        choices[f"Describe the {words[4:]} to an agent"] = lambda: call.pursue(
            milestones.define(call.context, call.host, words, None)[0]
        )
    elif words == "complete-milestone":
        choices["Close the milestone"] = lambda: ctx.invoke(complete_milestone)
    elif step.units and "--answer" in words:
        choices[f"Answer the checkpoint of {step.units[0].id}"] = answer
    elif words not in ("", "status") and "TEXT" not in words:
        choices[f"Run {call.hint(step)}"] = partial(_run, ctx, shlex.split(call.hint(step))[2:])
    phase = step.phase
    if (
        phase
        and not phase.plans
        and "context" not in read_facts(call.context, call.host, phase.id).documents
    ):
        choices[f"Discuss phase {phase.id} first"] = lambda: run(
            Step(ASKED, ROLES["discusser"], phase)
        )
    choices["Show the status"] = lambda: ctx.invoke(status)
    found = call.context.layout.milestones(call.context.files.current(), load_project(call.context))
    if any(milestone.status == "active" for milestone in found):
        choices["Park or discard the milestone"] = partial(_set_aside, ctx)
    return choices


def _set_aside(ctx: click.Context) -> None:
    actions = {"Park it, to come back to": ["park"], "Discard it": ["queue", "discard"]}
    if chosen := _ask(list(actions), "Back"):
        _run(ctx, actions[chosen])


def _run(ctx: click.Context, words: list[str]) -> None:
    group = ctx.find_root().command
    assert isinstance(group, click.Group)
    command = group.get_command(ctx, words[0])
    assert command
    with suppress(SystemExit), command.make_context(words[0], words[1:], ctx) as inner:
        command.invoke(inner)
