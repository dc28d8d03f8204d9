"""REQUIREMENTS.md: `### R001 — Title` entries, under a heading for each status."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from gsd_git.model import Phase, Requirement
from gsd_git.patterns import regex
from gsd_git.planning.dotgsd.paths import MILESTONE, SLICE
from gsd_git.planning.markdown.document import Document, Heading
from gsd_git.planning.requirement_ids import REQUIREMENT_ID
from gsd_git.wording import from_markdown

_FIELD = regex(r"\s*(?:[-*] )?\**(?P<key>[A-Za-z][\w ]{0,40}?)\**:\** *(?P<value>.*)")


@dataclass(frozen=True)
class Entry:
    id: str
    heading: Heading
    fields: Mapping[str, str]

    @property
    def status(self) -> str:
        return self.fields.get("status", "active").strip("*` ").lower()

    @property
    def _owner(self) -> str:
        return next((value for name, value in self.fields.items() if "primary" in name), "")

    def owners_among(self, owners: Mapping[str, list[str]]) -> list[str]:
        """A slice or a whole milestone, in what `owners_by_name` gives."""
        if whole := self.requirement.phase:
            return [whole]
        name = re.match(f"{SLICE}|{MILESTONE}", self._owner)
        return owners.get(name[0], []) if name else []

    @property
    def requirement(self) -> Requirement:
        slice = re.search(rf"{MILESTONE}/{SLICE}", self._owner)
        title = from_markdown(re.sub(r"^[\s:：.—–-]*", "", self.heading.text.removeprefix(self.id)))
        is_met = self.status == "validated"
        return Requirement(
            self.id, title, is_met, slice[0] if slice else None, self.fields.get("legacy id")
        )


def owners_by_name(phases: Sequence[Phase]) -> dict[str, list[str]]:
    """Upstream's migration names only a slice, which is then of the first milestone to have it."""
    found: dict[str, list[str]] = {}
    for phase in phases:
        found.setdefault(phase.id.rpartition("/")[2], [phase.id])
        found.setdefault(phase.milestone or "", []).append(phase.id)
    return found


def requirements_in(document: Document) -> list[Entry]:
    found = []
    for heading in document.headings:
        if match := REQUIREMENT_ID.match(heading.text):
            lines = reversed(list(document.matches(_FIELD, heading.body)))
            fields = {field["key"].lower(): field["value"].strip() for _, field in lines}
            # `### OAUTH2 login` is only a title.
            is_set_off = re.match(r"\s*([:：.—–-]|$)", heading.text[match.end() :])
            if is_set_off or "status" in fields or re.fullmatch(r"R\d+", match[0]):
                found.append(Entry(match[0], heading, fields))
    return found


def add_entry(document: Document, status: str, lines: list[str]) -> None:
    title = status.replace("-", " ").title().replace(" Of ", " of ")
    if section := document.section(title):
        filled = [n for n in section.body if document.lines[n].strip()]
        if len(filled) == 1 and re.match(r"(?i)\W*none\b", document.lines[filled[0]]):
            document.lines[filled[0]] = lines[0]
            document.insert(filled[0] + 1, lines[1:])
        else:
            document.append(lines, section.body)
    elif later := document.section("deferred|out of scope|traceability"):
        document.insert(later.line, [f"## {title}", "", *lines, ""])
    else:
        document.append([f"## {title}", "", *lines])


def with_status(text: str, ids: Collection[str], *, met: bool) -> str:
    """Only between active and validated. What is deferred or out of scope stays so."""
    document = Document(text)
    old, new = ("active", "validated") if met else ("validated", "active")
    wanted = set(ids)
    moving = [
        each for each in requirements_in(document) if each.id in wanted and each.status == old
    ]
    if not moving:
        return text
    for entry in moving:
        for line, match in document.matches(_FIELD, entry.heading.body):
            if match["key"].lower() == "status":
                document.replace(line, match, "value", new)
    _set_status_cells(document, {entry.id for entry in moving}, new)
    if section := document.section(old):
        _move(document, [entry for entry in moving if entry.heading.line in section.body], new)
    update_totals(document)
    return document.text()


def _set_status_cells(document: Document, ids: Collection[str], status: str) -> None:
    for table in document.tables:
        columns = document.columns(table)
        if "status" not in columns:
            continue
        column = columns.index("status")
        for line in table.rows:
            cells = document.cells(line)
            if len(cells) > column and cells[0] in ids:
                document.set_cell(table, line, column, status)


def _move(document: Document, entries: list[Entry], status: str) -> None:
    """To the section for that status."""
    spans = [range(entry.heading.line, entry.heading.end) for entry in entries]
    blocks = ["\n".join(document.lines[n] for n in span).rstrip().split("\n") for span in spans]
    numbers = {n for span in spans for n in span}
    if not document.lines[-1]:  # The file keeps its final newline.
        numbers.discard(len(document.lines) - 1)
    document.delete(numbers)
    if blocks:
        add_entry(document, status, [line for block in blocks for line in ("", *block)][1:])


def update_totals(document: Document) -> None:
    statuses = [entry.status for entry in requirements_in(document)]
    total = re.compile(r"(?i)- (?P<status>active|validated)(?: requirements)?: *(?P<value>\d+)\s*$")
    for line, match in document.matches(total):
        document.replace(line, match, "value", str(statuses.count(match["status"].lower())))
