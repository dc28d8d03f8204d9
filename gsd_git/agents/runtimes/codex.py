"""Codex, inside its own sandbox."""

import json
from collections.abc import Iterable, Iterator

from gsd_git.agents.mcp.handover import Handover, variable_in
from gsd_git.agents.runtime import Launch, Report, Runtime
from gsd_git.agents.runtimes import common
from gsd_git.agents.runtimes.common import Json, event_in, events_of, inner, last_event, total
from gsd_git.model import WEB
from gsd_git.project.mcp.servers import Server
from gsd_git.wording import one_line


class Codex(Runtime):
    name = program = "codex"

    def _options(self, launch: Launch) -> list[str]:
        search = "live" if WEB in launch.tools else "disabled"
        options = ["-s", "danger-full-access" if launch.full_access else "workspace-write"]
        # Enough to commit, while the repository's config and hooks stay closed.
        for folder in launch.git_folders:
            options += ["--add-dir", str(folder)]
        options += ["-c", f'web_search="{search}"', *common.own_model(launch)]
        # A login shell may reset PATH, and so lose `git gsd` and what setup installed.
        options += ["-c", "allow_login_shell=false"]
        for setting in _server_settings(launch.mcp):
            options += ["-c", setting]
        return options

    def cannot_serve(self, mcp: Handover) -> list[str]:
        cause = "Codex takes neither SSE, nor a URL with a secret in it; use a header"
        return [f"{server.name}: {cause}" for server in mcp.servers if not _can_take(mcp, server)]

    def command(self, launch: Launch) -> list[str]:
        return [
            self.program,
            "exec",
            "--json",
            "-c",
            "approval_policy=never",
            *self._options(launch),
            "-",
        ]

    def interview(self, launch: Launch) -> list[str]:
        return [self.program, *self._options(launch), common.opening_words(launch)]

    def describe(self, line: str) -> str | None:
        event = event_in(line)
        if not event:
            return line
        item = inner(event, "item")
        if event["type"] == "item.started":
            if "tool" in item:
                return one_line(_tool_name(item))
            return f"$ {one_line(str(item['command']))}" if "command" in item else None
        if item.get("exit_code"):
            return f"  failed: {one_line(str(item.get('aggregated_output')), 400)}"
        said = item.get("text") or event.get("message") or inner(event, "error").get("message")
        return str(said) if said else None

    def report(self, lines: Iterable[str]) -> Report:
        lines = list(lines)
        # Plain `error` events are also sent for retries that then succeed.
        failure = last_event(lines, "turn.failed")
        error = one_line(str(inner(failure, "error").get("message"))) if failure else None
        usages = (inner(event, "usage") for event in events_of(lines, "turn.completed"))
        tokens = sum(total(usage, "input_tokens", "output_tokens") for usage in usages)
        items = (inner(event, "item") for event in events_of(lines, "item.completed"))
        calls = [(_tool_name(item), _tool_error(item)) for item in items if "tool" in item]
        return Report(error, tokens=tokens or None, tool_errors=common.lasting_errors(calls))


def _tool_name(item: Json) -> str:
    return f"{item.get('server')}.{item['tool']}"


def _tool_error(item: Json) -> str | None:
    said = inner(item, "error").get("message") or inner(item, "result").get("content")
    return common.text_of(said) if item.get("status") == "failed" else None


def _can_take(mcp: Handover, server: Server) -> bool:
    return server.transport == "stdio" or (server.transport == "http" and mcp.has_plain_url(server))


def _server_settings(mcp: Handover) -> Iterator[str]:
    """These go on its command line, so they only name variables for it to pass on."""
    if mcp.servers:  # Left to itself, it begins without a server that is slow to start.
        yield "mcp_optional_startup_grace_ms=30000"
    for server in mcp.servers:
        if _can_take(mcp, server):
            how = _remote(mcp, server) if server.url else _local(server)
            yield f'mcp_servers.{server.name}={{{how},default_tools_approval_mode="approve"}}'


def _remote(mcp: Handover, server: Server) -> str:
    headers = ",".join(
        f'"{name}"="{variable_in(reference)}"'
        for name, reference in server.headers.items()
        if reference
    )
    url = json.dumps(mcp.value(server.url), ensure_ascii=False)
    return f"url={url},env_http_headers={{{headers}}}"


def _local(server: Server) -> str:
    exports = "".join(f'export {name}="{reference}"; ' for name, reference in server.env.items())
    script = exports + "exec " + " ".join(f'"{reference}"' for reference in server.command)
    names = ["GSD_ROLE", *(variable_in(reference) for reference in server.values() if reference)]
    return f'command="sh",args={json.dumps(["-c", script])},env_vars={json.dumps(names)}'
