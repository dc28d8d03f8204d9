"""A milestone's roadmap: its slices as checkboxes, table rows or headings."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from gsd_git.patterns import regex
from gsd_git.planning.dotgsd.dependencies import dependencies_in
from gsd_git.planning.dotgsd.paths import SLICE, key, number
from gsd_git.planning.markdown.document import Document, Heading, Table
from gsd_git.planning.tickets import TICKET_LINE, ticket_in
from gsd_git.planning.verdicts.words import says_complete
from gsd_git.wording import as_markdown, from_markdown, one_line

_ID = rf"[*`\[]{{0,3}}(?:Slice )?(?:M\d+[\w-]*/)?(?P<id>{SLICE})\b"
_TITLE = r"[\s:.：—–*`-]*(?P<title>.*)"
_BOX = regex(rf"(?i) {{0,3}}[-*+] \[(?P<tick>[ x])\] +{_ID}{_TITLE}")
_NAMED = regex(rf"(?i)[✅✓\s]*{_ID}(?!\s*(?:→|->)){_TITLE}")
_DEPENDS = regex(r"(?i).*?\bdepends: ?\[(?P<value>[^\]]*)\]")
_DEPENDS_LINE = regex(
    r"(?i)[\s*-]*(?:Depends(?: on)?|Dependencies)(?:\*\*:|:\*\*|:) *(?P<value>.*)"
)
_DEPENDS_COLUMNS = ("depends", "depends on", "dependencies", "deps")
_DONE_COLUMNS = ("done", "done?", "complete", "status", "state")
DEFERRED = "`[deferred]`"
_DONE = regex(r"(?i)✅|✓|\((complete|done)\w*\)")


@dataclass
class Slice:
    id: str
    title: str = ""
    box: int | None = None
    rows: list[tuple[Table, int]] = field(default_factory=list)
    section: Heading | None = None


class Roadmap:
    """After a change that adds or removes lines, read `document.text()` afresh."""

    def __init__(self, text: str) -> None:
        self.document = Document(text)
        self.slices: dict[str, Slice] = {}
        self.repeated: list[str] = []
        # Each box, row and heading by itself, for when two slices have one id.
        self.mentions: list[Slice] = []
        self._read_boxes()
        for table in self.document.tables:
            self._read_rows(table)
        self._read_sections()
        self._ids = [each.id for each in self.slices.values()]
        self._positions = {name: position for position, name in enumerate(self.slices)}
        self._by_id: dict[str, list[Slice]] = {}
        for each in self.mentions:
            self._by_id.setdefault(key(each.id), []).append(each)

    def _read_boxes(self) -> None:
        for line, match in self.document.matches(_BOX):
            found = self._entry(match, match["title"])
            self.mentions[-1].box = line
            if found.box is None:
                found.box = line
            else:
                self.repeated.append(found.id)

    def _read_rows(self, table: Table) -> None:
        if self.document.columns(table)[:1] not in (["id"], ["slice"], ["#"]):
            return
        for line in table.rows:
            cells = self.document.cells(line)
            if cells and (row := _NAMED.match(cells[0])):
                next_cell = cells[1] if len(cells) > 1 else ""
                self._entry(row, row["title"] or next_cell).rows.append((table, line))
                self.mentions[-1].rows.append((table, line))

    def _read_sections(self) -> None:
        """A heading adds a slice only to a roadmap that has no boxes or rows."""
        is_listed = bool(self.slices)
        for heading in self.document.headings:
            named = _NAMED.match(heading.text) if heading.level > 1 else None
            if named and (not is_listed or key(named["id"]) in self.slices):
                found = self._entry(named, named["title"])
                found.section = found.section or heading
                self.mentions[-1].section = heading

    def _entry(self, match: re.Match[str], title: str) -> Slice:
        found = self.slices.setdefault(key(match["id"]), Slice(match["id"].capitalize()))
        name = re.split(r"(?<!\\)\*\*|`(?:risk:|depends:|\[)", _DONE.sub("", title))[0]
        self.mentions.append(Slice(found.id, one_line(from_markdown(name), 100)))
        found.title = found.title or self.mentions[-1].title
        return found

    def namesakes(self, slice: Slice) -> list[str]:
        """Their titles, if it is listed more than once: as a box, or else in one table."""
        found = [each for each in self._by_id[key(slice.id)] if _place(each) == _place(slice)]
        titles = sorted({each.title for each in found})
        return titles if len(titles) > 1 and _place(slice) is not None else []

    def _cells(self, slice: Slice, *wanted: str) -> Iterator[tuple[Table, int, int, str]]:
        for table, line in slice.rows:
            pairs = zip(self.document.columns(table), self.document.cells(line), strict=False)
            for column, (name, cell) in enumerate(pairs):
                if name in wanted:
                    yield table, line, column, cell

    def is_done(self, slice: Slice) -> bool:
        if slice.box is not None:
            return "[ ]" not in self.document.lines[slice.box][:9]
        cells = [cell for *_, cell in self._cells(slice, *_DONE_COLUMNS)]
        if cells:
            return says_complete(cells[0]) or cells[0].lower() in ("x", "yes", "closed")
        return bool(slice.section and _DONE.search(self.document.lines[slice.section.line]))

    def is_deferred(self, slice: Slice) -> bool:
        lines = [*self.box_lines(slice)[:1], *(line for _, line in slice.rows)]
        return any(DEFERRED in self.document.lines[line] for line in lines)

    def defer(self, slice: Slice) -> None:
        if slice.box is not None:
            self.document.lines[slice.box] += f" {DEFERRED}"
        elif slice.rows:
            table, line = slice.rows[0]
            self.document.set_cell(table, line, 1, f"{self.document.cells(line)[1]} {DEFERRED}")

    def set_done(self, slice: Slice, done: bool) -> None:
        document = self.document
        if self.is_done(slice) == done:
            return
        cells = list(self._cells(slice, *_DONE_COLUMNS))
        for table, line, column, _ in cells:
            if document.columns(table)[column] in ("status", "state"):
                mark = "Complete" if done else "In Progress"
            else:
                mark = "✅" if done else "⬜"
            document.set_cell(table, line, column, mark)
        if slice.box is not None and (match := _BOX.match(document.lines[slice.box])):
            document.replace(slice.box, match, "tick", "x" if done else " ")
        elif slice.section and not cells:
            bare = _DONE.sub("", document.lines[slice.section.line]).rstrip()
            document.lines[slice.section.line] = f"{bare} ✅" if done else bare

    def _depends_line(self, slice: Slice) -> tuple[int, re.Match[str]] | None:
        spans = []
        if slice.box is not None:
            spans.append(range(slice.box, slice.box + 1))
        if slice.section:
            spans.append(range(slice.section.line, slice.section.end))
        for span in spans:
            for pattern in (_DEPENDS, _DEPENDS_LINE):
                if found := next(self.document.matches(pattern, span), None):
                    return found
        return None

    def depends(self, slice: Slice) -> list[str] | None:
        """None if the roadmap does not say. What is not understood is given as it stands."""
        earlier = self._ids[: self._positions.get(key(slice.id))]
        if cells := [cell for *_, cell in self._cells(slice, *_DEPENDS_COLUMNS)]:
            return dependencies_in(cells[0], earlier)
        found = self._depends_line(slice)
        return dependencies_in(found[1]["value"], earlier) if found else None

    def set_depends(self, slice: Slice, ids: Sequence[str]) -> None:
        for table, line, column, _ in list(self._cells(slice, *_DEPENDS_COLUMNS)):
            self.document.set_cell(table, line, column, ", ".join(ids) or "—")
        if found := self._depends_line(slice):
            self.document.replace(*found, "value", ",".join(ids))

    def ticket(self, slice: Slice) -> str | None:
        if slice.section is None:
            return None
        found = next(self.document.matches(TICKET_LINE, slice.section.body), None)
        return ticket_in(found[1]["value"]) if found else None

    def box_lines(self, slice: Slice) -> range:
        if slice.box is None:
            return range(0)
        lines = self.document.lines
        rest = (n for n in range(slice.box + 1, len(lines)) if not re.match(r"\s+\S", lines[n]))
        return range(slice.box, next(rest, len(lines)))

    def lines_of(self, slice: Slice) -> list[int]:
        section = range(slice.section.line, slice.section.end) if slice.section else ()
        return [*self.box_lines(slice), *(line for _, line in slice.rows), *section]

    def brief(self, slice: Slice) -> str:
        numbers = self.lines_of(slice)
        if slice.box is None and slice.rows:
            table, _ = slice.rows[0]
            numbers = [table.header, table.header + 1, *numbers]
        return "\n".join(self.document.lines[n] for n in numbers).strip()

    def new_id(self, taken: Sequence[str]) -> str:
        ids = [*taken, *(slice.id for slice in self.slices.values())]
        return f"S{max(map(number, ids), default=0) + 1:02}"

    def add(
        self,
        id: str,
        title: str,
        demo: str,
        depends: Sequence[str],
        after: Slice | None,
        risk: str = "medium",
    ) -> None:
        """In the form that its neighbour has."""
        document = self.document
        title = as_markdown(title)
        demo = as_markdown(demo)
        lines = [f"- [ ] **{id}: {title}** `risk:{risk}` `depends:[{','.join(depends)}]`"]
        if demo:
            lines.append(f"  > After this: {demo}")
        if after and after.box is not None:
            document.insert(self.box_lines(after).stop, lines)
        elif after and after.rows:
            table, line = after.rows[0]
            columns = document.columns(table)
            values = {"slice": title, "risk": risk, "done": "⬜", "status": "Not started"}
            values |= dict.fromkeys(_DEPENDS_COLUMNS, ", ".join(depends))
            values |= dict.fromkeys(("after this", "done when"), demo)
            values[columns[0]] = f"{id}: {title}" if columns[0] == "slice" else id
            row = " | ".join(values.get(name) or "—" for name in columns)
            document.insert(line + 1, [f"| {row} |"])
        elif after and after.section:
            heading = f"{'#' * after.section.level} {id}: {title}"
            block = [heading, "", f"**Depends on**: {', '.join(depends)}", demo]
            document.append(block, after.section.body)
        elif section := document.section("slices"):
            document.append(lines, section.body)
        else:
            document.append(["## Slices", "", *lines])


def _place(slice: Slice) -> str | int | None:
    """The list that it is in."""
    return "boxes" if slice.box is not None else slice.rows[0][0].header if slice.rows else None
