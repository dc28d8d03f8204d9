"""Running the gates of some trees no more often than it takes to be sure of their results."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from gsd_git.checks.check import Check
from gsd_git.checks.check_trees import CheckTrees, Tree, Trees
from gsd_git.checks.gate import ROOT, Gate
from gsd_git.checks.one_try import OneTry
from gsd_git.checks.passes import Passes
from gsd_git.checks.runs import Runs, remember_target
from gsd_git.checks.verdict import CheckResult, results_of
from gsd_git.project.context import Context
from gsd_git.project.events import Events
from gsd_git.store.evidence import VERIFY, Result
from gsd_git.wording import listing

# By place.
Results = Mapping[str, CheckResult]


class Checker:
    def __init__(self, trees: CheckTrees, events: Events) -> None:
        self.trees = trees
        self._contexts = trees.contexts
        self._events = events
        # By all of the trees, a place, and its setup command.
        self._runs: dict[tuple[str, str, str | None], Runs] = defaultdict(Runs)

    def check(
        self,
        trees: Trees,
        targets: Mapping[str, str],
        what: str,
        *,
        tries: int = 2,
        until_failure: bool = False,
        on_start: Callable[[], None] = lambda: None,
    ) -> CheckResult:
        """A gate fails if each of `tries` runs is worse than on the commits `targets`.

        `what` names the trees for people. `on_start` is called only if anything has to run.
        With `until_failure`, no more gates run once one fails that passes on the targets.
        """
        runs = self._runs_on(trees)
        before = self.trees.at(targets) | ({ROOT: trees[ROOT]} if ROOT in trees else {})

        def judge() -> Results:
            if failed := [place for place in trees if _has_failed(trees[place], runs[place])]:
                self._check_targets(before, failed)
            on_target = self._runs_on(before)
            return {
                place: results_of(tree.check, runs[place], on_target[place])
                for place, tree in trees.items()
            }

        on_target = self._runs_on(before) if until_failure else {}

        def has_new_failure() -> bool:
            return any(
                runs[place].has_failed(gate) and on_target[place].has_passed(gate)
                for place, tree in trees.items()
                for gate in tree.check.gates
                if gate.name != VERIFY
            )

        is_decided = has_new_failure if until_failure else None
        return self._settle(trees, list(trees), what, judge, tries, on_start, is_decided)

    def check_early(self, trees: Trees, what: str, on_start: Callable[[], None]) -> None:
        """Only its passes are kept, also if it is stopped. Agents at work may cause a failure."""
        passes, runs = self._passes(trees), {place: Runs() for place in trees}
        for place in self._contexts:
            passes.recall(place, runs[place])
        due = {p: _due(trees[p].check, runs[p], CheckResult(), 1) for p in trees}
        if any(due.values()):
            on_start()
            try:
                OneTry(self.trees, trees, runs, what).run(due)
            finally:
                passes.remember(self._contexts, runs)

    def check_alone(
        self, context: Context, commit: str, check: Check, target: str, what: str
    ) -> CheckResult:
        """The other repositories are there at their tips, but their gates do not run."""
        tips = self.trees.tips()
        trees = {
            place: Tree(tree.commit, Check(tree.check.setup))
            for place, tree in self.trees.at(tips).items()
        }
        own = {context.place: Tree(commit, check)}
        return self.check(trees | own, tips | {context.place: target}, what)

    def check_targets(
        self, commits: Mapping[str, str], proof: Mapping[str, Sequence[Gate]]
    ) -> CheckResult:
        """The results of the own gates of the places that `proof` has.

        The proof itself is run only once, since it is expected to fail.
        """
        trees = self.trees.at(commits)
        for place, gates in proof.items():
            commit, own = trees[place]
            trees[place] = Tree(commit, replace(own, gates=(*own.gates, *gates)))
        return self._check_targets(trees, list(proof))

    def doubt_targets(self, commits: Mapping[str, str], gates: Iterable[Gate]) -> bool:
        """The next check runs these gates there, if their passes were only carried over."""
        runs = self._runs_on(self.trees.at(commits))
        doubted = [runs[gate.place].doubt(gate) for gate in gates if gate.place in runs]
        return any(doubted)

    def _check_targets(self, trees: Trees, places: Sequence[str]) -> CheckResult:
        runs = self._runs_on(trees)

        def judge() -> Results:
            return {
                place: results_of(trees[place].check, runs[place], Runs()).without_proof
                for place in places
            }

        what = listing(dict.fromkeys(context.target for context in self.trees.members))
        result = self._settle(trees, places, what, judge, 2, lambda: None)
        for place in places:
            if place != ROOT and trees[place].check.gates:
                context = self._contexts[place]
                tree = context.repo.objects.tree_id(trees[place].commit)
                remember_target(context, tree, runs[place])
        return result

    def _passes(self, trees: Trees) -> Passes:
        included = {place: self.trees.included(each) for place, each in self._contexts.items()}
        return Passes(self._contexts, trees, included)

    def _runs_on(self, trees: Trees) -> dict[str, Runs]:
        passes = self._passes(trees)
        runs = {p: self._runs[passes.id, p, tree.check.setup] for p, tree in trees.items()}
        for place in self._contexts:
            passes.recall(place, runs[place])
        return runs

    def _settle(
        self,
        trees: Trees,
        places: Sequence[str],
        what: str,
        judge: Callable[[], Results],
        tries: int,
        on_start: Callable[[], None],
        is_decided: Callable[[], bool] | None = None,
    ) -> CheckResult:
        """Run the gates of these places until each has a result that needs no further try."""
        runs, results = self._runs_on(trees), judge()

        def find_due() -> dict[str, list[Gate]]:
            if is_decided and is_decided():
                return {}
            return {p: _due(trees[p].check, runs[p], results[p], tries) for p in places}

        if not any((due := find_due()).values()):
            return self._as_one(results)
        on_start()
        commands = [gate.command for gates in due.values() for gate in gates]
        first = next(place for place in due if due[place])
        log = str(self.trees.of.get(first, next(iter(self.trees.of.values()))).log)
        self._events.emit("check_started", message=what, commands=commands, log=log)
        while any(due.values()):
            OneTry(self.trees, trees, runs, what, is_decided).run(due)
            results = judge()
            due = find_due()
        self._passes(trees).remember(self._contexts.keys() & places, runs)
        result = self._as_one(results)
        self._events.emit(
            "check_ended", message=what, failure=result.failure, checked=result.is_checked
        )
        return result

    def _as_one(self, results: Results) -> CheckResult:
        by_gate = {}
        for place, result in results.items():
            for gate, found in result.by_gate.items():
                if place == ROOT:
                    # Like any check that a person has set, it has to pass, whatever it did before.
                    again = ", as it does on the targets" if found.is_inherited else ""
                    detail = found.detail and f"the workspace's check {found.detail}{again}"
                    found = found._replace(detail=detail, is_inherited=False)
                elif place and found.detail and len(self._contexts) > 1:
                    found = found._replace(detail=f"in {place}, {found.detail}")
                by_gate[replace(gate, place=place)] = found
        return CheckResult(by_gate)


def _has_failed(tree: Tree, runs: Runs) -> bool:
    gates = (gate for gate in tree.check.gates if gate.name != VERIFY)
    return bool(tree.check.gates and runs.setup_failures) or any(map(runs.has_failed, gates))


def _due(check: Check, runs: Runs, result: CheckResult, tries: int) -> list[Gate]:
    """Those that have not run, or that have failed and have a try left or have yet to run alone."""
    if len(runs.setup_failures) >= tries:
        return []
    # While one of the project's gates fails, a second try of a verify command could change nothing.
    decisive = result.without_proof if result.without_proof.failed else result
    failed = {gate for gate, each in decisive.by_gate.items() if each.result is Result.FAILED}
    return [
        gate
        for gate in check.gates
        if not (ran := runs.of(gate))
        or (gate in failed and (len(ran) < tries or ran[-1].was_among_others))
    ]
