"""`--acp CMD`."""

import json
from dataclasses import replace

from gsd_git.agents import own_settings
from gsd_git.agents.runtime import Launch, Report, Runtime
from gsd_git.agents.runtimes.opencode_permissions import own_permissions, permissions
from gsd_git.process import Ended, ProcessRunner
from gsd_git.store import logs

_OPENCODE = "OPENCODE_CONFIG_CONTENT"
_ASKED_FOR = ("bash", "edit", "external_directory", "webfetch", "websearch")


class AcpAgent(Runtime):
    name = "acp"
    program = "sh"

    def __init__(self, script: str) -> None:
        self.script = script

    def command(self, launch: Launch) -> list[str]:
        return ["sh", "-c", self.script]

    def environment(self, launch: Launch) -> dict[str, str]:
        """What the protocol cannot say. Which program this is shows only once it has started."""
        config = own_settings.in_variable(_OPENCODE)
        # OpenCode has no mode that asks.
        config["permission"] = own_permissions(config) | permissions(launch, _ASKED_FOR)
        return {
            _OPENCODE: json.dumps(config),
            # In a new folder Gemini CLI would start no MCP server, and Qwen Code would not wait.
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "QWEN_CODE_LEGACY_MCP_BLOCKING": "1",
        }

    def run(self, launch: Launch, runner: ProcessRunner) -> Report:
        from gsd_git.agents.acp.client import Client

        ours = {name: value for name, value in runner.env.items() if name.startswith("GSD_")}
        launch = replace(launch, variables=ours)
        start = runner.log.stat().st_size
        client = Client(launch, runner)
        ended = runner.run(self.command(launch), env=self.environment(launch), dialogue=client)
        report = client.transcript.report(client.error)
        if client.has_ended_it:
            return replace(report, ended=Ended())
        if ended.was_killed:
            never_spoke = not (client.has_spoken or ended.was_stopped)
            return replace(report, ended=ended, error=client.silence if never_spoke else None)
        error = None if client.has_spoken else self._outage_at_start(logs.tail(runner.log, start))
        return replace(report, ended=ended, error=error or client.silence)

    def label(self) -> str:
        return f"{self.script} (ACP)"
