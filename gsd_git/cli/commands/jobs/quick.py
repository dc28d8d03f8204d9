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
    """Have an agent do one small job that is not part of any phase.

    TEXT describes the job. The work is done in its own worktree, and lands only if it passes the
    gates.
    """
    call.once("quick", quick_step(call.context, _text(call, words)))


@loop_command("debug")
@words_argument("TEXT", required=True)
def debug(call: Invocation, words: tuple[str, ...]) -> None:
    """Have an agent find the cause of a bug and fix it.

    TEXT describes the bug. The agent keeps notes as it works. If you run this again with the same
    TEXT, it continues from those notes.
    """
    call.once("debug", debug_step(call.context, _text(call, words)))
