"""What Claude Code prints."""

from collections.abc import Iterable, Iterator

from gsd_git.agents.outages import error_line
from gsd_git.agents.runtime import Report, Runtime
from gsd_git.agents.streams.events import (
    Json,
    event_in,
    inner,
    last_event,
    lasting_errors,
    text_of,
    tool_call,
    total,
)
from gsd_git.wording import one_line


class ClaudeStream(Runtime):
    """A program whose output is Claude Code's `stream-json`."""

    _token_kinds: tuple[str, ...] = ("input_tokens", "output_tokens")

    def describe(self, line: str) -> str | None:
        event = event_in(line)
        if not event:
            return line
        if event.get("subtype") == "api_retry":
            return _retry(event)
        if event["type"] == "result":
            return _error(event)
        descriptions = [_describe_block(block) for block in _blocks(event)]
        return "\n".join(text for text in descriptions if text) or None

    def retrying_after(self, line: str, error: str) -> str:
        event = event_in(line)
        if event.get("subtype") == "api_retry":
            return _retry(event)
        if event.get("subtype") == "thinking_tokens":  # It has got through.
            return ""
        return error if event.get("type") in (None, "system", "rate_limit_event") else ""

    def report(self, lines: Iterable[str]) -> Report:
        lines = list(lines)
        result = last_event(lines, "result")
        refused = [
            tool_call(denial.get("tool_name"), inner(denial, "tool_input"))
            for denial in result.get("permission_denials") or ()
            if isinstance(denial, dict)
        ]
        cost = result.get("total_cost_usd")
        error, limit = _error(result), _limit_reached(lines)
        if limit and not result:
            error = "the usage limit is reached"
        resets_at = limit.get("resetsAt")
        return Report(
            error=error,
            refused=refused,
            cost_usd=cost if isinstance(cost, int | float) else None,
            tokens=total(inner(result, "usage"), *self._token_kinds) or None,
            resets_at=resets_at if isinstance(resets_at, int | float) else None,
            tool_errors=lasting_errors(_mcp_calls(map(event_in, lines))),
        )


def _blocks(event: Json) -> list[Json]:
    content = inner(event, "message").get("content")
    if not isinstance(content, list):
        return []
    return [block for block in content if isinstance(block, dict)]


def _mcp_calls(events: Iterable[Json]) -> Iterator[tuple[object, object]]:
    names: dict[str, str] = {}
    for event in events:
        for server in event.get("mcp_servers") or ():
            if isinstance(server, dict) and server.get("status") == "failed":
                yield str(server.get("name")), "the server did not start"
        for block in _blocks(event):
            if str(block.get("name")).startswith("mcp__"):
                names[str(block.get("id"))] = block["name"]
            elif name := names.get(str(block.get("tool_use_id"))):
                yield name, text_of(block.get("content")) if block.get("is_error") else None


def _error(result: Json) -> str | None:
    # `subtype` says success even when the API failed.
    said = result.get("result")
    if not result.get("is_error"):
        # Some releases of Qwen Code give the error as their answer, and exit with 0.
        return error_line(said) if str(said).startswith("[API Error: ") else None
    errors = text_of(result.get("errors") or [])
    if str(result.get("subtype")).startswith("error_max_"):  # `said` would be the model's words.
        return error_line(errors or result["subtype"])
    cause = inner(result, "error").get("message") or said or errors
    cause = cause or result.get("subtype") or "no reason given"
    return error_line(cause, result.get("api_error_status"))


def _retry(event: Json) -> str:
    status = event.get("error_status")
    cause = f"the API answered with status {status}" if status else "cannot connect to the API"
    delay = event.get("retry_delay_ms")
    seconds = delay / 1000 if isinstance(delay, int | float) else 0
    return f"{cause}; retrying in {seconds:.0f} s"


def _limit_reached(lines: Iterable[str]) -> Json:
    """The same event also tells of one that is only near, or that extra usage covers."""
    limit = inner(last_event(lines, "rate_limit_event"), "rate_limit_info")
    return limit if limit.get("status") == "rejected" and not limit.get("isUsingOverage") else {}


def _describe_block(block: Json) -> str | None:
    if block.get("type") == "tool_use":
        return tool_call(block.get("name"), inner(block, "input"))
    if block.get("type") == "tool_result" and block.get("is_error"):
        return f"  failed: {one_line(str(block.get('content')), 400)}"
    return str(block.get("text") or "")
