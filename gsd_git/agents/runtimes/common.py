"""What the agent programs share: JSON events, and lists of allowed commands."""

import json
import re
import shlex
from collections.abc import Iterable, Iterator
from typing import Any

from gsd_git.agents.role import TIERS
from gsd_git.agents.runtime import Launch
from gsd_git.model import SHELL
from gsd_git.planning.shell_text import NotShell, parse
from gsd_git.wording import one_line

# Allowing one of these with any arguments would allow everything, or reach other machines.
_EXACT_ONLY = frozenset(
    ("bash", "curl", "docker", "env", "eval", "rm", "scp", "sh", "ssh", "sudo", "wget", "xargs")
)
_PROGRAM = re.compile(r"[\w./+-]+")
_ASSIGNMENT = re.compile(r"\w+=")

Json = dict[str, Any]


def allowed_commands(launch: Launch) -> dict[str, bool]:
    """Each command that the agent may run, with whether more arguments may follow."""
    allowed = {"git": True}
    scripts = launch.commands if SHELL in launch.tools else ()
    commands = [words for script in scripts for words in _simple_commands(script)]
    for words in commands:
        program = next((word for word in words if not _ASSIGNMENT.match(word)), "")
        if program.rpartition("/")[2] in _EXACT_ONLY:
            allowed[shlex.join(words)] = False
        elif _PROGRAM.fullmatch(program):
            allowed[shlex.join(words[: words.index(program) + 1])] = True
    return allowed


def command_patterns(launch: Launch) -> list[str]:
    """The allowed commands, with ` *` after those that take more arguments."""
    commands = allowed_commands(launch).items()
    return [f"{command} *" if takes_more else command for command, takes_more in commands]


def _simple_commands(script: str) -> Iterator[list[str]]:
    try:
        lines = [script[pipeline.start : pipeline.end] for pipeline in parse(script)]
    except NotShell:
        lines = [script]
    for line in lines:
        yield from _split(line)


def _split(line: str) -> Iterator[list[str]]:
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words: list[str] = []
    try:
        for word in lexer:
            if word.strip("&|;()"):
                words.append(word)
            else:
                yield words
                words = []
    except ValueError:
        pass  # An unclosed quote: this line was prose.
    yield words


def own_model(launch: Launch) -> list[str]:
    """The profiles' tiers are Claude's, so others get only a model that was named outright."""
    return [f"--model={launch.model}"] if launch.model and launch.model not in TIERS else []


def mcp_option(launch: Launch) -> list[str]:
    return [f"--mcp-config={launch.mcp_file()}"] if launch.mcp.servers else []


def opening_words(launch: Launch) -> str:
    """An interactive agent keeps its stdin for the person, so its prompt is a file."""
    return f"Read {launch.prompt} and do what it says."


def event_in(line: str) -> Json:
    try:
        event = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return event if isinstance(event, dict) and "type" in event else {}


def events_of(lines: Iterable[str], kind: str) -> list[Json]:
    return [event for event in map(event_in, lines) if event.get("type") == kind]


def last_event(lines: Iterable[str], kind: str) -> Json:
    """Empty if there is none."""
    events = events_of(lines, kind)
    return events[-1] if events else {}


def inner(values: Json, *names: str) -> Json:
    for name in names:
        found = values.get(name)
        values = found if isinstance(found, dict) else {}
    return values


def total(values: Json, *names: str) -> int:
    return sum(number for name in names if isinstance(number := values.get(name), int))


def tool_call(tool: object, arguments: Json) -> str:
    keys = ("command", "file_path", "filePath", "pattern", "url")
    subject = next((arguments[key] for key in keys if key in arguments), "")
    return one_line(f"{tool} {subject}")


def lasting_errors(calls: Iterable[tuple[object, object]]) -> list[str]:
    """From each call's tool and its error, if any. A later success of that tool clears it."""
    return [one_line(f"{tool}: {error}") for tool, error in dict(calls).items() if error]


def text_of(content: object) -> str:
    """A tool's result, which is text or a list of blocks."""
    blocks = content if isinstance(content, list) else [content]
    texts = (block.get("text", "") if isinstance(block, dict) else block for block in blocks)
    return " ".join(str(text) for text in texts)
