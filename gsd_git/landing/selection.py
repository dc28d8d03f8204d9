"""Choosing which vetted work lands: as much as merges and passes the check together."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain

from gsd_git.checks.check import check_at
from gsd_git.checks.documents import is_document
from gsd_git.checks.verdict import SETUP, CheckResult
from gsd_git.landing.blame import find_allies, find_faults
from gsd_git.landing.groups import Group
from gsd_git.landing.joint_merge import JointMerge, JointMerger
from gsd_git.landing.judge import VettedWork
from gsd_git.landing.steps import not_failing_first
from gsd_git.landing.trial_checks import OWN_VERSION, TrialChecks
from gsd_git.store import logs
from gsd_git.store.holds import Hold, HoldKind, Reason
from gsd_git.wording import listing

Faults = dict[VettedWork, Hold]


class Selector:
    def __init__(self, merger: JointMerger, checks: TrialChecks) -> None:
        self._merger = merger
        self._groups = merger.groups
        self._checks = checks

    def select(self, works: Sequence[VettedWork]) -> tuple[JointMerge, Faults]:
        """A trial merge that may land, and why each of the other units is not in it."""
        self._checks.run_proof_on_target(works)
        faults: Faults = {}
        while True:
            # A unit that conflicted only with one at fault gets in when that one is out.
            trial = self._merger.merge(work for work in works if work not in faults)
            found = self._faults_in(trial) if trial.merged else {}
            if not found:
                return trial, {**faults, **trial.left_out}
            faults |= found

    def _faults_in(self, trial: JointMerge) -> Faults:
        result = self._checks.check(trial, trial.merged)
        gates = result.without_proof
        red = {gate.place for gate, each in gates.by_gate.items() if each.is_inherited}
        # Plans and reports are how a red target gets fixed, so it does not hold them back.
        on_red = (w for w in trial.merged if any(part.place in red for part in w.parts))
        code = [work for work in on_red if not self._is_only_documents(work, gates)]
        if code:
            return self._on_red_target(code, trial.merged, result)
        if _fails(gates):
            # The others can be judged only beside a unit that brings the tests.
            return self._blame(sorted(trial.merged, key=self._lacks_tests), _fails)
        faults = self._unproved(trial, result) or self._weakening(trial, result)
        return faults or {
            work: self._hold(work, result, reason)
            for work in trial.merged
            if (reason := not_failing_first(self._checks, trial, work))
        }

    def _lacks_tests(self, work: VettedWork) -> bool:
        has_some = self._checks.of_target(work.place).test
        return not (has_some or check_at(work.context, work.submission.head).test)

    def _on_red_target(
        self, code: list[VettedWork], works: list[VettedWork], result: CheckResult
    ) -> Faults:
        """Its failure cannot be compared, so work is judged only beside a unit that fixes it."""
        fixers = (work for work in code if self._passes_alone(self._with_group(work, works)))
        if len(code) > 1 and (fixer := next(fixers, None)):
            suspects = sorted(works, key=lambda work: work is not fixer)
            return self._blame(suspects, lambda found: bool(found.failed))
        faults = {}
        for work in code:
            gates = result.without_proof.of_place(work.place)
            text = (
                f"{work.context.target} already fails the check, and still would: {gates.failure}"
            )
            faults[work] = self._hold(work, result, Reason(text, HoldKind.NO_CHECK, gates.output))
        return faults

    def _is_only_documents(self, work: VettedWork, gates: CheckResult) -> bool:
        if gates.of_place(work.place).failed[0].name == SETUP and self._checks.proof(work):
            return False  # Its proof could not run.
        return not _changes_code(work)

    def _blame(self, suspects: list[VettedWork], fails: Callable[[CheckResult], bool]) -> Faults:
        """Their gates fail together. The search runs each tree once, and what it finds again."""
        # A setup or a build that runs only for the sake of a proof has to run in the search too.
        proving = [] if fails(self._check(suspects)) else suspects
        groups = self._groups.among(suspects)

        def passes(some: list[Group]) -> bool:
            trial = self._merger.merge(chain(*some))
            result = self._checks.check(trial, proving, tries=1, until_failure=True)
            return not fails(result.without_proof)

        while True:
            faults = _without_allies(groups, find_faults(groups, passes), passes)
            beside = {group: list(chain(*others)) for group, others in faults.items()}
            again = {
                group: self._check([*others, *group], proving or group)
                for group, others in beside.items()
            }
            if all(fails(result.without_proof) for result in again.values()):
                at_fault = list(chain(*faults))
                # When no code passes, the machine may have changed since the target did.
                rest = (work for work in suspects if work not in at_fault)
                if not any(map(_changes_code, rest)) and any(
                    map(self._checks.doubt_target, again.values())
                ):
                    return self._faults_in(self._merger.merge(suspects))
                return {
                    work: self._blamed(work, group, beside[group], again[group], at_fault)
                    for group in faults
                    for work in group
                }

    def _check(
        self, works: Sequence[VettedWork], proving: Sequence[VettedWork] = (), tries: int = 2
    ) -> CheckResult:
        return self._checks.check(self._merger.merge(works), proving, tries=tries)

    def _with_group(self, work: VettedWork, works: Sequence[VettedWork]) -> list[VettedWork]:
        return [other for other in works if self._groups.are_one(work, other)]

    def _passes_alone(self, works: Sequence[VettedWork]) -> bool:
        result = self._check(works, tries=1)
        return result.is_checked and not result.failed

    def _blamed(
        self,
        work: VettedWork,
        group: Group,
        others: list[VettedWork],
        result: CheckResult,
        at_fault: Sequence[VettedWork],
    ) -> Hold:
        """`result` is of its group beside `others`."""
        partners = [each for each in group if each is not work]
        elsewhere = [each for each in at_fault if each.place != work.place and each not in group]
        if elsewhere and result.of_place(work.place).failed:
            # It may be written for work in another member that is held too.
            joint = self._check([*others, *group, *elsewhere], [work])
            if _fails(joint.without_proof):
                result, partners = joint, [*partners, *elsewhere]
        gates = result.without_proof
        own = gates.of_place(work.place)
        if not result.of_place(work.place).failed and self._groups.may_be_half(work):
            beside = f", even with {listing(each.name for each in partners)}" if partners else ""
            text = f"it passes its own gates, but the workspace fails{beside}: {gates.failure}"
            return self._hold(work, result, Reason(text, HoldKind.GROUP, gates.output))
        gates = own if own.failed else gates
        text = f"the check fails with it: {gates.failure}"
        if others and self._passes_alone(group):
            beside = listing(other.name for other in others)
            text = f"it passes alone, but not together with {beside}: {gates.failure}"
        return self._hold(work, result, Reason(text, evidence=gates.output))

    def _unproved(self, trial: JointMerge, result: CheckResult) -> Faults:
        failing = [work for work in trial.merged if self._proof_in(work, result).failed]
        results = dict.fromkeys(failing, result)
        if len(failing) > 1:
            # One of them may have broken another's proof, so each is tried without the rest.
            apart = {}
            for work in failing:
                rivals = {*failing} - {*self._with_group(work, failing)}
                rest = [other for other in trial.merged if other not in rivals]
                apart[work] = self._check(rest, [work], tries=1)
            own = [work for work in failing if self._proof_in(work, apart[work]).failed]
            results = {work: apart[work] for work in own} or {failing[-1]: result}
        for work in results:
            group = self._with_group(work, trial.merged)
            others = [other.name for other in trial.merged if other not in group]
            if others and not self._check(group, [work], tries=1).failed:
                work.record.note(f"its proof passes alone, but not with {listing(others)}")
        return {work: self._hold(work, found) for work, found in results.items()}

    def _proof_in(self, work: VettedWork, result: CheckResult) -> CheckResult:
        return result.only(self._checks.proof(work))

    def _weakening(self, trial: JointMerge, result: CheckResult) -> Faults:
        """Work that passes only because it changed a test or a gate, and does not say so."""
        faults = {}
        for work, part in ((each, part) for each in trial.merged for part in each.parts):
            paths = self._checks.unnamed_changes(part)
            if paths and (restored := self._checks.check_restored(trial, work, part, paths)).failed:
                unnamed = [part.submission.from_top(path) for path in paths]
                text = (
                    f"it passes only with {OWN_VERSION}{', '.join(unnamed)}, which neither "
                    f"plan nor summary names: with {work.context.target}'s, {restored.failure}"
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
            what = "check" if work.unit.step else "verify command"
            reasons += (Reason(f"its {what} {proof.failure}", evidence=proof.output),)
        hold = Hold(*reasons)
        log = work.context.store.log(work.record)
        logs.begin(log, "check", hold.text)
        with log.open("a", encoding="utf-8") as file:
            file.write(hold.evidence + "\n")
        return hold


def _changes_code(work: VettedWork) -> bool:
    paths = work.submission.paths if work.unit.writes else ()
    if work.unit.step and work.unit.step.follows_own_check:
        return True  # It has to make the gates pass, whatever it changes.
    return bool(work.shares) or not all(is_document(work.context, path) for path in paths)


def _without_allies(
    groups: list[Group], faults: dict[Group, list[Group]], passes: Callable[[list[Group]], bool]
) -> dict[Group, list[Group]]:
    """Plans in different members may need each other without saying so."""
    while True:
        good = [group for group in groups if group not in faults]
        allies = find_allies(list(faults), partial(_beside, passes, good), _are_apart)
        if not allies:
            return faults
        faults = {group: [*good, *allies] for group in faults if group not in allies}


def _beside(passes: Callable[[list[Group]], bool], good: list[Group], some: list[Group]) -> bool:
    return passes(good + some)


def _are_apart(one: Group, other: Group) -> bool:
    return {work.place for work in one} != {work.place for work in other}


def _fails(result: CheckResult) -> bool:
    return any(not gate.is_inherited for gate in result.failed)
