"""Which of the project's servers an agent is given. One that is turned off stays off."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from gsd_git.agents import own_settings
from gsd_git.agents.mcp.handover import Handover
from gsd_git.agents.own_settings import at, listed, merged, read, table
from gsd_git.agents.runtime import Launch, Runtime
from gsd_git.project.mcp.servers import ServerFile, safe_name
from gsd_git.wording import listing


def servers_for(
    runtime: Runtime, launch: Launch, declared: ServerFile
) -> tuple[Handover, list[str]]:
    """Also says why any are left out."""
    folders = own_settings.project_folders(launch)
    off = (
        [*rejected(folders), *_off_in(runtime.whose_settings(), folders)]
        if declared.servers
        else []
    )
    given, problems = [], [*declared.problems]
    for server in declared.servers:
        if any(_is_named(server.name, name) for name in off) or server.only_tools == []:
            problems.append(f"{server.name} is turned off in your settings")
        elif server.unset:
            problems.append(f"{server.name} needs {listing(server.unset)} to be set")
        elif server.limits_tools and "tools" not in runtime.mcp_settings:
            problems.append(f"{server.name} has a list of tools that this agent cannot be held to")
        else:
            given.append(server if "cwd" in runtime.mcp_settings else server.with_cwd_in_command())
    handover = Handover.of(given)
    names = {server.name for server in given}
    handover.off = [name for name in declared.names if name not in names]
    return handover, problems + runtime.cannot_serve(handover)


def rejected(folders: Sequence[Path]) -> list[str]:
    """These are answers about `.mcp.json` itself, so they hold for every program."""
    claude = [*map(read, own_settings.claude(folders)), *own_settings.claude_projects(folders)]
    default = own_settings.qwen_home() / "mcpApprovals.json"
    approvals = read(own_settings.named("QWEN_CODE_MCP_APPROVALS_PATH", default))
    answers = merged(table(approvals, str(folder)) for folder in folders)
    return [
        *listed(claude, "disabledMcpjsonServers"),
        *listed(claude, "disabledMcpServers"),
        *(name for name in answers if at(answers, name, "status") == "rejected"),
    ]


def _off_in(program: str, folders: Sequence[Path]) -> list[str]:
    """Those that are turned off for this program alone. It may be a whole command."""
    if "codex" in program:
        return _not_enabled(own_settings.codex_config(folders).get("mcp_servers"))
    if "opencode" in program:
        return _not_enabled(merged(own_settings.opencode_layers(folders)).get("mcp"))
    if "gemini" in program:
        switches = read(own_settings.gemini_home() / "mcp-server-enablement.json")
        excluded = listed(map(read, own_settings.gemini(folders)), "mcp", "excluded")
        return excluded + _not_enabled(switches)
    if "qwen" in program:
        return listed(map(read, own_settings.qwen(folders)), "mcp", "excluded")
    return []


def _not_enabled(servers: object) -> list[str]:
    return [name for name in table(servers) if at(servers, name, "enabled") is False]


def _is_named(server: str, pattern: str) -> bool:
    server, pattern = server.lower(), pattern.lower()
    return server == safe_name(pattern) or fnmatchcase(server, pattern)
