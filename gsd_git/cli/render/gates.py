"""What gates showed."""

from collections.abc import Iterator, Sequence

from gsd_git.cli import output
from gsd_git.store.evidence import VERIFY, Evidence, GateResult, Result
from gsd_git.wording import one_line

_MOST_ELSEWHERE = 3


def gate_facts(gates: Sequence[GateResult]) -> Iterator[tuple[str, str]]:
    """Labelled lines: one for the project's gates, and one for each verify command."""
    results = dict.fromkeys(f"{gate.name} {gate.result}" for gate in gates if gate.name != VERIFY)
    elsewhere = [each for each in results if ":" in each and each.endswith(f" {Result.PASSED}")]
    if len(elsewhere) > _MOST_ELSEWHERE:
        results = dict.fromkeys(each for each in results if each not in elsewhere)
        results[f"{len(elsewhere)} gates of other repositories passed"] = None
    if results:
        yield "check", ", ".join(results)
    for gate in gates:
        if gate.name == VERIFY:
            yield "proof", f"{gate.verdict}: {one_line(gate.command)}"


def say_results(gates: Sequence[GateResult]) -> None:
    for gate in gates:
        took = "" if gate.seconds is None else f" ({gate.seconds} s)"
        output.say(f"{gate.name} {gate.verdict}{took}: {one_line(gate.command)}", gate.result)
        for line in gate.output.splitlines():
            output.say(f"  | {line}".rstrip())
        if gate.detail:
            output.say(f"  {gate.detail}")


def gate_json(gate: GateResult) -> dict[str, object]:
    return {
        "name": gate.name,
        "command": gate.command,
        "seconds": gate.seconds,
        "result": gate.result,
        "before": gate.before,
    }


def evidence_json(evidence: Evidence | None) -> dict[str, object]:
    evidence = evidence or Evidence()
    return {
        "gates": [gate_json(gate) for gate in evidence.gates],
        "skipped": evidence.skipped,
        "notes": evidence.notes,
    }
