"""Qwen Code."""

import json
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from itertools import dropwhile

from gsd_git.agents import access, own_settings
from gsd_git.agents.own_settings import Settings, listed, merged, read, table
from gsd_git.agents.runtime import Launch
from gsd_git.agents.runtimes import common
from gsd_git.agents.streams.qwen import QwenStream
from gsd_git.model import WEB
from gsd_git.patterns import regex

_PIECE = regex(r"""(?s)(?>'[^']*'|"(?>[^"\\]|\\.)*+"|\\.|[<>]&|&>|[^;&|\n])++""")
_KEYWORDS = ("if", "then", "elif", "else", "while", "until", "do", "!", "(", "{")
_SHELL_RULE = regex(r"(?:Bash|Shell|run_shell_command)\(")


class Qwen(QwenStream):
    name = program = "qwen"
    mcp_settings = ("tools", "cwd")

    def environment(self, launch: Launch) -> dict[str, str]:
        own = [read(file) for file in own_settings.qwen(own_settings.project_folders(launch))]
        system = read(own_settings.qwen_system())
        permissions = {
            "allow": [*listed([system], "permissions", "allow"), *_allowed(launch)],
            "ask": listed(own, "permissions", "ask"),
            "deny": _denied(launch, listed(own, "permissions", "deny")),
        }
        return {
            **system_settings(launch, own, permissions),
            # Otherwise it sleeps through a limit without a word.
            **({} if launch.is_interview else {"QWEN_CODE_UNATTENDED_RETRY": "1"}),
        }

    def _options(self, launch: Launch) -> list[str]:
        return [
            "--approval-mode",
            "yolo" if launch.full_access else "auto-edit",
            *common.own_model(launch),
        ]

    def command(self, launch: Launch) -> list[str]:
        return [self.program, "-o", "stream-json", *self._options(launch)]

    def interview(self, launch: Launch) -> list[str]:
        readable = f"--include-directories={launch.scratch}"
        return [self.program, *self._options(launch), readable, "-i", common.opening_words(launch)]


def system_settings(launch: Launch, own: list[Settings], permissions: Settings) -> dict[str, str]:
    """Gives the variables that name them. Only there does a server outrank `.mcp.json`."""
    own_servers = (table(settings, "mcpServers") for settings in own)
    servers = common.with_own_limits(launch.mcp, own_servers).entries("httpUrl")
    excluded = [*listed(own, "mcp", "excluded"), *launch.mcp.off]
    ours = {"mcpServers": servers, "mcp": {"excluded": excluded}, "permissions": permissions}
    settings = launch.scratch / "qwen-settings.json"
    settings.write_text(json.dumps(merged([read(own_settings.qwen_system()), ours])))
    return {
        "QWEN_CODE_SYSTEM_SETTINGS_PATH": str(settings),
        # It would look for these beside our file.
        "QWEN_CODE_SYSTEM_DEFAULTS_PATH": str(own_settings.qwen_defaults()),
    }


def _allowed(launch: Launch) -> list[str]:
    pieces = (piece for command in access.exact_commands(launch) for piece in _pieces(command))
    # It drops a variable from the command, so the path comes straight after the colon.
    patterns = [each.replace("$GSD_PORT", "/") for each in access.command_patterns(launch)]
    # Unattended, it turns its shell off unless a rule names the tool by this very name.
    allow = [f"run_shell_command({pattern})" for pattern in dict.fromkeys([*patterns, *pieces])]
    allow += [f"Read(//{_pattern(str(folder))}/**)" for folder in launch.readable]
    if WEB in launch.tools:
        allow += ["web_fetch", "web_search"]
    return allow + [f"mcp__{server.name}" for server in launch.mcp.servers]


def _pattern(path: str) -> str:
    return re.sub(r"[^\w/.-]", "?", path[1:])


def _pieces(script: str) -> Iterator[str]:
    """It cuts a script at each operator, even within an `if`, and matches each piece by itself.

    Before that it drops quotes and assignments, rewrites variables and globs, and spaces brackets.
    """
    for piece in _PIECE.findall(script):
        lexer = shlex.shlex(piece, posix=True, punctuation_chars=True)
        lexer.whitespace_split, lexer.commenters = True, ""
        with suppress(ValueError):
            words = dropwhile(re.compile(r"\w+=").match, lexer)
            pattern = " ".join("*" if re.search(r"[*?]|\$[^ ]", word) else word for word in words)
            if pattern[:1] not in ("", "*"):  # Either would allow everything.
                yield pattern


def _denied(launch: Launch, own: list[str]) -> list[str]:
    deny = [*own, "run_shell_command(git push *)"]
    if launch.full_access:
        return deny
    # It would not see that the person's rule for `make` is about our piece `then make` too.
    starts = dict.fromkeys(rule.partition("(")[2].partition(" ")[0] for rule in _allowed(launch))
    shell = [rule.partition("(")[2] for rule in own if _SHELL_RULE.match(rule)]
    deny += [f"Bash({word} {rest}" for word in _KEYWORDS if word in starts for rest in shell]
    # It holds `rm`, `mv`, redirections and the like to its rules for edits.
    writable = (*map(str, access.own_folders(launch)), "/dev", *access.temporary_paths(launch))
    paths = map(_pattern, writable)
    return [*deny, f"Edit(//!({'|'.join(f'{path}|{path}/**/*' for path in paths)}))"]
