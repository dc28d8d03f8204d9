"""The programs whose settings we can read.

A question does not say which rule raised it, so we would approve what the person wants to be
asked about. Each program is therefore told to refuse those calls by itself.
"""

import json
from dataclasses import replace

from gsd_git.agents import own_settings
from gsd_git.agents.own_settings import Settings, listed, merged, read, table
from gsd_git.agents.runtime import Launch
from gsd_git.agents.runtimes import codex, common, gemini, gemini_policy, opencode, qwen
from gsd_git.agents.runtimes.opencode_permissions import (
    own_permissions,
    permissions,
    without_asking,
)
from gsd_git.patterns import regex

_NAME = regex(
    r"(?<![\w.-])(claude|codex|gemini|opencode|qwen)(?:-(?:acp|agent|ai|cli|code))*(?![\w./-])"
)
_ASKED_FOR = ("bash", "edit", "external_directory", "webfetch", "websearch")
_CLAUDE_SETTINGS = ".claude/settings.local.json"


def named_in(text: str) -> str:
    """The program that a command or an agent's own name stands for, if any."""
    found = _NAME.search(text.lower().partition(" --")[0])
    return found[1] if found else ""


class Program:
    """One of which nothing is known."""

    # It gets the servers that have a list of tools in its settings, since the protocol has none.
    takes_limited_servers = False

    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._folders = own_settings.project_folders(launch)
        self.mcp = common.with_own_limits(launch.mcp, self._own_servers())
        names = {server.name for server in self.mcp.servers if server.limits_tools}
        limited = [server for server in launch.mcp.servers if server.name in names]
        self._limited = replace(launch, mcp=replace(self.mcp, servers=limited))

    def _own_servers(self) -> list[Settings]:
        return []

    def environment(self) -> dict[str, str]:
        return {}

    def files(self) -> dict[str, str]:
        return {}

    def warnings(self) -> list[str]:
        return []

    def why_nothing_is_approved(self) -> str:
        return ""


class Claude(Program):
    def files(self) -> dict[str, str]:
        own = [read(file) for file in own_settings.claude(self._folders)]
        deny = listed(own, "permissions", "deny") + listed(own, "permissions", "ask")
        settings = read(self._launch.worktree / self._launch.project_dir / _CLAUDE_SETTINGS)
        ours = {"permissions": {"deny": deny}}
        return {_CLAUDE_SETTINGS: json.dumps(merged([settings, ours]))} if deny else {}


class Codex(Program):
    def _own_servers(self) -> list[Settings]:
        return [table(own_settings.codex_config(self._folders), "mcp_servers")]

    def warnings(self) -> list[str]:
        return codex.Codex().warnings(self._launch)

    def why_nothing_is_approved(self) -> str:
        """It asks in order to leave its sandbox."""
        return "your Codex config limits its sandbox" if self.warnings() else ""


class Gemini(Program):
    takes_limited_servers = True

    def _own_servers(self) -> list[Settings]:
        return [table(read(file), "mcpServers") for file in own_settings.gemini(self._folders)]

    def environment(self) -> dict[str, str]:
        variables = self.mcp.environment if self._limited.mcp.servers else {}
        return variables | gemini.Gemini().environment(self._launch)

    def files(self) -> dict[str, str]:
        return gemini.settings_file(self._limited, gemini_policy.without_asking(self._launch))


class OpenCode(Program):
    def environment(self) -> dict[str, str]:
        config = merged([own_settings.in_variable(opencode.CONFIG), without_asking(self._launch)])
        # It has no mode that asks.
        config["permission"] = own_permissions(config) | permissions(self._launch, _ASKED_FOR)
        # The person's variable would come last. Its rules are among ours.
        return {opencode.CONFIG: json.dumps(config), "OPENCODE_PERMISSION": "{}"}

    def warnings(self) -> list[str]:
        return opencode.OpenCode().warnings(self._launch)


class Qwen(Program):
    takes_limited_servers = True

    def _own_servers(self) -> list[Settings]:
        return [table(read(file), "mcpServers") for file in own_settings.qwen(self._folders)]

    def environment(self) -> dict[str, str]:
        own = [read(file) for file in own_settings.qwen(self._folders)]
        deny = listed(own, "permissions", "deny") + listed(own, "permissions", "ask")
        return {
            **(self.mcp.environment if self._limited.mcp.servers else {}),
            **qwen.system_settings(self._limited, own, {"deny": deny}),
            # Otherwise it would not wait for its servers.
            "QWEN_CODE_LEGACY_MCP_BLOCKING": "1",
        }


KNOWN: dict[str, type[Program]] = {
    "claude": Claude,
    "codex": Codex,
    "gemini": Gemini,
    "opencode": OpenCode,
    "qwen": Qwen,
}
