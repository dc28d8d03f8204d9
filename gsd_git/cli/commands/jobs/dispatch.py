import click

from gsd_git.cli import completers, options
from gsd_git.cli.looping import Invocation, loop_command
from gsd_git.workflow.asked import dispatch_step


@loop_command("dispatch")
@click.argument("unit", metavar="ROLE|PLAN|next", shell_complete=completers.units)
@click.argument("phase_name", metavar="[PHASE]", shell_complete=completers.phases, required=False)
@options.answer
def dispatch(call: Invocation, unit: str, phase_name: str | None, answer: str | None) -> None:
    """Run one role, one plan or the next unit now, whatever the attempt caps say.

    A plan with a checkpoint runs up to it, and goes on with --answer.
    """
    step = dispatch_step(call.context, call.host, unit, phase_name, answer)
    while step.starts_work and call.follow(step.phase):
        step = dispatch_step(call.context, call.host, unit, phase_name, answer)
    call.once("dispatch", step)
