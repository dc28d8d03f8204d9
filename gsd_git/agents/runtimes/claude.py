"""Claude Code."""

import json

from gsd_git.agents import access
from gsd_git.agents.runtime import Launch
from gsd_git.agents.runtimes import common
from gsd_git.agents.streams.claude import ClaudeStream
from gsd_git.model import WEB


class Claude(ClaudeStream):
    name = program = "claude"
    # Its count of input leaves out what was cached.
    _token_kinds = (
        *ClaudeStream._token_kinds,
        "cache_creation_input_tokens",
        "cache_read_input_tokens",
    )

    def _options(self, launch: Launch) -> list[str]:
        if launch.full_access:
            allow = ["Bash"]
        else:
            allow = [f"Bash({pattern})" for pattern in access.command_patterns(launch)]
        allow += [f"mcp__{server.name}" for server in launch.mcp.servers]
        deny = ["Bash(git push)", "Bash(git push *)"]
        if WEB in launch.tools or launch.full_access:
            allow += ["WebSearch", "WebFetch"]
        else:
            deny += ["WebSearch", "WebFetch"]
        # The rules come from plan text, so they go in a file and not on the command line.
        settings = launch.scratch / "claude-settings.json"
        settings.write_text(json.dumps({"permissions": {"allow": allow, "deny": deny}}, indent=1))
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
