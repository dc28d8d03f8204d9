"""Reading `.mcp.json`. Nothing here starts a server, and no message quotes a value."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from gsd_git.errors import InputError
from gsd_git.patterns import regex
from gsd_git.planning import json_file
from gsd_git.planning.files import DiskFiles, read_text
from gsd_git.project.mcp import FILE
from gsd_git.project.mcp.secrets import is_secret, secrets_in
from gsd_git.wording import one_line

_VARIABLE = regex(r"\$\{(\w+)(?::-([^}]*))?\}")
# Programs that read this file have their own names for a server's lists of tools.
_ONLY_TOOLS = ("includeTools", "allowedTools", "enabledTools", "enabled_tools", "tools")
_NOT_TOOLS = ("excludeTools", "disallowedTools", "deniedTools", "disabledTools", "disabled_tools")
_READ = ("type", "command", "args", "env", "url", "headers", "cwd", "disabled", "enabled", "trust")


@dataclass(frozen=True)
class Server:
    name: str
    # stdio, http or sse
    transport: str
    command: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    url: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    cwd: str = ""
    # None is all of them.
    only_tools: Sequence[str] | None = None
    not_tools: Sequence[str] = ()
    # The entry's other keys, such as `timeout` and `oauth`.
    other: Mapping[str, Any] = field(default_factory=dict)

    @property
    def limits_tools(self) -> bool:
        return self.only_tools is not None or bool(self.not_tools)

    @property
    def timeout_ms(self) -> int | None:
        """Some programs count seconds, and nobody means less than one."""
        timeout = self.other.get("timeout")
        if not isinstance(timeout, int | float) or not 0 < timeout < 1 << 31:
            return None
        return int(timeout * 1000 if timeout < 1000 else timeout)

    @property
    def scopes(self) -> list[str]:
        """Those that a sign-in to a remote server is to ask for."""
        oauth = self.other.get("oauth") if self.url else None
        scopes = oauth.get("scopes", oauth.get("scope", "")) if isinstance(oauth, dict) else ""
        return list(map(str, scopes)) if isinstance(scopes, list) else str(scopes).split()

    def limited_by(self, entry: Mapping[str, object]) -> "Server":
        """With only the tools that this entry allows too."""
        only, never = self.only_tools, [*self.not_tools]
        for key in _NOT_TOOLS:
            never += _tools(entry, key)
        for key in _ONLY_TOOLS:
            if key in entry and "*" not in (listed := _tools(entry, key)):
                only = [tool for tool in listed if only is None or tool in only]
        if "*" in never:
            only = []
        only = only and [tool for tool in only if tool not in never]
        return replace(self, only_tools=only, not_tools=never)

    def with_cwd_in_command(self) -> "Server":
        """For a program that has no setting for the folder."""
        change = ("sh", "-c", 'cd -- "$0" && exec "$@"', self.cwd)
        return replace(self, command=[*change, *self.command], cwd="") if self.cwd else self

    def values(self) -> list[str]:
        return [*self.command, *self.env.values(), *self.headers.values(), self.url]

    def mapped(self, change: Callable[[str], str]) -> "Server":
        return replace(
            self,
            command=[change(word) for word in self.command],
            env={name: change(value) for name, value in self.env.items()},
            url=change(self.url) if self.url else "",
            headers={name: change(value) for name, value in self.headers.items()},
        )

    def expanded(self) -> "Server":
        return replace(self.mapped(_expanded), cwd=_expanded(self.cwd))

    @property
    def unset(self) -> list[str]:
        """The variables that have neither a value nor a default."""
        values = (*self.values(), self.cwd)
        found = (match for value in values for match in _VARIABLE.finditer(value))
        required = dict.fromkeys(match[1] for match in found if match[2] is None)
        return [name for name in required if name not in os.environ]


def _expanded(text: str) -> str:
    return _VARIABLE.sub(lambda match: os.environ.get(match[1]) or match[2] or "", text)


class ServerFile:
    def __init__(self, file: Path) -> None:
        self.servers: list[Server] = []
        self.unreadable: str | None = None
        self._entries: dict[str, object] = {}
        try:
            self._entries = _entries(file)
        except InputError as error:
            self.unreadable = error.message
        # What is wrong with the entries that are left out.
        self.problems = [self.unreadable] if self.unreadable else []
        for name, entry in self._entries.items():
            if isinstance(entry, dict) and (
                entry.get("disabled") or not entry.get("enabled", True)
            ):
                continue
            try:
                server = _server(name, entry)
                if any(server.name == other.name for other in self.servers):
                    raise ValueError(f"agents would call it {server.name}, as they do another")
                self.servers.append(server)
            except ValueError as error:
                self.problems.append(f"{FILE}: {one_line(name, 60)}: {error}")

    @property
    def names(self) -> list[str]:
        """Of all entries, as they are written."""
        return list(self._entries)

    @property
    def literal_secrets(self) -> list[str]:
        """One message for each secret that is written out, even as a variable's default."""
        return [
            f"{FILE}: {one_line(server, 60)}: {where} is a literal secret; use ${{VARIABLE}}"
            for server, entry in self._entries.items()
            for where, name, value in _strings(entry)
            if any(secrets_in(name, _VARIABLE.sub(lambda match: match[2] or "", value)))
        ]

    @property
    def secrets(self) -> Iterator[str]:
        """Also those of entries that are left out, since the variables still reach agents."""
        for _, name, value in _strings(list(self._entries.values())):
            for match in _VARIABLE.finditer(value):
                held = os.environ.get(match[1], "")
                if is_secret(match[1], held):
                    yield held
            for secret in secrets_in(name, _expanded(value)):
                yield from (secret, unquote(secret))


def _entries(file: Path) -> dict[str, object]:
    values = json_file.parse(read_text(DiskFiles(file.parent), file.name) or "{}", file.name)
    entries = values.get("mcpServers", None if values else {})
    if not isinstance(entries, dict):
        raise InputError(f"{file.name}: it needs an object named mcpServers")
    return entries


def _strings(value: object, where: str = "", name: str = "") -> Iterator[tuple[str, str, str]]:
    """Each with where it stands, and the key or flag that it goes by there."""
    if isinstance(value, str):
        yield where, name, value
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from _strings(inner, f"{where}.{one_line(key, 60)}".lstrip("."), key)
    elif isinstance(value, list):
        for number, (before, inner) in enumerate(zip(["", *value], value, strict=False)):
            is_flag = isinstance(before, str) and re.fullmatch(r"-[\w-]+", before)
            yield from _strings(inner, f"{where}[{number}]", before if is_flag else "")


def safe_name(name: str) -> str:
    """It becomes part of tool names and of settings' keys, where only these characters are safe."""
    return re.sub(r"[^\w-]", "_", name, flags=re.A)[:64] or "_"


def _server(name: str, entry: object) -> Server:
    if not isinstance(entry, dict):
        raise ValueError("it must be an object")
    read = (*_READ, *_ONLY_TOOLS, *_NOT_TOOLS)
    other = {key: value for key, value in entry.items() if key not in read}
    return replace(_connection(safe_name(name), entry), other=other).limited_by(entry)


def _connection(name: str, entry: Mapping[str, Any]) -> Server:
    transport = entry.get("type", "http" if "url" in entry else "stdio")
    if transport == "streamable-http":
        transport = "http"
    if transport not in ("stdio", "http", "sse"):
        raise ValueError("type must be stdio, http or sse")
    if transport != "stdio":
        url = entry.get("url")
        if not _is_text(url) or not re.match(r"https?://|\$\{", str(url)):
            raise ValueError("it needs a url that starts with http:// or https://")
        return Server(name, transport, url=str(url), headers=_texts(entry, "headers", r"[\w-]+"))
    if not _is_text(entry.get("command")) or not entry["command"]:
        raise ValueError("it needs a command, or else a url")
    args = entry.get("args", [])
    if not isinstance(args, list) or not all(map(_is_text, args)):
        raise ValueError("args must be a list of strings")
    if not _is_text(cwd := entry.get("cwd", "")):
        raise ValueError("cwd must be a string")
    env = _texts(entry, "env", r"[A-Za-z_]\w*")
    return Server(name, transport, [entry["command"], *args], env, cwd=cwd)


def _tools(entry: Mapping[str, object], key: str) -> list[str]:
    tools = entry.get(key, [])
    if not isinstance(tools, list) or not all(
        isinstance(tool, str) and re.fullmatch(r"[\w./-]+|\*", tool, re.A) for tool in tools
    ):
        raise ValueError(f"{key} must be a list of tools' names")
    return tools


def _is_text(value: object) -> bool:
    return isinstance(value, str) and not re.search("[\0\ud800-\udfff]", value)


def _texts(entry: Mapping[str, object], key: str, name_pattern: str) -> dict[str, str]:
    values = entry.get(key, {})
    if not isinstance(values, dict) or not all(
        re.fullmatch(name_pattern, name, re.A) and _is_text(text) for name, text in values.items()
    ):
        raise ValueError(f"{key} must map plain names to strings")
    return values
