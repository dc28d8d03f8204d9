"""One try of the gates that are due, on a fresh copy of some trees."""

import os
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import wait
from dataclasses import dataclass
from itertools import chain
from threading import Lock

from gsd_git.checks.check import Check
from gsd_git.checks.check_trees import CheckTrees, Trees
from gsd_git.checks.gate import ROOT, Gate, GateRun
from gsd_git.checks.runs import Runs
from gsd_git.checks.side_by_side import Queue, in_stages, remember_durations
from gsd_git.process import threads
from gsd_git.storage import make_private
from gsd_git.store.evidence import VERIFY


@dataclass
class OneTry:
    worktrees: CheckTrees
    trees: Trees
    runs: Mapping[str, Runs]
    # It names the trees, for the log.
    what: str
    # If there is one, gates run one at a time, until it says that the answer is known.
    is_decided: Callable[[], bool] | None = None

    def run(self, due: Mapping[str, Sequence[Gate]]) -> None:
        """Always as in a fresh clone, so that a second try cannot pass on what the first left."""
        trees, runs = self.trees, self.runs
        self._earlier = {p: {gate: runs[p].of(gate) for gate in due.get(p, ())} for p in trees}
        self._is_spoilt = False
        with self.worktrees.holding(trees) as failed_setups:
            for place, ran in failed_setups.items():
                runs[place].setup_failures.append(GateRun(None, ran.ended.failure, ran.output))
            ready = sorted((p for p in trees if p not in failed_setups), key=lambda p: p == ROOT)
            for place in ready:
                runs[place].setup_failures.clear()
            # First, since one repository's tests may use what another builds.
            self._run_builds(ready)
            for place in ready:
                self._run_stages(place, [g for g in self._gates(place) if g.name != "build"])
            for place in ready:
                for proof in _proofs(trees[place].check):
                    if not self._is_over() and any(self._is_due(place, gate) for gate in proof):
                        with self.worktrees.of[place].for_proof(dict(proof[0].outputs)):
                            self._run_in_order(place, proof)

    def _run_builds(self, places: Sequence[str]) -> None:
        """If one works only now, what passed without its output has to pass again."""
        builds = {p: [gate for gate in self._gates(p) if gate.name == "build"] for p in places}
        failed = [(p, gate) for p in places for gate in builds[p] if self.runs[p].has_failed(gate)]
        for place in places:
            self._run_in_order(place, builds[place])
        if not any(self.runs[place].has_passed(gate) for place, gate in failed):
            return
        for place in places:
            for gate in self.trees[place].check.gates:
                if gate.name != "build" and self.runs[place].has_passed(gate):
                    self.runs[place].forget(gate)
                    self._earlier[place][gate] = self.runs[place].of(gate)

    def _gates(self, place: str) -> list[Gate]:
        return [gate for gate in self.trees[place].check.gates if gate.name != VERIFY]

    def _is_due(self, place: str, gate: Gate) -> bool:
        """It has had its run if a gate, or another plan, has the same commands."""
        return self._earlier[place].get(gate) == self.runs[place].of(gate)

    def _is_over(self) -> bool:
        return self._is_spoilt or bool(self.is_decided and self.is_decided())

    def _needed(self, place: str, gates: Sequence[Gate]) -> Iterator[Gate]:
        """Those that are due, and those whose output these may need."""
        for number, gate in enumerate(gates):
            leads_to_one = any(self._is_due(place, each) for each in gates[number:])
            has_output = gate.has_output and not self.runs[place].shared_with(gate)
            if self._is_due(place, gate) or gate.name == "build" or (leads_to_one and has_output):
                yield gate

    def _run_in_order(self, place: str, gates: Sequence[Gate]) -> None:
        for gate in self._needed(place, gates):
            self._run_one(place, gate)

    def _run_one(self, place: str, gate: Gate, *, is_among_others: bool = False) -> None:
        if not self._is_over():
            run = self.worktrees.run_gate(place, gate, self.what)
            self._add(place, gate, run._replace(was_among_others=is_among_others))

    def _add(self, place: str, gate: Gate, run: GateRun) -> None:
        if self._is_due(place, gate):
            self.runs[place].add(gate, run)

    def _run_stages(self, place: str, gates: Sequence[Gate]) -> None:
        runs, needed = self.runs[place], list(self._needed(place, gates))
        # A second try is in the plain order, so that it shows whether ours was to blame.
        if place == ROOT or runs.need_plain_order or any(map(runs.has_failed, needed)):
            self._run_in_order(place, gates)
            return
        context = self.worktrees.contexts[place]
        stages = in_stages(context, self.trees[place].commit, needed)
        for queues in stages:
            if len(queues) > 1 and not (self.is_decided or self._is_spoilt):
                self._run_stage(place, queues)
                continue
            for gate in chain(*queues):
                self._run_one(place, gate, is_among_others=len(queues) > 1)
        if any(len(queues) > 1 for queues in stages):
            seconds = {gate: run.seconds or 0.0 for gate in needed for run in runs.of(gate)}
            remember_durations(context, seconds)

    def _run_stage(self, place: str, queues: Sequence[Queue]) -> None:
        tree = self.worktrees.of[place].repo
        before = tree.status().tracked
        found = self._run_queues(place, queues)
        # A linter's own settings can make it fix files, so that the tests saw other code.
        if set(tree.status().tracked) - set(before):
            self._is_spoilt = self.runs[place].need_plain_order = True
            return
        for gate, run in found.items():
            self._add(place, gate, run._replace(was_among_others=True))

    def _run_queues(self, place: str, queues: Sequence[Queue]) -> dict[Gate, GateRun]:
        """Each gate writes to a file of its own, which is added to the log when it has ended."""
        worktree, adding, found = self.worktrees.of[place], Lock(), dict[Gate, GateRun]()
        folder = worktree.log.with_suffix(".parts")
        what = f"in {place}, {self.what}" if place else self.what

        def run_queue(number: int) -> None:
            log = folder / f"{number}.log"
            for gate in queues[number]:
                make_private(log)
                try:
                    found[gate] = worktree.run_beside_others(gate, what, log)
                finally:
                    with adding, log.open("rb") as part, worktree.log.open("ab") as whole:
                        whole.write(b"\n" if whole.tell() else b"")
                        shutil.copyfileobj(part, whole)
                    log.unlink()

        shutil.rmtree(folder, ignore_errors=True)  # A killed run has left it.
        make_private(worktree.log)
        with threads(os.cpu_count() or 1) as pool:
            futures = [pool.submit(run_queue, number) for number in range(len(queues))]
            # Python runs signal handlers only in the main thread, and only when it wakes.
            while wait(futures, timeout=0.1).not_done:
                pass
        shutil.rmtree(folder)
        for future in futures:
            future.result()
        return found


def _proofs(check: Check) -> list[list[Gate]]:
    """The verify commands, plan by plan."""
    proofs: list[list[Gate]] = []
    for gate in check.gates:
        if gate.name == VERIFY and gate.after:
            proofs[-1].append(gate)
        elif gate.name == VERIFY:
            proofs.append([gate])
    return proofs
