"""Which of our commands an agent may run: none, unless the command says so.

The decorators go above `@click.command()`.
"""

import os
from collections.abc import Callable
from copy import copy
from typing import Any, TypeVar

import click

from gsd_git.errors import GsdError

AnyCommand = TypeVar("AnyCommand", bound=click.Command)
_WRITES_IF: dict[click.Command, Callable[..., object]] = {}


def writes_if(condition: Callable[..., object]) -> Callable[[AnyCommand], AnyCommand]:
    """The command only reads unless `condition` holds. That gets its parameters by name."""

    def declare(command: AnyCommand) -> AnyCommand:
        _WRITES_IF[command] = condition
        return command

    return declare


def read_only(command: AnyCommand) -> AnyCommand:
    return writes_if(lambda **_: False)(command)


# For a command that writes, but nothing that is the orchestrator's.
open_to_agents = read_only


def guarded(command: click.Command) -> click.Command:
    """A copy that refuses an agent when it would write, as do its subcommands."""
    condition = _WRITES_IF.get(command)

    def callback(**parameters: Any) -> Any:
        # A group's callback also runs before a subcommand, which speaks for itself.
        is_last = click.get_current_context().invoked_subcommand is None
        role = os.environ.get("GSD_ROLE")
        if role and is_last and (condition is None or condition(**parameters)):
            raise GsdError(
                f"an agent (GSD_ROLE={role}) may only read: only its run writes to the project",
                "Commit your work, write your summary, and exit.",
            )
        return command.callback(**parameters) if command.callback else None

    result = copy(command)
    result.callback = callback
    if isinstance(result, click.Group):
        result.commands = {name: guarded(each) for name, each in result.commands.items()}
    return result
