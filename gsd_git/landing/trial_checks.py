"""The checks of trial merges: which gates each is held to, and what they show."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from gsd_git.checks.check import Check, check_at
from gsd_git.checks.checker import Checker
from gsd_git.checks.definitions import Definition, is_settings_file, nearest_locks
from gsd_git.checks.documents import gates_that_could_see
from gsd_git.checks.gate import Gate
from gsd_git.checks.proof import proof_of
from gsd_git.checks.required import Permission, required_check
from gsd_git.checks.test_files import is_test
from gsd_git.checks.verdict import CheckResult
from gsd_git.git.objects import Change
from gsd_git.landing.dependencies import locked
from gsd_git.landing.dependencies.manifests import only_adds_dependencies
from gsd_git.landing.judge import VettedWork
from gsd_git.landing.merge import Merger, TrialMerge
from gsd_git.landing.submission import Submission
from gsd_git.planning.files import TreeFiles
from gsd_git.project.context import Context

OWN_VERSION = "its own version of "


class TrialChecks:
    def __init__(self, context: Context, merger: Merger, checker: Checker, *, accept: bool) -> None:
        self._context = context
        self._objects = context.repo.objects
        self._merger = merger
        self._checker = checker
        self._accept = accept
        self._tip = merger.tip
        self.of_target = check_at(context, merger.tip)
        self.proof = cache(self._proof)
        self.required = cache(self._required)

    def _proof(self, work: VettedWork) -> list[Gate]:
        summary = work.submission.summary if work.unit.plan else None
        proof = proof_of(self._context, self._tip, work.unit, summary.waived if summary else None)
        outputs = tuple((path, text) for path, text in work.outputs.items() if text is not None)
        return [replace(gate, outputs=outputs) for gate in proof]

    def _required(self, commit: str, *works: VettedWork) -> Check:
        own = check_at(self._context, commit)
        if set(self.of_target.commands) <= set(own.commands):
            return own
        return required_check(own, self.of_target, [self._permission(work) for work in works])

    def _permission(self, work: VettedWork) -> Permission:
        submission = work.submission
        deleted = {change.path for change in submission.changes if change.new is None}
        return Permission(deleted, submission.named_in_plan(submission.paths), submission.plan_text)

    def run_proof_on_target(self, works: Sequence[VettedWork]) -> None:
        """It has been done already, unless the work is an earlier run's or the target has moved."""
        if proof := [replace(gate, outputs=()) for work in works for gate in self.proof(work)]:
            self._merger.pin()
            self._checker.check_target(self._tip, proof)

    def check(
        self, trial: TrialMerge, proving: Sequence[VettedWork] = (), *, tries: int = 2
    ) -> CheckResult:
        """The project's gates, and the proof of some of the units."""
        what = " + ".join(work.unit.id for work in trial.merged)
        return self._check(trial.commit, list(trial.merged), proving, what, tries)

    def check_restored(
        self, trial: TrialMerge, work: VettedWork, paths: Sequence[str]
    ) -> CheckResult:
        """As if no work had changed these files without saying so."""
        objects = self._objects
        # Two that make the same change must not vouch for each other.
        others = self._merger.merge(
            other for other in trial.merged if set(paths).isdisjoint(self.unnamed_changes(other))
        )
        files = TreeFiles(objects, self._tip)
        locks = [lock for path in paths for lock in nearest_locks(files, path)]
        earlier = {path: objects.entry(others.commit, path) for path in (*paths, *locks)}
        commit = self._merger.variant(trial, earlier)
        what = f"{work.unit.id} with {self._context.target}'s tests and settings"
        return self._check(commit, list(trial.merged), [work], what, 2)

    def _check(
        self,
        commit: str,
        works: Sequence[VettedWork],
        proving: Sequence[VettedWork],
        what: str,
        tries: int,
    ) -> CheckResult:
        check = self.required(commit, *works)
        changed = [change.path for change in self._objects.changes(self._tip, commit)]
        gates = gates_that_could_see(self._context, commit, check.gates, changed)
        proof = [gate for work in proving for gate in self.proof(work)]
        if proof:
            gates = [gate for gate in check.gates if gate in gates or gate.name == "build"]
        edits_tests = any(c.old and is_test(c.path) for w in works for c in w.submission.changes)
        removes_tests = any(work.submission.weakened_tests for work in works)
        check = replace(check, gates=(*gates, *proof), may_lose_tests=edits_tests or removes_tests)
        pin = self._merger.pin
        return self._checker.check(commit, check, self._tip, what, tries=tries, on_start=pin)

    def own_results(self, work: VettedWork, result: CheckResult) -> CheckResult:
        """Those of the project's gates, and of its proof."""
        return result.only([*result.without_proof.by_gate, *self.proof(work)])

    def unnamed_changes(self, work: VettedWork) -> list[str]:
        """The tests and gates' files that it changes, of which nobody has said a word."""
        changed, submission = self.changed_checks(work), work.submission
        named = submission.named_in_plan(changed) | submission.named_in_summary(changed)
        named.update(self.accepted_changes(work))
        if self._accept:
            # It would not have come this far with a weakened test that was not accepted.
            named.update(test.path for test in submission.weakened_tests)
        return [path for path in changed if path not in named]

    def accepted_changes(self, work: VettedWork) -> list[str]:
        shown = work.record.shown.reasons if self._accept else ()
        return [path for path in work.submission.paths if OWN_VERSION + path in shown]

    def changed_checks(self, work: VettedWork) -> list[str]:
        """The tests that it edits, and the files defining gates that it edits or adds."""
        files, project_dir = TreeFiles(self._objects, self._tip), self._context.planning.project_dir
        gates = [*self.of_target.gates, *self.proof(work)]
        if not gates:
            return []
        scripts = {path for gate in gates for path in Definition(files, project_dir, gate).scripts}
        found = []
        for change in work.submission.changes:
            path = change.path
            if change.old and change.new:
                counts = is_test(path) or is_settings_file(path) or path in scripts
                counts = counts and not _only_adds_dependencies(work.submission, change, files)
            else:
                # Settings in a new folder are those of new code.
                folder = self._objects.entry(self._tip, path.rpartition("/")[0])
                counts = bool(change.new and folder and is_settings_file(path))
            if counts:
                found.append(path)
        return found


def _only_adds_dependencies(work: Submission, change: Change, target: TreeFiles) -> bool:
    """That weakens no gate, and the work could not be expected to pass without them."""
    name = change.path.rpartition("/")[2]
    in_use: set[str] = set()
    for lock in nearest_locks(target, change.path):
        in_use.update(locked.versions(lock.rpartition("/")[2], locked.text_of(target.read(lock))))
    return only_adds_dependencies(name, work.text(change.old), work.text(change.new), in_use)
