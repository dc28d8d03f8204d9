"""Qwen Code."""

import json

from gsd_git.agents import access
from gsd_git.agents.runtime import Launch
from gsd_git.agents.runtimes import common
from gsd_git.agents.streams.qwen import QwenStream
from gsd_git.model import WEB


class Qwen(QwenStream):
    name = program = "qwen"

    def environment(self, launch: Launch) -> dict[str, str]:
        # Unattended, it turns its shell off unless a rule names the tool by this very name.
        allow = [f"run_shell_command({pattern})" for pattern in access.command_patterns(launch)]
        if WEB in launch.tools:
            allow += ["web_fetch", "web_search"]
        allow += [f"mcp__{server.name}" for server in launch.mcp.servers]
        # As defaults, these add to the settings that the person and their administrator have.
        settings = launch.scratch / "qwen-settings.json"
        permissions = {"allow": allow, "deny": ["run_shell_command(git push *)"]}
        values = {"permissions": permissions, "mcpServers": launch.mcp.entries("httpUrl")}
        settings.write_text(json.dumps(values))
        # Otherwise it sleeps through a limit without a word.
        tell = {} if launch.is_interview else {"QWEN_CODE_UNATTENDED_RETRY": "1"}
        return {"QWEN_CODE_SYSTEM_DEFAULTS_PATH": str(settings), **tell}

    def _options(self, launch: Launch) -> list[str]:
        return [
            "--approval-mode",
            "yolo" if launch.full_access else "auto-edit",
            *common.own_model(launch),
        ]

    def command(self, launch: Launch) -> list[str]:
        return [self.program, "-o", "stream-json", *self._options(launch)]

    def interview(self, launch: Launch) -> list[str]:
        readable = f"--include-directories={launch.scratch}"
        return [self.program, *self._options(launch), readable, "-i", common.opening_words(launch)]
