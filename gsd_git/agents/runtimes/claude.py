"""Claude Code."""

import json
import re
import shlex
from pathlib import Path

from gsd_git.agents import access, own_settings
from gsd_git.agents.own_settings import Settings, listed, read
from gsd_git.agents.runtime import Launch
from gsd_git.agents.runtimes import common
from gsd_git.agents.streams.claude import ClaudeStream
from gsd_git.model import WEB
from gsd_git.project.mcp.servers import safe_name


class Claude(ClaudeStream):
    name = program = "claude"
    mcp_settings = ("tools",)
    # Its count of input leaves out what was cached.
    _token_kinds = (
        *ClaudeStream._token_kinds,
        "cache_creation_input_tokens",
        "cache_read_input_tokens",
    )

    def _options(self, launch: Launch) -> list[str]:
        # The rules come from plan text, so they go in a file and not on the command line.
        settings = launch.scratch / "claude-settings.json"
        settings.write_text(json.dumps(_settings(launch), indent=1))
        model = [f"--model={launch.model}"] if launch.model else []
        return [
            "--permission-mode",
            "acceptEdits",
            "--settings",
            str(settings),
            *model,
            *common.mcp_option(launch),
        ]

    def command(self, launch: Launch) -> list[str]:
        return [
            self.program,
            "-p",
            "--output-format",
            "stream-json",
            "--verbose",
            *self._options(launch),
        ]

    def interview(self, launch: Launch) -> list[str]:
        words = common.opening_words(launch)
        return [self.program, words, *self._options(launch), f"--add-dir={launch.scratch}"]


def _settings(launch: Launch) -> Settings:
    """A rule that denies or asks beats one that allows, wherever each is kept."""
    folders = own_settings.project_folders(launch)
    own = [read(file) for file in own_settings.claude(folders)]
    exact = access.exact_commands(launch)
    rules = [f"Bash({pattern})" for pattern in (*access.command_patterns(launch), *exact)]
    allow = ["Bash"] if launch.full_access else rules
    # As additional directories they could be written too.
    allow += [f"Read(/{_literal(folder)}/**)" for folder in launch.readable]
    deny = ["Bash(git push)", "Bash(git push *)", *listed(own, "permissions", "deny")]
    for server in launch.mcp.servers:
        name = f"mcp__{server.name}"
        allow += [f"{name}__{safe_name(tool)}" for tool in server.only_tools or ()] or [name]
        deny += [f"{name}__{safe_name(tool)}" for tool in server.not_tools]
    (allow if WEB in launch.tools or launch.full_access else deny).extend(["WebSearch", "WebFetch"])
    projects = own_settings.claude_projects(folders)
    off = listed(projects, "disabledMcpServers")
    rejected = listed(own + projects, "disabledMcpjsonServers")
    return {
        "permissions": {"allow": allow, "deny": deny, "ask": listed(own, "permissions", "ask")},
        "hooks": {"PreToolUse": [_approving_scripts(launch)] if access.scripts(launch) else []},
        "disabledMcpjsonServers": list(dict.fromkeys([*launch.mcp.off, *rejected])),
        "deniedMcpServers": [{"serverName": name} for name in off if name == safe_name(name)],
    }


def _literal(path: Path) -> str:
    return re.sub(r"[][*?\\]", r"\\\g<0>", str(path))


def _approving_scripts(launch: Launch) -> Settings:
    """No rule can allow a loop or a subshell, and a hook can. Rules that deny or ask still win."""
    texts = (json.dumps(script, ensure_ascii=False) for script in access.scripts(launch))
    file = launch.scratch / "claude-scripts"
    file.write_text("".join(f'"command":{text}\n' for text in texts), "utf-8", "replace")
    answer = {"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}
    search, approve = shlex.quote(str(file)), shlex.quote(json.dumps(answer))
    command = f"if grep -Ff {search} >/dev/null; then echo {approve}; fi"
    return {"matcher": "Bash", "hooks": [{"type": "command", "command": command}]}
