"""Codex, inside its own sandbox."""

import json
from collections.abc import Iterator

from gsd_git.agents.mcp.handover import Handover, variable_in
from gsd_git.agents.runtime import Launch
from gsd_git.agents.runtimes import common
from gsd_git.agents.streams.codex import CodexStream
from gsd_git.model import WEB
from gsd_git.project.mcp.servers import Server


class Codex(CodexStream):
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
