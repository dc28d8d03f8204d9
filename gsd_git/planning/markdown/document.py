"""A Markdown file as lines that can be changed one by one, leaving every other byte alone."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

from gsd_git.patterns import regex

BOM = "\ufeff"
_LINE_END = regex(r"(\r\n|\n|\r)")
_FENCE = regex(r"\s*(`{3,}|~{3,})([^`]*)$")
_HEADING = regex(r" {0,3}(#{1,6})\s+(.*)")
_CELL_BORDER = regex(r"(?<!\\)\|")
_TABLE_RULE = regex(r"(?=.*-)(?=.*\|)[\s|:-]+$")
# No heading, field or table row is this long. Skipping such lines bounds every search.
_LONGEST_LINE = 4000


class Heading(NamedTuple):
    line: int
    level: int
    text: str
    end: int

    @property
    def body(self) -> range:
        return range(self.line + 1, self.end)


class Table(NamedTuple):
    header: int
    rows: list[int]


class Document:
    def __init__(self, text: str) -> None:
        self._bom = BOM if text.startswith(BOM) else ""
        if "\r" in text:
            pieces = _LINE_END.split(text.removeprefix(BOM))
            self.lines = pieces[0::2]
            self._endings = [*pieces[1::2], ""]
        else:  # The usual case needs no pattern.
            self.lines = text.removeprefix(BOM).split("\n")
            self._endings = ["\n"] * (len(self.lines) - 1) + [""]

    def text(self) -> str:
        return self._bom + "".join(map(str.__add__, self.lines, self._endings))

    @cached_property
    def prose(self) -> dict[int, None]:
        """The numbers of the lines that are neither in a code fence nor in a comment."""
        numbers: dict[int, None] = {}
        fence = ""
        in_comment = False
        for number, line in enumerate(self.lines):
            marker = _FENCE.match(line[:_LONGEST_LINE])
            if fence:
                if marker and marker[1].startswith(fence) and not marker[2].strip():
                    fence = ""
            elif in_comment or line.lstrip().startswith("<!--"):
                in_comment = "-->" not in line
            elif marker:
                fence = marker[1]
            elif len(line) <= _LONGEST_LINE:
                numbers[number] = None
        return numbers

    def matches(
        self, pattern: re.Pattern[str], within: range | None = None
    ) -> Iterator[tuple[int, re.Match[str]]]:
        numbers = self.prose if within is None else within
        for number in numbers:
            if number in self.prose and (match := pattern.match(self.lines[number])):
                yield number, match

    def replace(self, number: int, match: re.Match[str], group: str, value: str) -> None:
        line = match.string
        self.lines[number] = line[: match.start(group)] + value + line[match.end(group) :]

    def delete(self, numbers: Collection[int]) -> None:
        """Line numbers found earlier no longer hold afterwards."""
        kept = [number for number in range(len(self.lines)) if number not in numbers]
        self.lines = [self.lines[number] for number in kept]
        self._endings = [self._endings[number] for number in kept]
        self._forget()

    def insert(self, number: int, lines: list[str]) -> None:
        """Before line `number`. Line numbers found earlier no longer hold afterwards."""
        ending = self._endings[0] or "\n"
        self.lines[number:number] = lines
        # At the very end, the old last line gains the ending and the new one goes without.
        at = min(number, len(self._endings) - 1)
        self._endings[at:at] = [ending] * len(lines)
        self._forget()

    def append(self, lines: list[str], within: range | None = None) -> None:
        """As a block of its own, after the last text in the file or in that part of it."""
        within = range(len(self.lines)) if within is None else within
        end = self.end_of_text(within)
        self.insert(end, ["", *lines] if end else lines)

    def end_of_text(self, within: range) -> int:
        """Just after the last of these lines that is not blank, or their start if all are."""
        for number in reversed(within):
            if self.lines[number].strip():
                return number + 1
        return within.start

    def _forget(self) -> None:
        for name in ("prose", "headings", "tables"):
            vars(self).pop(name, None)

    def section(self, title: str) -> Heading | None:
        """The first whose title matches this pattern, in any letter case."""
        return next((h for h in self.headings if re.fullmatch(title, h.text, re.I)), None)

    def columns(self, table: Table) -> list[str]:
        return [cell.strip("* ").lower() for cell in self.cells(table.header)]

    @cached_property
    def headings(self) -> list[Heading]:
        found: list[Heading] = []
        next_at_level = [len(self.lines)] * 7
        for number, match in reversed(list(self.matches(_HEADING))):
            level = len(match[1])
            found.append(Heading(number, level, match[2].strip(), min(next_at_level[: level + 1])))
            next_at_level[level] = number
        return found[::-1]

    @cached_property
    def tables(self) -> list[Table]:
        found: list[Table] = []
        current = None
        for number, line in enumerate(self.lines):
            if number not in self.prose or "|" not in line:
                current = None
            elif current:
                current.rows.append(number)
            elif number - 1 in self.prose and _TABLE_RULE.match(line):
                current = Table(number - 1, [])
                found.append(current)
        return found

    def _raw_cells(self, number: int) -> tuple[list[str], int]:
        """The row split at its borders, and the index of its first cell."""
        pieces = _CELL_BORDER.split(self.lines[number])
        return pieces, 0 if pieces[0].strip() else 1

    def cells(self, number: int) -> list[str]:
        pieces, first = self._raw_cells(number)
        if not pieces[-1].strip():
            pieces.pop()
        return [cell.strip() for cell in pieces[first:]]

    def set_cell(self, table: Table, number: int, column: int, value: str) -> None:
        """Change one cell. A column whose borders line up keeps its width if the value fits."""
        pieces, first = self._raw_cells(number)
        old = pieces[first + column]
        if old.strip() == value:
            return
        lead = old[: len(old) - len(old.lstrip())] if old.strip() else old[:1]
        tail = old[len(old.rstrip()) :]
        header, header_first = self._raw_cells(table.header)
        widths = [len(cell) for cell in header[header_first:]]
        own = [len(cell) for cell in pieces[first:]]
        same_width = own[column : column + 1] == widths[column : column + 1]
        if own == widths or (same_width and len(tail) > 1):
            pieces[first + column] = (lead + value + tail[:1]).ljust(len(old))
        else:
            pieces[first + column] = lead + value + (tail if old.strip() else lead)
        self.lines[number] = "|".join(pieces)
