"""What a check showed. It is kept in a work record, and then in the landing's commit messages."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

# The name of the gates that are a plan's own verify commands.
VERIFY = "verify"
# And of a workspace's own check.
WORKSPACE = "workspace"


class Result(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    # It failed, and then passed on the same tree.
    FLAKY = "flaky"
    # It fails on the target too, and is no worse.
    KNOWN = "known"
    # It failed, and the summary says why the command is wrong.
    WAIVED = "waived"
    # It found nothing to check.
    NONE = "none"


class GateResult(NamedTuple):
    name: str
    command: str
    result: Result
    # Passed or failed on the target, if it was run there.
    before: Result | None = None
    seconds: float | None = None
    # The rest is not stored. A sentence on any result but a plain pass.
    detail: str | None = None
    # The end of what it printed, if it failed.
    output: str = ""
    # It failed, but so does the target, in a way that cannot be compared.
    is_inherited: bool = False

    @property
    def verdict(self) -> str:
        """As in "passed, failed before". Only for a verify command is a pass before of interest."""
        if self.before is Result.FAILED or (self.before and self.name == VERIFY):
            return f"{self.result}, {self.before} before"
        return self.result


class Evidence(NamedTuple):
    """What one unit landed on."""

    gates: Sequence[GateResult] = ()
    # Why nothing was checked, if so.
    skipped: str | None = None
    notes: Sequence[str] = ()

    @property
    def remarks(self) -> list[str]:
        """All but the gates' results."""
        skipped = [f"nothing was checked: {self.skipped}"] if self.skipped else []
        return [*skipped, *self.notes]

    @property
    def lines(self) -> list[str]:
        """For people and agents. Commands are in backticks."""
        results = [f"{gate.name} `{gate.command}`: {gate.verdict}" for gate in self.gates]
        return results + self.remarks
