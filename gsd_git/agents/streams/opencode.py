"""What OpenCode prints."""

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
    tool_call,
    total,
)
from gsd_git.patterns import regex
from gsd_git.wording import one_line

_LOGGED = regex(r"timestamp=\S+ level=")
# A request, or its failure. Small ones are for titles, and nothing waits for them.
_REQUEST = regex(
    r'timestamp=\S+ level=\w+ run=\S+ message=(?:stream|"stream error") .*? small=false\b'
    r'(?:.*? error[.\w]*="?(?:AI_\w+: )?((?:[^"\\]|\\.)+))?'
)


class OpenCodeStream(Runtime):
    # It logs each new request, so a longer silence is a sleep for as long as the provider asked.
    patience = 75

    def describe(self, line: str) -> str | None:
        event = event_in(line)
        if not event:
            return None if _LOGGED.match(line) else line
        if event["type"] == "error":
            return _error(event)
        part = inner(event, "part")
        if event["type"] != "tool_use":
            return str(part["text"]) if part.get("text") else None
        state = inner(part, "state")
        failure = state.get("error")
        if not failure and inner(state, "metadata").get("exit"):
            failure = state.get("output")
        call = tool_call(part.get("tool"), inner(state, "input"))
        return f"{call}\n  failed: {one_line(str(failure), 400)}" if failure else call

    def retrying_after(self, line: str, error: str) -> str:
        """Its events say nothing of that, but its log does."""
        if request := _REQUEST.match(line):
            return request[1] or ""
        return "" if event_in(line) else error

    def report(self, lines: Iterable[str]) -> Report:
        lines = list(lines)
        steps = [inner(event, "part") for event in events_of(lines, "step_finish")]
        costs = [step["cost"] for step in steps if isinstance(step.get("cost"), int | float)]
        refused = []
        mcp_calls = []
        for event in events_of(lines, "tool_use"):
            tool = inner(event, "part").get("tool")
            state = inner(event, "part", "state")
            if "rule which prevents" in str(state.get("error")):
                refused.append(tool_call(tool, inner(state, "input")))
            # It names a server's tool `server_tool`.
            if "_" in str(tool) and tool != "apply_patch":
                mcp_calls.append((tool, state.get("error")))
        failure = last_event(lines, "error")
        return Report(
            error=_error(failure) if failure else None,
            refused=refused,
            cost_usd=sum(costs) or None,
            tokens=sum(map(_tokens, steps)) or None,
            tool_errors=lasting_errors(mcp_calls),
        )


def _tokens(step: Json) -> int:
    cached = total(inner(step, "tokens", "cache"), "read", "write")
    return total(inner(step, "tokens"), "input", "output", "reasoning") + cached


def _error(event: Json) -> str:
    data = inner(event, "error", "data")
    error = error_line(
        data.get("message") or inner(event, "error").get("name"), data.get("statusCode")
    )
    delay = str(inner(data, "responseHeaders").get("retry-after"))
    return f"{error}; retry after {delay} s" if delay.isdecimal() else error
