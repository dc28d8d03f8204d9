import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import click

from gsd_git.agents import skill_install
from gsd_git.cli import options, output
from gsd_git.cli.permissions import open_to_agents, read_only
from gsd_git.errors import InputError
from gsd_git.git.repo import Repo
from gsd_git.planning.files import DiskFiles, read_text
from gsd_git.project.discovery import checkout_of, discover_root
from gsd_git.project.mcp import FILE, server_file
from gsd_git.project.mcp.servers import Server, ServerFile
from gsd_git.redaction import add_secrets
from gsd_git.wording import listing


def _require_sdk() -> None:
    if not find_spec("mcp"):
        raise InputError(
            "this needs the MCP SDK", "Install `gsd-git[mcp]`, or run `pipx inject gsd-git mcp`."
        )


@click.group()
def mcp() -> None:
    """Serve git gsd to an agent, and check the project's own MCP servers."""


@open_to_agents
@mcp.command()
def serve() -> None:
    """Give an agent tools for status, manual waves and memory, on stdio."""
    _require_sdk()
    from gsd_git.cli.commands.setup.mcp_server import server

    server.run()


@read_only
@mcp.command()
@click.option("--connect", is_flag=True, help="Start or call each server, and list its tools.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 3600, min_open=True),
    default=30,
    metavar="SECONDS",
    help="For each server.",
)
@options.as_json
def check(connect: bool, timeout: float, as_json: bool) -> None:
    """Find invalid entries, literal secrets and unset variables in .mcp.json."""
    repo, project_dir, skill_folders = checkout_of(Path.cwd()), "", list[str]()
    with suppress(InputError):  # A repository with no planning files can be checked too.
        discovery = discover_root(Path.cwd())
        project_dir = discovery.layout.planning.project_dir
        skill_folders = [each for some in discovery.config().agent_skills.values() for each in some]
    declared = ServerFile(server_file(repo.path, project_dir))
    add_secrets(declared.secrets)
    servers, problems = declared.servers, declared.problems + declared.literal_secrets
    for server in servers:
        problems += [f"{FILE}: {server.name}: ${{{name}}} is not set" for name in server.unset]
    tools: dict[str, list[str]] = {}
    if connect:
        _require_sdk()
        from gsd_git.agents.mcp.probe import list_tools

        ready = [server for server in servers if not server.unset]
        for name, found in list_tools(ready, repo.path / project_dir, timeout).items():
            if isinstance(found, str):
                problems.append(f"{name} could not be reached: {found}")
            else:
                tools[name] = found
        problems += _missing_tools(repo, project_dir, skill_folders, servers, tools)

    if as_json:
        rows = [
            {"name": s.name, "transport": s.transport, "tools": tools.get(s.name)} for s in servers
        ]
        output.say_json({"servers": rows, "problems": problems})
    else:
        for server in servers:
            offered = (
                f": {listing(tools[server.name], 200) or 'no tools'}"
                if server.name in tools
                else ""
            )
            output.say(f"{server.name} ({server.transport}){offered}")
        verdict = "No problems found." if servers else f"The project has no servers in {FILE}."
        output.say("\n".join(f"problem: {problem}" for problem in problems) or verdict)
    sys.exit(bool(problems))


def _missing_tools(
    repo: Repo,
    project_dir: str,
    configured: list[str],
    servers: list[Server],
    tools: dict[str, list[str]],
) -> Iterator[str]:
    from gsd_git.agents.mcp.probe import tools_named

    top, names = repo.path / project_dir, {server.name for server in servers}
    folders = {
        (top / folder).resolve()
        for folder in (*configured, *(h.local for h in skill_install.HOMES))
    }
    files = {
        file for folder in folders if folder.is_relative_to(top) for file in folder.rglob("*.md")
    }
    for path in sorted(str(file.relative_to(top)) for file in files):
        for server, tool in dict.fromkeys(
            tools_named(read_text(DiskFiles(top), path) or "", names)
        ):
            # Nothing can be said of a server that did not answer.
            if server not in names or tool not in tools.get(server, [tool]):
                yield f"{path} names {server}.{tool}, which no server has"
