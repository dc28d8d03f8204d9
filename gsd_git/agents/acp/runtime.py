"""`--acp CMD`."""

from dataclasses import replace

from gsd_git.agents.acp.programs import KNOWN, Program, named_in
from gsd_git.agents.runtime import Launch, Report, Runtime
from gsd_git.process import Ended, ProcessRunner
from gsd_git.store import logs


class AcpAgent(Runtime):
    name = "acp"
    program = "sh"

    def __init__(self, script: str, said_to_be: str = "") -> None:
        """The command gives a first guess at the program, and its own word settles it."""
        self.script, self._is_guess = script, not said_to_be
        self._known_as = said_to_be or named_in(script)
        self._program = KNOWN.get(self._known_as, Program)
        self.mcp_settings = ("tools",) if self._program.takes_limited_servers else ()

    def command(self, launch: Launch) -> list[str]:
        return ["sh", "-c", self.script]

    def environment(self, launch: Launch) -> dict[str, str]:
        return self._program(launch).environment()

    def files(self, launch: Launch) -> dict[str, str]:
        return self._program(launch).files()

    def warnings(self, launch: Launch) -> list[str]:
        return self._program(launch).warnings()

    def whose_settings(self) -> str:
        return self._known_as

    def run(self, launch: Launch, runner: ProcessRunner) -> Report:
        from gsd_git.agents.acp.client import Client

        ours = {name: value for name, value in runner.env.items() if name.startswith("GSD_")}
        launch = replace(launch, variables=ours)
        start = runner.log.stat().st_size
        client = Client(launch, runner, self._program(launch), self._is_guess)
        ended = runner.run(self.command(launch), env=self.environment(launch), dialogue=client)
        report = client.transcript.report(client.error)
        if client.is_really and not ended.was_stopped:
            return Report(run_instead=AcpAgent(self.script, client.is_really))
        if client.has_ended_it:
            return replace(report, ended=Ended())
        if ended.was_killed:
            never_spoke = not (client.has_spoken or ended.was_stopped)
            return replace(report, ended=ended, error=client.silence if never_spoke else None)
        error = None if client.has_spoken else self._outage_at_start(logs.tail(runner.log, start))
        return replace(report, ended=ended, error=error or client.silence)

    def label(self) -> str:
        return f"{self.script} (ACP)"
