"""A gate is one command that a tree has to pass."""

from dataclasses import dataclass
from typing import NamedTuple

from gsd_git.checks.runners import TestReport
from gsd_git.process import Ended
from gsd_git.store.evidence import Result

# Stands for the folder that holds a workspace's members, where its own check runs.
ROOT = "/"


@dataclass(frozen=True)
class Gate:
    name: str
    # For the shell, in the project's folder.
    command: str
    # For a detected gate. Paths are from the top of the repository.
    # The folder of the part of the project that it checks.
    folder: str = ""
    # The files that it was detected from, such as a manifest and its lock file.
    declared_in: tuple[str, ...] = ()
    # The steps of the tree's setup that it needs.
    setup: tuple[str, ...] = ()
    # The place of the repository that it runs in, or ROOT.
    place: str = ""
    # The rest is for a verify command. Its plan's earlier ones, whose output it may need.
    after: tuple[str, ...] = ()
    # What the work wrote to planning files outside git.
    outputs: tuple[tuple[str, bytes], ...] = ()
    # The reason that the summary gives for waiving it.
    waiver: str | None = None

    @property
    def has_output(self) -> bool:
        """Whether a later gate may need what it writes."""
        return self.name not in ("lint", "typecheck")

    def result_of(self, ended: Ended) -> Result:
        return Result.FAILED if ended.failure else Result.PASSED


class GateRun(NamedTuple):
    """What one run of a gate showed."""

    seconds: float | None = None
    # As in "exited with 2", and the end of what it printed.
    failure: str | None = None
    output: str = ""
    found_no_tests: bool = False
    # Which tests failed, if the output accounts for the whole failure.
    report: TestReport | None = None
    # Other gates ran beside it, or before their turn.
    was_among_others: bool = False
    # It was on the same code with other planning files.
    is_carried_over: bool = False
