"""OpenCode."""

import json
import re

from gsd_git.agents import own_settings
from gsd_git.agents.mcp.handover import Handover
from gsd_git.agents.own_settings import Settings, merged
from gsd_git.agents.runtime import Launch
from gsd_git.agents.runtimes import common
from gsd_git.agents.runtimes.opencode_permissions import own_permissions, permissions, refuses_shell
from gsd_git.agents.streams.opencode import OpenCodeStream
from gsd_git.project.mcp.servers import Server

CONFIG = "OPENCODE_CONFIG_CONTENT"


class OpenCode(OpenCodeStream):
    name = program = "opencode"
    mcp_settings = ("tools", "cwd")

    def environment(self, launch: Launch) -> dict[str, str]:
        config = own_settings.in_variable(CONFIG)
        config["permission"] = own_permissions(config) | permissions(launch)
        servers = {each.name: _entry(launch.mcp, each) for each in launch.mcp.servers}
        # Otherwise the first call that it would have asked about ends the whole run.
        ours = {"mcp": servers, "experimental": {"continue_loop_on_deny": True}}
        return {CONFIG: json.dumps(merged([config, ours]))}

    def warnings(self, launch: Launch) -> list[str]:
        if launch.is_interview or not refuses_shell(launch):
            return []
        return ["your OpenCode permissions let it run only the commands that they allow by name"]

    def command(self, launch: Launch) -> list[str]:
        # Only its log shows that it is sleeping through a limit.
        return [self.program, "run", "--format", "json", "--print-logs", *common.own_model(launch)]

    def interview(self, launch: Launch) -> list[str]:
        return [self.program, *common.own_model(launch), "--prompt", common.opening_words(launch)]


def _entry(mcp: Handover, handed_over: Server) -> Settings:
    server = handed_over.mapped(mcp.value)
    remote = {"type": "remote", "url": server.url, "headers": server.headers}
    local = {"type": "local", "command": server.command, "environment": server.env}
    entry: Settings = remote if server.url else local
    oauth = server.other.get("oauth") if server.url else None
    if isinstance(oauth, dict):
        text = re.sub(r"\$\{(\w+)\}", r"{env:\1}", json.dumps(oauth))
        oauth = json.loads(text) | ({"scope": " ".join(server.scopes)} if server.scopes else {})
    more = {"cwd": server.cwd or None, "timeout": server.timeout_ms, "oauth": oauth}
    return entry | {key: value for key, value in more.items() if value is not None}
