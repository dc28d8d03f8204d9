"""What a tool call is about. Each agent says so in a way of its own."""

import re
import shlex
from collections.abc import Iterable

from gsd_git.agents.streams.events import Json, inner, text_of

_PATH_KEY = re.compile(r"(?i).*path|file|filename|source|destination")
_FOLDER_KEYS = ("cwd", "workdir", "directory", "dir_path")


def objects(values: Json, name: str) -> list[Json]:
    found = values.get(name)
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []


def merged(call: Json, update: Json) -> Json:
    """A request for permission may leave out, or leave empty, what an update has said."""
    arguments = inner(call, "rawInput") | inner(update, "rawInput")
    return call | {key: value for key, value in update.items() if value} | {"rawInput": arguments}


def command_of(call: Json) -> str:
    arguments = inner(call, "rawInput")
    command = arguments.get("command") or arguments.get("cmd")
    if isinstance(command, list):
        return shlex.join(map(str, command))
    if command and isinstance(more := arguments.get("args"), list):
        return f"{command} {shlex.join(map(str, more))}"
    # Gemini CLI gives no arguments.
    is_in_title = call.get("kind") == "execute" and not arguments
    return str(command or (call.get("title", "") if is_in_title else ""))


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


def output_of(call: Json) -> str:
    return text_of([inner(each, "content") for each in objects(call, "content")]).strip()


def is_of_server(call: Json, servers: Iterable[str]) -> bool:
    """Whether it calls a tool of one of these MCP servers."""
    names = (call.get("name"), call.get("title"), inner(call, "_meta").get("toolName"))
    forms = r"mcp__{0}__\S+|{0}_[\w-]+|\S+ \({0} MCP Server\)"
    patterns = [forms.format(re.escape(server)) for server in servers]
    return any(re.fullmatch(pattern, str(name)) for pattern in patterns for name in names)
