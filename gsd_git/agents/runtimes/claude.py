"""Claude Code."""

import json
from collections.abc import Iterable, Iterator

from gsd_git.agents.runtime import Launch, Report, Runtime
from gsd_git.agents.runtimes import common
from gsd_git.agents.runtimes.common import Json, event_in, events_of, inner, tool_call, total
from gsd_git.model import WEB
from gsd_git.wording import one_line


class ClaudeStream(Runtime):
    """A program whose output is Claude Code's `stream-json`."""

    def describe(self, line: str) -> str | None:
        event = event_in(line)
        if not event:
            return line
        if event.get("subtype") == "api_retry":
            return f"the API answered {event.get('error_status')}; trying again"
        if event["type"] == "result":
            return _error(event)
        return "\n".join(filter(None, map(_describe_block, _blocks(event)))) or None

    def report(self, lines: Iterable[str]) -> Report:
        lines = list(lines)
        result = next(reversed(events_of(lines, "result")), {})
        denials = (d for d in result.get("permission_denials") or () if isinstance(d, dict))
        cost = result.get("total_cost_usd")
        return Report(
            _error(result),
            [tool_call(denial.get("tool_name"), inner(denial, "tool_input")) for denial in denials],
            cost if isinstance(cost, int | float) else None,
            total(inner(result, "usage"), "input_tokens", "output_tokens") or None,
            common.lasting_errors(_mcp_calls(map(event_in, lines))),
        )


class Claude(ClaudeStream):
    name = program = "claude"

    def _options(self, launch: Launch) -> list[str]:
        commands = common.allowed_commands(launch).items()
        allow = (
            ["Bash"] if launch.full_access else [f"Bash({c}{' *' * more})" for c, more in commands]
        )
        allow += [f"mcp__{server.name}" for server in launch.mcp.servers]
        deny = ["Bash(git push)", "Bash(git push *)"]
        (allow if WEB in launch.tools or launch.full_access else deny).extend(
            ("WebSearch", "WebFetch")
        )
        # The rules come from plan text, so they go in a file and not on the command line.
        settings = launch.scratch / "claude-settings.json"
        settings.write_text(json.dumps({"permissions": {"allow": allow, "deny": deny}}, indent=1))
        model = [f"--model={launch.model}"] if launch.model else []
        return [
            "--permission-mode",
            "acceptEdits",
            "--settings",
            str(settings),
            *model,
            *common.mcp_option(launch),
        ]

    def command(self, launch: Launch) -> list[str]:
        return [
            self.program,
            "-p",
            "--output-format",
            "stream-json",
            "--verbose",
            *self._options(launch),
        ]

    def interview(self, launch: Launch) -> list[str]:
        words = common.opening_words(launch)
        return [self.program, words, *self._options(launch), f"--add-dir={launch.scratch}"]


def _blocks(event: Json) -> list[Json]:
    content = inner(event, "message").get("content")
    return [b for b in content if isinstance(b, dict)] if isinstance(content, list) else []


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
                yield name, block.get("is_error") and common.text_of(block.get("content"))


def _error(result: Json) -> str | None:
    # `subtype` says success even when the API failed.
    if not result.get("is_error"):
        return None
    cause = inner(result, "error").get("message") or result.get("result") or "no reason given"
    status = result.get("api_error_status")
    return one_line(f"{cause} (HTTP {status})" if status else str(cause))


def _describe_block(block: Json) -> str | None:
    if block.get("type") == "tool_use":
        return tool_call(block.get("name"), inner(block, "input"))
    if block.get("type") == "tool_result" and block.get("is_error"):
        return f"  failed: {one_line(str(block.get('content')), 400)}"
    return str(block.get("text") or "")
