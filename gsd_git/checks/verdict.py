"""From a gate's runs, and its runs on the target, to its result."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from gsd_git.checks.check import Check
from gsd_git.checks.gate import ROOT, Gate, GateRun
from gsd_git.checks.runners import new_failures
from gsd_git.checks.runs import Runs
from gsd_git.project.children import is_within
from gsd_git.store.evidence import VERIFY, GateResult, Result
from gsd_git.wording import listing, one_line

SETUP = "setup"
NO_TESTS_LEFT = "the check no longer finds any tests"


@dataclass(frozen=True)
class CheckResult:
    by_gate: Mapping[Gate, GateResult] = field(default_factory=dict)

    @property
    def gates(self) -> list[GateResult]:
        return list(self.by_gate.values())

    @property
    def failed(self) -> list[GateResult]:
        return [gate for gate in self.gates if gate.result is Result.FAILED]

    @property
    def failure(self) -> str | None:
        return "; ".join(gate.detail or "" for gate in self.failed) or None

    @property
    def output(self) -> str:
        """Of the gates that failed."""
        if len(self.failed) == 1:
            return self.failed[0].output
        return "\n".join(f"$ {gate.command}\n{gate.output}".rstrip() for gate in self.failed)

    @property
    def is_checked(self) -> bool:
        """False when the tree has no gates, or only tests that find nothing."""
        return any(gate.result is not Result.NONE for gate in self.gates)

    @property
    def without_proof(self) -> "CheckResult":
        return self.only(gate for gate in self.by_gate if gate.name != VERIFY)

    def of_place(self, place: str) -> "CheckResult":
        """With its children's."""
        return self.only(gate for gate in self.by_gate if is_within(gate.place, place))

    def excusing(self, places: Container[str]) -> "CheckResult":
        """A failure that these repositories had already counts as known."""
        known = {
            gate: each._replace(
                result=Result.KNOWN, is_inherited=False, detail=f"{each.detail}, as it did before"
            )
            for gate, each in self.by_gate.items()
            if each.is_inherited and gate.place in places
        }
        return CheckResult({**self.by_gate, **known})

    def seen_from(self, place: str) -> "CheckResult":
        """Another repository's gates get names such as `web:test`."""
        others = {
            gate: each._replace(name=f"{'-'.join(gate.place.split()) or '.'}:{each.name}")
            for gate, each in self.by_gate.items()
            if gate.place not in (place, ROOT)
        }
        return CheckResult({**self.by_gate, **others})

    def only(self, gates: Iterable[Gate]) -> "CheckResult":
        return CheckResult({gate: self.by_gate[gate] for gate in gates if gate in self.by_gate})


def results_of(check: Check, runs: Runs, on_target: Runs) -> CheckResult:
    """Gates that have not run are left out, unless it is setup that keeps them from running."""
    ran = [gate for gate in check.gates if runs.of(gate)]
    if runs.setup_failures and len(ran) < len(check.gates):
        setup = Gate(SETUP, check.setup or "")
        result = _result_of(setup, runs.setup_failures, on_target.setup_failures)
        return CheckResult({setup: result._replace(detail=f"setup {result.detail}")})
    results = {}
    for gate in ran:
        before = on_target.of(replace(gate, outputs=()))
        if check.may_lose_tests:
            before = [_without_count(run) for run in before]
        results[gate] = _result_of(gate, runs.of(gate), before)
    return CheckResult(results)


def _without_count(run: GateRun) -> GateRun:
    return run._replace(report=run.report._replace(passed=None)) if run.report else run


def _result_of(gate: Gate, runs: Sequence[GateRun], on_target: Sequence[GateRun]) -> GateResult:
    """The first run that is good enough counts."""
    before = _before(on_target)
    command = f"`{one_line(gate.command)}`"
    failed = GateResult(gate.name, gate.command, Result.FAILED, before, runs[0].seconds)
    for number, run in enumerate(runs):
        passed = failed._replace(result=Result.PASSED, seconds=run.seconds)
        if not run.failure and number == 0:
            return passed
        if not run.failure:
            detail = f"{command} is flaky: it {runs[0].failure}, then passed on the same tree"
            return passed._replace(result=Result.FLAKY, detail=detail)
        if run.found_no_tests and before is None:
            return passed._replace(result=Result.NONE)
        if before is Result.FAILED and _is_no_worse(gate, run, on_target):
            names = f": {listing(sorted(run.report.failed))}" if run.report else ""
            once = ", and once failed in another way" if number else ""
            detail = f"{command} already failed on the target{once}{names}"
            return passed._replace(result=Result.KNOWN, detail=detail)
    run = runs[0]
    if gate.waiver:
        detail = f"{command} {run.failure}, and is waived: {one_line(gate.waiver, 400)}"
        return failed._replace(result=Result.WAIVED, detail=detail)
    is_comparable = gate.name == VERIFY or all(each.report for each in on_target)
    return failed._replace(
        detail=_failure(command, run, on_target),
        output=run.output,
        is_inherited=before is Result.FAILED and not is_comparable and not run.found_no_tests,
    )


def _before(on_target: Sequence[GateRun]) -> Result | None:
    if not on_target or on_target[-1].found_no_tests:
        return None
    return Result.FAILED if all(run.failure for run in on_target) else Result.PASSED


def _is_no_worse(gate: Gate, run: GateRun, on_target: Sequence[GateRun]) -> bool:
    # A detected build may need what only the project's own CI has. A configured one has to pass.
    if gate.name in ("lint", "typecheck") or (gate.name == "build" and gate.declared_in):
        return True
    if gate.name == VERIFY or not run.report:
        return False
    # Against each run, so that a test which is flaky on the target is not taken as known.
    return all(each.report and not new_failures(run.report, each.report) for each in on_target)


def _failure(command: str, run: GateRun, on_target: Sequence[GateRun]) -> str:
    if run.found_no_tests:
        return NO_TESTS_LEFT
    reports = [each.report for each in on_target if each.report]
    if run.report and reports:
        new = dict.fromkeys(name for each in reports for name in new_failures(run.report, each))
        if new:
            return f"{command} has new failures: {listing(new)}"
    return f"{command} {run.failure}"
