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
from gsd_git.wording import one_line

FILE = ".mcp.json"
_VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")
_SECRET_NAME = re.compile(
    r"(?i)(token|secret|passw(or)?d|[_-]pass|[_-]pat|credentials?|api.?key|[_-]key|^key|auth(orization)?|cookie)$"
)
_KNOWN_TOKEN = re.compile(
    r"\b(gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(live|test)_|xox[abeprs]-|AKIA|AIza|eyJ|npm_|hf_)[\w.+/-]{16,}"
)
_PASSWORD_IN_URL = re.compile(r"://[^/\s:@]*:([^/\s@]+)@")
_ASSIGNMENT = re.compile(r"(?<![\w-])([\w-]{1,60})(?:=|: )((?:Bearer |Basic )?[^\s&;]+)")
_PLACEHOLDER = re.compile(r"(?i)<.*>|your[_ -].*|x+|true|false|none|\d{1,5}|[~.]?/.*|\$\w+|")


@dataclass(frozen=True)
class Server:
    name: str
    # stdio, http or sse
    transport: str
    command: Sequence[str] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    url: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)

    def values(self) -> Iterator[tuple[str, str, str]]:
        """Each with where it stands, and the name that it goes by there."""
        for number, word in enumerate(self.command):
            flag = self.command[number - 1] if number > 1 else ""
            yield f"args[{number - 1}]" if number else "command", flag * flag.startswith("-"), word
        yield from ((f"env.{name}", name, value) for name, value in self.env.items())
        yield from ((f"headers.{name}", name, value) for name, value in self.headers.items())
        yield "url", "", self.url

    def mapped(self, change: Callable[[str], str]) -> "Server":
        return replace(
            self,
            command=list(map(change, self.command)),
            env={name: change(value) for name, value in self.env.items()},
            url=self.url and change(self.url),
            headers={name: change(value) for name, value in self.headers.items()},
        )

    def expanded(self) -> "Server":
        return self.mapped(
            lambda text: _VARIABLE.sub(lambda m: os.environ.get(m[1]) or m[2] or "", text)
        )

    @property
    def unset(self) -> list[str]:
        found = (match for *_, value in self.values() for match in _VARIABLE.finditer(value))
        return list(dict.fromkeys(m[1] for m in found if m[2] is None and m[1] not in os.environ))

    @property
    def literal_secrets(self) -> list[str]:
        """Where each stands. A variable's default is as literal as any."""
        bare = self.mapped(lambda text: _VARIABLE.sub(lambda match: match[2] or "", text))
        return [where for where, name, value in bare.values() if any(secrets_in(name, value))]

    @property
    def secrets(self) -> Iterator[str]:
        for *_, value in self.values():
            names = (match[1] for match in _VARIABLE.finditer(value))
            yield from (os.environ.get(name, "") for name in names if _SECRET_NAME.search(name))
        for _, name, value in self.expanded().values():
            yield from (
                form for secret in secrets_in(name, value) for form in (secret, unquote(secret))
            )


def secrets_in(name: str, value: str) -> Iterator[str]:
    named = [(name, value), *_ASSIGNMENT.findall(value)]
    found = [
        re.sub(r"(?i)^(bearer|basic|token)\b ?", "", v) for n, v in named if _SECRET_NAME.search(n)
    ]
    found += _PASSWORD_IN_URL.findall(value) + [match[0] for match in _KNOWN_TOKEN.finditer(value)]
    return (secret for secret in found if not _PLACEHOLDER.fullmatch(secret) and secret[0] != "-")


def read_servers(file: Path) -> tuple[list[Server], list[str]]:
    """The sound entries, and what is wrong with the others."""
    try:
        values = json_file.parse(read_text(DiskFiles(file.parent), file.name) or "{}", file.name)
    except InputError as error:
        return [], [error.message]
    entries = values.get("mcpServers", None if values else {})
    if not isinstance(entries, dict):
        return [], [f"{file.name}: it needs an object named mcpServers"]
    servers, problems = [], []
    for name, entry in entries.items():
        try:
            servers.append(_server(name, entry))
        except ValueError as error:
            problems.append(f"{file.name}: {one_line(name, 60)}: {error}")
    return servers, problems


def servers_of(top: Path, project_dir: str) -> tuple[list[Server], list[str]]:
    """From the checkout, where an ignored file is too, and where no agent has changed it."""
    own = top / project_dir / FILE
    return read_servers(own if own.exists() else top / FILE)


def _server(name: str, entry: object) -> Server:
    if not re.fullmatch(r"[\w-]{1,64}", name, re.A):
        raise ValueError("its name may have only letters, digits, `_` and `-`")
    if not isinstance(entry, dict):
        raise ValueError("it must be an object")
    transport = entry.get("type", "http" if "url" in entry else "stdio")
    transport = "http" if transport == "streamable-http" else transport
    if transport not in ("stdio", "http", "sse"):
        raise ValueError("type must be stdio, http or sse")
    args, url = entry.get("args", []), entry.get("url")
    if transport != "stdio":
        if not _is_text(url) or not re.match(r"https?://|\$\{", str(url)):
            raise ValueError("it needs a url that starts with http:// or https://")
        return Server(name, transport, url=str(url), headers=_texts(entry, "headers", r"[\w-]+"))
    if not _is_text(entry.get("command")) or not entry["command"]:
        raise ValueError("it needs a command, or else a url")
    if not isinstance(args, list) or not all(map(_is_text, args)):
        raise ValueError("args must be a list of strings")
    return Server(name, transport, [entry["command"], *args], _texts(entry, "env", r"[A-Za-z_]\w*"))


def _is_text(value: object) -> bool:
    return isinstance(value, str) and not re.search("[\0\ud800-\udfff]", value)


def _texts(entry: Mapping[str, object], key: str, names: str) -> dict[str, str]:
    values = entry.get(key, {})
    if not isinstance(values, dict) or not all(
        re.fullmatch(names, k, re.A) and _is_text(v) for k, v in values.items()
    ):
        raise ValueError(f"{key} must map plain names to strings")
    return values
