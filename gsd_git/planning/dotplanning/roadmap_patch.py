"""Bringing the boxes, counts and rows of ROADMAP.md into line with the phases.

A tick on a phase is also evidence, since a person may have made it. So only `reopen` takes one off.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import chain

from gsd_git.model import Phase, Progress
from gsd_git.patterns import regex
from gsd_git.planning.derivation import Findings
from gsd_git.planning.dotplanning import names
from gsd_git.planning.dotplanning.dependencies import Index
from gsd_git.planning.dotplanning.grouping import Mention
from gsd_git.planning.dotplanning.roadmap import Roadmap
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.verdicts.words import says_complete
from gsd_git.wording import counted, with_code_spans

_PLAN_BOX = regex(
    r"\s*[-*+] \[(?P<tick>[ xX])\] [`*\[]{0,3}(?:Plan )?(?P<name>[\w.-]+)(?P<prose>(?<=\d) +\w)?"
)
_UNKNOWN = r"(?:TBD|To be (?:planned|determined|defined)|Not (?:yet )?planned(?: yet)?|None yet)\b"
_PLAN_COUNT = regex(
    r"(?i)[\s*-]*Plans(?:\*\*:|:\*\*|:)\s*(?P<value>(?:(?:(?P<done>\d{1,6})/)?(?P<total>\d{1,6})"
    rf"|(?:0/)?[\[(_*]?{_UNKNOWN}[\])_*]?(?: \(run [^()]*\))?)"
    r"(?: plans?\b)?(?P<verb> complete| executed)?)"
)
# What stands in the list of a phase's plans until it has some.
_NO_PLAN_YET = regex(
    r"(?i)(?P<bullet>\s*[-*+] )\[[ x]\] (?:\d[\w.-]*:? (?:[—–-] )?)?TBD(?: \(run [^()]*\))?\s*$"
)
_RATIO_CELL = regex(r"(?i)(\d+|[-—?])\s?/\s?(\d+|[-—?]|TBD)")
_NOT_BEGUN = regex(r"(?i)\W*(not started|planned|planning|pending|to ?do|$)")
_STATUS_CELL = regex(r"(?i)\W*(not started|planned|planning|pending|in progress|complete)")
_DATE = regex(r"\d{4}-\d\d-\d\d")


def close(roadmap: Roadmap, phase: Phase, day: str) -> str:
    _, box, row = roadmap.mentions_of(phase)
    _tick(roadmap.document, box, day)
    if row:
        _Row(roadmap.document, row).set_status("Complete", day)
    return roadmap.document.text()


def reopen(roadmap: Roadmap, phases: Iterable[Phase]) -> str:
    document = roadmap.document
    for phase in phases:
        _, box, row = roadmap.mentions_of(phase)
        if box:
            line = re.sub(r"\[[xX]\]", "[ ]", document.lines[box.line], count=1)
            document.lines[box.line] = re.sub(r" \(completed [\d-]+\)", "", line)
        if row and row.complete:
            _Row(document, row).set_status("In Progress", None)
    return document.text()


def patch_roadmap(
    roadmap: Roadmap, phases: Sequence[Phase], touched: Collection[str], findings: Findings
) -> None:
    """`touched` are the ids of those that have just been worked on."""
    _set_plan_boxes(roadmap, phases, findings)
    # A tick on the wrong one of two phases with one number would close it for good.
    counts = Counter(names.key(phase.id) for phase in phases)
    counts.update(names.key(each.id) for each, _ in roadmap.doubled() if not each.table)
    phases = [phase for phase in phases if counts[names.key(phase.id)] == 1]
    for phase in phases:
        # The lines of a phase that was closed with plans left over are its owner's record.
        if phase.id in touched or not (phase.closed_in_roadmap and phase.unfinished):
            _set_phase(roadmap, phase, findings, is_touched=phase.id in touched)
    _list_plans(roadmap, [phase for phase in phases if phase.id in touched and _can_count(phase)])


def _list_plans(roadmap: Roadmap, phases: Sequence[Phase]) -> None:
    """In place of `- [ ] TBD`. This moves lines, so it comes last."""
    document = roadmap.document
    changes: dict[int, list[str]] = {}
    for phase in phases:
        section = roadmap.mentions_of(phase)[0]
        body = section.body if section else range(0)
        if not (blanks := dict(document.matches(_NO_PLAN_YET, body))):
            continue
        index = Index([phase])
        boxes = (match for line, match in document.matches(_PLAN_BOX, body) if line not in blanks)
        listed = {plan.path for box in boxes for plan in index.plans(box["name"].rstrip(".-"))}
        first = min(blanks)
        changes |= {line: [] for line in blanks}
        for plan in phase.plans:
            if plan.path not in listed and plan.progress is not Progress.SKIPPED:
                text = with_code_spans(f"{plan.id}: {plan.title}", 120).removesuffix(":")
                box = "[x]" if plan.finished else "[ ]"
                changes[first].append(f"{blanks[first]['bullet']}{box} {text}")
    for line in sorted(changes, reverse=True):
        document.insert(line + 1, changes[line])
        document.delete({line})


def _set_plan_boxes(roadmap: Roadmap, phases: Sequence[Phase], findings: Findings) -> None:
    """Not those in the roadmap's history, or under another phase with the same number."""
    sections = filter(None, (roadmap.mentions_of(phase)[0] for phase in phases))
    own = {line for section in sections for line in section.body}
    others = {line for section in chain(*roadmap.sections.values()) for line in section.body} - own
    index = Index(phases)
    closed = {plan.path for phase in phases if phase.closed_in_roadmap for plan in phase.plans}
    boxes = [
        (number, match, index.plans(match["name"].rstrip(".-")))
        for number, match in roadmap.document.matches(_PLAN_BOX)
        if number in own or not (number in others or roadmap.in_history(number))
    ]
    listed = {plan.path for _, match, found in boxes if not match["prose"] for plan in found}
    for number, match, found in boxes:
        # Beside the plan's own box, "01-01 sign-off by legal" is a person's task.
        if match["prose"] and any(plan.path in listed for plan in found):
            continue
        is_ticked = match["tick"] != " "
        if {plan.progress for plan in found} == {Progress.DONE} and not is_ticked:
            roadmap.document.replace(number, match, "tick", "x")
            findings.corrected.append(f"{found[0].id} has a summary, but its box is not ticked")
        elif is_ticked and found and not any(p.finished or p.path in closed for p in found):
            roadmap.document.replace(number, match, "tick", " ")
            findings.corrected.append(f"{found[0].id} is ticked, but is not finished")


def _set_phase(roadmap: Roadmap, phase: Phase, findings: Findings, *, is_touched: bool) -> None:
    document = roadmap.document
    section, box, row = roadmap.mentions_of(phase)
    if phase.status == "complete" and _tick(document, box, phase.verified_on):
        findings.corrected.append(f"phase {phase.id} is complete, but its box is not ticked")
    if (
        section
        and _can_count(phase)
        and _count_plans(document, phase, section, is_touched=is_touched)
    ):
        findings.corrected.append(f"phase {phase.id}'s count of plans is out of date")
    if row and (phase.plans or phase.status == "complete"):
        before, cells = document.lines[row.line], _Row(document, row)
        cells.follow(phase)
        if document.lines[row.line] != before:
            findings.corrected.append(f"phase {phase.id}'s progress row is out of date")
        elif is_touched and cells.count is None and cells.status is None:
            findings.left.append(f"phase {phase.id}'s progress row has no cell to update")
    elif is_touched and not row and (roadmap.rows or not section):
        findings.left.append(
            f"no single progress row matches phase {phase.id}, so none was updated"
        )


def _can_count(phase: Phase) -> bool:
    """Once plans have been deleted, the roadmap is the only record of how many there were."""
    return bool(phase.plans) and not phase.summaries_alone


def _tick(document: Document, box: Mention | None, day: str | None) -> bool:
    if not box or box.complete:
        return False
    ticked = document.lines[box.line].replace("[ ]", "[x]", 1)
    document.lines[box.line] = f"{ticked.rstrip()} (completed {day})" if day else ticked
    return True


def _count_plans(document: Document, phase: Phase, section: Mention, *, is_touched: bool) -> bool:
    done, total = phase.counts
    for number, match in document.matches(_PLAN_COUNT, section.body):
        # A bare number says how many there are. That is true too, and stays until a plan lands.
        is_right = match["total"] == str(total) and int(match["done"] or done) == done
        if is_right and (match["done"] or not done or not is_touched):
            return False
        verb = match["verb"] or " executed"
        value = f"{done}/{total} plans{verb}" if done else counted(total, "plan")
        document.replace(number, match, "value", value)
        return True
    return False


class _Row:
    """A phase's row in the progress table."""

    def __init__(self, document: Document, row: Mention) -> None:
        assert row.table
        self._document, self._row, self._table = document, row, row.table
        self._header = document.columns(row.table)
        self._cells = document.cells(row.line)
        self.count = self._column("plans", _RATIO_CELL)
        self.status = self._column("status", _STATUS_CELL)

    def _column(self, word: str, looks_right: re.Pattern[str]) -> int | None:
        """By header, unless the row's cells have slipped and the value sits elsewhere."""
        header = self._header[: len(self._cells)]
        named = next((n for n, name in enumerate(header) if word in name), None)
        alike = [n for n, cell in enumerate(self._cells) if looks_right.match(cell)]
        if named is None or named in alike or not alike:
            return named
        return alike[0] if alike[0] != header.index("phase") and alike[0] < named else named

    def _set(self, column: int, value: str) -> None:
        self._document.set_cell(self._table, self._row.line, column, value)

    def follow(self, phase: Phase) -> None:
        done, total = phase.counts
        if self.count is not None and _can_count(phase) and not self._cells[self.count].isdigit():
            old = self._cells[self.count]
            ratio = _RATIO_CELL.match(old)
            self._set(self.count, f"{done}/{total}{old[ratio.end() :] if ratio else ''}")
        said = "" if self.status is None else self._cells[self.status]
        # With no verdict against it, a built phase that its owner calls complete stays so.
        if phase.status == "complete" or (phase.status == "executed" and self._row.complete):
            self.set_status("Complete", phase.verified_on)
        elif done and (self._row.complete or _NOT_BEGUN.match(said)):
            self.set_status("In Progress", None)
        elif not done and (self._row.complete or "in progress" in said.lower()):
            self.set_status("Not started", None)

    def set_status(self, status: str, day: str | None) -> None:
        is_complete = status == "Complete"
        if self.status is not None and not (
            is_complete and says_complete(self._cells[self.status])
        ):
            self._set(self.status, status)
        for column, cell in enumerate(self._cells):
            if self._header[column : column + 1] != ["completed"] or column == self.status:
                continue
            if is_complete and day and not re.search(r"\d", cell):
                self._set(column, day)
            elif not is_complete and _DATE.match(cell):
                self._set(column, "-")
