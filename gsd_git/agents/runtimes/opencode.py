"""OpenCode."""

import json
import os
from contextlib import suppress

from gsd_git.agents import access
from gsd_git.agents.runtime import Launch
from gsd_git.agents.runtimes import common
from gsd_git.agents.streams.events import (
    Json,
    inner,
)
from gsd_git.agents.streams.opencode import OpenCodeStream
from gsd_git.model import WEB

_CONFIG = "OPENCODE_CONFIG_CONTENT"


class OpenCode(OpenCodeStream):
    name = program = "opencode"

    def environment(self, launch: Launch) -> dict[str, str]:
        config: Json = {}
        with suppress(ValueError, TypeError):
            config |= json.loads(os.environ.get(_CONFIG, "{}"))
        config["permission"] = _permissions(launch)
        for handed_over in launch.mcp.servers:
            server = handed_over.mapped(launch.mcp.value)
            remote = {"type": "remote", "url": server.url, "headers": server.headers}
            local = {"type": "local", "command": server.command, "environment": server.env}
            config["mcp"] = {**inner(config, "mcp"), server.name: remote if server.url else local}
        return {_CONFIG: json.dumps(config)}

    def command(self, launch: Launch) -> list[str]:
        # Only its log shows that it is sleeping through a limit.
        return [self.program, "run", "--format", "json", "--print-logs", *common.own_model(launch)]

    def interview(self, launch: Launch) -> list[str]:
        return [self.program, *common.own_model(launch), "--prompt", common.opening_words(launch)]


def _permissions(launch: Launch) -> Json:
    """Left to itself it allows everything. Of the rules that match, the last one wins."""
    default = "allow" if launch.full_access else "deny"
    bash = {"*": default}
    for command, takes_more in access.allowed_commands(launch).items():
        bash[command] = "allow"
        if takes_more:
            bash[f"{command} *"] = "allow"
    bash["git push*"] = "deny"
    web = "allow" if WEB in launch.tools else default
    return {
        "edit": "allow",
        "bash": bash,
        "external_directory": {"*": default, f"{launch.scratch}/*": "allow"},
        "webfetch": web,
        "websearch": web,
    }
