"""What an agent may run under limited access."""

import re
import shlex
from collections.abc import Iterator

from gsd_git.agents.runtime import Launch
from gsd_git.model import SHELL
from gsd_git.planning.shell_text import NotShell, parse

# Allowing one of these with any arguments would allow everything, or reach other machines.
_EXACT_ONLY = frozenset(
    ("bash", "curl", "docker", "env", "eval", "rm", "scp", "sh", "ssh", "sudo", "wget", "xargs")
)
_PROGRAM = re.compile(r"[\w./+-]+")
_ASSIGNMENT = re.compile(r"\w+=")


def allowed_commands(launch: Launch) -> dict[str, bool]:
    """Each command that the agent may run, with whether more arguments may follow."""
    allowed = {"git": True}
    scripts = launch.commands if SHELL in launch.tools else ()
    commands = [words for script in scripts for words in _simple_commands(script)]
    for words in commands:
        program = next((word for word in words if not _ASSIGNMENT.match(word)), "")
        if program.rpartition("/")[2] in _EXACT_ONLY:
            allowed[shlex.join(words)] = False
        elif _PROGRAM.fullmatch(program):
            allowed[shlex.join(words[: words.index(program) + 1])] = True
    return allowed


def command_patterns(launch: Launch) -> list[str]:
    """The allowed commands, with ` *` after those that take more arguments."""
    commands = allowed_commands(launch).items()
    return [f"{command} *" if takes_more else command for command, takes_more in commands]


def _simple_commands(script: str) -> Iterator[list[str]]:
    try:
        lines = [script[pipeline.start : pipeline.end] for pipeline in parse(script)]
    except NotShell:
        lines = [script]
    for line in lines:
        yield from _split(line)


def _split(line: str) -> Iterator[list[str]]:
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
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
