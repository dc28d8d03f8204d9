"""What an agent says as it works: written to the log as plain text, and summed up in a report."""

import math
from pathlib import Path

from gsd_git.agents.acp import calls
from gsd_git.agents.runtime import Launch, Report
from gsd_git.agents.streams.events import Json, inner, lasting_errors, total
from gsd_git.wording import one_line


class Transcript:
    def __init__(self, log: Path, launch: Launch) -> None:
        self._log, self._worktree = log, launch.worktree
        self._servers = [server.name for server in launch.mcp.servers]
        self._is_mid_line = False
        # By id. Calls that have ended are dropped, since they hold whole files.
        self._calls: dict[str, Json] = {}
        self._shown: set[str] = set()
        self._refused: dict[str, str] = {}
        self._mcp_calls: dict[str, str | None] = {}
        # The session's total, by currency.
        self._costs: dict[str, float] = {}
        # Agents count tokens in up to three ways, and some of the counts are partial.
        self._tokens = {"by request": 0, "by turn": 0, "by session": 0}
        self.servers_left_out: list[str] = []
        # It has given up a call that was refused, and has said nothing since.
        self.stands_at_refusal = False

    def write(self, text: str) -> None:
        if text:
            self._is_mid_line = not text.endswith("\n")
            with self._log.open("ab") as file:
                file.write(text.encode(errors="replace"))

    def say(self, line: str) -> None:
        self.write("\n" * self._is_mid_line + line + "\n")

    def take(self, update: Json) -> None:
        kind = update.get("sessionUpdate")
        # Qwen Code's own way.
        self._tokens["by request"] += total(inner(update, "_meta", "usage"), "totalTokens")
        if kind in ("agent_message_chunk", "agent_thought_chunk"):
            if text := str(inner(update, "content").get("text") or ""):
                self.stands_at_refusal = False
                self.write(text)
        elif kind in ("tool_call", "tool_call_update"):
            self._take_call(self.call_with(update))
        elif kind == "usage_update":
            so_far = total(inner(update, "cumulativeUsage"), "totalTokens")
            self._tokens["by session"] = so_far or self._tokens["by session"]
            cost = inner(update, "cost")
            if isinstance(amount := cost.get("amount"), int | float) and 0 <= amount < math.inf:
                self._costs[str(cost.get("currency")).upper()] = amount

    def call_with(self, update: Json) -> Json:
        """All that is known of the call."""
        id = str(update.get("toolCallId"))
        self._calls[id] = calls.merged(self._calls.get(id, {}), update)
        return self._calls[id]

    def _take_call(self, call: Json) -> None:
        id, status = str(call.get("toolCallId")), call.get("status")
        has_ended = status in ("completed", "failed")
        if id in self._refused:
            self.stands_at_refusal = status == "failed"
        elif has_ended or status == "in_progress":
            self.show(call)
        if not has_ended:
            return
        del self._calls[id]
        if id not in self._refused:
            error = one_line(calls.output_of(call), 400) if status == "failed" else None
            if error is not None:
                self.say(f"  failed: {error}")
            if calls.is_of_server(call, self._servers):
                self._mcp_calls[self._title(call)] = error

    def show(self, call: Json) -> None:
        id = str(call.get("toolCallId"))
        if id not in self._shown:
            self._shown.add(id)
            self.say(self._title(call))

    def refuse(self, call: Json, cause: str = "") -> None:
        because = cause and f" ({cause})"
        self._refused[str(call.get("toolCallId"))] = self._title(call) + because
        self.say(f"  refused{because}")

    def end_turn(self, answer: Json) -> None:
        self._tokens["by turn"] += total(inner(answer, "usage"), "totalTokens")
        self.write("\n" * self._is_mid_line)
        if (reason := answer.get("stopReason")) != "end_turn":
            self.say(one_line(f"Its turn ended: {reason}"))
        for currency, amount in self._costs.items():
            if currency != "USD":
                self.say(one_line(f"It cost {amount} {currency}, which the budget does not count."))

    def report(self, error: str | None) -> Report:
        return Report(
            error=error,
            refused=list(self._refused.values()),
            cost_usd=self._costs.get("USD") or None,
            tokens=max(self._tokens.values()) or None,
            tool_errors=[*self.servers_left_out, *lasting_errors(self._mcp_calls.items())],
        )

    def _title(self, call: Json) -> str:
        # Qwen Code's title for an MCP tool is only its arguments.
        name = call.get("kind") == "other" and inner(call, "_meta").get("toolName")
        title = calls.command_of(call) or str(name or call.get("title") or "a tool")
        path = next(iter(calls.paths_of(call)), "")
        is_named = call.get("kind") == "execute" or path.rpartition("/")[2] in title
        return one_line(
            (title if is_named else f"{title} {path}").replace(f"{self._worktree}/", "")
        )
