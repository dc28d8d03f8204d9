"""What make, npm, pnpm, turbo, Maven and Gradle say of the commands that they ran."""

import re
from dataclasses import dataclass

from gsd_git.checks.runners.reader import Rules, Unsure, counts_in, on, require

# Each is a failure that belongs to no test, or says that something was never run.
_BEYOND_TESTS = (
    r"FAIL Required test coverage .*|ERROR: Coverage (?:failure|for) .*|Coverage failure: .*",
    r"Jest: .*[Cc]overage .*",
    r"[#ℹ] (?:Error|Warning): .*(?:meet threshold|after the test ended).*",
    r"error: could not compile .*|  process didn't exit successfully: .*\(signal: .*",
    r"Fatal Python error: .*|FATAL ERROR: .*|(?:Segmentation fault|Killed)(?: \(core dumped\))?",
    r".?\[?ERR_PNPM_RECURSIVE_(?:RUN|EXEC)_FIRST_FAIL.*|lerna ERR! .*|Failed tasks:",
    r"yarn workspaces v1\..*",
    r"\[INFO\] .* \.+ ?SKIPPED|\[ERROR\] (?:COMPILATION ERROR|.*The forked VM terminated).*",
    r"\[ERROR\] Failed to execute goal (?!\S*maven-(?:surefire|failsafe)-plugin).*",
    r"\[ERROR\] Failed to execute goal .*: Execution \S+ of goal .*",
)


@dataclass
class Run:
    """One run of a runner."""

    # Empty for a runner whose one command prints a run for each package.
    runner: str
    # The workspace that it ran in, if that is known.
    part: str
    failed: list[str]
    failures: int
    passed: int | None


class Wrappers(Rules):
    """Each failure that a wrapper tells of must be explained by failed tests."""

    def __init__(self, runs: list[Run]) -> None:
        self._runs = runs
        # For each wrapper, how many runs had ended when it last told of a failure.
        self._told: dict[str, int] = {}
        self._workspace = ""
        self.failed_parts = 0
        self.has_stopped_gradle = False

    @on("|".join(_BEYOND_TESTS))
    def _beyond_tests(self) -> None:
        raise Unsure

    @on(r"npm (?:error workspace|ERR! +in workspace:) (@?[^@]+).*")
    def _npm_workspace_failed(self, workspace: str) -> None:
        # One script that calls another is reported twice.
        if workspace != self._workspace:
            self._workspace = workspace
            for run in self._failed_since("npm"):
                run.part = run.part or workspace

    @on(r"g?make(\[\d{1,2}\])?: \*\*\* \[.*")
    def _make_target_failed(self, depth: str) -> None:
        # The first may be explained by XML. There is a second only with `make -k`.
        if f"make{depth}" in self._told:
            self._failed_since(f"make{depth}")
        self._told[f"make{depth}"] = len(self._runs)

    @on(r"Summary: (\d+ fails, \d+ passes)")
    def _pnpm_totals(self, summary: str) -> None:
        self.failed_parts += counts_in(summary)["fails"]

    @on(r" *Tasks: +(\d{1,9}) successful, (\d{1,9}) total")
    def _turbo_totals(self, successful: str, total: str) -> None:
        self.failed_parts += int(total) - int(successful)

    @on(r"Execution failed for task '(.*):([^:']+)'.*")
    def _gradle_task_failed(self, project: str, task: str) -> None:
        require(re.match("test|.*Test$", task))
        # Other projects' tests may not have run.
        self.has_stopped_gradle |= bool(project)

    def _failed_since(self, wrapper: str) -> list[Run]:
        runs = [run for run in self._runs[self._told.get(wrapper, 0) :] if run.failures]
        require(runs)
        self._told[wrapper] = len(self._runs)
        return runs
