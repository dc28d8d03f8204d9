"""OpenCode."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress

from gsd_git.agents.runtime import Launch, Report, Runtime
from gsd_git.agents.runtimes import common
from gsd_git.agents.runtimes.common import Json, event_in, events_of, inner, tool_call, total
from gsd_git.model import WEB
from gsd_git.wording import one_line

_CONFIG = "OPENCODE_CONFIG_CONTENT"


class OpenCode(Runtime):
    name = program = "opencode"

    def environment(self, launch: Launch) -> dict[str, str]:
        # Left to itself it allows everything. Of the rules that match, the last one wins.
        bash = {"*": "allow" if launch.full_access else "deny"}
        for command, more in common.allowed_commands(launch).items():
            bash |= dict.fromkeys((command, f"{command} *")[: 1 + more], "allow")
        web = "allow" if WEB in launch.tools or launch.full_access else "deny"
        outside = {"*": "allow" if launch.full_access else "deny", f"{launch.scratch}/*": "allow"}
        permission = {
            "edit": "allow",
            "bash": {**bash, "git push*": "deny"},
            "external_directory": outside,
        }
        config: Json = {}
        with suppress(ValueError, TypeError):
            config |= json.loads(os.environ.get(_CONFIG, "{}"))
        config["permission"] = {**permission, "webfetch": web, "websearch": web}
        for server in (server.mapped(launch.mcp.value) for server in launch.mcp.servers):
            remote = {"type": "remote", "url": server.url, "headers": server.headers}
            local = {"type": "local", "command": server.command, "environment": server.env}
            config["mcp"] = {**inner(config, "mcp"), server.name: remote if server.url else local}
        return {_CONFIG: json.dumps(config)}

    def command(self, launch: Launch) -> list[str]:
        return [self.program, "run", "--format", "json", *common.own_model(launch)]

    def interview(self, launch: Launch) -> list[str]:
        return [self.program, *common.own_model(launch), "--prompt", common.opening_words(launch)]

    def describe(self, line: str) -> str | None:
        event = event_in(line)
        if not event:
            return line
        part, state = inner(event, "part"), inner(event, "part", "state")
        if event["type"] == "tool_use":
            failure = state.get("error") or (
                inner(state, "metadata").get("exit") and state.get("output")
            )
            call = tool_call(part.get("tool"), inner(state, "input"))
            return f"{call}\n  failed: {one_line(str(failure), 400)}" if failure else call
        return _error(event) if event["type"] == "error" else str(part.get("text") or "") or None

    def report(self, lines: Iterable[str]) -> Report:
        lines = list(lines)
        steps = [inner(event, "part") for event in events_of(lines, "step_finish")]
        calls = [inner(event, "part") for event in events_of(lines, "tool_use")]
        # It names a server's tool `server_tool`.
        of_servers = (
            call for call in calls if "_" in str(call.get("tool")) and call["tool"] != "apply_patch"
        )
        refused = (
            call
            for call in calls
            if "rule which prevents" in str(inner(call, "state").get("error"))
        )
        return Report(
            next(map(_error, reversed(events_of(lines, "error"))), None),
            [tool_call(call.get("tool"), inner(call, "state", "input")) for call in refused],
            sum(cost for step in steps if isinstance(cost := step.get("cost"), int | float))
            or None,
            sum(total(inner(step, "tokens"), "input", "output") for step in steps) or None,
            common.lasting_errors(
                (call["tool"], inner(call, "state").get("error")) for call in of_servers
            ),
        )


def _error(event: Json) -> str:
    data = inner(event, "error", "data")
    status = f" (HTTP {data['statusCode']})" if "statusCode" in data else ""
    return one_line(f"{data.get('message') or inner(event, 'error').get('name')}{status}")
