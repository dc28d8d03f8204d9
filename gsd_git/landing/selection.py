"""Choosing which vetted work lands: as much as merges and passes the check together."""

from collections.abc import Sequence

from gsd_git.checks.check import check_at
from gsd_git.checks.checker import Checker
from gsd_git.checks.gate import CheckResult
from gsd_git.landing.blame import find_faults
from gsd_git.landing.judge import VettedWork
from gsd_git.landing.merge import Merger, TrialMerge
from gsd_git.project.context import Context
from gsd_git.store import logs
from gsd_git.store.holds import Hold, HoldKind
from gsd_git.wording import listing


class Selector:
    """With no checker, whatever merges is taken."""

    def __init__(self, context: Context, merger: Merger, checker: Checker | None) -> None:
        self._context = context
        self._merger = merger
        self._checker = checker

    def select(self, works: Sequence[VettedWork]) -> tuple[TrialMerge, dict[VettedWork, Hold]]:
        """A trial merge that may land, and why each of the other units is not in it."""
        faults: dict[VettedWork, Hold] = {}
        while True:
            # A unit that conflicted only with one at fault gets in when that one is out.
            trial = self._merger.merge(work for work in works if work not in faults)
            if not trial.merged or self._may_land(trial):
                return trial, faults | trial.conflicts
            faults |= self._blame(trial)

    def _may_land(self, trial: TrialMerge) -> bool:
        result = self._check(trial)
        if not any(work.unit.writes for work in trial.merged):
            # Plans and reports are how a red target gets fixed, so it does not hold them back.
            return not result.failure or bool(self._check_with([]).failure)
        if not result.is_checked:
            cause = "no tests were found" if self._checker else "--no-check"
            for work in trial.merged:
                work.record.note(f"nothing was checked: {cause}")
        return not result.failure

    def _check(self, trial: TrialMerge) -> CheckResult:
        if self._checker is None:
            return CheckResult()
        what = " + ".join(work.unit.id for work in trial.merged) or self._context.target
        return self._checker.check(trial.commit, self._merger.tip, what, self._merger.pin)

    def _check_with(self, works: Sequence[VettedWork]) -> CheckResult:
        return self._check(self._merger.merge(works))

    def _blame(self, trial: TrialMerge) -> dict[VettedWork, Hold]:
        context, suspects = self._context, list(trial.merged)
        baseline = self._check_with([])
        if baseline.failure:
            together = self._check(trial)
            text = f"{context.target} already fails the check, and still would: {together.failure}"
            return dict.fromkeys(suspects, Hold.because(text, HoldKind.NO_CHECK, together.output))
        if not baseline.is_checked:
            # The others can be judged only beside a unit that brings the tests.
            suspects.sort(key=lambda work: not check_at(context, work.head).test)
        faults = find_faults(suspects, lambda works: not self._check_with(works).failure)
        return {work: self._hold_for(work, others) for work, others in faults.items()}

    def _hold_for(self, work: VettedWork, others: list[VettedWork]) -> Hold:
        failed = self._check_with([*others, work])
        text = f"the check fails with it: {failed.failure}"
        if self._check_with([work]).has_passed:
            beside = listing(other.unit.id for other in others)
            text = f"it passes alone, but not together with {beside}: {failed.failure}"
        log = self._context.store.log(work.record)
        logs.begin(log, "check", text)
        with log.open("a", encoding="utf-8") as file:
            file.write(failed.output + "\n")
        return Hold.because(text, evidence=failed.output)
