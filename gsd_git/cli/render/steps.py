"""The loop's next step, and the command that takes it."""

from collections.abc import Iterator, Sequence

from gsd_git.cli import output
from gsd_git.wording import one_line
from gsd_git.workflow.explanation import Answer, Result
from gsd_git.workflow.steps import Kind, Step

_RESULTS = {Result.APPLIES: "yes", Result.DOES_NOT_APPLY: "no", Result.LEFT_OUT: "left out"}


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


def rule_lines(answers: Sequence[Answer]) -> Iterator[str]:
    def name(answer: Answer) -> str:
        return one_line(answer.rule, 40) + (" (plugin)" if answer.is_from_plugin else "")

    rows = [("RULE", "APPLIES", "WHY")]
    rows += [(name(a), _RESULTS[a.result], a.why) for a in answers if a.result in _RESULTS]
    width = max(len(row[0]) for row in rows)
    for rule, result, why in rows:
        yield output.wrapped(one_line(why, 400), f"{rule:<{width}}  {result:<8}  ")
    if rest := [name(answer) for answer in answers if answer.result is Result.NOT_ASKED]:
        yield output.wrapped(f"The later rules were not asked: {', '.join(rest)}.")


def rule_json(answer: Answer) -> dict[str, object]:
    return {
        "name": answer.rule,
        "plugin": answer.is_from_plugin,
        "result": answer.result,
        "why": answer.why,
    }
