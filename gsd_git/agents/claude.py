"""Claude Code, headless."""

import json
import re
import shlex
from collections.abc import Iterable, Iterator
from typing import Any

from gsd_git.agents.runtime import Launch, Report, Runtime
from gsd_git.wording import one_line

# Allowing one of these with any arguments would allow everything, or reach other machines.
_EXACT_ONLY = frozenset(
    ("bash", "curl", "docker", "env", "eval", "rm", "scp", "sh", "ssh", "sudo", "wget", "xargs")
)
_PROGRAM = re.compile(r"[\w./+-]+")
_ASSIGNMENT = re.compile(r"\w+=")


class Claude(Runtime):
    name = "claude"
    program = "claude"

    def command(self, launch: Launch) -> list[str]:
        # The rules come from plan text, so they go in a file and not on the command line.
        settings = launch.scratch / "claude-settings.json"
        allowed = dict.fromkeys(("Bash(git *)", *_rules(launch.commands)))
        permissions = {"allow": list(allowed), "deny": ["Bash(git push)", "Bash(git push *)"]}
        settings.write_text(json.dumps({"permissions": permissions}, indent=1))
        return [
            *(self.program, "-p", "--output-format", "stream-json", "--verbose"),
            *("--permission-mode", "acceptEdits", "--settings", str(settings)),
            *([f"--model={launch.model}"] if launch.model else []),
        ]

    def describe(self, line: str) -> str | None:
        event = _event(line)
        if not event:
            return line
        if event.get("subtype") == "api_retry":
            return f"the API answered {event.get('error_status')}; trying again"
        if event["type"] == "result":
            return str(event.get("result")) if event.get("is_error") else None
        content = _field(event, "message").get("content")
        blocks = [b for b in content if isinstance(b, dict)] if isinstance(content, list) else []
        return "\n".join(filter(None, map(_describe_block, blocks))) or None

    def report(self, lines: Iterable[str]) -> Report:
        results = [event for event in map(_event, lines) if event.get("type") == "result"]
        if not results:
            return Report()
        result = results[-1]
        # `subtype` says success even when the API failed.
        error = result.get("is_error") and one_line(str(result.get("result") or "no reason given"))
        denials = (d for d in result.get("permission_denials") or () if isinstance(d, dict))
        cost = result.get("total_cost_usd")
        return Report(
            error or None,
            [_call(denial.get("tool_name"), _field(denial, "tool_input")) for denial in denials],
            cost if isinstance(cost, int | float) else None,
        )


def _rules(commands: Iterable[str]) -> Iterator[str]:
    for words in (words for command in commands for words in _simple_commands(command)):
        program = next((word for word in words if not _ASSIGNMENT.match(word)), "")
        if program.rpartition("/")[2] in _EXACT_ONLY:
            yield f"Bash({shlex.join(words)})"
        elif _PROGRAM.fullmatch(program):
            yield f"Bash({shlex.join(words[: words.index(program) + 1])} *)"


def _simple_commands(script: str) -> Iterator[list[str]]:
    lexer = shlex.shlex(script, posix=True, punctuation_chars=True)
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


def _event(line: str) -> dict[str, Any]:
    try:
        event = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return event if isinstance(event, dict) and "type" in event else {}


def _field(values: dict[str, Any], name: str) -> dict[str, Any]:
    value = values.get(name)
    return value if isinstance(value, dict) else {}


def _describe_block(block: dict[str, Any]) -> str | None:
    if block.get("type") == "tool_use":
        return _call(block.get("name"), _field(block, "input"))
    if block.get("type") == "tool_result" and block.get("is_error"):
        return f"  failed: {one_line(str(block.get('content')), 400)}"
    return str(block.get("text") or "")


def _call(tool: object, arguments: dict[str, Any]) -> str:
    subject = next(
        (arguments[k] for k in ("command", "file_path", "pattern") if k in arguments), ""
    )
    return one_line(f"{tool} {subject}")
