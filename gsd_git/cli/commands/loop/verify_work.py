import sys

import click

from gsd_git.agents.roles import ROLES
from gsd_git.cli import options, output
from gsd_git.cli.commands.loop import uat
from gsd_git.cli.looping import Invocation, loop_command, phase_argument
from gsd_git.model import Phase
from gsd_git.project.phases import approve_phase
from gsd_git.run.outcome import command
from gsd_git.workflow.asked import role_step
from gsd_git.workflow.gaps import require_built
from gsd_git.workflow.loop import Goal


@loop_command("verify-work")
@phase_argument
@click.option("--approve", is_flag=True, help="Record that you have verified the phase yourself.")
@options.failure
def verify_work(
    call: Invocation, phase_name: str | None, approve: bool, failure: str | None
) -> None:
    """Have an agent check that a phase has met its goal.

    A phase is complete only after this passes. If some things can only be checked by a person, you
    are taken through them, as with `git gsd uat`.
    """
    if approve and failure is not None:
        raise click.UsageError("Use only one of --approve and --fail.")
    phase = call.phase(phase_name, built=failure is not None)
    if failure is not None:
        uat.record_failure(call, phase, failure)
    require_built(phase)
    if approve:
        _approve(call, phase)
        return
    # The verifier has had its say on this work, and would only be paid to say it again.
    if phase.status == "human_needed" and output.can_ask() and not call.as_json:
        uat.walk_through(call, phase)
    first = role_step(call.context, call.host, ROLES["verifier"], phase.id)
    is_reached = call.pursue(Goal("verify-work", phase=phase.id, most_steps=1, first=first))
    if call.as_json:
        sys.exit(0 if is_reached else 1)
    phase = call.phase(phase.id)
    if phase.status == "human_needed":
        output.say()
        (uat.walk_through if output.can_ask() else uat.print_steps)(call, phase)
    if is_reached:
        output.tell(f"To try it yourself: {command(call.ws, 'uat', phase.id)}")
    sys.exit(0 if is_reached else 1)


def _approve(call: Invocation, phase: Phase) -> None:
    notes = approve_phase(call.enter(phase), call.host, phase)
    is_complete = call.phase(phase.id).status == "complete"
    state = "is complete." if is_complete else f"is verified. Next: {call.advice().command}"
    output.say("\n".join([f"Phase {phase.id} {state}", *notes]))
