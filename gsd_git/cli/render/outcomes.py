"""What became of each plan."""

from collections.abc import Sequence

from gsd_git.cli import output
from gsd_git.cli.render.gates import gate_facts, gate_json
from gsd_git.reports.excerpts import last_lines
from gsd_git.run.outcome import Outcome

_EVIDENCE_LINES = 12
_EVIDENCE_CHARACTERS = 2000
_LABEL_WIDTH = 8


def with_reason(text: str, reason: str | None) -> str:
    return f"{text}: {reason}" if reason else text


def say_outcomes(outcomes: Sequence[Outcome]) -> None:
    for outcome in outcomes:
        output.say(with_reason(f"{outcome.id} {outcome.outcome}", outcome.reason), outcome.outcome)
        for line in evidence_lines(outcome):
            output.say(line)
        say_details(outcome, "  ")


def evidence_lines(outcome: Outcome) -> list[str]:
    """The end of it. A question is among the details, where it is never cut."""
    evidence = outcome.evidence.replace(outcome.question or "", "")
    return [f"  | {line}".rstrip() for line in end_of(evidence)]


def end_of(evidence: str) -> list[str]:
    lines = last_lines(evidence, _EVIDENCE_LINES, _EVIDENCE_CHARACTERS)
    is_cut = len(lines) < len(evidence.strip("\n").splitlines())
    return ["… (`git gsd logs` shows the earlier lines)", *lines] if is_cut else lines


def say_details(outcome: Outcome, indent: str) -> None:
    for line in detail_lines(outcome):
        is_prose = line.startswith(("found:", "note:"))
        lead, text = indent + line[:_LABEL_WIDTH], line[_LABEL_WIDTH:]
        output.say(output.wrapped(text, lead) if is_prose else lead + text)


def detail_lines(outcome: Outcome, more: Sequence[tuple[str, str]] = ()) -> list[str]:
    """`more` has further labelled facts."""
    branch = f"branch {outcome.branch}" if outcome.branch else None
    facts = [
        *(("found", line) for line in outcome.found),
        ("in", outcome.output),
        *gate_facts(outcome.gates),
        *(("note", note) for note in outcome.notes),
        *more,
        ("work", outcome.worktree or branch),
        ("prompt", outcome.prompt),
        ("saved", None if outcome.outcome == "landed" or outcome.waits_for else outcome.ref),
        *(("run", f"{command}    # {when}") for command, when in outcome.next),
    ]
    question = [f"| {line}".rstrip() for line in (outcome.question or "").splitlines()]
    return question + [f"{label + ':':<{_LABEL_WIDTH}}{value}" for label, value in facts if value]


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
        "waits_for": outcome.waits_for,
        "question": outcome.question,
        "next": outcome.next,
        "output": outcome.output,
        "found": outcome.found,
        "blocking": outcome.is_blocking,
        "gates": [gate_json(gate) for gate in outcome.gates],
    }
