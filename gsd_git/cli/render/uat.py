"""The steps of a UAT, and how they went."""

from collections import Counter
from collections.abc import Sequence

from gsd_git.cli import output
from gsd_git.planning.uat_file import Result, UatStep
from gsd_git.run.outcome import command
from gsd_git.wording import counted
from gsd_git.workflow.uat import Uat

_WORDS = {
    Result.PASS: "passed",
    Result.ISSUE: "failed",
    Result.SKIPPED: "skipped",
    Result.PENDING: "not tried",
}


def _details(step: UatStep) -> list[str]:
    lines = []
    if step.expected and step.expected != step.name:
        lines.append(output.wrapped(step.expected, "  Expected: "))
    if step.result is Result.ISSUE and step.reported:
        lines.append(output.wrapped(step.reported, "  You said: "))
    return lines


def tell_opening(session: Uat, steps: Sequence[UatStep], help: str) -> None:
    output.tell(f"Phase {session.phase.id} {session.title}: {counted(len(steps), 'step')} to try")
    output.tell(help)


def tell_step(step: UatStep, total: int) -> None:
    output.tell_all(
        ["", f"Step {step.number} of {total}", output.wrapped(step.name, "  "), *_details(step)]
    )


def say_steps(session: Uat, to_ask: Sequence[UatStep], workstream: str | None) -> None:
    id = session.phase.id
    if not to_ask:
        output.say(f"Every step of phase {id} has passed, in {session.path}")
        output.say(f"To go through them again: {command(workstream, 'uat --all', id)}")
        return
    output.say(f"Phase {id} {session.title}: {counted(len(to_ask), 'step')} to try")
    for step in to_ask:
        output.say("\n".join(["", output.wrapped(step.name, f"{step.number}. "), *_details(step)]))
    output.say(f"\nOn a terminal, `{command(workstream, 'uat', id)}` asks for each. Or answer one:")
    for answer in ("--pass", "--skip", "--fail TEXT"):
        output.say(f"  {command(workstream, f'uat --step N {answer}', id)}")


def say_result(session: Uat, workstream: str | None) -> None:
    steps = session.steps
    counts = Counter(step.result for step in steps)
    totals = ", ".join(
        f"{counts[result]} {word}" for result, word in _WORDS.items() if counts[result]
    )
    output.say(f"Phase {session.phase.id}: {totals}")
    for step in steps:
        if step.result is Result.ISSUE:
            lead = f"  step {step.number} failed: "
            output.say(output.wrapped(step.reported or step.name, lead), "failed")
    if counts[Result.PENDING] < len(steps):
        output.say(f"The answers are in {session.path}")
    if counts[Result.PENDING] or counts[Result.SKIPPED]:
        output.say(f"To try the rest: {command(workstream, 'uat', session.phase.id)}")


def uat_json(session: Uat, to_ask: Sequence[UatStep], following: str) -> dict[str, object]:
    steps = [
        {
            "number": step.number,
            "name": step.name,
            "expected": step.expected,
            "result": step.result,
            "reported": step.reported or None,
            "due": step in to_ask,
        }
        for step in session.steps
    ]
    phase = session.phase
    return {
        "phase": phase.id,
        "status": phase.status,
        "path": session.path,
        "steps": steps,
        "next": following,
    }
