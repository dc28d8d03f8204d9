"""How an agent program is started, and how its output is read."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Launch:
    """One agent run. The prompt goes to the program's stdin."""

    role: str
    worktree: Path
    # A folder outside the worktree, for any settings file that the program needs.
    scratch: Path
    # The tier that the model profile gives this role (opus, sonnet, haiku), or a model's own name.
    model: str | None = None
    # Shell commands that the agent is expected to run: setup, tests, the plan's verify commands.
    commands: Sequence[str] = ()


@dataclass(frozen=True)
class Report:
    """What the program said about its own run. Git decides whether work was done."""

    error: str | None = None
    refused: Sequence[str] = ()
    cost_usd: float | None = None


class Runtime(ABC):
    # What `--agent` calls it, and the program that must be on PATH.
    name: str
    program: str

    @abstractmethod
    def command(self, launch: Launch) -> list[str]:
        """The command line."""

    def label(self) -> str:
        return self.name

    def describe(self, line: str) -> str | None:
        """A line of output as a person should see it, or None to hide it."""
        return line

    def report(self, lines: Iterable[str]) -> Report:
        """`lines` is the end of the output."""
        return Report()


class ShellCommand(Runtime):
    """`--exec CMD`."""

    name = "exec"
    program = "sh"

    def __init__(self, script: str) -> None:
        self.script = script

    def command(self, launch: Launch) -> list[str]:
        return ["sh", "-c", self.script]

    def label(self) -> str:
        return self.script
