"""Telling what a shell command runs, where that is plain to see."""

import re
import shlex
from collections.abc import Sequence

from gsd_git.checks.detect import scripts
from gsd_git.patterns import regex

_MAX_LENGTH = 10_000
# These only prepare for the command that follows.
_PREPARATIONS = ("cd", "export", "unset", "set", "source", ".")
# These run the program that they are given, and exit as it does.
_LAUNCHER = regex(
    r"(python|pypy)[\d.]*|py|uvx?|poetry|pipenv|pipx|pdm|hatch|pixi|rye|conda|mamba|micromamba"
    r"|coverage|env|exec|time|timeout|nice|xvfb-run|dotenv|sh|bash|npx|bunx"
)
_SCRIPT_RUNNERS = ("npm", "pnpm", "yarn", "bun", "make", "just", "turbo", "cargo", "go", "dotnet")
_GATE_OF_TOOL = {
    **dict.fromkeys(("eslint", "oxlint", "biome", "stylelint", "ruff", "flake8", "pylint"), "lint"),
    **dict.fromkeys(("clippy", "vet", "golangci-lint", "rubocop", "shellcheck"), "lint"),
    **dict.fromkeys(("tsc", "vue-tsc", "svelte-check", "mypy", "pyright"), "typecheck"),
}


def as_one(commands: Sequence[str]) -> str:
    """One command that passes only if each does. No comment or `||` in one reaches another."""
    return commands[0] if len(commands) == 1 else " && ".join(map(_enclosed, commands))


def _enclosed(command: str) -> str:
    if "#" in command or "\n" in command:
        return f"sh -c {shlex.quote(command)}"
    return f"({command})" if re.search(r"[;|&]|\b(cd|exit|exec)\b", command) else command


def is_only_pytest(command: str) -> bool:
    """Whether an exit status of this command can only be pytest's."""
    words = _only_program(command)
    if not words or not (words[0] in ("pytest", "py.test") or _LAUNCHER.fullmatch(words[0])):
        return False
    for word in words:
        if word in ("pytest", "py.test", "-mpytest"):
            return True
        if word.endswith((".py", ".sh")):
            break
    return False


def name_of_gate(command: str) -> str | None:
    """None unless it runs one program, whose name or script says what it is."""
    words = _only_program(command)
    if "test" in words:  # As in `make lint test`.
        return None
    for word in words:
        if name := _GATE_OF_TOOL.get(word) or scripts.name_of_gate(word):
            return name
        is_on_the_way = word in (*_SCRIPT_RUNNERS, "run", "exec") or _LAUNCHER.fullmatch(word)
        if not is_on_the_way and not word.startswith("-"):
            break
    return None


def _only_program(command: str) -> list[str]:
    """Its words, without their folders. Empty if it runs several programs, or cannot be read."""
    programs = [words for words in _simple_commands(command) if words[0] not in _PREPARATIONS]
    if len(programs) != 1:
        return []
    words = programs[0]
    if len(words) == 3 and words[0] in ("sh", "bash") and re.fullmatch(r"-\w*c", words[1]):
        return _only_program(words[2])
    return [word.rpartition("/")[2] for word in words]


def _simple_commands(command: str) -> list[list[str]]:
    if len(command) > _MAX_LENGTH:
        return []
    text = re.sub(r"\$\([^()]*\)", "text", command).replace("\\\n", " ").replace("\n", "\n ; ")
    lexer = shlex.shlex(text, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    found: list[list[str]] = [[]]
    try:
        for word in lexer:
            if re.fullmatch(r"[;&|()]+", word):
                found.append([])
            elif found[-1] or not re.match(r"\w+=", word):
                found[-1].append(word)
    except ValueError:
        return []
    return [words for words in found if words]
