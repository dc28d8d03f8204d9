"""Running gates in a working tree that has been set up."""

import shlex
import time
from dataclasses import dataclass
from pathlib import Path

from gsd_git.checks import mypy_cache
from gsd_git.checks.definitions import Definition
from gsd_git.checks.gate import Gate, GateRun
from gsd_git.checks.runners import TestReport, read_report
from gsd_git.checks.runners.junit import junit_files
from gsd_git.checks.shell import with_mark_before_last_step
from gsd_git.checks.verify_script import script_for
from gsd_git.errors import Interrupted
from gsd_git.git.repo import Repo
from gsd_git.planning.files import DiskFiles
from gsd_git.process import ProcessRunner
from gsd_git.project.context import Context
from gsd_git.store import logs
from gsd_git.store.evidence import VERIFY, Result
from gsd_git.worktrees.environment import with_environment

# With this, test runners do not wait for changes or for keys.
UNATTENDED = {"CI": "true"}


@dataclass(frozen=True)
class GateRunner:
    context: Context
    tree: Repo
    # It starts in the project's folder.
    process: ProcessRunner

    def run(self, gate: Gate, what: str) -> GateRun:
        """`what` names the tree, for the log. Raises Interrupted."""
        process = with_environment(self.process, self.tree.path, gate.folder)
        reached_end = process.log.with_suffix(".last-step")
        reached_end.unlink(missing_ok=True)
        start = logs.begin(process.log, "check", f"{gate.command} ({what})")
        began, began_ns = time.monotonic(), process.log.stat().st_mtime_ns
        env = mypy_cache.variables_for(self.tree, gate)
        ended = process.run(self._argv(gate, reached_end), env=env)
        if ended.was_stopped:
            raise Interrupted
        seconds = round(time.monotonic() - began, 1)
        if not ended.failure:
            return GateRun(seconds)
        report = None
        # A failure that kept later steps from running may hide theirs.
        if gate.name == "test" and not ended.was_killed and reached_end.exists():
            report = self._report(gate, start, began_ns)
        found_no_tests = gate.result_of(ended) is Result.NONE
        output = logs.excerpt(process.log, start)
        return GateRun(seconds, ended.failure, output, found_no_tests, report)

    def _argv(self, gate: Gate, reached_end: Path) -> list[str]:
        context, command = self.context, gate.command
        if gate.name == VERIFY:
            project_dir = context.planning.project_dir
            return script_for(command, context.repo.path, self.tree.path, project_dir)
        if gate.name == "test":
            command = with_mark_before_last_step(command, f": >{shlex.quote(str(reached_end))}")
        return ["sh", "-c", command]

    def _report(self, gate: Gate, start: int, began_ns: int) -> TestReport | None:
        tree = self.tree
        # A script's own text may be all that shows that it stops at the first failure.
        steps = Definition(DiskFiles(tree.path), self.context.planning.project_dir, gate).steps
        status = tree.status(ignored=True)
        junit = junit_files(tree.path, [*status.uncommitted, *status.ignored], began_ns)
        return read_report(
            logs.lines_from(self.process.log, start), junit, " && ".join(steps), tree.path
        )
