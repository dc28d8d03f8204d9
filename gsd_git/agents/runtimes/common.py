"""Options that several agent programs take."""

import json
from collections.abc import Iterable
from dataclasses import replace

from gsd_git.agents.mcp.handover import Handover
from gsd_git.agents.own_settings import Settings, table
from gsd_git.agents.role import TIERS
from gsd_git.agents.runtime import Launch
from gsd_git.errors import InputError


def own_model(launch: Launch) -> list[str]:
    """The profiles' tiers are Claude's, so others get only a model that was named outright."""
    return [f"--model={launch.model}"] if launch.model and launch.model not in TIERS else []


def mcp_option(launch: Launch) -> list[str]:
    return [f"--mcp-config={launch.mcp_file()}"] if launch.mcp.servers else []


def with_own_limits(mcp: Handover, own: Iterable[Settings]) -> Handover:
    """Our entry for a server replaces the person's own, so it gets their lists of tools."""
    servers = mcp.servers
    for entries in own:
        try:
            servers = [each.limited_by(table(entries, each.name)) for each in servers]
        except ValueError as error:
            raise InputError(f"in your own settings for an MCP server, {error}") from error
    return replace(mcp, servers=servers)


def toml(value: object) -> str:
    """On one line."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{toml(key)}={toml(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=str).replace("\x7f", r"\u007f")


def opening_words(launch: Launch) -> str:
    """An interactive agent keeps its stdin for the person, so its prompt is a file."""
    return f"Read {launch.prompt} and do what it says."
