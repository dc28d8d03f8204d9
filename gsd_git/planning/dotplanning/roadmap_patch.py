"""Bringing one phase's lines in ROADMAP.md, and its requirements, up to date.

A phase's own checkbox and completion date follow its verification. An undo clears them.
"""

import re
from collections.abc import Collection
from datetime import date

from gsd_git.model import Phase, Progress
from gsd_git.planning.dotplanning import names
from gsd_git.planning.dotplanning.dependencies import Index
from gsd_git.planning.dotplanning.roadmap import Mention, Roadmap, pick
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.summaries import says_complete

_PLAN_BOX = re.compile(r"\s*[-*+] \[(?P<tick>[ xX])\] [`*\[]{0,3}(?:Plan )?(?P<name>[\w.-]+)")
_PLAN_COUNT = re.compile(
    r"(?i)[\s*-]*Plans(?:\*\*:|:\*\*|:)\s*"
    r"(?P<value>(?:(?P<ratio>\d+/\d+)|\d+|TBD\b)(?: plans?\b)?(?P<verb> complete| executed)?)"
)
_RATIO_CELL = re.compile(r"(?i)(\d+|[-—?])\s?/\s?(\d+|[-—?]|TBD)")
_STATUS_CELL = re.compile(r"(?i)\W*(not started|planned|planning|pending|in progress|complete)")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_REQUIREMENT_BOX = re.compile(r"\s*[-*+] \[(?P<tick>[ xX])\] [`*\[]{0,3}(?P<id>[\w.-]*\w)")


def patch_roadmap(text: str, phase: Phase, *, reopened: bool = False) -> tuple[str, list[str]]:
    roadmap = Roadmap(text)
    section, box, row = roadmap.mentions_of(phase)
    set_boxes(roadmap, phase, untick=reopened)
    if reopened:
        _reopen(roadmap.document, box, row)
    if section:
        _count_plans(roadmap.document, phase, section)
    notes = []
    if row and row.table:
        if not _update_row(roadmap.document, phase, row, ticked=bool(box and box.complete)):
            notes.append(f"phase {phase.id}'s progress row has no cell to update")
    elif roadmap.rows or not section:
        notes.append(f"no single progress row matches phase {phase.id}, so none was updated")
    return roadmap.document.text(), notes


def complete_phase(text: str, phase: Phase, today: date) -> str:
    roadmap = Roadmap(text)
    document = roadmap.document
    _, box, row = roadmap.mentions_of(phase)
    if box and not box.complete:
        ticked = document.lines[box.line].replace("[ ]", "[x]", 1)
        document.lines[box.line] = f"{ticked.rstrip()} (completed {today})"
    if row and row.table and not row.complete:
        _update_row(document, phase, row, ticked=True)
        header = document.columns(row.table)
        for column in range(len(document.cells(row.line))):
            if _is_date_column(header, column):
                document.set_cell(row.table, row.line, column, str(today))
    return document.text()


def reopen_phase(text: str, phase: Phase) -> str:
    roadmap = Roadmap(text)
    _, box, row = roadmap.mentions_of(phase)
    _reopen(roadmap.document, box, row)
    if row and row.table:
        for column, cell in enumerate(roadmap.document.cells(row.line)):
            if column and says_complete(cell):
                roadmap.document.set_cell(row.table, row.line, column, "In Progress")
    return roadmap.document.text()


def _reopen(document: Document, box: Mention | None, row: Mention | None) -> None:
    if box:
        line = re.sub(r"\[[xX]\]", "[ ]", document.lines[box.line], count=1)
        document.lines[box.line] = re.sub(r" \(completed [\d-]+\)", "", line)
    if row and row.table:
        header = document.columns(row.table)
        for column, cell in enumerate(document.cells(row.line)):
            if _is_date_column(header, column) and _DATE.match(cell):
                document.set_cell(row.table, row.line, column, "-")


def set_boxes(roadmap: Roadmap, phase: Phase, *, untick: bool) -> list[str]:
    """Tick the boxes of its finished plans, and say which boxes were wrong.

    Boxes in the roadmap's history, or under another phase with the same number, are left alone.
    """
    section = pick(roadmap.sections, phase.id, [phase.name])
    wrong = []
    index = Index([phase])
    namesakes = [other.body for other in roadmap.sections.get(names.key(phase.id), [])]
    for number, match in roadmap.document.matches(_PLAN_BOX):
        elsewhere = roadmap.in_history(number) or any(number in body for body in namesakes)
        if elsewhere and not (section and number in section.body):
            continue
        found = index.plans(match["name"].rstrip(".-"))
        is_ticked = match["tick"] != " "
        progress = {plan.progress for plan in found}
        if progress == {Progress.DONE} and not is_ticked:
            roadmap.document.replace(number, match, "tick", "x")
            wrong.append(f"{found[0].id} has a summary, but its box is not ticked")
        elif untick and is_ticked and found and not any(plan.finished for plan in found):
            roadmap.document.replace(number, match, "tick", " ")
            wrong.append(f"{found[0].id} is ticked, but is not finished")
    return wrong


def _count_plans(document: Document, phase: Phase, section: Mention) -> None:
    done, total = phase.counts
    if found := next(document.matches(_PLAN_COUNT, section.body), None):
        number, match = found
        value = f"{done}/{total} plans{match['verb'] or ' executed'}"
        document.replace(number, match, "value", value)


def _update_row(document: Document, phase: Phase, row: Mention, ticked: bool) -> bool:
    assert row.table
    header = document.columns(row.table)
    cells = document.cells(row.line)

    def column(word: str, looks_right: re.Pattern[str]) -> int | None:
        """By header, unless the row's cells have slipped and the value sits elsewhere."""
        named = next((n for n, name in enumerate(header[: len(cells)]) if word in name), None)
        alike = [n for n, cell in enumerate(cells) if looks_right.match(cell)]
        if named is None or named in alike or not alike:
            return named
        return alike[0] if alike[0] != header.index("phase") and alike[0] < named else named

    done, total = phase.counts
    count = column("plans", _RATIO_CELL)
    status = column("status", _STATUS_CELL)
    if count is not None and not cells[count].isdigit():
        document.set_cell(row.table, row.line, count, f"{done}/{total}")
    if status is not None:
        # A phase that its owner has closed reads Complete again once no plan is left.
        dated = any(_DATE.match(cells[n]) for n in range(len(cells)) if _is_date_column(header, n))
        closed = done == total and (ticked or dated or says_complete(cells[status]))
        wanted = "Complete" if closed else "In Progress"
        if wanted.lower() not in cells[status].lower() and not (closed and row.complete):
            document.set_cell(row.table, row.line, status, wanted)
    return count is not None or status is not None


def _is_date_column(header: list[str], column: int) -> bool:
    return column < len(header) and header[column] == "completed"


def patch_requirements(text: str, ids: Collection[str], *, met: bool) -> str:
    """`ids` are in lower case."""
    document = Document(text)
    for number, match in document.matches(_REQUIREMENT_BOX):
        if match["id"].lower() in ids and (match["tick"] == " ") == met:
            document.replace(number, match, "tick", "x" if met else " ")
    before = ("pending", "in progress", "not started") if met else ("complete",)
    for table in document.tables:
        header = document.columns(table)
        if "status" not in header:
            continue
        status = header.index("status")
        for number in table.rows:
            cells = document.cells(number)
            is_named = len(cells) > status and cells[0].strip("*` ").lower() in ids
            if is_named and cells[status].lower() in before:
                document.set_cell(table, number, status, "Complete" if met else "Pending")
    return document.text()
