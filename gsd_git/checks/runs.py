"""The runs that gates have had on one tree, and what is kept of them."""

from contextlib import suppress

from gsd_git.checks.gate import Gate, GateRun
from gsd_git.checks.runners import TestReport
from gsd_git.errors import GsdError
from gsd_git.patterns import regex
from gsd_git.project.context import Context
from gsd_git.storage import digest, read_json, write_json
from gsd_git.store.evidence import VERIFY

_PLAIN_COMMAND = regex(r"[\w .:=-]+")


class Runs:
    def __init__(self) -> None:
        self.by_key: dict[str, list[GateRun]] = {}
        # Since setup last worked.
        self.setup_failures: list[GateRun] = []
        # Gates that ran side by side here have changed the tree's files.
        self.need_plain_order = False
        # The commands that have to pass on this very tree.
        self.doubted: set[str] = set()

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

    def has_passed(self, gate: Gate) -> bool:
        return any(not run.failure for run in self.of(gate))

    def forget(self, gate: Gate) -> None:
        self.by_key.pop(_key(gate), None)

    def doubt(self, gate: Gate) -> bool:
        """Forgets its pass if that was carried over, and says so."""
        if not any(run.is_carried_over for run in self.of(gate)):
            return False
        self.forget(gate)
        self.doubted.add(gate.command)
        return True

    def add(self, gate: Gate, run: GateRun) -> None:
        """A failure beside other gates may be their doing, so it stays only if it comes again."""
        runs = self.by_key.setdefault(_key(gate), [])
        last = runs[-1] if runs else run
        if last.was_among_others and (last.failure, last.report) != (run.failure, run.report):
            runs.pop()
        runs.append(run)


def _key(gate: Gate) -> str:
    if gate.name == VERIFY:
        return digest(VERIFY, *gate.after, gate.command, repr(gate.outputs))
    return gate.command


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
