"""The loop's next step, and the command that takes it."""

from gsd_git.cli import output
from gsd_git.workflow.steps import Kind, Step


def say_step(step: Step, command: str) -> None:
    output.say(step_line(step))
    output.say(f"Next: {command}")


def step_line(step: Step) -> str:
    if step.command == ("logs -f",):
        return f"Nothing can start yet: {step.why}"
    if step.kind is Kind.WAIT:
        return f"A person is needed: {step.why}"
    if step.kind is Kind.DONE:
        return f"Done: {step.why}"
    return f"Next is {step.name}, since {step.why}"


def step_json(step: Step, command: str) -> dict[str, object]:
    return {
        "kind": step.kind,
        "role": step.role.name if step.role else None,
        "phase": step.phase.id if step.phase else None,
        "units": [unit.id for unit in step.units],
        "why": step.why,
        "command": command,
    }
