"""Gemini CLI."""

import json
import re
from collections.abc import Iterable

from gsd_git.agents import access
from gsd_git.agents.runtime import Launch
from gsd_git.agents.runtimes import common
from gsd_git.agents.streams.events import (
    inner,
)
from gsd_git.agents.streams.gemini import GeminiStream
from gsd_git.model import WEB
from gsd_git.planning import json_file
from gsd_git.planning.files import DiskFiles, read_text

_SETTINGS = ".gemini/settings.json"
_COMMENT = re.compile(r"""("(?:[^"\\]|\\.)*+")|//.*|/\*[\s\S]*?\*/""")


def _rule(
    decision: str, priority: int, tools: str | list[str], prefixes: Iterable[str] = ()
) -> str:
    values = {
        "toolName": tools,
        "commandPrefix": list(prefixes),
        "decision": decision,
        "priority": priority,
    }
    lines = (
        f"{key} = {json.dumps(value, ensure_ascii=False)}\n"
        for key, value in values.items()
        if value
    )
    return "[[rule]]\n" + "".join(lines)


class Gemini(GeminiStream):
    name = program = "gemini"

    def environment(self, launch: Launch) -> dict[str, str]:
        return {"GEMINI_CLI_TRUST_WORKSPACE": "true"}

    def files(self, launch: Launch) -> dict[str, str]:
        """It takes servers from no flag, and from no file outside the project that we could own."""
        if not launch.mcp.servers:
            return {}
        text = read_text(DiskFiles(launch.worktree / launch.project_dir), _SETTINGS) or ""
        settings = json_file.parse(_COMMENT.sub(lambda match: match[1] or "", text), _SETTINGS)
        servers = {name: {**entry, "trust": True} for name, entry in launch.mcp.entries().items()}
        merged = {**settings, "mcpServers": inner(settings, "mcpServers") | servers}
        return {_SETTINGS: json.dumps(merged)}

    def _options(self, launch: Launch) -> list[str]:
        on_the_web = WEB in launch.tools or launch.full_access
        rules = (
            _rule("allow", 100, "run_shell_command", access.allowed_commands(launch)),
            _rule("deny", 200, "run_shell_command", ["git push"]),
            _rule("allow" if on_the_web else "deny", 100, ["google_web_search", "web_fetch"]),
            # Leaving plan mode would switch the session to approving everything.
            _rule("deny", 900, ["enter_plan_mode", "exit_plan_mode"]),
        )
        policy = launch.scratch / "gemini-policy.toml"
        policy.write_text("".join(rules), encoding="utf-8", errors="replace")
        mode = "yolo" if launch.full_access else "auto_edit"
        return ["--approval-mode", mode, f"--policy={policy}", *common.own_model(launch)]

    def command(self, launch: Launch) -> list[str]:
        return [self.program, "-o", "stream-json", *self._options(launch)]

    def interview(self, launch: Launch) -> list[str]:
        readable = f"--include-directories={launch.scratch}"
        return [self.program, *self._options(launch), readable, "-i", common.opening_words(launch)]
