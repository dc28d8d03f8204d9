"""The loop's next step, and the command that takes it."""

from gsd_git.cli import output
from gsd_git.workflow.steps import Kind, Step


def say_step(step: Step, command: str) -> None:
    if step.command == ("logs -f",):
        output.say(f"Nothing can start yet: {step.why}")
    elif step.kind is Kind.WAIT:
        output.say(f"A person is needed: {step.why}")
    elif step.kind is Kind.DONE:
        output.say(f"Done: {step.why}")
    else:
        output.say(f"Next is {step.name}, since {step.why}")
    output.say(f"Next: {command}")


def step_json(step: Step, command: str) -> dict[str, object]:
    return {
        "kind": step.kind,
        "role": step.role.name if step.role else None,
        "phase": step.phase.id if step.phase else None,
        "units": [unit.id for unit in step.units],
        "why": step.why,
        "command": command,
    }
