"""`quick` and `debug`."""

import click

from gsd_git.cli.looping import Invocation, loop_command
from gsd_git.cli.words import words_argument
from gsd_git.workflow.jobs import debug_step, quick_step


def _text(call: Invocation, words: tuple[str, ...]) -> str:
    if not words:
        raise click.UsageError("Say what it is about.")
    _ = call.context  # It loads the secrets, which must not become part of an id.
    return " ".join(words)


@loop_command("quick")
@words_argument("TEXT", required=True)
def quick(call: Invocation, words: tuple[str, ...]) -> None:
    """Have one small job done, checked and landed, outside any phase."""
    call.once("quick", quick_step(call.context, _text(call, words)))


@loop_command("debug")
@words_argument("TEXT", required=True)
def debug(call: Invocation, words: tuple[str, ...]) -> None:
    """Have a bug tracked down and fixed. The same text goes on with the same notes."""
    call.once("debug", debug_step(call.context, _text(call, words)))
