"""OVERRIDES.md and CAPTURES.md: what a person has said while the work goes on."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from gsd_git.patterns import regex
from gsd_git.planning.files import Files, find, read_text
from gsd_git.planning.markdown.document import Document, Heading
from gsd_git.planning.memory.paths import OVERRIDES
from gsd_git.wording import as_markdown, from_markdown

# For one entry, here or in the memory files.
LONGEST = 1000
CLASSES = ("quick-task", "inject", "replan", "defer", "note")
_FIELD = regex(r"(?:- )?\*\*(?P<key>[\w -]+)(?::\*\*|\*\*:) *(?P<value>.*)")
_TITLE = regex(r"(?i)Override: *(.+)|(CAP-[0-9a-f]{8})")


class Item(NamedTuple):
    """An override, whose id is its time, or a capture."""

    id: str
    fields: Mapping[str, str]

    @property
    def text(self) -> str:
        return self.fields.get("change") or self.fields.get("text", "")

    @property
    def status(self) -> str:
        return (self.fields.get("scope") or self.fields.get("status", "")).lower()

    @property
    def heeded_by(self) -> list[str]:
        """The phases whose plans have been written or rewritten since this override."""
        return self.fields.get("planned-for", "").split()

    @property
    def is_job(self) -> bool:
        is_quick = self.fields.get("classification", "").lower() == "quick-task"
        return is_quick and "executed" not in self.fields


def _blocks(document: Document) -> Iterator[tuple[str, Heading]]:
    for heading in document.headings:
        if match := _TITLE.fullmatch(heading.text):
            yield match[1] or match[2], heading


def items_in(text: str) -> list[Item]:
    document = Document(text)
    return [Item(id, _fields(document, heading)) for id, heading in _blocks(document)]


def _fields(document: Document, heading: Heading) -> dict[str, str]:
    return {
        match["key"].lower(): from_markdown(match["value"].strip())
        for _, match in document.matches(_FIELD, heading.body)
    }


def read(files: Files, root: str, name: str) -> list[Item]:
    return items_in(read_text(files, find(files, root, name)) or "")


def active_overrides(files: Files, root: str) -> list[Item]:
    return [item for item in read(files, root, OVERRIDES) if item.status == "active"]


def _lines(fields: Mapping[str, str]) -> list[str]:
    return [f"**{key}:** {as_markdown(value, LONGEST)}" for key, value in fields.items() if value]


def _with_block(text: str, id: str, lines: list[str]) -> str:
    document = Document(text)
    if id not in dict(_blocks(document)):
        document.append(lines)
    return document.text()


def with_override(text: str | None, stamp: str, change: str, where: str) -> str:
    fields = _lines({"Change": change, "Scope": "active", "Applied-at": where})
    return _with_block(
        text or "# Overrides\n", stamp, [f"## Override: {stamp}", "", *fields, "", "---"]
    )


def with_capture(text: str | None, id: str, thought: str, stamp: str, role: str) -> str:
    fields = _lines({"Text": thought, "Captured": stamp, "Status": "pending", "By": role})
    return _with_block(text or "# Captures\n", id, [f"### {id}", *fields])


def with_fields(text: str, id: str, fields: Mapping[str, str]) -> str:
    document = Document(text)
    for key, value in fields.items():
        heading = dict(_blocks(document))[id]
        found = document.matches(_FIELD, heading.body)
        present = {match["key"].lower(): number for number, match in found}
        if key.lower() in present:
            document.lines[present[key.lower()]] = _lines({key: value})[0]
        else:
            document.insert(max(present.values(), default=heading.line) + 1, _lines({key: value}))
    return document.text()


def verdicts_in(text: str) -> dict[str, tuple[str, str]]:
    """A triager's class and reason for each capture."""
    line = rf"(?im)^\W*CAP-([0-9a-f]{{8}})\W+({'|'.join(CLASSES)})\b[^\w\n]*(.*)"
    found = re.findall(line, text)
    return {f"CAP-{id.lower()}": (kind.lower(), why.strip()) for id, kind, why in found}
