"""Giving servers to an agent program with their values in its environment, and nowhere else."""

from collections.abc import Iterable
from dataclasses import dataclass, field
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

    @classmethod
    def of(cls, servers: Iterable[Server]) -> "Handover":
        handover = cls()

        def reference(value: str) -> str:
            # Some programs keep variables with this word in their name from the agent's shell.
            name = f"GSD_MCP_SECRET_{len(handover.environment)}"
            handover.environment[name] = value
            return f"${{{name}}}" if value else ""

        handover.servers = [server.expanded().mapped(reference) for server in servers]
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
        return found
