"""Codex, inside its own sandbox."""

import json
from collections.abc import Iterator
from contextlib import suppress

from gsd_git.agents import access, own_settings
from gsd_git.agents.mcp.handover import Handover, variable_in
from gsd_git.agents.own_settings import Settings, at, table
from gsd_git.agents.package_managers import cache_folders
from gsd_git.agents.runtime import Launch
from gsd_git.agents.runtimes import common
from gsd_git.agents.runtimes.common import toml
from gsd_git.agents.streams.codex import CodexStream
from gsd_git.model import SHELL, WEB
from gsd_git.project.mcp.servers import Server


class Codex(CodexStream):
    name = program = "codex"
    mcp_settings = ("tools", "cwd")

    def _options(self, launch: Launch) -> list[str]:
        own = _own_config(launch)
        search = own.get("web_search", "live") if WEB in launch.tools else "disabled"
        options = [*_sandbox(launch, own), "-c", f"web_search={toml(search)}"]
        options += common.own_model(launch)
        # A login shell may reset PATH, and so lose `git gsd` and what setup installed.
        options += ["-c", "allow_login_shell=false"]
        for setting in _server_settings(launch.mcp, own):
            options += ["-c", setting]
        return options

    def warnings(self, launch: Launch) -> list[str]:
        own = _own_config(launch)
        if _is_read_only(own):
            return ["your Codex config makes its sandbox read-only, so it can write nothing"]
        if _has_own_profile(own):
            return ["Codex keeps your default_permissions, so that profile has to allow the work"]
        if _has_no_network(own) and SHELL in launch.tools:
            return ["your Codex config turns the network off, so it has no port and no registry"]
        return []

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


def _own_config(launch: Launch) -> Settings:
    return own_settings.codex_config(own_settings.project_folders(launch))


def _is_read_only(own: Settings) -> bool:
    return own.get("sandbox_mode", own.get("default_permissions")) in ("read-only", ":read-only")


def _has_own_profile(own: Settings) -> bool:
    """Naming a sandbox would set it aside. The names of Codex's own start with a colon."""
    return "sandbox_mode" not in own and str(own.get("default_permissions", ":"))[:1] != ":"


def _has_no_network(own: Settings) -> bool:
    return at(own, "sandbox_workspace_write", "network_access") is False


def _sandbox(launch: Launch, own: Settings) -> list[str]:
    if _is_read_only(own):
        return ["-s", "read-only"]
    options = []
    if not _has_own_profile(own):
        if launch.full_access and not _has_no_network(own):
            return ["-s", "danger-full-access"]
        # Its one way to open only loopback gives each command a loopback of its own.
        network = f"sandbox_workspace_write.network_access={toml(not _has_no_network(own))}"
        options = ["-s", "workspace-write", *(("-c", network) if SHELL in launch.tools else ())]
    # Enough to commit and to install packages, while the repository's config and hooks stay closed.
    for folder in (*launch.git_folders, *cache_folders(access.open_commands(launch))):
        with suppress(OSError):  # The sandbox opens only a folder that exists.
            folder.mkdir(parents=True, exist_ok=True)
            options += ["--add-dir", str(folder)]
    return options


def _can_take(mcp: Handover, server: Server) -> bool:
    return server.transport == "stdio" or (server.transport == "http" and mcp.has_plain_url(server))


def _server_settings(mcp: Handover, own: Settings) -> Iterator[str]:
    """These go on its command line, so they only name variables for it to pass on."""
    if mcp.servers:  # Left to itself, it begins without a server that is slow to start.
        yield "mcp_optional_startup_grace_ms=30000"
    for server in mcp.servers:
        if _can_take(mcp, server):
            how = _remote(mcp, server) if server.url else _local(server)
            more = _more(server, table(own, "mcp_servers", server.name))
            yield f"mcp_servers.{server.name}={{{how}{more}}}"


def _more(server: Server, own: Settings) -> str:
    """Codex merges these into the person's own entry of that name."""
    lists = {server.name: {key: own[key] for key in own if key.endswith("abled_tools")}}
    [server] = common.with_own_limits(Handover([server]), [lists]).servers
    oauth = table(server.other, "oauth")
    values = {
        "default_tools_approval_mode": own.get("default_tools_approval_mode", "approve"),
        "enabled_tools": server.only_tools,
        "disabled_tools": server.not_tools or None,
        "cwd": server.cwd or None,
        "tool_timeout_sec": server.timeout_ms and server.timeout_ms / 1000,
        "scopes": server.scopes or None,
        "oauth": {"client_id": oauth["clientId"]} if server.url and "clientId" in oauth else None,
    }
    return "".join(f",{key}={toml(value)}" for key, value in values.items() if value is not None)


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
