"""What an agent may run under limited access. Each runtime puts this in its program's terms."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from itertools import dropwhile
from pathlib import Path

from gsd_git.agents.runtime import Launch
from gsd_git.model import SHELL
from gsd_git.patterns import regex
from gsd_git.planning.shell_text import Command, NotShell, every_command

# For roles with a shell, and only on paths within the worktree.
FILE_COMMANDS = ("cd", "chmod", "cp", "mkdir", "mv", "rm", "rmdir", "touch")
READING = ("cat", "cut", "diff", "grep", "head", "ls", "pwd", "sort", "tail", "wc", "which")
_EVERYDAY = (*READING, "[", "echo", "false", "kill", "printf", "sleep", "test", "true")
SHELLS = ("bash", "dash", "sh", "zsh")
_WRAPPERS = ("command", "env", "exec", "nice", "nohup", "time", "timeout", "xargs")
# Allowing one of these with any arguments would allow everything, or reach other machines.
_EXACT_ONLY = frozenset(
    (*FILE_COMMANDS, *SHELLS, *_WRAPPERS, ".", "eval", "export", "source", "sudo", "trap")
) | {"curl", "docker", "rsync", "scp", "ssh", "wget"}
_PROGRAM = regex(r"[\w./+-]+|\[\[?")
_MOST_WRAPPED = 4


def allowed_commands(launch: Launch) -> dict[str, bool]:
    """Each command that the agent may run, with whether more arguments may follow."""
    allowed = {"git": True}
    for _, command in _commands(launch):
        if not command.argv or not _PROGRAM.fullmatch(command.argv[0]):
            allowed[" ".join(command.words)] = False
        elif command.program in _EXACT_ONLY:
            variables = command.words[: -len(command.argv)]
            allowed[" ".join(command.words)] = False
            allowed[" ".join([*variables, shlex.join(command.argv)])] = False
        else:
            up_to_program = command.words[: len(command.words) - len(command.argv) + 1]
            allowed |= {" ".join(up_to_program): True, command.argv[0]: True}
    if SHELL in launch.tools:
        allowed |= dict.fromkeys(_EVERYDAY, True)
        if launch.port:
            allowed[f"export PORT={launch.port}"] = False
    return allowed


def open_commands(launch: Launch) -> list[str]:
    """Those that may have any arguments."""
    return [command for command, takes_more in allowed_commands(launch).items() if takes_more]


def exact_commands(launch: Launch) -> list[str]:
    """Programs match a whole script, or each command with its redirections, or without them."""
    allowed = allowed_commands(launch)
    exact = [command for command, takes_more in allowed.items() if not takes_more]
    written = [
        text for text, command in _commands(launch) if allowed.get(" ".join(command.words)) is False
    ]
    whole = [script for script in scripts(launch) if re.search(r"[\n;&|<>()!`]", script)]
    return list(dict.fromkeys([*exact, *written, *(f"{each} 2>&1" for each in exact), *whole]))


def file_commands(launch: Launch) -> tuple[str, ...]:
    return FILE_COMMANDS if SHELL in launch.tools else ()


def own_addresses(launch: Launch) -> list[str]:
    """What the agent may call with curl."""
    ports = (launch.port, "$GSD_PORT") if launch.port and SHELL in launch.tools else ()
    return [f"{host}:{port}" for host in ("localhost", "127.0.0.1") for port in ports]


def command_patterns(launch: Launch) -> list[str]:
    """All but the exact commands, for programs in whose rules `*` stands for any text."""
    commands = (*open_commands(launch), *file_commands(launch))
    calls = (f"curl *{address}*" for address in own_addresses(launch))
    return [*(f"{command} *" for command in commands), *calls]


def temporary_paths(launch: Launch) -> list[str]:
    """The only paths outside the worktree that it may write: those that its commands name."""
    found = re.findall(r"(?<![\w./-])/tmp/[\w-][\w.-]*", "\n".join(scripts(launch)))
    return list(dict.fromkeys(found))


def own_folders(launch: Launch) -> list[Path]:
    """Its worktree, and the person's planning folder if that is a link."""
    planning = (launch.worktree / launch.project_dir / name for name in (".planning", ".gsd"))
    return [launch.worktree, *(each.resolve() for each in planning if each.is_symlink())]


def scripts(launch: Launch) -> list[str]:
    """The setup, the gates, the verify commands and the package managers."""
    return [script.strip() for script in launch.commands] if SHELL in launch.tools else []


def _commands(launch: Launch) -> Iterator[tuple[str, Command]]:
    for script in scripts(launch):
        yield from _commands_in(script, _MOST_WRAPPED)


def _commands_in(script: str, depth: int) -> Iterator[tuple[str, Command]]:
    """Each with its text. Programs also look at what a command such as `timeout` is to run."""
    with suppress(NotShell):
        for command in every_command(script):
            text = script[command.start : command.end]
            if command.words not in ([], ["case"], ["(("]):
                yield text, command
            for inner in _wrapped(text, command) if depth else ():
                yield from _commands_in(inner, depth - 1)


def _wrapped(text: str, command: Command) -> Iterator[str]:
    yield from re.findall(r"`([^`]*)`", re.sub(r"'[^']*'", "", text))
    arguments = command.argv[1:]
    if command.program == "case":
        subject, _, branches = text.removeprefix("case").removesuffix("esac").partition(" in")
        yield f"test {subject}"
        yield from (branch.partition(")")[2] for branch in branches.split(";;"))
    elif command.program in SHELLS and arguments[1:] and re.fullmatch(r"-\w*c", arguments[0]):
        yield arguments[1]
    elif command.program in _WRAPPERS:
        words = command.words[len(command.words) - len(arguments) :]
        yield " ".join(dropwhile(lambda word: re.match(r"[-\d{]|\w+=", word), words))
