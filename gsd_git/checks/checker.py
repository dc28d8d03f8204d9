"""Running the gates of some trees no more often than it takes to be sure of their results."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import chain

from gsd_git.checks.check import Check
from gsd_git.checks.check_trees import CheckTrees, Tree, Trees
from gsd_git.checks.gate import ROOT, Gate, GateRun
from gsd_git.checks.runs import Runs, recall_pass, remember_pass, remember_target
from gsd_git.checks.verdict import CheckResult, results_of
from gsd_git.project.children import Child
from gsd_git.project.context import Context
from gsd_git.project.events import Events
from gsd_git.storage import digest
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
        on_start: Callable[[], None] = lambda: None,
    ) -> CheckResult:
        """A gate fails if each of `tries` runs is worse than on the commits `targets`.

        `what` names the trees for people. `on_start` is called only if anything has to run.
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

        return self._settle(trees, list(trees), what, judge, tries, on_start)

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

    def _id_of(self, trees: Trees) -> str:
        """A gate may read any of them."""
        ids = {
            place: context.repo.objects.tree_id(trees[place].commit)
            for place, context in self._contexts.items()
            if not _is_in_parent(context, trees)
        }
        return ids[""] if list(ids) == [""] else digest(*chain(*sorted(ids.items())))

    def _runs_on(self, trees: Trees) -> dict[str, Runs]:
        id = self._id_of(trees)
        runs = {place: self._runs[id, place, tree.check.setup] for place, tree in trees.items()}
        # The workspace's check may read files that no repository has, so its pass is not kept.
        for place, context in self._contexts.items():
            recall_pass(context, id, trees[place].check, runs[place])
        return runs

    def _settle(
        self,
        trees: Trees,
        places: Sequence[str],
        what: str,
        judge: Callable[[], Results],
        tries: int,
        on_start: Callable[[], None],
    ) -> CheckResult:
        """Run the gates of these places until each has a result that needs no further try."""
        runs, results = self._runs_on(trees), judge()

        def find_due() -> dict[str, list[Gate]]:
            return {p: _due(trees[p].check, runs[p], results[p], tries) for p in places}

        if not any((due := find_due()).values()):
            return self._as_one(results)
        on_start()
        commands = [gate.command for gates in due.values() for gate in gates]
        first = next(place for place in due if due[place])
        log = str(self.trees.of.get(first, next(iter(self.trees.of.values()))).log)
        self._events.emit("check_started", message=what, commands=commands, log=log)
        while any(due.values()):
            self._run(trees, due, runs, what)
            results = judge()
            due = find_due()
        id, result = self._id_of(trees), self._as_one(results)
        for place in self._contexts.keys() & places:
            remember_pass(self._contexts[place], id, trees[place].check, runs[place])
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

    def _run(
        self, trees: Trees, due: Mapping[str, Sequence[Gate]], runs: Mapping[str, Runs], what: str
    ) -> None:
        """Always as in a fresh clone, so that a second try cannot pass on what the first left."""
        counts = {p: {gate: len(runs[p].of(gate)) for gate in due.get(p, ())} for p in trees}
        with self.trees.holding(trees) as failed_setups:
            for place, ran in failed_setups.items():
                runs[place].setup_failures.append(GateRun(None, ran.ended.failure, ran.output))
            ready = sorted((p for p in trees if p not in failed_setups), key=lambda p: p == ROOT)
            for place in ready:
                runs[place].setup_failures.clear()
                # First, since one repository's tests may use what another builds.
                builds = [gate for gate in trees[place].check.gates if gate.name == "build"]
                self._run_in_order(place, builds, counts[place], runs[place], what)
            for place in ready:
                gates = [g for g in trees[place].check.gates if g.name not in ("build", VERIFY)]
                self._run_in_order(place, gates, counts[place], runs[place], what)
            for place in ready:
                for proof in _proofs(trees[place].check):
                    # A count has gone up if a gate, or another plan, has the same commands.
                    if any(counts[place].get(gate) == len(runs[place].of(gate)) for gate in proof):
                        with self.trees.of[place].for_proof(dict(proof[0].outputs)):
                            self._run_in_order(place, proof, counts[place], runs[place], what)

    def _run_in_order(
        self, place: str, gates: Sequence[Gate], counts: Mapping[Gate, int], runs: Runs, what: str
    ) -> None:
        """`counts` has the gates that are due. Others run too, if these may need their output."""
        for number, gate in enumerate(gates):
            if counts.get(gate) == len(runs.of(gate)):
                runs.add(gate, self.trees.run_gate(place, gate, what))
                continue
            leads_to_one = any(counts.get(each) == len(runs.of(each)) for each in gates[number:])
            has_output = gate.name not in ("lint", "typecheck") and not runs.shared_with(gate)
            if gate.name == "build" or (leads_to_one and has_output):
                self.trees.run_gate(place, gate, what)


def _is_in_parent(context: Context, trees: Trees) -> bool:
    """Whether it is a submodule at the commit that its parent's tree points at."""
    if not (isinstance(context, Child) and context.is_submodule):
        return False
    return context.link_in(trees[context.parent.place].commit) == trees[context.place].commit


def _has_failed(tree: Tree, runs: Runs) -> bool:
    gates = (gate for gate in tree.check.gates if gate.name != VERIFY)
    return bool(tree.check.gates and runs.setup_failures) or any(map(runs.has_failed, gates))


def _proofs(check: Check) -> list[list[Gate]]:
    """The verify commands, plan by plan."""
    proofs: list[list[Gate]] = []
    for gate in check.gates:
        if gate.name == VERIFY and gate.after:
            proofs[-1].append(gate)
        elif gate.name == VERIFY:
            proofs.append([gate])
    return proofs


def _due(check: Check, runs: Runs, result: CheckResult, tries: int) -> list[Gate]:
    """Those that have not run, or that have failed and have a try left."""
    if len(runs.setup_failures) >= tries:
        return []
    # While one of the project's gates fails, a second try of a verify command could change nothing.
    decisive = result.without_proof if result.without_proof.failed else result
    failed = {gate for gate, each in decisive.by_gate.items() if each.result is Result.FAILED}
    return [
        gate
        for gate in check.gates
        if not runs.of(gate) or (gate in failed and len(runs.of(gate)) < tries)
    ]
