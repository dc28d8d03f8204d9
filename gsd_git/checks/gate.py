"""A gate is one command that a tree has to pass. A result is what it showed on one tree."""

from dataclasses import dataclass
from enum import StrEnum

from gsd_git.process import Ended


class Result(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    # It ran, and found nothing to check.
    NONE = "none"


@dataclass(frozen=True)
class Gate:
    name: str
    # For the shell, in the project's folder.
    command: str
    # The rest is for a detected gate. Paths are from the top of the repository.
    # The folder of the part of the project that it checks.
    folder: str = ""
    # The files that it was detected from, such as a manifest and its lock file.
    declared_in: tuple[str, ...] = ()
    # The steps of the tree's setup that it needs.
    setup: tuple[str, ...] = ()

    def result_of(self, ended: Ended) -> Result:
        return Result.FAILED if ended.failure else Result.PASSED


@dataclass(frozen=True)
class GateResult:
    gate: Gate
    result: Result
    seconds: float | None = None
    # As in "`make test` exited with 2", and the end of what it printed.
    failure: str | None = None
    output: str = ""


@dataclass(frozen=True)
class CheckResult:
    """The results of the gates that ran. The first that does not pass is the last."""

    gates: tuple[GateResult, ...] = ()

    @property
    def failure(self) -> str | None:
        return self.gates[-1].failure if self.gates else None

    @property
    def output(self) -> str:
        return self.gates[-1].output if self.gates else ""

    @property
    def is_checked(self) -> bool:
        """False when the tree has no gates, or no tests."""
        return bool(self.gates) and self.gates[-1].result is not Result.NONE

    @property
    def has_passed(self) -> bool:
        return self.is_checked and not self.failure
