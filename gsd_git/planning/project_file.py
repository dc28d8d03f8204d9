"""Bringing PROJECT.md up to date when a milestone closes. Doing it twice changes nothing."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple

from gsd_git.errors import InputError
from gsd_git.model import Requirement
from gsd_git.patterns import regex
from gsd_git.planning.closing import MOST_DECISIONS, MOST_REQUIREMENTS, Record
from gsd_git.planning.files import Files, find, read_text
from gsd_git.planning.layout import Patch, PlanningRoot
from gsd_git.planning.markdown.document import Document, Heading
from gsd_git.planning.requirement_ids import (
    REQUIREMENT_ID,
    ids_in,
    requirement_key,
)
from gsd_git.wording import as_markdown, counted, from_markdown, with_code_spans

_BULLET = regex(r"(?:[-*+]|\d+\.) +(?:\[[ xX]\] )?(.*)")
_GOES_ON = regex(r"\s+\S|(?![-*+] |\d+\. |---)[^\s#|><]")
_NONE_YET = regex(r"(?i)[\s(*_-]*none(?: yet)?(?: [—–-] ship to validate)?[\s).*_]*$")
_FOOTER = regex(r"(?i)[*_]Last updated:(?P<value>.*)[*_]\s*$")
_OUR_LINE = regex(r"- ✓ [\w.-]+: .* — (?P<label>\S+)$")
_VALIDATED = r"\W*validated(?: requirements)?(?: \(.*\))?:?"
_ACTIVE = r"\W*active(?: requirements)?(?: \(.*\))?:?"


class _Bullet(NamedTuple):
    lines: range
    text: str


def brought_up_to_date(
    files: Files, planning: PlanningRoot, record: Record, version: str, name: str, today: date
) -> Patch:
    """None is made where there is none."""
    if not (path := find(files, planning.home, "PROJECT.md")):
        return Patch()
    try:
        document = Document(read_text(files, path) or "")
    except InputError as error:
        return Patch(notes=[f"This was not brought up to date: {error.message}"])
    # Workstreams share the file, and each has versions and requirements of its own.
    workstream = planning.workstream
    label = f"{workstream}/{version}" if workstream else version
    _set_state(document, record, workstream, f"{version} {name}".strip(), today)
    reworded = _take_from_active(document, record.met[:MOST_REQUIREMENTS], by_id=not workstream)
    _validate(document, record, reworded, label)
    _add_decisions(document, record.decisions[:MOST_DECISIONS], label)
    for number, match in document.matches(_FOOTER):
        document.replace(number, match, "value", f" {today} after milestone {label}")
    _set_box(document, label, "x")
    return Patch.of(files, {path: document.text()})


def reopened(files: Files, planning: PlanningRoot, milestone: str) -> dict[str, str]:
    """Without what we wrote of a milestone that is open again."""
    path = find(files, planning.home, "PROJECT.md")
    try:
        document = Document(read_text(files, path) or "")
    except InputError:
        return {}
    state = re.compile(rf"\*\*Last shipped:\*\* {re.escape(milestone)}[ ,]")
    ours = {number for number, match in document.matches(_OUR_LINE) if match["label"] == milestone}
    ours.update(number for number, _ in document.matches(state))
    if not path or not ours:
        return {}
    document.delete(ours)
    _set_box(document, milestone, " ")
    return {path: document.text()}


def _set_box(document: Document, milestone: str, tick: str) -> None:
    """In GSD 2's list of milestones."""
    box = re.compile(rf"[-*+] \[(?P<tick>[ x])\] \**{re.escape(milestone)}\**:")
    for number, match in document.matches(box):
        document.replace(number, match, "tick", tick)


def _set_state(
    document: Document, record: Record, workstream: str | None, title: str, today: date
) -> None:
    """One line is ours, and the next milestone replaces it."""
    start = f"**Last shipped{f' in {as_markdown(workstream)}' if workstream else ''}:**"
    line = f"{start} {as_markdown(title)}, on {today}."
    if total := len(record.met) + len(record.unmet):
        line += f" It met {len(record.met)} of {counted(total, 'requirement')}."
    if old := next(document.matches(re.compile(re.escape(start))), None):
        document.lines[old[0]] = line
    elif section := document.section(r"\W*current state\b.*"):
        has_gap = not "".join(document.lines[section.line + 1 : section.line + 2]).strip()
        document.insert(section.line + 1, ["", line] if has_gap else ["", line, ""])
    else:
        _add_section(document, ["## Current State", "", line])


def _take_from_active(document: Document, met: Sequence[Requirement], *, by_id: bool) -> list[str]:
    """Only those that are surely the same. Gives any that had words of their own."""
    keys = {requirement_key(name) for each in met for name in each.names}
    texts = {words for each in met for words in _wordings(each)}
    gone: set[int] = set()
    reworded = []
    for bullet in _bullets(document, document.section(_ACTIVE)):
        ids = _own_ids(bullet.text) if by_id else set()
        if any(_BULLET.match(document.lines[number].strip()) for number in bullet.lines[1:]):
            continue  # The points under it may ask for more.
        if _words(bullet.text) in texts:
            gone.update(bullet.lines)
        elif ids and ids <= keys:
            gone.update(bullet.lines)
            reworded.append(bullet.text)
    document.delete(gone)
    return reworded


def _validate(document: Document, record: Record, reworded: Sequence[str], label: str) -> None:
    present = list(_bullets(document, document.section(_VALIDATED)))
    texts = {_words(text) for _, text in present}
    texts |= {_words(text.rpartition(" — ")[0]) for _, text in present}
    moved = [text for text in reworded if _words(text) not in texts]
    # A later milestone may use an id again, for something else.
    current = (text for _, text in present if _shipped_in(text) in (None, label))
    keys = {requirement_key(id) for t in (*current, *moved) for id in REQUIREMENT_ID.findall(t)}
    new = [
        with_code_spans(f"{each.id}: {each.text}")
        for each in record.met[:MOST_REQUIREMENTS]
        if texts.isdisjoint(_wordings(each)) and keys.isdisjoint(map(requirement_key, each.names))
    ]
    if not (lines := [f"- ✓ {text} — {label}" for text in (*moved, *new)]):
        return
    if section := document.section(_VALIDATED):
        _add_bullets(document, section, lines)
    elif active := document.section(_ACTIVE):
        document.insert(active.line, [f"{'#' * active.level} Validated", "", *lines, ""])
    elif parent := document.section("requirements"):
        heading = f"{'#' * min(parent.level + 1, 6)} Validated"
        document.append([heading, "", *lines], _own_lines(document, parent))
    else:
        _add_section(document, ["## Requirements", "", "### Validated", "", *lines])


def _add_decisions(document: Document, decisions: Sequence[str], label: str) -> None:
    title = r"\W*(?:key )?decisions:?"
    if decisions and not document.section(title):
        header = ["| Decision | Rationale | Outcome |", "|---|---|---|"]
        _add_section(document, ["## Key Decisions", "", *header])
    if not (section := document.section(title)):
        return
    table = next((each for each in document.tables if each.header in section.body), None)
    said = [text.rpartition(" — ")[0] or text for _, text in _bullets(document, section)]
    said += [cell for row in (table.rows if table else ()) for cell in document.cells(row)]
    known = set(map(_words, said))
    # They are compared as they would be written, since a long one is cut.
    cells = {_words(cell): cell for text in decisions if (cell := _as_cell(text))}
    new = [cell for words, cell in cells.items() if words not in known]
    if new and table:
        columns = document.columns(table)
        own = next((name for name in columns if "decision" in name), "".join(columns[:1]))
        values = ({"outcome": f"Shipped in {label}", own: cell} for cell in new)
        rows = [f"| {' | '.join(each.get(name, '—') for name in columns)} |" for each in values]
        document.insert(max([table.header + 1, *table.rows]) + 1, rows)
    elif new:
        _add_bullets(document, section, [f"- {cell} — {label}" for cell in new])


def _as_cell(text: str) -> str:
    return as_markdown(text, 300) if "|" in text else with_code_spans(text, 300)


def _words(text: str) -> str:
    """What is left when markup, letter case and punctuation do not count."""
    return " ".join(re.findall(r"[^\W_]+", from_markdown(text).casefold()))


def _wordings(requirement: Requirement) -> set[str]:
    id, text = requirement.id, requirement.text
    return set(map(_words, (text, f"{id} {text}", f"{text} {id}"))) - {""}


def _own_ids(text: str) -> set[str]:
    """Those that label it, at either end, and not those that it only speaks of."""
    labels = (
        re.match(r"([^a-z:：]{1,200})(?:[:：]| [—–-] )", text),
        re.search(r"\(((?:[^()a-z]|\b(?:to|through|and)\b)+)\)\.?$", text),
    )
    return {requirement_key(id) for label in labels if label for id in ids_in(label[1])}


def _shipped_in(text: str) -> str | None:
    match = re.search(r" — ((?:[\w.-]+/)?[vM]?\d[\w.-]*)$", text)
    return match[1] if match else None


def _bullets(document: Document, section: Heading | None) -> Iterator[_Bullet]:
    lines = document.lines
    for number, match in document.matches(_BULLET, section.body if section else range(0)):
        end = number + 1
        while end in document.prose and _GOES_ON.match(lines[end]):
            end += 1
        text = " ".join([match[1], *map(str.strip, lines[number + 1 : end])])
        yield _Bullet(range(number, end), text.strip())


def _footer(document: Document) -> int:
    """Where "Last updated" begins, with the rule above it, or else the end of the file."""
    last = document.end_of_text(range(len(document.lines))) - 1
    if last < 0 or not _FOOTER.match(document.lines[last]):
        return len(document.lines)
    above = document.end_of_text(range(last)) - 1
    return above if document.lines[above].strip() == "---" else last


def _own_lines(document: Document, section: Heading) -> range:
    """Up to the next heading of any level, a rule, or the footer."""
    ends = [each.line for each in document.headings if each.line > section.line]
    ends += [number for number, _ in document.matches(re.compile(r"---\s*$"), section.body)]
    return range(section.line + 1, min([*ends, _footer(document)]))


def _add_bullets(document: Document, section: Heading, lines: list[str]) -> None:
    body = _own_lines(document, section)
    bullets = [each for each in _bullets(document, section) if each.lines.start in body]
    if placeholder := next(document.matches(_NONE_YET, body), None):
        document.lines[placeholder[0]] = lines[0]
        document.insert(placeholder[0] + 1, lines[1:])
    elif bullets:
        document.insert(bullets[-1].lines.stop, lines)
    else:
        document.append(lines, body)


def _add_section(document: Document, lines: list[str]) -> None:
    document.append(lines, range(_footer(document)))
