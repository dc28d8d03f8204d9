"""What Qwen Code prints: Claude Code's events, and notices of its own between them."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from gsd_git.agents.streams.claude import ClaudeStream
from gsd_git.agents.streams.events import event_in, inner, last_event
from gsd_git.patterns import regex
from gsd_git.store import logs

_RETRY = regex(r"(?:\[qwen-code\] (?=Waiting for API)|Retrying in \d+s \(attempt \S+\): )(.+)")


class QwenStream(ClaudeStream):
    def retrying_after(self, line: str, error: str) -> str:
        found = _RETRY.match(line)
        return found[1] if found else super().retrying_after(line, error)

    def unprinted_error(self, lines: Sequence[str]) -> str | None:
        """It is silent about short waits, and words every long one as a lack of capacity."""
        session = last_event(lines, "system").get("session_id")
        with suppress(OSError, ValueError):
            for file in Path.home().glob(f".qwen/projects/*/chats/{session}.jsonl"):
                last = inner(event_in(logs.tail(file)[-1]), "systemPayload", "uiEvent")
                if last.get("event.name") == "qwen-code.api_error":
                    return str(last.get("error_message"))
        return None
