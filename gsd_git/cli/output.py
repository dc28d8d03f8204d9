"""Printing. The answer goes to stdout, the rest to stderr, and users' text stays text."""

import json
import os
import re
import sys
from collections.abc import Iterable

import click

from gsd_git.errors import GsdError, InputError
from gsd_git.redaction import redacted
from gsd_git.wording import printable

COLOURS = {
    "landed": "green",
    "done": "green",
    "passed": "green",
    "failed": "red",
    "held": "red",
    "waiting": "yellow",
    "prepared": "cyan",
    "running": "cyan",
}


def is_on_github() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def _write(text: str, *, err: bool, word: str = "", colour: str | None = None) -> None:
    text = printable(text)
    if is_on_github():
        # Its runner obeys a line that begins with `::`, or that has `##[` anywhere.
        text = re.sub(r"(?m)^([^\S\n]*)::", r"\1: :", text).replace("##[", "## [")
    if word and colour and not os.environ.get("NO_COLOR"):
        text = text.replace(word, click.style(word, fg=colour), 1)
    click.echo(text, err=err)


def say(text: str = "", state: str = "") -> None:
    """`state` is a word in the text that has a colour."""
    _write(text, err=False, word=state, colour=COLOURS.get(state))


def tell(text: str) -> None:
    _write(text, err=True)


def tell_all(lines: Iterable[str]) -> None:
    for line in lines:
        tell(line)


def warn(text: str) -> None:
    _write(f"warning: {text}", err=True, word="warning:", colour="yellow")


def fail(error: GsdError) -> None:
    _write(f"error: {error.message}", err=True, word="error:", colour="red")
    if error.hint:
        tell(error.hint)


def say_json(value: object, *, on_one_line: bool = False) -> None:
    text = json.dumps(value, indent=None if on_one_line else 2)
    text = redacted(text, spelt=lambda secret: json.dumps(secret)[1:-1])
    click.echo(text.replace("##[", r"##\u005b") if is_on_github() else text)


def wrapped(text: str, lead: str = "") -> str:
    """Prose, hanging from `lead`. Paths stay whole, and so do lines that a program will read."""
    if not is_terminal():
        return lead + text
    import shutil
    from textwrap import fill

    width = max(shutil.get_terminal_size().columns - 1, 40)
    return fill(
        text,
        width,
        initial_indent=lead,
        subsequent_indent=" " * len(lead),
        break_long_words=False,
        break_on_hyphens=False,
    )


def is_terminal() -> bool:
    return sys.stdout.isatty()


def can_ask() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def confirm(question: str, *, yes: bool) -> None:
    if yes:
        return
    if not can_ask():
        raise InputError(f"{question} There is no terminal to ask on.", "Add --yes to go ahead.")
    if not click.confirm(printable(question), err=True):
        raise GsdError("nothing was changed")
