import sys
from importlib.util import find_spec
from pathlib import Path

import click

from gsd_git.agents.mcp.check import Findings, check_servers
from gsd_git.cli import options, output
from gsd_git.cli.permissions import open_to_agents, read_only
from gsd_git.errors import InputError
from gsd_git.project.mcp import FILE
from gsd_git.wording import listing


def _require_sdk() -> None:
    if not find_spec("mcp"):
        raise InputError(
            "this needs the MCP SDK", "Install `gsd-git[mcp]`, or run `pipx inject gsd-git mcp`."
        )


@click.group()
def mcp() -> None:
    """Run git gsd as an MCP server, or check the project's own MCP servers."""


@open_to_agents
@mcp.command()
def serve() -> None:
    """Run an MCP server on stdin and stdout.

    It gives the agent that you talk to tools to read the project's status, work on a wave by hand,
    and record decisions and knowledge.
    """
    _require_sdk()
    from gsd_git.cli.commands.setup.mcp_server import server

    server.run()


@read_only
@mcp.command()
@click.option("--connect", is_flag=True, help="Also connect to each server, and list its tools.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, 3600, min_open=True),
    default=30,
    metavar="SECONDS",
    help="Wait this long for each server. The default is 30 seconds.",
)
@options.as_json
def check(connect: bool, timeout: float, as_json: bool) -> None:
    """Check the servers in the project's .mcp.json.

    It reports invalid entries, secrets that are written in the file, and variables that are not
    set.
    """
    if connect:
        _require_sdk()
    found = check_servers(Path.cwd(), connect=connect, timeout=timeout)
    if as_json:
        servers = [
            {"name": each.name, "transport": each.transport, "tools": found.tools.get(each.name)}
            for each in found.servers
        ]
        output.say_json({"servers": servers, "problems": found.problems})
    else:
        _say_findings(found)
    sys.exit(bool(found.problems))


def _say_findings(found: Findings) -> None:
    for server in found.servers:
        line = f"{server.name} ({server.transport})"
        if server.name in found.tools:
            line += f": {listing(found.tools[server.name], 200) or 'no tools'}"
        output.say(line)
    for problem in found.problems:
        output.say(f"problem: {problem}")
    if not found.problems:
        output.say(
            "No problems found." if found.servers else f"The project has no servers in {FILE}."
        )
