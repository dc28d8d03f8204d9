"""Finding what is wrong with a project's MCP servers."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from gsd_git.agents.mcp.selection import rejected
from gsd_git.agents.skill_install import HOMES
from gsd_git.agents.skills import SkillFiles
from gsd_git.errors import InputError
from gsd_git.planning.files import DiskFiles, read_text
from gsd_git.project.discovery import checkout_of, discover_root
from gsd_git.project.mcp import FILE, server_file
from gsd_git.project.mcp.servers import Server, ServerFile, safe_name
from gsd_git.redaction import add_secrets


@dataclass
class Findings:
    servers: list[Server]
    problems: list[str]
    # For each server that answered.
    tools: dict[str, list[str]] = field(default_factory=dict)


def check_servers(start: Path, *, connect: bool, timeout: float) -> Findings:
    """To connect needs the MCP SDK."""
    top = checkout_of(start).path
    project_dir = ""
    skill_folders = [home.local for home in HOMES]
    with suppress(InputError):  # A repository with no planning files can be checked too.
        discovery = discover_root(start)
        project_dir = discovery.layout.planning.project_dir
        for folders in discovery.config().agent_skills.values():
            skill_folders += folders
    declared = ServerFile(server_file(top, project_dir))
    add_secrets(declared.secrets)
    found = Findings(declared.servers, declared.problems + declared.literal_secrets)
    for server in found.servers:
        for name in server.unset:
            found.problems.append(f"{FILE}: {server.name}: ${{{name}}} is not set")
    if connect:
        _connect(found, top / project_dir, timeout)
        found.problems += _missing_tools(found, top / project_dir, skill_folders)
    return found


def _connect(found: Findings, project: Path, timeout: float) -> None:
    from gsd_git.agents.mcp.probe import list_tools

    off = set(map(safe_name, rejected([checkout_of(project).path, project])))
    ready = [server for server in found.servers if not server.unset and server.name not in off]
    for name, answer in list_tools(ready, project, timeout).items():
        if isinstance(answer, str):
            found.problems.append(f"{name} could not be reached: {answer}")
        else:
            found.tools[name] = answer


def _missing_tools(found: Findings, project: Path, skill_folders: list[str]) -> Iterator[str]:
    from gsd_git.agents.mcp.probe import tools_named

    names = {server.name for server in found.servers}
    for path in SkillFiles(project, skill_folders).paths:
        text = read_text(DiskFiles(project), path) or ""
        for server, tool in dict.fromkeys(tools_named(text, names)):
            # Nothing can be said of a server that did not answer.
            is_lacking = server in found.tools and tool not in found.tools[server]
            if server not in names or is_lacking:
                yield f"{path} names {server}.{tool}, which no server has"
