"""Printing. The answer goes to stdout, the rest to stderr, and users' text stays text."""

import json
import os
import sys
import unicodedata
from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

import click

from gsd_git.errors import GsdError, InputError
from gsd_git.redaction import redacted
from gsd_git.wording import one_line, printable

if TYPE_CHECKING:
    from gsd_git.run.outcome import Outcome

COLOURS = {
    "landed": "green",
    "done": "green",
    "held": "red",
    "waiting": "yellow",
    "prepared": "cyan",
    "running": "cyan",
}
_EVIDENCE_LINES = 12


def _write(text: str, *, err: bool, word: str = "", colour: str | None = None) -> None:
    text = printable(text)
    if word and colour and not os.environ.get("NO_COLOR"):
        text = text.replace(word, click.style(word, fg=colour), 1)
    click.echo(text, err=err)


def say(text: str = "", state: str = "") -> None:
    """`state` is a word in the text that has a colour."""
    _write(text, err=False, word=state, colour=COLOURS.get(state))


def tell(text: str) -> None:
    _write(text, err=True)


def warn(text: str) -> None:
    _write(f"warning: {text}", err=True, word="warning:", colour="yellow")


def fail(error: GsdError) -> None:
    _write(f"error: {error.message}", err=True, word="error:", colour="red")
    if error.hint:
        tell(error.hint)


def say_json(value: object, *, on_one_line: bool = False) -> None:
    text = json.dumps(value, indent=None if on_one_line else 2)
    click.echo(redacted(text, spelt=lambda secret: json.dumps(secret)[1:-1]))


def say_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    cells = [[one_line(cell, 400) for cell in row] for row in (header, *rows)]
    widths = [max(map(width, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        say("  ".join(map(padded, row, widths)).rstrip())


def say_rows(
    what: str, keys: Sequence[str], rows: Sequence[Sequence[str]], *, as_json: bool
) -> None:
    if as_json:
        say_json({what: [dict(zip(keys, row, strict=True)) for row in rows]})
    elif rows:
        say_table([key.upper().replace("_", " ") for key in keys], rows)
    else:
        say(f"There are no {what}.")


def padded(text: str, columns: int) -> str:
    return text + " " * (columns - width(text))


def fitted(line: str, columns: int) -> str:
    if width(line) <= columns:
        return line.rstrip()
    fitting = sum(used < columns for used in accumulate(map(width, line)))
    return line[:fitting].rstrip() + "…"


def width(text: str) -> int:
    """In a terminal's columns."""
    spacing = (char for char in text if not unicodedata.combining(char))
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in spacing)


def is_terminal() -> bool:
    return sys.stdout.isatty()


def can_ask() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def confirm(question: str, *, yes: bool) -> None:
    if not yes and not can_ask():
        raise InputError(f"{question} There is no terminal to ask on.", "Add --yes to go ahead.")
    if not yes and not click.confirm(printable(question), err=True):
        raise GsdError("nothing was changed")


def say_outcomes(outcomes: Sequence["Outcome"], *, as_json: bool) -> None:
    if as_json:
        say_json({"plans": [outcome._asdict() for outcome in outcomes]})
        return
    for outcome in outcomes:
        reason = f": {outcome.reason}" if outcome.reason else ""
        say(f"{outcome.id} {outcome.outcome}{reason}", outcome.outcome)
        say_details(outcome, "  ", evidence=True)


def say_details(outcome: "Outcome", indent: str, *, evidence: bool) -> None:
    for line in outcome.evidence.splitlines()[-_EVIDENCE_LINES:] if evidence else ():
        say(f"{indent}| {line}".rstrip())
    landed = outcome.outcome == "landed"
    facts = [
        *(("note", note) for note in outcome.notes),
        ("work", outcome.worktree or (outcome.branch and f"branch {outcome.branch}")),
        ("prompt", outcome.prompt),
        ("saved", None if landed else outcome.ref),
        *(("run", f"{command}    # {when}") for command, when in outcome.next),
    ]
    for label, value in facts:
        if value:
            say(f"{indent}{label + ':':<7} {value}")
