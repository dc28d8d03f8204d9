"""What Gemini CLI prints."""

import re
from collections.abc import Iterable, Sequence

from gsd_git.agents.outages import error_line
from gsd_git.agents.runtime import Report, Runtime
from gsd_git.agents.streams.events import (
    event_in,
    events_of,
    inner,
    last_event,
    lasting_errors,
    tool_call,
    total,
)
from gsd_git.wording import one_line

_REFUSALS = ("policy_violation", "tool_not_registered")
_GAVE_UP = "\nError when talking to Gemini API"


class GeminiStream(Runtime):
    def describe(self, line: str) -> str | None:
        event = event_in(line)
        if not event:
            return line
        if event["type"] == "tool_use":
            return tool_call(event.get("tool_name"), inner(event, "parameters"))
        if event["type"] == "error":
            return str(event.get("message"))
        if error := inner(event, "error").get("message"):
            return f"  failed: {one_line(str(error), 400)}"
        return str(event.get("content")) if event.get("role") == "assistant" else None

    def retrying_after(self, line: str, error: str) -> str:
        if found := re.match(r"Attempt \d+ failed(?: with status \d+)?", line):
            return found[0]
        return "" if event_in(line) else error

    def report(self, lines: Iterable[str]) -> Report:
        lines = list(lines)
        calls = {event.get("tool_id"): event for event in events_of(lines, "tool_use")}
        refused = []
        mcp_calls = []
        for event in events_of(lines, "tool_result"):
            call = calls.get(event.get("tool_id"), {})
            tool = call.get("tool_name")
            failure = inner(event, "error")
            if failure.get("type") in _REFUSALS:
                refused.append(tool_call(tool, inner(call, "parameters")))
            if str(tool).startswith("mcp_"):
                mcp_calls.append((tool, failure.get("message")))
        result = last_event(lines, "result")
        error = inner(result, "error").get("message")
        if not error and result.get("status") == "error":
            error = last_event(lines, "error").get("message") or "no reason given"
        return Report(
            error=error_line(error, _status(lines)) if error else None,
            refused=refused,
            tokens=total(inner(result, "stats"), "total_tokens") or None,
            tool_errors=lasting_errors(mcp_calls),
        )


def _status(lines: Sequence[str]) -> str | None:
    """Its events leave that out, but it prints the whole error beside them."""
    _, gave_up, printed = "\n".join(["", *lines]).rpartition(_GAVE_UP)
    found = re.search(r"^  status: (\d{3})\b", printed, re.M)
    return found[1] if gave_up and found else None
