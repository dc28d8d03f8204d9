"""Reading ROADMAP.md as a tree: its milestones, and the lines that speak of their phases."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain, zip_longest
from typing import NamedTuple

from gsd_git.model import Phase
from gsd_git.patterns import regex
from gsd_git.planning.dotplanning import names
from gsd_git.planning.dotplanning.grouping import Grouping, Mention, RoadmapMilestone
from gsd_git.planning.dotplanning.outline import Part, item_end, parts_of
from gsd_git.planning.dotplanning.titles import FINISHED, PHASE, SHIPPED, milestone_title
from gsd_git.planning.markdown.document import Document, Table
from gsd_git.planning.tickets import TICKET_LINE, ticket_in
from gsd_git.planning.verdicts.words import says_complete
from gsd_git.wording import from_markdown, one_line

LISTED = regex(rf"(?i)\s*(?:[-*+]|\d{{1,3}}[.)]) (?:\[(?P<tick>[ x])\] )?[^\w]{{0,8}}{PHASE}")
ROW = regex(rf"(?i)[^\w]{{0,8}}(?:Phase\s+)?(?P<id>{names.PHASE_ID})(?![\w-])(?P<name>.*)")
_AFTER_NAME = regex(rf"\*\*|\s[—–-]\s|\s\((?:INSERTED|BACKLOG)\)|(?=✅)(?:{FINISHED})")
_DONE = regex(rf"^[\W\d]{{0,20}}✅|{FINISHED}")
_WRAPPED = regex(r"(?![\w ]*:)( +[^\W\d]|[a-z(])")
_NEXT_ITEM = regex(r"(?![\w ]*:)\s*(\w|[-*+] (?!\[[ xX]\]|\*\*[^*]*(:\*\*|\*\*:)))")


def field_line(label: str, before: str = "") -> re.Pattern[str]:
    """A line may have several, unless it is a plan's. `before` may also precede the label."""
    return regex(
        rf"(?i)(?:[\s>*_+-]*|(?![\Wx]{{0,20}}[\d.]+-\d).*?\s\*\*{before})(?:{label})"
        r"(?:[*_]{0,2} ?[:：](?:\*\*|__)?|\*\*(?=\s|$)|(?<= on)(?= phases? \d))\s*(?P<value>.*?)"
        r"(?=$|(?<!\s)\s+$|\s?\||(?<!\s)[\s.;,·]{1,4}\*\*[\w ]{1,30}(?::\*\*|\*\*:)"
        + (r"|(?(bracket)\)|$))" if before else ")")
    )


DEPENDS = field_line("Depends[ _]on|Depends|Dependenc(?:y|ies)")
# These may also tell of tools or plans, so they count only if they name a phase.
_MAY_DEPEND = field_line(
    "Depends[ _]on|Depends|Dependenc(?:y|ies)|Requires|Pre-?requisites?|Blocked by|Needs",
    before=r"|.*?(?:[|.;,·—–-] |(?P<bracket>\())",
)


class Field(NamedTuple):
    lines: range
    match: re.Match[str]
    # With what is wrapped, or listed below the label.
    text: str


def is_for_dependencies(column: str) -> bool:
    return column.startswith(("depend", "requires", "prerequisite", "blocked by"))


def columns_of(document: Document, table: Table) -> list[str]:
    """Under `| # | Phase |`, the number is in the first column and the name in the second."""
    columns = document.columns(table)
    if "phase" not in columns or columns[0].rstrip(".") not in ("#", "no", "nr", "number", "id"):
        return columns
    rows = [dict(zip(columns, document.cells(line), strict=False)) for line in table.rows[:5]]
    if rows and all(ROW.match(row.get("phase", "")) for row in rows):
        return columns
    if not all(re.match(r"\W*\d", row.get(columns[0], "")) for row in rows[:1]):
        return columns
    return ["phase", *("name" if each == "phase" else each for each in columns[1:])]


class Roadmap:
    """`stated` is the version that STATE.md gives. It decides only what the roadmap leaves open."""

    def __init__(self, text: str, stated: str = "") -> None:
        self.document = Document(text)
        self.parts = parts_of(self.document)
        # For each line, the innermost part that has it.
        self.part_at: list[Part | None] = [None] * len(self.document.lines)
        for part in self.parts:
            self.part_at[part.line : part.end] = [part] * (part.end - part.line)
        self.sections: dict[str, list[Mention]] = defaultdict(list)
        self.boxes: dict[str, list[Mention]] = defaultdict(list)
        # In a list, with no checkbox.
        self.items: dict[str, list[Mention]] = defaultdict(list)
        self.rows: dict[str, list[Mention]] = defaultdict(list)
        self._current: dict[str, list[Mention]] = {}
        self._grouping = Grouping(self.document, self.parts, self.part_at)
        self._read_lists()
        self._read_sections()
        # A table of progress comes before any other table of phases.
        for table in sorted(self.document.tables, key=lambda each: not self._is_progress(each)):
            self._read_rows(table)
        self._grouping.settle(list(self.mentions), stated)
        self.milestones = self._grouping.milestones
        self.active = self._grouping.active
        self.backlog = self._grouping.backlog

    def _read_lists(self) -> None:
        for number, match in self.document.matches(LISTED):
            part = self.part_at[number]
            body = range(number + 1, item_end(self.document, number))
            if match["tick"]:
                self._add(self.boxes, match, number, match["tick"] != " ", body).is_box = True
            elif part and not part.section and (part.title or part.text.lower() == "phases"):
                self._add(self.items, match, number, bool(_DONE.search(match.string)), body)

    def _read_sections(self) -> None:
        """A folded note is part of a section. Whatever holds other phases is not."""
        ends: dict[Part, int] = {}
        lines = [(part.line, part.phase["id"], part.parent) for part in self.parts if part.phase]
        lines += [(box.line, box.id, self.part_at[box.line]) for box in chain(*self.boxes.values())]
        for line, id, part in lines:
            section = part.section if part else None
            if section and section.phase and names.key(section.phase["id"]) != names.key(id):
                while part and part is not section:
                    line, part = part.line, part.parent
                if self.part_at[line] is not section:
                    ends[section] = min(ends.get(section, line), line)
        for part in self.parts:
            if part.phase:
                body = range(part.line + 1, ends.get(part, part.end))
                is_done = bool(_DONE.search(part.text))
                found = self._add(self.sections, part.phase, part.line, is_done, body)
                found.part = part
            elif part.section and part.line < ends.get(part.section, part.section.end):
                part.title = None

    def _is_progress(self, table: Table) -> bool:
        return any("status" in name or "plans" in name for name in self.document.columns(table))

    def _read_rows(self, table: Table) -> None:
        header = columns_of(self.document, table)
        part = self.part_at[table.header]
        is_progress = self._is_progress(table)
        is_outline = {"milestone", "name", "goal"} & set(header) and not (part and part.section)
        is_of_milestones = header[0:1] in (["milestone"], ["version"]) and "phase" not in header
        if not is_of_milestones and ("phase" not in header or not (is_progress or is_outline)):
            return
        for number in table.rows:
            cells = self.document.cells(number)
            named = dict(zip(header, cells, strict=False))
            if is_of_milestones:
                self._grouping.add_row(number, named)
            elif match := ROW.match(named.get("phase", "")):
                earlier = self.rows.get(names.key(match["id"]))
                if not is_progress and earlier and earlier[0].table is not table:
                    continue
                row = self._add(self.rows, match, number, _is_complete(header, cells), range(0))
                row.table, row.name = table, row.name or one_line(named.get("name", ""))
                cell = named.get("milestone", "")
                row.title = milestone_title(re.sub(r"^(?=\d+\.\d)", "v", cell))

    def _add(
        self,
        mentions: dict[str, list[Mention]],
        match: re.Match[str],
        line: int,
        complete: bool,
        body: range,
    ) -> Mention:
        name = _AFTER_NAME.split(match["name"].lstrip(" .:*—–"))[0]
        mention = Mention(match["id"], one_line(name), line, complete, body)
        mentions[names.key(mention.id)].append(mention)
        return mention

    @property
    def _kinds(self) -> tuple[dict[str, list[Mention]], ...]:
        return self.sections, self.boxes, self.items, self.rows

    @property
    def mentions(self) -> Iterator[Mention]:
        return (each for kind in self._kinds for found in kind.values() for each in found)

    @property
    def keys(self) -> set[str]:
        return set(chain(*self._kinds))

    @property
    def hint(self) -> str:
        """The version in the file's own title or `Milestone:` field."""
        return self._grouping.hint

    def milestone_at(self, line: int) -> RoadmapMilestone | None:
        """The one under whose title this line is."""
        return self._grouping.around(self.part_at[line]) if 0 <= line < len(self.part_at) else None

    def in_history(self, line: int) -> bool:
        found = self.milestone_at(line)
        return bool(found and found.state == SHIPPED)

    def numbered(self, id: str) -> list[Mention]:
        """In any milestone."""
        return [each for kind in self._kinds for each in kind.get(names.key(id), [])]

    def current(self, id: str) -> list[Mention]:
        """Numbers may restart. One means the active milestone's phase, if that has it."""
        if id not in self._current:
            found = self.numbered(id)
            first = min((each.milestone.rank for each in found), default=None)
            self._current[id] = [each for each in found if each.milestone.rank == first]
        return list(self._current[id])

    def listed(self) -> list[Mention]:
        """One mention for each number. A progress row alone may be left over from earlier work."""
        outlined = {each.milestone for each in self.mentions if not each.table}
        firsts = (self.current(key)[0] for key in dict.fromkeys(chain(*self._kinds)))
        return [
            each
            for each in firsts
            if not each.table
            or (not each.in_history and (each.title or each.milestone not in outlined))
        ]

    def doubled(self) -> Iterator[tuple[Mention, Mention]]:
        """Phases of one milestone that have one number."""
        first: dict[object, Mention] = {}
        for each in (each for each in self.mentions if each.name and not each.in_history):
            where = each.milestone, each.kind, each.table and each.table.header, names.key(each.id)
            one = first.setdefault(where, each)
            is_left_over = each.table and (one.complete or each.complete)
            if one.name != each.name and not (names.same_name(one.name, each.name) or is_left_over):
                yield one, each

    def milestone_of(self, id: str) -> RoadmapMilestone | None:
        found = self.current(id)
        return found[0].milestone if found else self._grouping.unlisted(id)

    def mentions_of(self, phase: Phase) -> tuple[Mention | None, Mention | None, Mention | None]:
        """Its section, its box and its row."""
        current = set(self.current(phase.id))
        sections, boxes, _, rows = (
            [each for each in kind.get(names.key(phase.id), []) if each in current]
            for kind in self._kinds
        )
        section = _pick(sections, [phase.name], is_first=True)
        known_as = [phase.name, section.name if section else ""]
        box = _pick(boxes, known_as, is_first=not sections)
        known_as.append(box.name if box else "")
        return section, box, _pick(rows, known_as, is_first=False)

    def all_of(self, phase: Phase) -> list[Mention]:
        """Also its items in plain lists."""
        items = [each for each in self.current(phase.id) if each.is_item]
        return [*filter(None, self.mentions_of(phase)), *items]

    def title_of(self, phase: Phase) -> str:
        name = next((each.name for each in self.all_of(phase) if each.name), phase.name)
        return from_markdown(re.sub(r" \([\d/]+ plans?\)$", "", name))

    def ticket(self, section: Mention) -> str | None:
        found = next(self.document.matches(TICKET_LINE, section.body), None)
        return ticket_in(found[1]["value"]) if found else None

    def dependencies(self, phase: Phase) -> str:
        """As they are written: after a label, in a list below it, or in a table's column."""
        if field := self.depends_field(self.all_of(phase)):
            return field.text
        row, document = self.mentions_of(phase)[2], self.document
        if not row or not row.table:
            return ""
        cells = zip(document.columns(row.table), document.cells(row.line), strict=False)
        return next((cell for name, cell in cells if is_for_dependencies(name)), "")

    def depends_field(self, mentions: Sequence[Mention]) -> Field | None:
        for pattern in (DEPENDS, _MAY_DEPEND):
            for mention in mentions:
                for field in self.fields(pattern, range(mention.line, mention.body.stop)):
                    if pattern is DEPENDS or re.search(r"(?i)\bphases? \d|^[\d., ]+$", field.text):
                        return field
        return None

    def fields(self, pattern: re.Pattern[str], within: range) -> Iterator[Field]:
        for number, match in self.document.matches(pattern, within):
            is_last = not match.string[match.end("value") :].strip()
            end = min(self.field_end(number, match), within.stop) if is_last else number + 1
            rest = self.document.lines[number + 1 : end]
            items = (re.sub(r"^\s*[-*+] ", ", ", line) for line in rest)
            yield Field(range(number, end), match, " ".join([match["value"], *items]).strip(", "))

    def field_end(self, line: int, match: re.Match[str]) -> int:
        """A value may be wrapped, or be a list below its label."""
        lines, end = self.document.lines, line + 1
        while end in self.document.prose and end < line + 50:
            is_open = not match["value"] or lines[end - 1].rstrip().endswith((",", " and"))
            if not (_NEXT_ITEM if is_open else _WRAPPED).match(lines[end]):
                break
            end += 1
        return end


@lru_cache(maxsize=2)
def shared_roadmap(text: str, stated: str) -> Roadmap:
    """For callers that only read it."""
    return Roadmap(text, stated)


def _is_complete(header: Sequence[str], cells: Sequence[str]) -> bool:
    """By its status. If that is missing, a count or a date, the cells may have slipped."""
    row = dict(zip_longest(header, cells, fillvalue=""))
    columns = (name for name in row if re.search(r"status|^(state|progress|done|complete)$", name))
    status = row.get(next(columns, "status"), "")
    if re.fullmatch(r"[\d/-]*", status):
        others = (cell for name, cell in row.items() if name not in ("phase", "name", "goal"))
        return any(re.fullmatch(r"(?i)\W*(completed?|done|shipped)[\W\d]*", c) for c in others)
    return says_complete(status)


def _pick(candidates: list[Mention], known_as: Sequence[str], *, is_first: bool) -> Mention | None:
    """A finished box or row under another name may be an earlier phase's, with the same number."""
    if is_first and len(candidates) == 1:
        return candidates[0]
    named = [m for m in candidates if any(names.same_name(m.name, name) for name in known_as)]
    for tier in (
        [m for m in named if not m.complete],
        [m for m in candidates if not m.in_history and not m.complete],
        named,
        [m for m in candidates if not m.name and not m.in_history],
    ):
        if tier:
            return tier[0] if len(tier) == 1 else None
    return None
