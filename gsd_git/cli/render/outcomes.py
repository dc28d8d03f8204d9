"""What became of each plan."""

from collections.abc import Sequence

from gsd_git.cli import output
from gsd_git.cli.render.gates import gate_facts, gate_json
from gsd_git.run.outcome import Outcome

_EVIDENCE_LINES = 12


def with_reason(text: str, reason: str | None) -> str:
    return f"{text}: {reason}" if reason else text


def say_outcomes(outcomes: Sequence[Outcome]) -> None:
    for outcome in outcomes:
        output.say(with_reason(f"{outcome.id} {outcome.outcome}", outcome.reason), outcome.outcome)
        for line in outcome.evidence.splitlines()[-_EVIDENCE_LINES:]:
            output.say(f"  | {line}".rstrip())
        say_details(outcome, "  ")


def say_details(outcome: Outcome, indent: str) -> None:
    branch = f"branch {outcome.branch}" if outcome.branch else None
    facts = [
        *(("found", line) for line in outcome.found),
        ("in", outcome.output),
        *gate_facts(outcome.gates),
        *(("note", note) for note in outcome.notes),
        ("work", outcome.worktree or branch),
        ("prompt", outcome.prompt),
        ("saved", None if outcome.outcome == "landed" else outcome.ref),
        *(("run", f"{command}    # {when}") for command, when in outcome.next),
    ]
    for label, value in facts:
        if value:
            output.say(f"{indent}{label + ':':<7} {value}")


def outcome_json(outcome: Outcome) -> dict[str, object]:
    return {
        "id": outcome.id,
        "outcome": outcome.outcome,
        "reason": outcome.reason,
        "notes": outcome.notes,
        "worktree": outcome.worktree,
        "ref": outcome.ref,
        "branch": outcome.branch,
        "prompt": outcome.prompt,
        "evidence": outcome.evidence,
        "next": outcome.next,
        "output": outcome.output,
        "found": outcome.found,
        "blocking": outcome.is_blocking,
        "gates": [gate_json(gate) for gate in outcome.gates],
    }
