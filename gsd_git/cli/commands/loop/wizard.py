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
from gsd_git.cli.looping import Invocation
from gsd_git.cli.permissions import writes_if
from gsd_git.cli.render.steps import say_step
from gsd_git.errors import GsdError, Interrupted
from gsd_git.model import Phase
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
        _take_step(call)
    else:
        say_step(step, call.hint(step))
    _offer_choices(ctx, call)


def _offer_choices(ctx: click.Context, call: Invocation) -> None:
    while True:
        step = _next(call)
        choices = _ways_forward(ctx, call, step) | _other_choices(ctx, call, step.phase)
        chosen = _ask(list(choices), "Quit")
        if chosen is None:
            return
        try:
            choices[chosen]()
        except Interrupted:
            raise
        except GsdError as error:
            output.fail(error)


def _next(call: Invocation) -> Step:
    return choose(call.context, call.host, Goal("next"))[1]


def _ask(labels: list[str], leaving: str) -> str | None:
    keys = {str(number): label for number, label in enumerate(labels, 1)}
    output.tell("".join(f"\n  {key}. {label}" for key, label in {**keys, "q": leaving}.items()))
    choice = click.Choice([*keys, "q"], case_sensitive=False)
    return keys.get(click.prompt("Choose", type=choice, default="1", show_choices=False, err=True))


def _ways_forward(ctx: click.Context, call: Invocation, step: Step) -> Choices:
    if step.kind not in (Kind.WAIT, Kind.DONE):
        label = "Resume the interrupted run" if step.kind is Kind.RESUME else f"Run {step.name}"
        return {
            label: partial(_take_step, call),
            "Go on by itself, until a person is needed": partial(call.pursue, Goal("auto")),
        }
    command = step.command[0] if step.command else ""
    if command.startswith("new-"):
        what = command.removeprefix("new-")
        return {f"Describe the {what} to an agent": partial(_interview, call, command)}
    if command == "complete-milestone":
        return {"Close the milestone": partial(ctx.invoke, complete_milestone)}
    if step.units and "--answer" in command:
        id = step.units[0].id
        return {f"Answer the checkpoint of {id}": partial(_answer, call, id)}
    if command not in ("", "status", "next") and "TEXT" not in command:
        words = shlex.split(call.hint(step).removeprefix("git gsd "))
        return {f"Run {call.hint(step)}": partial(_run, ctx, words)}
    return {}


def _other_choices(ctx: click.Context, call: Invocation, phase: Phase | None) -> Choices:
    choices: Choices = {}
    if phase and not phase.plans:
        documents = read_facts(call.context, call.host, phase.id).documents
        if "context" not in documents:
            discussion = Step(ASKED, ROLES["discusser"], phase)
            choices[f"Discuss phase {phase.id} first"] = partial(_take_step, call, discussion)
    choices["Show the status"] = partial(ctx.invoke, status)
    if milestones.has_active_milestone(call.context):
        choices["Park or discard the milestone"] = partial(_set_aside, ctx)
    return choices


def _take_step(call: Invocation, step: Step | None = None) -> None:
    call.pursue(Goal("next", most_steps=1, first=step))


def _interview(call: Invocation, command: str) -> None:
    goal, _ = milestones.define(call.context, call.host, command, brief=None)
    call.pursue(goal)


def _answer(call: Invocation, plan_id: str) -> None:
    answer = click.prompt("Your answer", err=True)
    _take_step(call, plan_step(call.context, call.host, plan_id, answer))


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
