"""Choosing which vetted work lands: as much as merges and passes the check together."""

from collections.abc import Callable, Sequence

from gsd_git.checks.check import check_at
from gsd_git.checks.documents import is_document
from gsd_git.checks.verdict import SETUP, CheckResult
from gsd_git.landing.blame import find_faults
from gsd_git.landing.judge import VettedWork
from gsd_git.landing.merge import Merger, TrialMerge
from gsd_git.landing.trial_checks import OWN_VERSION, TrialChecks
from gsd_git.project.context import Context
from gsd_git.store import logs
from gsd_git.store.holds import Hold, HoldKind, Reason
from gsd_git.wording import listing

Faults = dict[VettedWork, Hold]


class Selector:
    def __init__(self, context: Context, merger: Merger, checks: TrialChecks) -> None:
        self._context = context
        self._merger = merger
        self._checks = checks

    def select(self, works: Sequence[VettedWork]) -> tuple[TrialMerge, Faults]:
        """A trial merge that may land, and why each of the other units is not in it."""
        self._checks.run_proof_on_target(works)
        faults: Faults = {}
        while True:
            # A unit that conflicted only with one at fault gets in when that one is out.
            trial = self._merger.merge(work for work in works if work not in faults)
            found = self._faults_in(trial) if trial.merged else {}
            if not found:
                return trial, faults | trial.conflicts
            faults |= found

    def _faults_in(self, trial: TrialMerge) -> Faults:
        result = self._checks.check(trial, list(trial.merged))
        gates = result.without_proof
        if any(gate.is_inherited for gate in gates.failed):
            # Plans and reports are how a red target gets fixed, so it does not hold them back.
            code = [work for work in trial.merged if not self._is_only_documents(work, gates)]
            if code:
                return self._on_red_target(code, list(trial.merged), result)
        if _fails(gates):
            suspects = list(trial.merged)
            if not self._checks.of_target.test:
                # The others can be judged only beside a unit that brings the tests.
                suspects.sort(
                    key=lambda work: not check_at(self._context, work.submission.head).test
                )
            return self._blame(suspects, _fails)
        return self._unproved(trial, result) or self._weakening(trial, result)

    def _on_red_target(
        self, code: list[VettedWork], works: list[VettedWork], result: CheckResult
    ) -> Faults:
        """Its failure cannot be compared, so work is judged only beside a unit that fixes it."""
        if len(code) > 1 and (fixer := next(filter(self._passes_alone, code), None)):
            suspects = sorted(works, key=lambda work: work is not fixer)
            return self._blame(suspects, lambda found: bool(found.failed))
        gates = result.without_proof
        text = f"{self._context.target} already fails the check, and still would: {gates.failure}"
        reason = Reason(text, HoldKind.NO_CHECK, gates.output)
        return {work: self._hold(work, result, reason) for work in code}

    def _is_only_documents(self, work: VettedWork, gates: CheckResult) -> bool:
        if gates.failed[0].name == SETUP and self._checks.proof(work):
            return False  # Its proof could not run.
        paths = work.submission.paths
        return not work.unit.writes or all(is_document(self._context, path) for path in paths)

    def _blame(self, suspects: list[VettedWork], fails: Callable[[CheckResult], bool]) -> Faults:
        """Their gates fail together. The search runs each tree once, and what it finds again."""
        # A setup or a build that runs only for the sake of a proof has to run in the search too.
        proving = [] if fails(self._check(suspects)) else suspects

        def passes(works: list[VettedWork]) -> bool:
            return not fails(self._check(works, proving, tries=1).without_proof)

        while True:
            faults = find_faults(suspects, passes)
            again = {
                work: self._check([*others, work], proving or [work])
                for work, others in faults.items()
            }
            if all(fails(result.without_proof) for result in again.values()):
                return {work: self._blamed(work, faults[work], again[work]) for work in faults}

    def _check(
        self, works: Sequence[VettedWork], proving: Sequence[VettedWork] = (), tries: int = 2
    ) -> CheckResult:
        return self._checks.check(self._merger.merge(works), proving, tries=tries)

    def _passes_alone(self, work: VettedWork) -> bool:
        result = self._check([work], tries=1)
        return result.is_checked and not result.failed

    def _blamed(self, work: VettedWork, others: list[VettedWork], result: CheckResult) -> Hold:
        gates = result.without_proof
        text = f"the check fails with it: {gates.failure}"
        if others and self._passes_alone(work):
            beside = listing(other.unit.id for other in others)
            text = f"it passes alone, but not together with {beside}: {gates.failure}"
        return self._hold(work, result, Reason(text, evidence=gates.output))

    def _unproved(self, trial: TrialMerge, result: CheckResult) -> Faults:
        failing = [work for work in trial.merged if self._proof_in(work, result).failed]
        results = dict.fromkeys(failing, result)
        if len(failing) > 1:
            # One of them may have broken another's proof, so each is tried without the rest.
            sound = [work for work in trial.merged if work not in failing]
            apart = {work: self._check([*sound, work], [work], tries=1) for work in failing}
            own = [work for work in failing if self._proof_in(work, apart[work]).failed]
            results = {work: apart[work] for work in own} or {failing[-1]: result}
        for work in results:
            others = [other.unit.id for other in trial.merged if other is not work]
            if others and not self._check([work], [work], tries=1).failed:
                work.record.note(f"its proof passes alone, but not with {listing(others)}")
        return {work: self._hold(work, found) for work, found in results.items()}

    def _proof_in(self, work: VettedWork, result: CheckResult) -> CheckResult:
        return result.only(self._checks.proof(work))

    def _weakening(self, trial: TrialMerge, result: CheckResult) -> Faults:
        """Work that passes only because it changed a test or a gate, and does not say so."""
        faults = {}
        for work in trial.merged:
            unnamed = self._checks.unnamed_changes(work)
            if unnamed and (restored := self._checks.check_restored(trial, work, unnamed)).failed:
                text = (
                    f"it passes only with {OWN_VERSION}{', '.join(unnamed)}, which neither "
                    f"plan nor summary names: with {self._context.target}'s, {restored.failure}"
                )
                work.record.add_shown_reasons({OWN_VERSION + path for path in unnamed})
                advice = "Put it back, say in the summary why it had to change, or `land --accept`."
                reason = Reason(text, evidence=f"{restored.output}\n{advice}".lstrip())
                faults[work] = self._hold(work, result, reason)
        return faults

    def _hold(self, work: VettedWork, result: CheckResult, *reasons: Reason) -> Hold:
        """For these reasons, and for its proof if that failed."""
        work.record.set_gates(self._checks.own_results(work, result).gates)
        proof = self._proof_in(work, result)
        if proof.failed:
            reasons += (Reason(f"its verify command {proof.failure}", evidence=proof.output),)
        hold = Hold(*reasons)
        log = self._context.store.log(work.record)
        logs.begin(log, "check", hold.text)
        with log.open("a", encoding="utf-8") as file:
            file.write(hold.evidence + "\n")
        return hold


def _fails(result: CheckResult) -> bool:
    return any(not gate.is_inherited for gate in result.failed)
