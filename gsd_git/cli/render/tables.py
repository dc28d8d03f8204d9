"""Text in columns."""

import unicodedata
from collections.abc import Sequence
from itertools import accumulate

from gsd_git.cli import output
from gsd_git.wording import one_line


def say_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    cells = [[one_line(cell, 400) for cell in row] for row in (header, *rows)]
    widths = [max(map(width, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        output.say("  ".join(map(padded, row, widths)).rstrip())


def say_rows(
    what: str, keys: Sequence[str], rows: Sequence[Sequence[str]], *, as_json: bool
) -> None:
    """The keys are those of the JSON, and in capitals the table's header."""
    if as_json:
        output.say_json({what: [dict(zip(keys, row, strict=True)) for row in rows]})
    elif rows:
        say_table([key.upper().replace("_", " ") for key in keys], rows)
    else:
        output.say(f"There are no {what}.")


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
