"""`quick` and `debug`."""

from datetime import datetime

import click

from gsd_git.agents.roles import ROLES
from gsd_git.cli.looping import Invocation, loop_command
from gsd_git.wording import slugify
from gsd_git.workflow.asked import ASKED
from gsd_git.workflow.steps import Step


def _job(call: Invocation, name: str, role: str, words: tuple[str, ...], prefix: str = "") -> None:
    text = " ".join(words).strip()
    if not text:
        raise click.UsageError("Say what it is about.")
    _ = call.context  # It loads the secrets, which must not become part of an id.
    focus = prefix + (slugify(text).lower()[:40].strip("-") or "job")
    call.once(name, Step(ASKED, ROLES[role], values={"request": text, "focus": focus}))


@loop_command("quick")
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
def quick(call: Invocation, words: tuple[str, ...]) -> None:
    """Have one small job done, checked and landed, outside any phase."""
    _job(call, "quick", "quick", words, f"{datetime.now():%y%m%d-%H%M%S}-")


@loop_command("debug")
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
def debug(call: Invocation, words: tuple[str, ...]) -> None:
    """Have a bug tracked down and fixed. The same text goes on with the same notes."""
    _job(call, "debug", "debugger", words)
