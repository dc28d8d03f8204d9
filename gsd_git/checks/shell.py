"""What a gate's command does, as far as its text shows."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence

from gsd_git.patterns import regex
from gsd_git.planning.shell_text import NotShell, Pipeline, parse

_SHELLS = ("sh", "bash", "dash", "zsh")
_INTERPRETER = regex(r"python[\d.]*|node|tsx|ts-node|ruby|perl|php|pwsh|source|\.")
# These run what follows them and their options, as do the second kind after `run` or `exec`.
_WRAPPERS = ("env", "exec", "time", "timeout", "nice", "command", "npx", "cross-env", "xvfb-run")
_MANAGERS = ("uv", "poetry", "pdm", "pipenv", "pixi", "bundle", "pnpm", "coverage", "deno", "bun")
_TAKES_A_VALUE = regex(
    r"-[WXr]|--(require|import|loader|with|extra|group|python|project|package|env-file)"
)
# After one of these, the next word is code, a module, or a file that is not run as a script.
_NO_SCRIPT = regex(r"-[A-Za-z]?[cmep]|-|--(eval|print|check|test|run)")
_SCRIPT_NAME = regex(r"\.(py|[cm]?[jt]s|sh|rb)$")


def with_mark_before_last_step(command: str, mark: str) -> str:
    """Runs `mark` just before `c` in `a && b && c`, and before the whole of anything else."""
    steps = _parsed(command)
    # Quoted, so that nothing in the mark can end the line or change the result.
    marking = f"{{ eval {shlex.quote(mark)}; :; }}"
    is_chain = len(steps) > 1 and all(step.separator == "&&" for step in steps[:-1])
    if not is_chain or steps[-1].separator == "&":
        return f"{marking}; {command}"
    return f"{command[: steps[-1].start]}{marking} && {command[steps[-1].start :]}"


def scripts_run_by(command: str) -> list[str]:
    """The relative paths that it runs as programs or scripts."""
    paths = (posixpath.normpath(path) for path in _scripts(_parsed(command), ""))
    return list(dict.fromkeys(path for path in paths if not re.search(r"^[/~]|[$`*]", path)))


def _parsed(command: str) -> list[Pipeline]:
    try:
        return parse(command)
    except NotShell:
        return []


def _scripts(pipelines: Sequence[Pipeline], folder: str) -> Iterator[str]:
    for command in (command for pipeline in pipelines for command in pipeline.commands):
        if command.inner:
            yield from _scripts(command.inner, folder)
        elif command.program == "cd":
            target = next((word for word in command.argv[1:] if not word.startswith("-")), "~")
            folder = _within(folder, target)
        else:
            yield from (_within(folder, path) for path in _run_by(command.argv))


def _within(folder: str, path: str) -> str:
    # A folder that only the shell can know counts as absolute, and so as outside the project.
    return "/unknown" if path.startswith(("~", "$")) else posixpath.join(folder, path)[:4096]


def _run_by(argv: list[str]) -> Iterator[str]:
    argv, is_wrapped = _unwrapped(argv)
    if not argv:
        return
    name = posixpath.basename(argv[0])
    if "/" in argv[0] or (is_wrapped and _SCRIPT_NAME.search(name)):
        yield argv[0]
    if name in _SHELLS:
        yield from _run_by_shell(argv[1:])
    elif _INTERPRETER.fullmatch(name):
        operands = _after_options(argv[1:])
        if not any(map(_NO_SCRIPT.fullmatch, argv[1 : len(argv) - len(operands)])):
            yield from operands[:1]


def _unwrapped(argv: list[str]) -> tuple[list[str], bool]:
    """The command that wrappers such as `uv run` start, and whether there were any."""
    rest = argv[:100]
    while rest and (rest[0] in _WRAPPERS or rest[0] in _MANAGERS):
        if rest[0] in _MANAGERS and rest[1:2] in (["run"], ["exec"]):
            rest = rest[1:]
        elif rest[0] in _MANAGERS and rest[0] != "bun":
            return [], False
        rest = _after_options(rest[1:])
    return rest, rest != argv[:100]


def _after_options(words: list[str]) -> list[str]:
    for number, word in enumerate(words):
        is_value = number > 0 and _TAKES_A_VALUE.fullmatch(words[number - 1])
        if not is_value and not re.fullmatch(r"-.*|\w+=.*|[\d.]+[smh]?", word):
            return words[number:]
    return []


def _run_by_shell(arguments: list[str]) -> Iterator[str]:
    letters = ""
    for before, word in zip(["", *arguments], arguments, strict=False):
        if word.startswith(("-", "+")):
            letters += "" if word.startswith("--") else word
        elif not re.fullmatch(r"[-+][a-z]*o", before):
            if "c" in letters:
                yield from _scripts(_parsed(word), "")
            elif "n" not in letters and "s" not in letters:
                yield word
            return
