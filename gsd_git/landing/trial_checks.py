"""The checks of trial merges: which gates each is held to, and what they show."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from gsd_git.checks.check import Check, check_at
from gsd_git.checks.check_trees import Tree
from gsd_git.checks.checker import Checker
from gsd_git.checks.definitions import Definition, is_settings_file, nearest_locks
from gsd_git.checks.documents import gates_that_could_see
from gsd_git.checks.gate import ROOT, Gate
from gsd_git.checks.proof import proof_of
from gsd_git.checks.required import Permission, required_check
from gsd_git.checks.test_files import is_test
from gsd_git.checks.verdict import CheckResult
from gsd_git.git.objects import Change
from gsd_git.landing.dependencies import locked
from gsd_git.landing.dependencies.manifests import only_adds_dependencies
from gsd_git.landing.joint_merge import JointMerge, JointMerger
from gsd_git.landing.judge import VettedWork
from gsd_git.landing.submission import ChildSubmission, Submission
from gsd_git.model import TestRule
from gsd_git.paths import PathSet
from gsd_git.planning.files import TreeFiles
from gsd_git.project.children import Child, is_within
from gsd_git.store.evidence import VERIFY, WORKSPACE, Result

OWN_VERSION = "its own version of "
# A test of new code may not even compile without it.
_SHOW_A_FAULT = ("build", "test", VERIFY, WORKSPACE)


class TrialChecks:
    def __init__(
        self,
        merger: JointMerger,
        checker: Checker,
        workspace_checks: Sequence[str],
        *,
        accept: bool,
        baseline: Mapping[str, str] = {},
    ) -> None:
        """`baseline` has commits to compare results with, in place of those places' targets."""
        self._merger = merger
        self._checker = checker
        self._contexts = checker.trees.contexts
        self._accept = accept
        self._tips = merger.tips
        self._baseline = {place: baseline.get(place, tip) for place, tip in merger.tips.items()}
        self._workspace = tuple(Gate(WORKSPACE, command) for command in workspace_checks)
        self.proof = cache(self._proof)
        self.required = cache(self._required)

    def of_target(self, place: str) -> Check:
        return check_at(self._contexts[place], self._tips[place])

    def _proof(self, work: VettedWork) -> list[Gate]:
        summary = work.submission.summary if work.unit.plan else None
        waived = summary.waived if summary else None
        proof = proof_of(work.context, self._tips[work.place], work.unit, waived)
        outputs = tuple((path, text) for path, text in work.outputs.items() if text is not None)
        return [replace(gate, outputs=outputs) for gate in proof]

    def _required(self, place: str, commit: str, *works: VettedWork) -> Check:
        own, of_target = check_at(self._contexts[place], commit), self.of_target(place)
        if set(of_target.commands) <= set(own.commands):
            return own
        return required_check(own, of_target, [self._permission(work) for work in works])

    def _permission(self, work: VettedWork) -> Permission:
        submission = work.submission
        deleted = {change.path for change in submission.changes if change.new is None}
        return Permission(deleted, submission.named_in_plan(submission.paths), submission.plan_text)

    def run_proof_on_target(self, works: Sequence[VettedWork]) -> None:
        """It has been done already, unless the work is an earlier run's or the target has moved."""
        proof: dict[str, list[Gate]] = {}
        for work in works:
            for gate in self.proof(work):
                proof.setdefault(work.place, []).append(replace(gate, outputs=()))
        if proof:
            self._merger.pin()
            self._checker.check_targets(self._tips, proof)

    def check(
        self,
        trial: JointMerge,
        proving: Sequence[VettedWork] = (),
        *,
        tries: int = 2,
        until_failure: bool = False,
    ) -> CheckResult:
        """Every repository's gates, the workspace's, and the proof of some of the units."""
        what = " + ".join(work.name for work in trial.merged)
        return self._check(trial.commits, trial.merged, proving, what, tries, until_failure)

    def doubt_target(self, result: CheckResult) -> bool:
        """Whether the target has yet to show that it passes the gates that failed here."""
        gates = result.without_proof.by_gate
        failed = [gate for gate, each in gates.items() if each.result is Result.FAILED]
        return self._checker.doubt_targets(self._baseline, failed)

    def check_early(self, trial: JointMerge) -> None:
        what = " + ".join(work.name for work in trial.merged)
        trees = self._trees(trial.commits, trial.merged, ())
        self._checker.check_early(trees, f"{what}, while others work", self._merger.pin)

    def check_restored(
        self, trial: JointMerge, work: VettedWork, part: VettedWork, paths: Sequence[str]
    ) -> CheckResult:
        """As if no work had changed these files, where `part` of it is, without saying so."""
        place, objects = part.place, part.context.repo.objects
        merger, own = self._merger.of[place], trial.of[place]
        # Two that make the same change must not vouch for each other.
        others = merger.merge(
            other for other in own.merged if set(paths).isdisjoint(self.unnamed_changes(other))
        )
        files = TreeFiles(objects, self._tips[place])
        locks = [lock for path in paths for lock in nearest_locks(files, path)]
        earlier = {path: objects.entry(others.commit, path) for path in (*paths, *locks)}
        commits = {**trial.commits, place: merger.variant(own, earlier)}
        what = f"{work.name} with {work.context.target}'s tests and settings"
        return self._check(commits, trial.merged, [work], what, 2)

    def check_without_code(self, trial: JointMerge, work: VettedWork) -> CheckResult:
        """With its tests, and the target's code. Only what passes with all of it can fail."""
        commits = dict(trial.commits)
        for part in work.parts:
            objects, tip = part.context.repo.objects, self._tips[part.place]
            code = (path for path in part.submission.paths if not is_test(path))
            earlier = {path: objects.entry(tip, path) for path in code}
            commits[part.place] = self._merger.of[part.place].variant(trial.of[part.place], earlier)
        trees = {}
        for place, tree in self._trees(trial.commits, trial.merged, [work]).items():
            gates = tuple(gate for gate in tree.check.gates if gate.name in _SHOW_A_FAULT)
            trees[place] = Tree(commits.get(place, ""), replace(tree.check, gates=gates))
        what = f"without its fix, {work.name}"
        result = self._checker.check(trees, trial.commits, what, on_start=self._merger.pin)
        return result.only(gate for gate in result.by_gate if gate.name in _SHOW_A_FAULT)

    def _check(
        self,
        commits: Mapping[str, str],
        works: Sequence[VettedWork],
        proving: Sequence[VettedWork],
        what: str,
        tries: int,
        until_failure: bool = False,
    ) -> CheckResult:
        trees, pin = self._trees(commits, works, proving), self._merger.pin
        result = self._checker.check(
            trees, self._baseline, what, tries=tries, until_failure=until_failure, on_start=pin
        )
        return result.excusing(commits.keys() - {p.place for work in works for p in work.parts})

    def _trees(
        self, commits: Mapping[str, str], works: Sequence[VettedWork], proving: Sequence[VettedWork]
    ) -> dict[str, Tree]:
        changed = {place: self._changed(place, commit) for place, commit in commits.items()}
        # Nothing tells what of one repository another reads, except that it is not the plans.
        beyond_planning = {
            place
            for place, paths in changed.items()
            if not all(map(PathSet([self._contexts[place].planning.home]).__contains__, paths))
        }
        if beyond_planning:
            self._checker.trees.require_every_member()
        parts = [part for work in works for part in work.parts]
        trees: dict[str, Tree] = {}
        for place, commit in commits.items():
            own = [part for part in parts if part.place == place]
            check, context = self.required(place, commit, *own), self._contexts[place]
            if any(work.unit.has_own_check and is_within(place, work.place) for work in works):
                check = replace(check, gates=())
            gates = list(check.gates)
            if isinstance(context, Child):
                if not changed[place]:  # It is set up only for its parent's sake.
                    is_needed = trees[context.parent.place].check.gates or self._workspace
                    trees[place] = Tree(commit, Check(check.setup if is_needed else None))
                    continue
            elif beyond_planning <= {place}:
                gates = gates_that_could_see(context, commit, gates, changed[place])
            proof = [gate for work in proving if work.place == place for gate in self.proof(work)]
            # Another member's gates may use its build, as a proof may.
            if proof or (beyond_planning and context.workspace):
                gates = [gate for gate in check.gates if gate in gates or gate.name == "build"]
            check = replace(check, gates=(*gates, *proof), may_lose_tests=_may_lose_tests(own))
            trees[place] = Tree(commit, check)
        if self._workspace and beyond_planning:
            trees[ROOT] = Tree("", Check(gates=self._workspace))
        return trees

    def _changed(self, place: str, commit: str) -> list[str]:
        changes = self._contexts[place].repo.objects.changes(self._baseline[place], commit)
        return [change.path for change in changes]

    def own_results(self, work: VettedWork, result: CheckResult) -> CheckResult:
        """Those of the gates, and of its proof. Another repository's are named after it."""
        found = result.only([*result.without_proof.by_gate, *self.proof(work)])
        return found.seen_from(work.place)

    def unnamed_changes(self, work: VettedWork) -> list[str]:
        """The tests and gates' files that it changes, of which nobody has said a word."""
        changed, submission = self.changed_checks(work), work.submission
        named = submission.named_in_plan(changed) | submission.named_in_summary(changed)
        if work.unit.test_rule is TestRule.UNCHANGED:
            named.clear()
        named.update(self.accepted_changes(work))
        if self._accept:
            # It would not have come this far with a weakened test that was not accepted.
            named.update(test.path for test in submission.weakened_tests)
        return [path for path in changed if path not in named]

    def accepted_changes(self, work: VettedWork) -> list[str]:
        paths, from_top = work.submission.paths, work.submission.from_top
        return [path for path in paths if self.is_accepted(work, OWN_VERSION + from_top(path))]

    def is_accepted(self, work: VettedWork, reason: str) -> bool:
        return self._accept and reason in work.record.top.shown.reasons

    def changed_checks(self, work: VettedWork) -> list[str]:
        """The tests that it edits, and the files defining gates that it edits or adds."""
        objects, tip = work.context.repo.objects, self._tips[work.place]
        files, project_dir = TreeFiles(objects, tip), work.context.planning.project_dir
        gates, submission = [*self.of_target(work.place).gates], work.submission
        if isinstance(submission, ChildSubmission):
            # The project's own commands may run its tests.
            top = submission.context.top
            is_checked = gates or self.of_target(top.place).gates
            is_checked = is_checked or proof_of(top, self._tips[top.place], submission.whole.unit)
        else:
            is_checked = gates = [*gates, *self.proof(work)]
        if not is_checked:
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
                folder = objects.entry(tip, path.rpartition("/")[0])
                counts = bool(change.new and folder and is_settings_file(path))
            if counts:
                found.append(path)
        return found


def _may_lose_tests(works: Sequence[VettedWork]) -> bool:
    parts = [part.submission for work in works for part in work.parts]
    edits_tests = any(c.old and is_test(c.path) for part in parts for c in part.changes)
    return edits_tests or any(part.weakened_tests for part in parts)


def _only_adds_dependencies(work: Submission, change: Change, target: TreeFiles) -> bool:
    """That weakens no gate, and the work could not be expected to pass without them."""
    name = change.path.rpartition("/")[2]
    in_use: set[str] = set()
    for lock in nearest_locks(target, change.path):
        in_use.update(locked.versions(lock.rpartition("/")[2], locked.text_of(target.read(lock))))
    return only_adds_dependencies(name, work.text(change.old), work.text(change.new), in_use)
