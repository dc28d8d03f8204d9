"""REQUIREMENTS.md: boxes, headings with boxes under them, and rows of a table."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from gsd_git.model import Requirement
from gsd_git.patterns import regex
from gsd_git.planning.derivation import Findings
from gsd_git.planning.markdown.document import Document, Table
from gsd_git.planning.requirement_ids import (
    REQUIREMENT_ID,
    REQUIREMENT_LINE,
    ids_in,
    requirement_key,
)
from gsd_git.wording import from_markdown, listing

_OPEN = "pending|planned|not started|in progress|to ?do|open|active|mapped|gaps found"
_MET = "completed?|done|shipped|delivered|implemented|verified|validated|satisfied|met"
_STATUS = regex(
    rf"(?i)(?P<mark>\[[ x]\]|[^\w\s*`]{{0,2}})\s*[*`]*"
    rf"(?P<word>(?:{_OPEN}|(?P<met>{_MET}))\b(?! +[^\W\d])|(?:partial|blocked)$|$)"
)
_MET_MARKS = ("✅", "✓", "✔", "☑", "[x]", "[X]")
_WRAPPED = regex(r"\s*(?![-*+] |\d+\. |---)[^\s#|>]")


class Row(NamedTuple):
    table: Table
    line: int
    ids: list[str]
    cells: dict[str, str]

    @property
    def is_met(self) -> bool | None:
        """None if its status is some other word, such as Deferred."""
        status = _STATUS.match(self.cells.get("status", "?!?"))
        if not status:
            return None
        return bool(status["met"]) or (not status["word"] and status["mark"].startswith(_MET_MARKS))

    def says_so(self, is_met: bool) -> bool:
        """In words of its own, such as "Done in phase 2"."""
        return is_met == bool(re.match(rf"(?i)\W*(?:{_MET})\b", self.cells.get("status", "")))


class Register:
    def __init__(self, text: str) -> None:
        self.document = Document(text)
        # By id as it is written.
        self._texts: dict[str, str] = {}
        self._boxes: dict[str, list[int]] = {}
        self._read_boxes()
        self.rows = list(self._read_rows())

    def _read_boxes(self) -> None:
        document = self.document
        under: dict[int, str] = {}
        for heading in document.headings:
            if match := REQUIREMENT_ID.match(heading.text.strip("*` ")):
                under |= dict.fromkeys(heading.body, match[0])
                self._texts[match[0]] = heading.text.partition(match[0])[2].strip("*` :：—–-")
        for number, match in document.matches(REQUIREMENT_LINE):
            id = match["id"] or under.get(number)
            if id and match["tick"]:
                self._boxes.setdefault(id, []).append(number)
                self._texts.setdefault(id, " ".join([match["text"], *self._wrapped(number)]))

    def _wrapped(self, line: int) -> Iterator[str]:
        lines = self.document.lines
        while (line := line + 1) in self.document.prose and _WRAPPED.match(lines[line]):
            yield lines[line].strip()

    def _read_rows(self) -> Iterator[Row]:
        document = self.document
        for table in document.tables:
            columns = ["status" if "status" in name else name for name in document.columns(table)]
            for line in table.rows if "status" in columns else ():
                cells = document.cells(line)
                if ids := next(filter(None, map(ids_in, cells[:2])), None):
                    yield Row(table, line, ids, dict(zip(columns, cells, strict=False)))

    def _is_ticked(self, line: int) -> bool:
        match = REQUIREMENT_LINE.match(self.document.lines[line])
        return bool(match and match["tick"] != " ")

    def listed(self) -> list[Requirement]:
        found = {
            requirement_key(id): Requirement(
                id, from_markdown(self._texts[id]), all(map(self._is_ticked, lines))
            )
            for id, lines in self._boxes.items()
        }
        for row in self.rows:
            for id in row.ids if row.is_met is not None else ():
                text = self._texts.get(id) or row.cells.get("description", "")
                found.setdefault(requirement_key(id), Requirement(id, text, bool(row.is_met)))
        return list(found.values())

    @property
    def keys(self) -> set[str]:
        """Of all that have a box or a row."""
        ids = [*self._boxes, *(id for row in self.rows for id in row.ids)]
        return set(map(requirement_key, ids))

    def patch(self, is_met: Mapping[str, bool], findings: Findings) -> dict[str, str]:
        """Gives, by key, why a row could not be changed."""
        document, wrong, left = self.document, dict[str, bool](), dict[str, str]()
        # Such as Deferred. The person has had their say, on the box too.
        worded = {
            requirement_key(id)
            for row in self.rows
            if row.is_met is None and row.says_so(False)
            for id in row.ids
        }
        for id, lines in self._boxes.items():
            key = requirement_key(id)
            wanted = None if key in worded and is_met.get(key) else is_met.get(key)
            # Under a heading, some boxes may be ticked while the whole is not met.
            if wanted is not None and wanted != all(map(self._is_ticked, lines)):
                wrong[id] = wanted
                for line in lines:
                    mark = "[x]" if wanted else "[ ]"
                    document.lines[line] = re.sub(r"\[[ xX]\]", mark, document.lines[line], count=1)
        for row in self.rows:
            known = [is_met.get(requirement_key(id)) for id in row.ids]
            wanted = False if False in known else (all(known) or None)
            if wanted is None or (
                row.says_so(wanted) if row.is_met is None else wanted == row.is_met
            ):
                continue
            if row.is_met is None:
                said = row.cells.get("status", "nothing")
                truth = "met" if wanted else "not met"
                why = f"{listing(row.ids)} is {truth}, but its row says {said}, and was left alone"
                left |= dict.fromkeys(map(requirement_key, row.ids), why)
            else:
                wrong |= dict.fromkeys(row.ids, wanted)
                column = list(row.cells).index("status")
                document.set_cell(row.table, row.line, column, _status(row.cells["status"], wanted))
        for wanted, what in ((True, "met, but not marked so"), (False, "marked as met, but not")):
            if ids := [id for id in wrong if wrong[id] == wanted]:
                findings.corrected.append(f"{what}: {listing(ids, 30)}")
        return left


def _status(old: str, is_met: bool) -> str:
    """In the cell's own style."""
    match = _STATUS.match(old)
    assert match
    word = "Complete" if is_met else "Pending"
    if match["mark"].startswith("["):
        mark = "[x]" if is_met else "[ ]"
    elif match["mark"].strip("-—–"):
        mark = "✅" if is_met else "⬜"
    elif not match["word"]:
        return word
    else:
        mark = match["mark"]
    between, after = old[match.end("mark") : match.start("word")], old[match.end("word") :]
    return f"{mark}{between}{word if match['word'] else ''}{after}"
