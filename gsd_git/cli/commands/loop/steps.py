"""`next`, `auto`, `dispatch` and `prompt`."""

import click

from gsd_git.cli import completers, options, output
from gsd_git.cli.looping import Invocation, describe, loop_command, step_as_json
from gsd_git.cli.permissions import read_only, writes_if
from gsd_git.host import Host
from gsd_git.planning.files import encode
from gsd_git.wording import printable
from gsd_git.workflow.asked import dispatch_step, prompt_for
from gsd_git.workflow.loop import Goal, choose


@writes_if(lambda dry_run, **_: not dry_run)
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


@loop_command("dispatch")
@click.argument("unit", metavar="ROLE|PLAN|next", shell_complete=completers.units)
@click.argument("phase_name", metavar="[PHASE]", shell_complete=completers.phases, required=False)
@options.answer
def dispatch(call: Invocation, unit: str, phase_name: str | None, answer: str | None) -> None:
    """Run one role, one plan or the next unit now, whatever the attempt caps say.

    A plan with a checkpoint runs up to it, and goes on with --answer.
    """
    call.once("dispatch", dispatch_step(call.context, call.host, unit, phase_name, answer))


@read_only
@click.command()
@click.argument("role_name", metavar="ROLE", shell_complete=completers.roles)
@click.argument("name", metavar="[PLAN|PHASE]", shell_complete=completers.plans, required=False)
@options.workstream
@click.pass_obj
def prompt(host: Host, role_name: str, name: str | None, ws: str | None) -> None:
    """Print what an agent in this role would be sent."""
    text, _, warnings = prompt_for(options.open_context(ws), host, role_name, name)
    for warning in warnings:
        output.warn(warning)
    click.echo(printable(text) if output.is_terminal() else encode(text), nl=False)
