"""What Codex prints."""

from collections.abc import Iterable

from gsd_git.agents.outages import error_line
from gsd_git.agents.runtime import Report, Runtime
from gsd_git.agents.streams.events import (
    Json,
    event_in,
    events_of,
    inner,
    last_event,
    lasting_errors,
    text_of,
    total,
)
from gsd_git.wording import one_line


class CodexStream(Runtime):
    def describe(self, line: str) -> str | None:
        event = event_in(line)
        if not event:
            return line
        item = inner(event, "item")
        if event["type"] == "item.started":
            if "tool" in item:
                return one_line(_tool_name(item))
            return f"$ {one_line(str(item['command']))}" if "command" in item else None
        if item.get("exit_code"):
            return f"  failed: {one_line(str(item.get('aggregated_output')), 400)}"
        said = item.get("text") or event.get("message") or inner(event, "error").get("message")
        return str(said) if said else None

    def retrying_after(self, line: str, error: str) -> str:
        event = event_in(line)
        if event.get("type") == "error" and str(event.get("message")).startswith("Reconnecting"):
            return str(event["message"])
        return "" if event else error

    def report(self, lines: Iterable[str]) -> Report:
        lines = list(lines)
        # Plain `error` events are also sent for retries that then succeed.
        failure = last_event(lines, "turn.failed")
        error = error_line(inner(failure, "error").get("message")) if failure else None
        usages = (inner(event, "usage") for event in events_of(lines, "turn.completed"))
        tokens = sum(total(usage, "input_tokens", "output_tokens") for usage in usages)
        items = (inner(event, "item") for event in events_of(lines, "item.completed"))
        calls = [(_tool_name(item), _tool_error(item)) for item in items if "tool" in item]
        return Report(error, tokens=tokens or None, tool_errors=lasting_errors(calls))


def _tool_name(item: Json) -> str:
    return f"{item.get('server')}.{item['tool']}"


def _tool_error(item: Json) -> str | None:
    said = inner(item, "error").get("message") or inner(item, "result").get("content")
    return text_of(said) if item.get("status") == "failed" else None
