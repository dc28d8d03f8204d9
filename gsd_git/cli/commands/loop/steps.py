"""`next`, `auto`, `dispatch` and `prompt`."""

from dataclasses import replace

import click

from gsd_git.agents.role_work import triage_values, units_for
from gsd_git.agents.roles import EXECUTOR, JOBS, ROLES, Role, role_named
from gsd_git.checks.check import check_at
from gsd_git.cli import completers, options, output
from gsd_git.cli.looping import Invocation, describe, loop_command, step_as_json
from gsd_git.errors import InputError
from gsd_git.host import Host
from gsd_git.planning.files import encode
from gsd_git.project.loading import find_unit, load_project
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.run.briefing import build_prompt
from gsd_git.run.execute import new_record
from gsd_git.run.plan_status import next_wave
from gsd_git.wording import listing, printable
from gsd_git.workflow.facts import read_facts
from gsd_git.workflow.loop import Goal, choose
from gsd_git.workflow.rules import Kind, Step, planner_step, verifier_step

ASKED = "you asked for it"
_WHOLE_PROJECT = (
    "interviewer",
    "project-researcher",
    "roadmapper",
    "codebase-mapper",
    "debugger",
    "quick",
    "triager",
    "milestone-validator",
    "milestone-summarizer",
)
# These close something, so they run only when it is ready for that.
_ONLY_WHEN_DUE = ("slice-summarizer", "milestone-summarizer", "milestone-validator")


@loop_command("next")
@click.option("--dry-run", is_flag=True, help="Say which unit it is, and why.")
def next_(call: Invocation, dry_run: bool) -> None:
    """Run the next unit of work."""
    goal = Goal("next", most_steps=1)
    if not dry_run:
        call.finish(goal)
    rule, step = choose(call.context, call.host, goal)
    if call.as_json:
        output.say_json({"rule": rule, **step_as_json(step, call.hint(step))})
    else:
        output.say(describe(step, call.hint(step)))


@loop_command("auto")
def auto(call: Invocation) -> None:
    """Go on until the milestone is done, or a person is needed."""
    call.finish(Goal("auto"))


def role_step(call: Invocation, role: Role, phase_name: str | None) -> Step:
    """As the rules would give it, if this role is what they have next."""
    is_later = role.name == "reassessor"
    phase = None if role.name in _WHOLE_PROJECT else call.phase(phase_name, built=is_later)
    goal = Goal("dispatch", phase=phase.id if phase else None, without=("held", "repair", "hook"))
    _, due = choose(call.context, call.host, goal, capped=False)
    if due.role is role:
        return due
    facts = read_facts(call.context, phase.id if phase else None)
    if role.name == "planner":
        request = "Improve the plans that are not finished, or add what the goal still needs."
        return planner_step(facts, ASKED, request * bool(phase and phase.plans))
    if role.name == "verifier" and phase:
        return verifier_step(phase, ASKED)
    if role.name == "triager":
        values = triage_values(
            call.context.files.current(), call.context.planning.root, of_agents=True
        )
        if not values:
            raise InputError("no capture is pending", "`git gsd capture TEXT` adds one.")
        return Step(ASKED, role, values=values)
    values = {
        "round": str(phase.review_round if phase else 1),
        "first_phase": str(facts.first_phase),
    }
    return Step(ASKED, role, phase, values)


@loop_command("dispatch")
@click.argument("unit", metavar="ROLE|PLAN|next", shell_complete=completers.units)
@click.argument("phase_name", metavar="[PHASE]", shell_complete=completers.phases, required=False)
@options.answer
def dispatch(call: Invocation, unit: str, phase_name: str | None, answer: str | None) -> None:
    """Run one role, one plan or the next unit now, whatever the attempt caps say.

    A plan with a checkpoint runs up to it, and goes on with --answer.
    """
    role = role_named(unit)
    if role and role.name in JOBS:
        raise InputError(
            f"{role.name} needs to be told the job", "Use `git gsd debug` or `git gsd quick`."
        )
    if unit == "next":
        step = choose(call.context, call.host, Goal("next"), capped=False)[1]
    elif role is EXECUTOR:
        facts = read_facts(call.context, call.phase(phase_name).id)
        plans = [plan_status.plan for plan_status in next_wave(facts.plan_statuses, attended=False)]
        if not plans:
            raise InputError("no plan is ready to run", "`git gsd status` says why.")
        step = Step(ASKED, phase=facts.phase, kind=Kind.WAVE, plans=plans)
    elif role:
        step = role_step(call, role, phase_name)
        is_recheck = role.name == "milestone-validator" and not read_facts(call.context).phase
        if role.name in _ONLY_WHEN_DUE and step.why == ASKED and not is_recheck:
            raise InputError(f"{role.name} is not due", "`git gsd next --dry-run` says what is.")
    else:
        step = plan_step(call, unit, answer)
    call.once("dispatch", step)


def plan_step(call: Invocation, name: str, answer: str | None) -> Step:
    context = call.context
    plan = find_unit(context, name)
    values = {"answer": answer} if answer else {}
    if plan.path in context.store.unlanded():
        return Step(ASKED, kind=Kind.RETRY, plans=[plan], values=values)
    facts = read_facts(context, plan.phase)
    plan_status = next(s for s in facts.plan_statuses if s.plan.path == plan.path)
    if plan_status.status != "pending" and not plan_status.at_checkpoint:
        raise InputError(
            ": ".join(filter(None, (f"{plan.id} is {plan_status.status}", plan_status.reason)))
        )
    if plan_status.after:
        raise InputError(f"{plan.id} comes after {listing(plan_status.after)}")
    return Step(ASKED, phase=facts.phase, kind=Kind.WAVE, plans=[plan], values=values)


@click.command()
@click.argument("role_name", metavar="ROLE", shell_complete=completers.roles)
@click.argument("name", metavar="[PLAN|PHASE]", shell_complete=completers.plans, required=False)
@options.workstream
@click.pass_obj
def prompt(host: Host, role_name: str, name: str | None, ws: str | None) -> None:
    """Print what an agent in this role would be sent."""
    call, role = Invocation(host, ws), role_named(role_name)
    if role is None:
        raise InputError(f"there is no role {role_name}", f"Roles: {listing(ROLES, 40)}.")
    context = call.context
    if role is not EXECUTOR:
        step = role_step(call, role, name)
        values = (
            {"request": "<your text>", "focus": "job", **step.values}
            if role.writes == ("*",)
            else step.values
        )
        plan = units_for(context, role, step.phase, values, turn=step.turn)[0]
    elif name or call.phase(None).unfinished:
        plan = find_unit(context, name) if name else call.phase(None).unfinished[0]
    else:
        raise InputError("no plan is left to run", "Name one.")
    project = load_project(context)
    record = context.store.unlanded().get(plan.path) or new_record(context, plan, context.tip())
    trailers = TicketResolver.of(context, host).of_plan(project, plan)
    commands = check_at(context, context.tip())
    text, _, warnings = build_prompt(
        context,
        project,
        plan,
        replace(record, port=0),
        trailers,
        context.files.current(),
        commands,
        attended=False,
    )
    for warning in warnings:
        output.warn(warning)
    click.echo(printable(text) if output.is_terminal() else encode(text), nl=False)
