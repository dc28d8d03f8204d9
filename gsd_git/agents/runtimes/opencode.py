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
        return [self.program, "run", "--format", "json", *common.own_model(launch)]

    def interview(self, launch: Launch) -> list[str]:
        return [self.program, *common.own_model(launch), "--prompt", common.opening_words(launch)]

    def describe(self, line: str) -> str | None:
        event = event_in(line)
        if not event:
            return line
        if event["type"] == "error":
            return _error(event)
        part = inner(event, "part")
        if event["type"] != "tool_use":
            return str(part["text"]) if part.get("text") else None
        state = inner(part, "state")
        failure = state.get("error")
        if not failure and inner(state, "metadata").get("exit"):
            failure = state.get("output")
        call = tool_call(part.get("tool"), inner(state, "input"))
        return f"{call}\n  failed: {one_line(str(failure), 400)}" if failure else call

    def report(self, lines: Iterable[str]) -> Report:
        lines = list(lines)
        steps = [inner(event, "part") for event in events_of(lines, "step_finish")]
        costs = [step["cost"] for step in steps if isinstance(step.get("cost"), int | float)]
        refused = []
        mcp_calls = []
        for event in events_of(lines, "tool_use"):
            tool = inner(event, "part").get("tool")
            state = inner(event, "part", "state")
            if "rule which prevents" in str(state.get("error")):
                refused.append(tool_call(tool, inner(state, "input")))
            # It names a server's tool `server_tool`.
            if "_" in str(tool) and tool != "apply_patch":
                mcp_calls.append((tool, state.get("error")))
        failure = common.last_event(lines, "error")
        return Report(
            error=_error(failure) if failure else None,
            refused=refused,
            cost_usd=sum(costs) or None,
            tokens=sum(map(_tokens, steps)) or None,
            tool_errors=common.lasting_errors(mcp_calls),
        )


def _tokens(step: Json) -> int:
    cached = total(inner(step, "tokens", "cache"), "read", "write")
    return total(inner(step, "tokens"), "input", "output") + cached


def _permissions(launch: Launch) -> Json:
    """Left to itself it allows everything. Of the rules that match, the last one wins."""
    default = "allow" if launch.full_access else "deny"
    bash = {"*": default}
    for command, takes_more in common.allowed_commands(launch).items():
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


def _error(event: Json) -> str:
    data = inner(event, "error", "data")
    status = f" (HTTP {data['statusCode']})" if "statusCode" in data else ""
    return one_line(f"{data.get('message') or inner(event, 'error').get('name')}{status}")
