"""JSON events, one to a line."""

import json
from collections.abc import Iterable
from typing import Any

from gsd_git.wording import one_line

Json = dict[str, Any]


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
