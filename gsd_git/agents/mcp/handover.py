"""Giving servers to an agent program with their values in its environment, and nowhere else."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from gsd_git.project.mcp.secrets import secrets_in
from gsd_git.project.mcp.servers import Server
from gsd_git.redaction import redacted


def variable_in(reference: str) -> str:
    """The NAME of `${NAME}`."""
    return reference[2:-1]


@dataclass
class Handover:
    # Every value is `${NAME}`, for a name in `environment`.
    servers: list[Server] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)
    # Names that the program must not load by itself either, as from the worktree's `.mcp.json`.
    off: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, servers: Iterable[Server]) -> "Handover":
        handover = cls()

        def reference(value: str) -> str:
            # Some programs keep variables with this word in their name from the agent's shell.
            name = f"GSD_MCP_SECRET_{len(handover.environment)}"
            handover.environment[name] = value
            return f"${{{name}}}" if value else ""

        def hidden(name: str, value: Any) -> Any:
            """Only secrets, since not every program fills in variables under these keys."""
            if isinstance(value, dict):
                return {key: hidden(key, inner) for key, inner in value.items()}
            if isinstance(value, list):
                return [hidden(name, inner) for inner in value]
            is_secret = isinstance(value, str) and any(secrets_in(name, value))
            return reference(value) if is_secret else value

        handover.servers = [
            replace(server.expanded().mapped(reference), other=hidden("", server.other))
            for server in servers
        ]
        return handover

    def value(self, reference: str) -> str:
        return self.environment.get(variable_in(reference), "")

    def has_plain_url(self, server: Server) -> bool:
        url = self.value(server.url)
        return not any(secrets_in("", url)) and redacted(url) == url

    def entries(self, http_key: str = "url") -> dict[str, dict[str, Any]]:
        """In the form of `.mcp.json`."""
        found: dict[str, dict[str, Any]] = {}
        for server in self.servers:
            if server.url:
                key = http_key if server.transport == "http" else "url"
                found[server.name] = {
                    "type": server.transport,
                    key: server.url,
                    "headers": server.headers,
                }
            else:
                program = server.command[0] if server.command else ""
                found[server.name] = {
                    "command": program,
                    "args": server.command[1:],
                    "env": server.env,
                }
            given: dict[str, object] = {"cwd": server.cwd, "timeout": server.timeout_ms}
            given["excludeTools"] = server.not_tools
            carried = {key: value for key, value in given.items() if value}
            if server.only_tools is not None:
                carried["includeTools"] = server.only_tools
            found[server.name] = {**server.other, **found[server.name], **carried}
        return found
