"""Commands that each run one role, on a phase or on the whole codebase."""

import click

from gsd_git.agents.roles import ROLES
from gsd_git.cli.looping import Invocation, loop_command, phase_argument
from gsd_git.workflow.asked import ASKED
from gsd_git.workflow.steps import Step


def _audit(name: str, role: str, help: str, *, built: bool = True) -> click.Command:
    def run(call: Invocation, phase_name: str | None) -> None:
        call.once(name, Step(ASKED, ROLES[role], call.phase(phase_name, built=built)))

    run.__doc__ = help
    return loop_command(name)(phase_argument(run))


code_review = _audit("code-review", "code-reviewer", "Have a phase's code reviewed.")
secure_phase = _audit("secure-phase", "security-auditor", "Check a phase's declared mitigations.")
validate_phase = _audit(
    "validate-phase", "nyquist-auditor", "Give each of a phase's requirements a test."
)
ui_review = _audit("ui-review", "ui-auditor", "Audit a phase's screens.")
ui_phase = _audit("ui-phase", "ui-researcher", "Write a phase's design contract.", built=False)


@loop_command("map-codebase")
def map_codebase(call: Invocation) -> None:
    """Have four mappers describe the code that is already there."""
    call.once("map-codebase", Step(ASKED, ROLES["codebase-mapper"]))
