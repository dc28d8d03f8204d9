"""Reading `.mcp.json`. Nothing here starts a server, and no message quotes a value."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote

from gsd_git.errors import InputError
from gsd_git.planning import json_file
from gsd_git.planning.files import DiskFiles, read_text
from gsd_git.project.mcp import FILE
from gsd_git.project.mcp.secrets import is_secret, secrets_in
from gsd_git.wording import one_line

_VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")


@dataclass(frozen=True)
class Server:
    name: str
    # stdio, http or sse
    transport: str
    command: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    url: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)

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
        return self.mapped(_expanded)

    @property
    def unset(self) -> list[str]:
        """The variables that have neither a value nor a default."""
        found = (match for value in self.values() for match in _VARIABLE.finditer(value))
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
            try:
                server = _server(name, entry)
                if any(server.name == other.name for other in self.servers):
                    raise ValueError(f"agents would call it {server.name}, as they do another")
                self.servers.append(server)
            except ValueError as error:
                self.problems.append(f"{FILE}: {one_line(name, 60)}: {error}")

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


def _server(name: str, entry: object) -> Server:
    # It becomes part of tool names and of settings' keys, where only these characters are safe.
    name = re.sub(r"[^\w-]", "_", name, flags=re.A)[:64] or "_"
    if not isinstance(entry, dict):
        raise ValueError("it must be an object")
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
    return Server(name, transport, [entry["command"], *args], _texts(entry, "env", r"[A-Za-z_]\w*"))


def _is_text(value: object) -> bool:
    return isinstance(value, str) and not re.search("[\0\ud800-\udfff]", value)


def _texts(entry: Mapping[str, object], key: str, name_pattern: str) -> dict[str, str]:
    values = entry.get(key, {})
    if not isinstance(values, dict) or not all(
        re.fullmatch(name_pattern, name, re.A) and _is_text(text) for name, text in values.items()
    ):
        raise ValueError(f"{key} must map plain names to strings")
    return values
