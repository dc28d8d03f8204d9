"""Reading ROADMAP.md: which lines speak of which phase."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from gsd_git.model import Phase
from gsd_git.planning.dotplanning import names
from gsd_git.planning.markdown.document import Document, Table
from gsd_git.planning.tickets import TICKET_LINE, ticket_in
from gsd_git.planning.verdicts.words import says_complete
from gsd_git.wording import from_markdown, one_line

_PHASE = rf"Phase\s+\[?(?P<id>{names.PHASE_ID})\]?(?:\s?\([^)]{{0,60}}\))?"
_NAME = r"\*{0,2}\s?(?:[:：]|[—–-]\s|$)(?P<name>.*)"
_HEADING = re.compile(rf"(?i)(?:\[[^\]]{{0,40}}\]|[^\w\[]){{0,8}}{_PHASE}{_NAME}")
_BOX = re.compile(rf"(?i)\s*[-*+] \[(?P<tick>[ x])\] [^\w]{{0,8}}{_PHASE}{_NAME}")
_ROW = re.compile(rf"(?i)[^\w]{{0,8}}(?:Phase\s+)?(?P<id>{names.PHASE_ID})(?![\w-])(?P<name>.*)")
_SHIPPED = re.compile(
    r"✅|\bSHIPPED\b|(?i:^\W*(completed|shipped|archived)\b|\((shipped|complete))"
)


def says_shipped(heading: str) -> bool:
    return bool(_SHIPPED.search(heading))


class Mention(NamedTuple):
    """A heading, checkbox or table row for a phase."""

    id: str
    name: str
    line: int
    # Folded away in <details>, or under the heading of a shipped milestone.
    in_history: bool
    complete: bool = False
    body: range = range(0)
    table: Table | None = None


class Roadmap:
    def __init__(self, text: str) -> None:
        self.document = Document(text)
        self._history = self._history_lines()
        self.sections: dict[str, list[Mention]] = defaultdict(list)
        self.boxes: dict[str, list[Mention]] = defaultdict(list)
        self.rows: dict[str, list[Mention]] = defaultdict(list)
        self._read_sections()
        for number, match in self.document.matches(_BOX):
            self._add(self.boxes, match, number, complete=match["tick"] != " ")
        for table in self.document.tables:
            self._read_rows(table)

    def _history_lines(self) -> set[int]:
        lines: set[int] = set()
        depth = 0
        for number in self.document.prose:
            line = self.document.lines[number]
            depth += line.count("<details")
            if depth:
                lines.add(number)
            depth = max(0, depth - line.count("</details>"))
        for heading in self.document.headings:
            is_milestone = heading.level > 1 and not _HEADING.match(heading.text)
            if is_milestone and says_shipped(heading.text):
                lines.update(heading.body)
        return lines

    def _read_sections(self) -> None:
        headings = self.document.headings
        found = [
            (heading, match) for heading in headings if (match := _HEADING.match(heading.text))
        ]
        next_lines = [heading.line for heading, _ in found[1:]] + [len(self.document.lines)]
        for (heading, match), next_phase in zip(found, next_lines, strict=False):
            body = range(heading.line + 1, min(heading.end, next_phase))
            self._add(self.sections, match, heading.line, "✅" in heading.text, body=body)

    def _read_rows(self, table: Table) -> None:
        header = self.document.columns(table)
        if "phase" not in header or not any("status" in h or "plans" in h for h in header):
            return
        column = header.index("phase")
        for number in table.rows:
            cells = self.document.cells(number)
            if len(cells) > column and (match := _ROW.match(cells[column])):
                complete = any(map(says_complete, cells[column + 1 :]))
                self._add(self.rows, match, number, complete, table=table)

    def _add(
        self,
        mentions: dict[str, list[Mention]],
        match: re.Match[str],
        line: int,
        complete: bool,
        body: range = range(0),
        table: Table | None = None,
    ) -> None:
        name = re.split(r"\*\*|\s[—–]\s|\s-\s|\s\(INSERTED\)|✅", match["name"].lstrip(" .:*"))[0]
        mention = Mention(
            match["id"], one_line(name), line, line in self._history, complete, body, table
        )
        mentions[names.key(mention.id)].append(mention)

    def in_history(self, line: int) -> bool:
        return line in self._history

    @property
    def keys(self) -> set[str]:
        return {*self.sections, *self.boxes, *self.rows}

    def listed(self) -> list[Mention]:
        """One mention for each phase that has a heading or a checkbox, the current one if any."""
        return [
            min(self.sections.get(key, []) + self.boxes.get(key, []), key=lambda m: m.in_history)
            for key in {**self.sections, **self.boxes}
        ]

    def mentions_of(self, phase: Phase) -> tuple[Mention | None, Mention | None, Mention | None]:
        """Its section, its box and its row."""
        section = pick(self.sections, phase.id, [phase.name])
        known_as = [phase.name, section.name if section else ""]
        return section, pick(self.boxes, phase.id, known_as), pick(self.rows, phase.id, known_as)

    def title_of(self, phase: Phase) -> str:
        given = [mention.name for mention in self.mentions_of(phase) if mention and mention.name]
        name = given[0] if given else phase.name
        return from_markdown(re.sub(r" \([\d/]+ plans?\)$", "", name))

    def ticket(self, section: Mention) -> str | None:
        found = next(self.document.matches(TICKET_LINE, section.body), None)
        return ticket_in(found[1]["value"]) if found else None


def pick(mentions: dict[str, list[Mention]], id: str, known_as: Sequence[str]) -> Mention | None:
    """The one mention of this phase. Old milestones reuse numbers, so names must agree too."""
    candidates = mentions.get(names.key(id), [])
    named = [m for m in candidates if any(names.same_name(m.name, name) for name in known_as)]
    for tier in (
        [m for m in named if not m.in_history and not m.complete],
        [m for m in candidates if not m.in_history and not m.complete],
        [m for m in named if not m.in_history],
        named,
        [m for m in candidates if not m.name and not m.in_history],
    ):
        if tier:
            return tier[0] if len(tier) == 1 else None
    return None
