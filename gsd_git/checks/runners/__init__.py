"""Which tests failed, read from what a test runner printed or wrote.

A wrong "no worse" lands broken code, so whatever cannot vouch for a whole failure gives no report.
"""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from gsd_git.checks.runners.cargo import Cargo
from gsd_git.checks.runners.go import Go
from gsd_git.checks.runners.jest import Jest
from gsd_git.checks.runners.junit import Reports, junit_files
from gsd_git.checks.runners.namesakes import Namesakes, numbered
from gsd_git.checks.runners.node import Node
from gsd_git.checks.runners.output import Output
from gsd_git.checks.runners.pytest import Pytest
from gsd_git.checks.runners.reader import Reader, Unsure, require
from gsd_git.checks.runners.unittest import Unittest
from gsd_git.checks.runners.vitest import Vitest
from gsd_git.checks.runners.wrappers import Run
from gsd_git.wording import counted

__all__ = ["TestReport", "junit_files", "new_failures", "read_report"]

READERS: tuple[type[Reader], ...] = (
    Pytest,
    Unittest,
    Vitest,
    Jest,
    Node,
    Go,
    Cargo,
)


class TestReport(NamedTuple):
    # The same test has the same name in another run, in another worktree, on another tree.
    failed: frozenset[str]
    # None where the output does not say.
    passed: int | None


def read_report(
    output: Iterable[str], junit: Sequence[Path], command: str = "", worktree: Path | None = None
) -> TestReport | None:
    """None unless the lines that a failed gate printed, or its XML, tell its whole failure.

    Only `command` shows some early stops. `worktree` is taken out of names that have it.
    """
    try:
        runs = Output(READERS, command).read(output)
        if junit:
            runs = _with_xml(runs, Reports(junit))
        require(all(len(run.failed) == run.failures for run in runs))
        namesakes = Namesakes()
        failed = frozenset(namesakes.next(_portable(name, worktree)) for name in _names(runs))
        require(failed)
    except Unsure:
        return None
    passed = [run.passed for run in runs if run.passed is not None]
    return TestReport(failed, sum(passed) if passed else None)


def new_failures(after: TestReport, before: TestReport) -> list[str]:
    """Empty only if `after` is surely no worse."""
    if new := sorted(after.failed - before.failed):
        return new
    lost = (before.passed or 0) - (after.passed or 0)
    return [f"{counted(lost, 'test')} that passed before did not run or pass"] if lost > 0 else []


def _with_xml(runs: list[Run], xml: Reports) -> list[Run]:
    written = Run("", "", xml.failed, len(xml.failed), xml.passed)
    failures, passed = sum(run.failures for run in runs), sum(run.passed or 0 for run in runs)
    if (failures, passed) == (written.failures, written.passed) and not any(r.failed for r in runs):
        return [written]
    # These may be the same tests, but to name a failure twice hides nothing.
    return [*runs, written]


def _names(runs: list[Run]) -> Iterator[str]:
    """A script may run one runner twice, on tests of the same names."""
    repeats = Namesakes()
    for run in runs:
        place = repeats.place_of_next(f"{run.part} {run.runner}") if run.runner else 1
        scope = run.part if place == 1 else numbered(run.part or "run", place)
        yield from (f"{scope}: {name}" if scope else name for name in run.failed)


def _portable(name: str, worktree: Path | None) -> str:
    if worktree is None:
        return name
    return name.replace(str(worktree.resolve()), ".").replace(str(worktree), ".")
