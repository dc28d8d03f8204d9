"""Running plans' verify commands again on the head's tree, in a repository that is thrown away."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from threading import Event

from gsd_git.checks.check import Check, check_at
from gsd_git.checks.check_trees import CheckTrees
from gsd_git.checks.checker import Checker
from gsd_git.checks.proof import proof_of
from gsd_git.checks.verdict import SETUP
from gsd_git.ci.findings import Finding
from gsd_git.ci.trees import ContextAt, Finished, Tree
from gsd_git.ci.unchecked import waivers_of
from gsd_git.git.repo import Repo
from gsd_git.git.scratch import scratch_repository
from gsd_git.host import Host
from gsd_git.model import Unit
from gsd_git.project.context import DETACHED
from gsd_git.project.events import Events, Listener
from gsd_git.store.evidence import GateResult, Result
from gsd_git.store.store import RootStore
from gsd_git.worktrees.pool import Pool


@dataclass(frozen=True, eq=False, repr=False)
class _ScratchContext(ContextAt):
    """Logs and results go to the scratch repository, and no earlier pass is remembered."""

    scratch: Repo

    @cached_property
    def store(self) -> RootStore:
        return RootStore(self.scratch.common_dir, self.scratch.path, DETACHED, self.planning.root)


class _ScratchPool(Pool):
    def __init__(self, context: _ScratchContext) -> None:
        super().__init__(context)
        self._scratch = context.scratch

    def take_for_checks(self) -> Repo:
        return self._scratch


@dataclass(frozen=True)
class Verifier:
    host: Host
    listener: Listener
    stop: Event

    def run(self, tree: Tree, plans: Sequence[Finished]) -> Iterator[tuple[Finished, GateResult]]:
        base, head = tree.context, tree.after.commit
        proofs = [
            (each, gate)
            for each in plans
            for gate in proof_of(
                base, head, Unit.of(replace(each.plan, path=each.path)), waivers_of(each)
            )
        ]
        if not proofs:
            return
        own = check_at(base, head)
        # As when they landed, they may need what the build makes.
        builds = [gate for gate in own.gates if gate.name == "build"]
        check = Check(own.setup, (*builds, *(gate for _, gate in proofs)))
        with scratch_repository(base.repo, "ci") as scratch:
            context = _ScratchContext(base.repo, DETACHED, base.layout, base.config, head, scratch)
            events = Events(context.store.journal, self.host, self.listener)
            checker = Checker(
                CheckTrees({context: _ScratchPool(context)}, events, self.stop), events
            )
            result = checker.check_alone(context, head, check, head, "the head")
        for gate, found in result.by_gate.items():
            if gate.name == SETUP:
                yield proofs[0][0], found._replace(before=None)
        for each, gate in proofs:
            if gate in result.by_gate:
                yield each, result.by_gate[gate]._replace(before=None)


def as_finding(finished: Finished, gate: GateResult) -> Finding:
    """For a result other than a plain pass."""
    plan = finished.plan
    if gate.name == SETUP:
        return Finding("verify", gate.detail or "", output=gate.output)
    lines = (finished.files.read(plan.source) or b"").decode(errors="replace").split("\n")
    start = gate.command.partition("\n")[0]
    line = next((number for number, text in enumerate(lines, 1) if start in text), None)
    kind = "verify" if gate.result is Result.FAILED else gate.result.value
    text, path = f"{plan.id}: {gate.detail}", finished.where(plan.source)
    return Finding(kind, text, path, line, plan=plan.id, output=gate.output)
