"""What a tool call is about. Each agent says so in a way of its own."""

import json
import re
import shlex
from collections.abc import Iterable
from contextlib import suppress

from gsd_git.agents.streams.events import Json, inner, text_of
from gsd_git.patterns import regex

_PATH_KEY = regex(r"(?i).*path|file|filename|source|destination")
_FOLDER_KEYS = ("cwd", "workdir", "directory", "dir_path")


def objects(values: Json, name: str) -> list[Json]:
    found = values.get(name)
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []


def merged(call: Json, update: Json) -> Json:
    """A request for permission may leave out, or leave empty, what an update has said."""
    known = call | {key: value for key, value in update.items() if value}
    return known | {"rawInput": inner(call, "rawInput") | _arguments(known)}


def _arguments(call: Json) -> Json:
    """They may come as JSON in a string, or be only the command."""
    given = call.get("rawInput")
    if isinstance(given, str) and given.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):
            given = json.loads(given)
    if isinstance(given, dict):
        return given
    return {"command": given} if given and call.get("kind") == "execute" else {}


def command_of(call: Json) -> str:
    arguments = inner(call, "rawInput")
    command = arguments.get("command") or arguments.get("cmd")
    if isinstance(command, list):
        return shlex.join(map(str, command))
    if command and isinstance(more := arguments.get("args"), list):
        return f"{command} {shlex.join(map(str, more))}"
    if call.get("kind") != "execute":
        # A file tool's `command` is a word of its own, such as "view".
        return (
            "" if not command or (str(command).isidentifier() and paths_of(call)) else str(command)
        )
    # Gemini CLI gives no arguments.
    title = "" if arguments else str(call.get("title", ""))
    return str(command or re.sub(r"\ARun `([^`]*)`\Z", r"\1", title))


def folder_of(call: Json) -> str:
    """Where its command runs, if it says."""
    arguments = inner(call, "rawInput")
    named = [str(arguments[key]) for key in _FOLDER_KEYS if arguments.get(key)]
    in_words = re.match(r"\[in (.*?)\](?: |$)", output_of(call))
    return named[-1] if named else in_words[1] if in_words else ""


def paths_of(call: Json) -> list[str]:
    places = (*objects(call, "locations"), *objects(call, "content"), inner(call, "rawInput"))
    named = (value for each in places for key, value in each.items() if _PATH_KEY.fullmatch(key))
    return [path for path in named if path and isinstance(path, str)]


def searched_by(call: Json) -> list[str]:
    """What comes before the first wildcard of each of its patterns for file names."""
    is_for_text = str(call.get("title")).lower().startswith("grep")
    keys = ("glob", "include", *(() if is_for_text else ("pattern",)))
    patterns = filter(None, map(inner(call, "rawInput").get, keys))
    return [re.split(r"[*?[{]", str(pattern))[0] for pattern in patterns]


def output_of(call: Json) -> str:
    return text_of([inner(each, "content") for each in objects(call, "content")]).strip()


def is_of_server(call: Json, servers: Iterable[str]) -> bool:
    """Whether it calls a tool of one of these MCP servers."""
    names = (call.get("name"), call.get("title"), inner(call, "_meta").get("toolName"))
    forms = r"mcp__{0}__\S+|{0}_[\w-]+|\S+ \({0} MCP Server\)"
    patterns = [forms.format(re.escape(server)) for server in servers]
    return any(re.fullmatch(pattern, str(name)) for pattern in patterns for name in names)
