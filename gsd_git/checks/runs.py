"""The runs that gates have had on one tree, and what is kept of them."""

import re
from contextlib import suppress
from pathlib import Path

from gsd_git.checks.check import Check
from gsd_git.checks.gate import Gate, GateRun
from gsd_git.checks.runners import TestReport
from gsd_git.errors import GsdError
from gsd_git.project.context import Context
from gsd_git.storage import digest, read_json, write_json
from gsd_git.store.evidence import VERIFY

_PLAIN_COMMAND = re.compile(r"[\w .:=-]+")


class Runs:
    def __init__(self) -> None:
        self.by_key: dict[str, list[GateRun]] = {}
        # Since setup last worked.
        self.setup_failures: list[GateRun] = []

    def of(self, gate: Gate) -> list[GateRun]:
        return [*self.shared_with(gate), *self.by_key.get(_key(gate), ())]

    def shared_with(self, gate: Gate) -> list[GateRun]:
        """A verify command is often one of the project's gates, which need not run twice."""
        if gate.name != VERIFY or not _PLAIN_COMMAND.fullmatch(gate.command):
            return []
        runs = self.by_key.get(gate.command, ())
        return [run._replace(found_no_tests=False, report=None) for run in runs]

    def has_failed(self, gate: Gate) -> bool:
        return bool(self.of(gate)) and all(run.failure for run in self.of(gate))

    def add(self, gate: Gate, run: GateRun) -> None:
        self.by_key.setdefault(_key(gate), []).append(run)


def _key(gate: Gate) -> str:
    if gate.name == VERIFY:
        return digest(VERIFY, *gate.after, gate.command, repr(gate.outputs))
    return gate.command


def _pass_file(context: Context, tree: str, check: Check) -> Path:
    commands = [gate.command for gate in check.gates if gate.name != VERIFY]
    key = digest(tree, context.planning.project_dir, check.setup or "", *commands)
    return context.store.passed_check(key)


def remember_pass(context: Context, tree: str, check: Check, runs: Runs) -> None:
    """If all of the project's gates passed. A failure may be the machine's, so it is tried anew."""
    ran = {gate.command: runs.of(gate) for gate in check.gates if gate.name != VERIFY}
    if ran and all(each and not each[-1].failure for each in ran.values()):
        gates = [
            {"command": command, "seconds": each[-1].seconds, "flaked": each[0].failure}
            for command, each in ran.items()
        ]
        write_json(_pass_file(context, tree, check), {"gates": gates})


def recall_pass(context: Context, tree: str, check: Check, runs: Runs) -> None:
    file = _pass_file(context, tree, check)
    if not file.exists():
        return
    stored = {}
    # The file's name says what passed. Release 0.1.0 left it empty.
    with suppress(GsdError, KeyError, TypeError):
        stored = {each["command"]: each for each in (read_json(file) or {})["gates"]}
    for gate in check.gates:
        if gate.name != VERIFY and not runs.of(gate):
            values = stored.get(gate.command, {})
            if values.get("flaked"):
                runs.add(gate, GateRun(failure=values["flaked"]))
            runs.add(gate, GateRun(values.get("seconds")))


def remember_target(context: Context, tree: str, runs: Runs) -> None:
    """For `git gsd check`, so that an agent can tell old failures from its own."""
    stored = [
        {
            "gate": key,
            "failure": run.failure,
            "found_no_tests": run.found_no_tests,
            "failed": sorted(run.report.failed) if run.report else None,
            "passed": run.report.passed if run.report else None,
        }
        for key, each in runs.by_key.items()
        for run in each
    ]
    write_json(context.store.target_runs, {"tree": tree, "runs": stored})


def recall_target(context: Context, tree: str) -> Runs:
    runs = Runs()
    with suppress(GsdError, KeyError, TypeError):
        stored = read_json(context.store.target_runs) or {}
        if stored["tree"] != tree:
            return runs
        for each in stored["runs"]:
            report = None
            if each["failed"] is not None:
                report = TestReport(frozenset(each["failed"]), each["passed"])
            run = GateRun(None, each["failure"], "", each["found_no_tests"], report)
            runs.by_key.setdefault(each["gate"], []).append(run)
    return runs
