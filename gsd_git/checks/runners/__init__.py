"""Which tests failed, read from what a test runner printed or wrote."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple


class TestReport(NamedTuple):
    # The same test has the same name in another run, in another worktree, on another tree.
    failed: frozenset[str]
    # None where the output does not say.
    passed: int | None


def read_report(output: Iterable[str], junit: Sequence[Path]) -> TestReport | None:
    """None unless the lines that a failed gate printed, or its XML, tell its whole failure."""
    return None


def new_failures(after: TestReport, before: TestReport) -> list[str]:
    """Empty only if `after` is surely no worse."""
    return sorted(after.failed - before.failed)


def junit_files(folder: Path, candidates: Iterable[str], since_ns: int) -> list[Path]:
    """The JUnit XML that a gate wrote, among the untracked and ignored paths in `folder`."""
    return []
