"""Connecting to servers to list their tools, and finding the tools that skills name."""

import logging
import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import AsyncExitStack
from pathlib import Path

import anyio
import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from gsd_git.patterns import regex
from gsd_git.project.mcp.servers import Server
from gsd_git.wording import one_line

_MOST_PAGES = 100
# Tools of the agent program itself.
_BUILT_IN = ("ide",)
_DOTTED = regex(r"(?<![\w./@-])([\w-]+)\.([A-Za-z][\w-]*\w)(?![\w/-]|\.\w)")
_SPEAKS_OF_TOOLS = regex(r"(?i)\b(mcp|tools?)\b")
# What follows a server's name in a host or a file's name.
_NOT_TOOLS = regex(r"com|org|net|io|dev|ai|app|md|json|ya?ml|toml|txt|conf|sql|py|[jt]sx?|sh")


def list_tools(
    servers: Sequence[Server], folder: Path, timeout: float
) -> dict[str, list[str] | str]:
    """Each server's tools, or why they could not be listed."""
    found: dict[str, list[str] | str] = {}

    async def probe(server: Server) -> None:
        try:
            with anyio.fail_after(timeout):
                found[server.name] = await _tools(server.expanded(), folder)
        except Exception as error:
            found[server.name] = _cause(error, server, timeout)

    async def probe_all() -> None:
        async with anyio.create_task_group() as group:
            for server in servers:
                group.start_soon(probe, server)

    logging.disable()  # The SDK logs URLs and servers' own words, which may hold secrets.
    anyio.run(probe_all)
    return {server.name: found[server.name] for server in servers}


async def _tools(server: Server, folder: Path) -> list[str]:
    async with AsyncExitStack() as stack:
        if server.transport == "stdio":
            program, *args = server.command
            env = {**os.environ, **server.env}
            cwd = folder / server.cwd
            parameters = StdioServerParameters(command=program, args=args, env=env, cwd=cwd)
            transport = stdio_client(parameters, stack.enter_context(Path(os.devnull).open("w")))  # noqa: SIM115
        elif server.transport == "sse":
            transport = sse_client(server.url, dict(server.headers))
        else:
            hooks = {"response": [_require_access]}
            http = httpx2.AsyncClient(headers=server.headers, timeout=None, event_hooks=hooks)
            transport = streamable_http_client(
                server.url, http_client=await stack.enter_async_context(http)
            )
        client = await stack.enter_async_context(Client(transport))
        names = []
        cursor = None
        for _ in range(_MOST_PAGES):
            page = await client.list_tools(cursor=cursor)
            names += [tool.name for tool in page.tools]
            cursor = page.next_cursor
            if not cursor:
                break
        return names


async def _require_access(response: httpx2.Response) -> None:
    if response.status_code in (401, 403) or response.is_server_error:
        raise ConnectionError(f"it answered HTTP {response.status_code}")


def _cause(error: BaseException, server: Server, timeout: float) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, TimeoutError):
        return f"no answer within {timeout:g} s"
    if isinstance(error, FileNotFoundError) and server.command:
        return f"there is no program {one_line(server.command[0], 80)}"
    if server.command and str(error) == "Connection closed":
        return "its program ended without answering; run it by hand to see why"
    text = str(error) or type(error).__name__
    if isinstance(error, OSError) and error.strerror:
        text = error.strerror
    for value in server.expanded().values():
        if len(value) > 7:  # It may be a secret.
            text = text.replace(value, "…")
    return one_line(text)


def tools_named(text: str, servers: Collection[str]) -> Iterator[tuple[str, str]]:
    """As `mcp__server__tool`, or as `server.tool` for a server that the project has."""
    named = re.findall(r"\bmcp__([\w-]+?)__([\w-]*\w)", text)
    yield from ((server, tool) for server, tool in named if server not in _BUILT_IN)
    for line in text.splitlines():
        # `db.sqlite` and `db.commit` are a file and a method, unless the line says otherwise.
        is_about_tools = _SPEAKS_OF_TOOLS.search(line)
        for server, tool in _DOTTED.findall(line):
            looks_like_one = "_" in tool or (is_about_tools and not _NOT_TOOLS.fullmatch(tool))
            if server in servers and looks_like_one:
                yield server, tool
