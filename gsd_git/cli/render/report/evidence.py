"""What was checked before each plan landed, as the landing's commit records it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from gsd_git.cli.render.report.markup import Child, chip, fold, prose, quiet, tag
from gsd_git.landing.evidence import NO_CHECK
from gsd_git.model import Plan, Progress
from gsd_git.reports.overview import PlanView
from gsd_git.store.evidence import VERIFY, Evidence, GateResult, Result
from gsd_git.wording import counted, listing

# With more plans than this, only those that did not simply pass are unfolded.
_MOST_UNFOLDED = 8
_MOST_NAMED = 20
_MEANINGS = {
    "failed before": "the command failed on the target branch without the plan's work",
    "passed before": "the command already passed without the plan's work, so it proves little",
    Result.FLAKY: "the command failed, and then passed on the same files",
    Result.KNOWN: "the command fails on the target branch too, and the plan made it no worse",
    Result.WAIVED: "the command failed, and the plan's summary says why the command is wrong",
    Result.NONE: "the command found nothing to check",
}
_NO_RECORD = (
    "A plan has no record if it was finished without git gsd, or if its commit was rewritten."
)


def evidence_of(plans: Sequence[PlanView]) -> list[Child]:
    """Empty if no plan is finished."""
    done = [each for each in plans if each.plan.progress is Progress.DONE]
    if not done:
        return []
    recorded = [(each.plan, each.evidence) for each in done if each.evidence]
    if not recorded:
        return [
            _no_record("the finished plan" if len(done) == 1 else f"the {len(done)} finished plans")
        ]
    silent = [each.plan.id for each in done if not each.evidence]
    verdicts = " ".join(gate.verdict for _, evidence in recorded for gate in evidence.gates)
    meanings = (
        f"“{words}” means that {text}." for words, text in _MEANINGS.items() if words in verdicts
    )
    legend = " ".join(meanings)
    return [
        tag("p", " ".join(_summary([evidence for _, evidence in recorded], len(done)))),
        *(_plan(*each, is_open=len(recorded) <= _MOST_UNFOLDED) for each in recorded),
        tag("p.legend", legend) if legend else None,
        _no_record(listing(silent, _MOST_NAMED)) if silent else None,
    ]


def _no_record(which: str) -> Element:
    return tag("p", f"No check is on record for {which}. ", tag("span.quiet", _NO_RECORD))


def _summary(recorded: Sequence[Evidence], done: int) -> Iterator[str]:
    checked = sum(not each.skipped for each in recorded)
    were = "was" if checked == 1 else "were"
    yield f"{checked} of {counted(done, 'finished plan')} {were} checked before landing."
    if proved := sum(any(map(_is_proof, each.gates)) for each in recorded):
        plans = counted(proved, "plan")
        yield f"For {plans}, a verify command failed before the work and passed after it."
    if skipped := len(recorded) - checked:
        yield f"{counted(skipped, 'plan')} landed without a check."


def _is_proof(gate: GateResult) -> bool:
    return gate.name == VERIFY and gate.result is Result.PASSED and gate.before is Result.FAILED


def _plan(plan: Plan, evidence: Evidence, *, is_open: bool) -> Element:
    results = Counter(gate.result for gate in evidence.gates)
    chips = [chip(result, f"{number} {result}") for result, number in results.items()]
    if evidence.skipped:
        chips = [chip("unchecked", "not checked")]
    why = f"{NO_CHECK} was given" if evidence.skipped == NO_CHECK else evidence.skipped
    has_verify = any(gate.name == VERIFY for gate in evidence.gates)
    return fold(
        (tag("span.id", plan.id), tag("span.name", prose(plan.title)), tag("span.chips", *chips)),
        tag("p", prose(f"This plan landed, but nothing was checked: {why}.")) if why else None,
        *map(_gate, evidence.gates),
        None if has_verify or why else quiet("No verify command was run for this plan."),
        *(quiet("Note: ", prose(note)) for note in evidence.notes),
        is_open=is_open or bool(why) or set(results) != {Result.PASSED},
    )


def _gate(gate: GateResult) -> Element:
    name = "Verify command" if gate.name == VERIFY else f"Gate: {gate.name}"
    proves_little = gate.name == VERIFY and gate.result is gate.before is Result.PASSED
    result = chip("neutral" if proves_little else gate.result, gate.verdict)
    return tag(
        "div.item", tag("span.id", name), tag("span.name", tag("code", gate.command)), result
    )
