"""Running an agent program, and reading what it says."""

import json
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from gsd_git.agents.mcp.handover import Handover
from gsd_git.agents.outages import PROVIDER_DOWN, STILL_RETRYING, UNAVAILABLE, error_line, outage_in
from gsd_git.agents.resets import stated_reset
from gsd_git.agents.retries import Retries
from gsd_git.process import Ended, ProcessRunner
from gsd_git.store import logs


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
    # "shell" lets it run those commands, and "web" lets it search and fetch.
    tools: Sequence[str] = ("shell",)
    # The person has chosen to let it run anything.
    full_access: bool = False
    # What a sandbox has to leave writable for a commit to work.
    git_folders: Sequence[Path] = ()
    mcp: Handover = field(default_factory=Handover)
    # Where in the worktree it starts.
    project_dir: str = ""
    # It talks to the person, and has the terminal to itself.
    is_interview: bool = False
    # The person's own working tree, which has their settings for the program.
    checkout: Path | None = None
    # The port that is the agent's own, and the files that its plan lists.
    port: int = 0
    plan_files: Sequence[str] = ()
    # Our own variables in its environment, such as GSD_OUTPUT.
    variables: Mapping[str, str] = field(default_factory=dict)
    # In a workspace, the folder around the worktree, and the one to which the links there lead.
    readable: Sequence[Path] = ()

    @property
    def prompt(self) -> Path:
        return self.scratch / "prompt.md"

    def mcp_file(self) -> Path:
        """The servers in the form of `.mcp.json`. Its variables are in the agent's environment."""
        file = self.scratch / "mcp.json"
        file.write_text(json.dumps({"mcpServers": self.mcp.entries()}, indent=1))
        return file


@dataclass(frozen=True)
class Report:
    """What the program said about its own run. Git decides whether work was done."""

    error: str | None = None
    refused: Sequence[str] = ()
    cost_usd: float | None = None
    tokens: int | None = None
    tool_errors: Sequence[str] = ()
    ended: Ended = field(default_factory=Ended)
    # When the provider's limit ends, in seconds since 1970, if it said so.
    resets_at: float | None = None
    # It turned out to be a program that needs other settings, and has done nothing yet.
    run_instead: "Runtime | None" = None
    made_at: float = field(default_factory=time.time, compare=False, repr=False)

    @property
    def outage(self) -> str | None:
        """A failure that is not the plan's, and that the next agent would meet too."""
        found = outage_in(self.error or "")
        return found.name if found else None

    @property
    def back_at(self) -> float | None:
        """When the provider said that it would be back, in whichever way."""
        return self.resets_at or stated_reset(self.error or "", self.made_at)


class Runtime(ABC):
    # Seconds for which it is left to retry a failed request by itself.
    patience: float = 240
    # What `--agent` calls it, and the program that must be on PATH.
    name: str
    program: str
    # Which of an MCP server's "tools" and "cwd" it can pass on to the program.
    mcp_settings: tuple[str, ...] = ()

    @abstractmethod
    def command(self, launch: Launch) -> list[str]:
        """The command line."""

    def run(self, launch: Launch, runner: ProcessRunner) -> Report:
        """Run the agent to its end. A program that is driven some other way overrides this."""
        env = {**launch.mcp.environment, **self.environment(launch)}
        if launch.is_interview:
            argv = self.interview(launch)
            stdin = None if argv else launch.prompt
            runner.run_on_terminal(argv or self.command(launch), stdin=stdin, env=env)
            return Report()
        start = runner.log.stat().st_size
        patience = min(self.patience, runner.idle_timeout or self.patience)
        retries = Retries(runner.log, patience, self.retrying_after)
        runner = replace(runner, is_in_vain=retries.are_in_vain)
        ended = runner.run(self.command(launch), stdin=launch.prompt, env=env)
        output = logs.tail(runner.log, start, logs.REPORTED)
        report = replace(self.report(output), ended=ended)
        is_cut_off = ended.was_killed and not ended.was_stopped
        if is_cut_off and (error := self.unprinted_error(output) or retries.error):
            error = f"{error_line(error)} ({STILL_RETRYING})"
            return replace(report, error=error, resets_at=retries.until)
        if ended.code > 0 and not ended.was_killed and not report.error:
            return replace(report, error=self._outage_at_start(output))
        return report

    def _outage_at_start(self, output: Sequence[str]) -> str | None:
        """With no key at all, some programs stop before their first event."""
        if any(line.startswith("{") for line in output):
            return None
        last_words = error_line(" ".join([*filter(None, map(self.describe, output[-20:]))][-3:]))
        # What it cannot connect to as it starts may be anything, such as an MCP server.
        return last_words if outage_in(last_words) not in (None, PROVIDER_DOWN) else None

    def interview(self, launch: Launch) -> list[str] | None:
        """The command line that talks to a person. With None, `command` is used on the terminal."""
        return None

    def environment(self, launch: Launch) -> dict[str, str]:
        return {}

    def files(self, launch: Launch) -> dict[str, str]:
        """Settings to put in the folder where it starts, for as long as it runs."""
        return {}

    def cannot_serve(self, mcp: Handover) -> list[str]:
        """Why it leaves out any of these servers."""
        return []

    def warnings(self, launch: Launch) -> list[str]:
        """What the program will not let this agent do, though the work may need it."""
        return []

    def label(self) -> str:
        return self.name

    def whose_settings(self) -> str:
        """Text that names the program whose own settings apply, as far as that is known."""
        return self.label()

    def describe(self, line: str) -> str | None:
        """A line of output as a person should see it, or None to hide it."""
        return line

    def report(self, lines: Iterable[str]) -> Report:
        """`lines` is the end of the output."""
        return Report()

    def retrying_after(self, line: str, error: str) -> str:
        """The provider's error that it is retrying, if any. `error` is that before this line."""
        return ""

    def unprinted_error(self, lines: Sequence[str]) -> str | None:
        """The error that it was retrying when it was ended, if it keeps that somewhere else."""
        return None


class ShellCommand(Runtime):
    """`--exec CMD`."""

    name = "exec"
    program = "sh"
    mcp_settings = ("tools", "cwd")

    def __init__(self, script: str) -> None:
        self.script = script

    def command(self, launch: Launch) -> list[str]:
        return ["sh", "-c", self.script]

    def environment(self, launch: Launch) -> dict[str, str]:
        return {"GSD_MCP_CONFIG": str(launch.mcp_file())} if launch.mcp.servers else {}

    def run(self, launch: Launch, runner: ProcessRunner) -> Report:
        report = super().run(launch, runner)
        if report.ended.code == UNAVAILABLE and not report.ended.was_killed:
            return replace(report, error=f"service unavailable (exit {UNAVAILABLE})")
        return report

    def _outage_at_start(self, output: Sequence[str]) -> str | None:
        return None  # It has no events, so any of its words may be a test's.

    def label(self) -> str:
        return self.script
