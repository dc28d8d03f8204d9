"""Running a tree's gates, once. A pass is remembered between runs, and a failure within one."""

import time
from collections.abc import Callable
from dataclasses import replace

from gsd_git.checks import passes
from gsd_git.checks.check import Check, check_at
from gsd_git.checks.check_worktree import CheckWorktree
from gsd_git.checks.gate import CheckResult, Gate, GateResult, Result
from gsd_git.project.context import Context
from gsd_git.project.events import Events


class Checker:
    def __init__(self, context: Context, worktree: CheckWorktree, events: Events) -> None:
        self._context = context
        self._events = events
        self._results: dict[tuple[str, Check], CheckResult] = {}
        self.worktree = worktree

    def check(
        self, commit: str, target: str, what: str, on_start: Callable[[], None] = lambda: None
    ) -> CheckResult:
        """A tree that has lost one of the gates of the commit `target` is still held to it.

        `on_start` is called only if the gates have to run.
        """
        context = self._context
        check = check_at(context, commit).with_gates_of(check_at(context, target))
        if not check.gates:
            return CheckResult()
        tree = context.repo.objects.tree_id(commit)
        if known := self._results.get((tree, check)) or passes.recall(context, tree, check):
            return known
        on_start()
        log = str(self.worktree.log)
        self._events.emit("check_started", message=what, commands=check.commands, log=log)
        result = self._run(commit, check, what)
        if not result.is_checked and commit != target:
            result = self._failed_if_tests_are_lost(result, target)
        self._results[tree, check] = result
        self._events.emit(
            "check_ended", message=what, failure=result.failure, checked=result.is_checked
        )
        if result.has_passed:
            passes.remember(context, tree, check, result)
        return result

    def _failed_if_tests_are_lost(self, result: CheckResult, target: str) -> CheckResult:
        if not self.check(target, target, self._context.target).is_checked:
            return result
        *passed, last = result.gates
        failed = replace(last, result=Result.FAILED, failure="the check no longer finds any tests")
        return CheckResult((*passed, failed))

    def _run(self, commit: str, check: Check, what: str) -> CheckResult:
        results = []
        with self.worktree.holding(commit, check.setup) as failed_setup:
            if failed_setup:
                setup = Gate("setup", check.setup or "")
                failure = f"setup `{setup.command}` {failed_setup.ended.failure}"
                result = GateResult(setup, Result.FAILED, None, failure, failed_setup.output)
                return CheckResult((result,))
            for gate in check.gates:
                results.append(self._run_gate(gate, what))
                if results[-1].result is not Result.PASSED:
                    break
        return CheckResult(tuple(results))

    def _run_gate(self, gate: Gate, what: str) -> GateResult:
        timeout, began = self._context.config.test_gate_timeout, time.monotonic()
        ended, output = self.worktree.shell("check", gate.command, what, timeout)
        seconds = round(time.monotonic() - began, 1)
        result = gate.result_of(ended)
        if result is Result.FAILED:
            return GateResult(gate, result, seconds, f"`{gate.command}` {ended.failure}", output)
        return GateResult(gate, result, seconds)
