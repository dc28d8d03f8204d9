"""REQUIREMENTS.md: `### R001 — Title` entries, under a heading for each status."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from gsd_git.model import Requirement
from gsd_git.planning.dotgsd.paths import MILESTONE, SLICE
from gsd_git.planning.markdown.document import Document, Heading
from gsd_git.wording import from_markdown

# Upstream's own migration keeps ids such as AUTH-01.
_TITLE = re.compile(r"((?P<usual>R\d{1,9})|[A-Z][A-Z0-9]{0,19}-\d{1,9})\b")
_FIELD = re.compile(r"\s*(?:[-*] )?\**(?P<key>[A-Za-z][\w ]{0,40}?)\**:\** *(?P<value>.*)")


@dataclass(frozen=True)
class Entry:
    id: str
    heading: Heading
    fields: Mapping[str, str]

    @property
    def status(self) -> str:
        return self.fields.get("status", "active").lower()

    @property
    def requirement(self) -> Requirement:
        owner = next((value for name, value in self.fields.items() if "primary" in name), "")
        slice = re.search(rf"{MILESTONE}/{SLICE}", owner)
        title = from_markdown(re.sub(r"^[\s:—–-]*", "", self.heading.text.removeprefix(self.id)))
        is_met = self.status == "validated"
        return Requirement(
            self.id, title, is_met, slice[0] if slice else None, self.fields.get("legacy id")
        )


def requirements_in(document: Document) -> list[Entry]:
    found = []
    for heading in document.headings:
        if match := _TITLE.match(heading.text):
            lines = reversed(list(document.matches(_FIELD, heading.body)))
            fields = {m["key"].lower(): m["value"].strip() for _, m in lines}
            if match["usual"] or "status" in fields:
                found.append(Entry(match[1], heading, fields))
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
    moving = [r for r in requirements_in(document) if r.id in ids and r.status == old]
    if not moving:
        return text
    for requirement in moving:
        for line, match in document.matches(_FIELD, requirement.heading.body):
            if match["key"].lower() == "status":
                document.replace(line, match, "value", new)
    for table in document.tables:
        columns = document.columns(table)
        for line in table.rows if "status" in columns else ():
            cells = document.cells(line)
            if len(cells) > columns.index("status") and cells[0] in (r.id for r in moving):
                document.set_cell(table, line, columns.index("status"), new)

    section = document.section(old)
    spans = [
        range(r.heading.line, r.heading.end)
        for r in moving
        if section and r.heading.line in section.body
    ]
    blocks = ["\n".join(document.lines[n] for n in span).rstrip().split("\n") for span in spans]
    document.delete(
        {n for span in spans for n in span if n < len(document.lines) - 1 or document.lines[n]}
    )
    for block in blocks:
        add_entry(document, new, block)

    statuses = [requirement.status for requirement in requirements_in(document)]
    total = re.compile(r"(?i)- (?P<status>active|validated)(?: requirements)?: *(?P<value>\d+)\s*$")
    for line, match in document.matches(total):
        document.replace(line, match, "value", str(statuses.count(match["status"].lower())))
    return document.text()
