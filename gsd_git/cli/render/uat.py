"""The steps of a UAT, and how they went."""

import shutil
from collections import Counter
from collections.abc import Sequence
from textwrap import fill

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


def _wrapped(text: str, lead: str = "  ") -> str:
    """Only for a terminal, since a command that is split over lines cannot be pasted."""
    width = min(shutil.get_terminal_size().columns - 1, 100) if output.is_terminal() else 10_000
    indent = " " * len(lead)
    return fill(
        text,
        max(width, 30),
        initial_indent=lead,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _details(step: UatStep) -> list[str]:
    lines = []
    if step.expected and step.expected != step.name:
        lines.append(_wrapped(step.expected, "  Expected: "))
    if step.result is Result.ISSUE and step.reported:
        lines.append(_wrapped(step.reported, "  You said: "))
    return lines


def tell_opening(session: Uat, steps: Sequence[UatStep], help: str) -> None:
    output.tell(f"Phase {session.phase.id} {session.title}: {counted(len(steps), 'step')} to try")
    output.tell(help)


def tell_step(step: UatStep, total: int) -> None:
    output.tell_all(["", f"Step {step.number} of {total}", _wrapped(step.name), *_details(step)])


def say_steps(session: Uat, to_ask: Sequence[UatStep], workstream: str | None) -> None:
    id = session.phase.id
    if not to_ask:
        output.say(f"Every step of phase {id} has passed, in {session.path}")
        output.say(f"To go through them again: {command(workstream, 'uat --all', id)}")
        return
    output.say(f"Phase {id} {session.title}: {counted(len(to_ask), 'step')} to try")
    for step in to_ask:
        output.say("\n".join(["", _wrapped(step.name, f"{step.number}. "), *_details(step)]))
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
            output.say(_wrapped(step.reported or step.name, lead), "failed")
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
