"""Finding where each test of a file begins and ends, and what is around it."""

import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import cached_property

from gsd_git.checks.test_syntax import Syntax
from gsd_git.patterns import regex

_DEEPEST = 12
_CALL_GOES_ON = regex(r'(?>\.\w+)*+(?:<[^()\n]{0,200}>)?\s*+(\(|"_*+"(?=\s*\())')
_FIRST_ARGUMENT = regex(r'\(\s*+("_*"|[\w.]{1,80})?')


@dataclass(eq=False)
class Block:
    # "tests", "groups" or "helpers", or "file" for the one that holds all others.
    kind: str
    name: str
    start: int
    # Where its name and its statements begin.
    named: int
    body: int
    end: int
    parent: "Block | None" = None

    def lineage(self) -> list["Block"]:
        """From the file down to itself."""
        return [*self.parent.lineage(), self] if self.parent else [self]


class Outline:
    def __init__(self, syntax: Syntax, text: str) -> None:
        self.syntax = syntax
        self.code = syntax.code_in(text)
        # The same, but with the strings.
        self.text = syntax.code_in(text, with_strings=True)
        self.file = Block("file", "", 0, 0, 0, len(text))
        self.blocks = self._nested(self._found())
        self._starts = [block.start for block in self.blocks]

    def around(self, position: int) -> Block:
        number = bisect_right(self._starts, position)
        nearest = self.blocks[number - 1] if number else self.file
        return next(each for each in nearest.lineage()[::-1] if position < each.end)

    def after(self, position: int) -> Block | None:
        number = bisect_left(self._starts, position)
        return self.blocks[number] if number < len(self.blocks) else None

    def _found(self) -> list[Block]:
        found: dict[int, Block] = {}
        for kind in ("tests", "groups", "helpers"):
            for match in re.finditer(getattr(self.syntax, kind), self.code, re.M):
                block = self._block(kind, match) if match.lastgroup else self._call(kind, match)
                if block:
                    found.setdefault(block.named, block)
        return sorted(found.values(), key=lambda block: block.start)

    def _nested(self, blocks: list[Block]) -> list[Block]:
        around, kept = [self.file], []
        for block in blocks:
            while around[-1].end <= block.start:
                around.pop()
            if len(around) <= _DEEPEST:
                block.parent, block.end = around[-1], min(block.end, around[-1].end)
                around.append(block)
                kept.append(block)
        return kept

    def _name(self, start: int, end: int) -> str:
        return " ".join(self.text[start:end].strip("\"'`").split())

    def _block(self, kind: str, match: re.Match[str]) -> Block:
        start, named = match.span("name")
        name = self._name(start, named)
        if self.syntax.ends_by == "indentation":
            body, end = self._indented(match.start(), named)
            return Block(kind, name, match.start(), start, body, end)
        return Block(kind, name, start, start, *self._braced(named))

    def _call(self, kind: str, match: re.Match[str]) -> Block | None:
        """The last call of a chain such as `it.each(table)("name", body)`."""
        end, opening = match.end(), None
        while more := _CALL_GOES_ON.match(self.code, end):
            if opening is not None and self.code[end] != "(":
                break
            end = more.end()
            if more[1] == "(":
                opening = more.start(1)
                end = min(self._closing.get(opening, len(self.code)) + 1, len(self.code))
        if (
            opening is None
            or not (title := _FIRST_ARGUMENT.match(self.code, opening))
            or not title[1]
        ):
            return None
        # `test.skip(condition, "why")` is a statement within a test.
        if not title[1].startswith('"') and not re.search(
            "=>|function", self.code[opening:end][:300]
        ):
            return None
        opens = re.compile(r"=>\s*\{?|\)\s*\{").search(
            self.code, title.end(), min(end, title.end() + 300)
        )
        body = opens.end() if opens else title.end()
        return Block(kind, self._name(*title.span(1)), match.start(), title.start(1), body, end)

    def _braced(self, position: int) -> tuple[int, int]:
        """Past the parameters to a body in braces, or one that is only an expression."""
        code, size = self.code, len(self.code)
        while found := re.compile(r"[({;]|=>(?!\s*\{)").search(code, position, position + 300):
            closing = self._closing.get(found.start(), size)
            if found[0] == "{":
                return found.end(), closing
            if found[0] == "=>":
                return found.end(), max(
                    found.end(), code.find(";", found.end(), found.end() + 2000)
                )
            if found[0] == ";":
                break
            position = closing
        return position, position

    def _indented(self, start: int, named: int) -> tuple[int, int]:
        code = self.code
        end = self._dedents[bisect_right(self._lines, start) - 1]
        if code[named : named + 1] == "(":
            named = min(self._closing.get(named, end), end)
        opens = re.compile(r":(?=\s)|\bdo\b|\{|\n").search(code, named, min(end, named + 300))
        return opens.end() if opens else named, end

    @cached_property
    def _closing(self) -> dict[int, int]:
        """The position of each opening bracket's partner."""
        found: dict[int, int] = {}
        waiting: dict[str, list[int]] = {")": [], "]": [], "}": []}
        for match in re.finditer(r"[][(){}]", self.code):
            if match[0] in "([{":
                waiting[")]}"["([{".index(match[0])]].append(match.start())
            elif waiting[match[0]]:
                found[waiting[match[0]].pop()] = match.start()
        return found

    @cached_property
    def _lines(self) -> list[int]:
        return [match.start() for match in re.finditer(r"(?m)^", self.code)]

    @cached_property
    def _dedents(self) -> list[int]:
        """For each line, where the next one begins that is indented no more than it is."""
        ends = [len(self.code)] * len(self._lines)
        waiting: list[tuple[int, int]] = []
        for number, line in enumerate(self.code.split("\n")):
            if line.lstrip()[:1] in ("", ")", "]", "}"):
                continue
            indent = len(line) - len(line.lstrip())
            while waiting and waiting[-1][1] >= indent:
                ends[waiting.pop()[0]] = self._lines[number]
            waiting.append((number, indent))
        return ends
