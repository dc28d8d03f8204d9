"""Running a tree's gates no more often than it takes to be sure of their results."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from gsd_git.checks.check import Check, check_at
from gsd_git.checks.check_worktree import CheckWorktree
from gsd_git.checks.gate import Gate, GateRun
from gsd_git.checks.runs import Runs, recall_pass, remember_pass, remember_target
from gsd_git.checks.verdict import CheckResult, results_of
from gsd_git.project.context import Context
from gsd_git.project.events import Events
from gsd_git.store.evidence import VERIFY, Result


class Checker:
    def __init__(self, context: Context, worktree: CheckWorktree, events: Events) -> None:
        self._context = context
        self._events = events
        # By tree and setup command.
        self._runs: dict[tuple[str, str | None], Runs] = defaultdict(Runs)
        self.worktree = worktree

    def check(
        self,
        commit: str,
        check: Check,
        target: str,
        what: str,
        *,
        tries: int = 2,
        on_start: Callable[[], None] = lambda: None,
    ) -> CheckResult:
        """A gate fails if each of `tries` runs is worse than on the commit `target`.

        `what` names the tree for people. `on_start` is called only if anything has to run.
        """
        runs = self._runs_on(commit, check)

        def judge() -> CheckResult:
            failed = [gate for gate in check.gates if gate.name != VERIFY and runs.has_failed(gate)]
            if failed or runs.setup_failures:
                self.check_target(target)
            on_target = self._runs_on(target, check_at(self._context, target))
            return results_of(check, runs, on_target)

        return self._settle(commit, check, what, judge, tries, on_start)

    def check_target(self, commit: str, proof: Sequence[Gate] = ()) -> CheckResult:
        """The results of its own gates. `proof` is run only once, since it is expected to fail."""
        context = self._context
        own = check_at(context, commit)
        check = replace(own, gates=(*own.gates, *proof))
        runs = self._runs_on(commit, check)

        def judge() -> CheckResult:
            return results_of(check, runs, Runs()).without_proof

        result = self._settle(commit, check, context.target, judge, 2, lambda: None)
        if check.gates:
            remember_target(context, context.repo.objects.tree_id(commit), runs)
        return result

    def _runs_on(self, commit: str, check: Check) -> Runs:
        tree = self._context.repo.objects.tree_id(commit)
        runs = self._runs[tree, check.setup]
        recall_pass(self._context, tree, check, runs)
        return runs

    def _settle(
        self,
        commit: str,
        check: Check,
        what: str,
        judge: Callable[[], CheckResult],
        tries: int,
        on_start: Callable[[], None],
    ) -> CheckResult:
        """Run gates until each has a result that needs no further try."""
        runs, result = self._runs_on(commit, check), judge()
        due = _due(check, runs, result, tries)
        if not due:
            return result
        on_start()
        commands, log = [gate.command for gate in due], str(self.worktree.log)
        self._events.emit("check_started", message=what, commands=commands, log=log)
        while due:
            self._run(commit, check, due, runs, what)
            result = judge()
            due = _due(check, runs, result, tries)
        remember_pass(self._context, self._context.repo.objects.tree_id(commit), check, runs)
        self._events.emit(
            "check_ended", message=what, failure=result.failure, checked=result.is_checked
        )
        return result

    def _run(self, commit: str, check: Check, due: Sequence[Gate], runs: Runs, what: str) -> None:
        """Always as in a fresh clone, so that a second try cannot pass on what the first left."""
        counts = {gate: len(runs.of(gate)) for gate in due}
        with self.worktree.holding(commit, check.setup) as failed_setup:
            if failed_setup:
                failure, output = failed_setup.ended.failure, failed_setup.output
                runs.setup_failures.append(GateRun(None, failure, output))
                return
            runs.setup_failures.clear()
            self._run_in_order(
                [gate for gate in check.gates if gate.name != VERIFY], counts, runs, what
            )
            for proof in _proofs(check):
                # A count has gone up already if a gate, or another plan, has the same commands.
                if any(counts.get(gate) == len(runs.of(gate)) for gate in proof):
                    with self.worktree.for_proof(dict(proof[0].outputs)):
                        self._run_in_order(proof, counts, runs, what)

    def _run_in_order(
        self, gates: Sequence[Gate], counts: Mapping[Gate, int], runs: Runs, what: str
    ) -> None:
        """`counts` has the gates that are due. Others run too, if these may need their output."""
        for number, gate in enumerate(gates):
            if counts.get(gate) == len(runs.of(gate)):
                runs.add(gate, self.worktree.run_gate(gate, what))
                continue
            leads_to_one = any(counts.get(each) == len(runs.of(each)) for each in gates[number:])
            has_output = gate.name not in ("lint", "typecheck") and not runs.shared_with(gate)
            if gate.name == "build" or (leads_to_one and has_output):
                self.worktree.run_gate(gate, what)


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
