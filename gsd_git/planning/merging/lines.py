"""A planning file as lines, each of which knows its tracking values from a person's words."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from gsd_git.patterns import regex
from gsd_git.planning.dotplanning import names
from gsd_git.planning.dotplanning.state_fields import find_field
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter
from gsd_git.planning.merging import forms

# The files that are merged by meaning, each by the last word of its name.
REGISTERS = ("DECISIONS", "KNOWLEDGE")
INBOXES = ("CAPTURES", "OVERRIDES")
KINDS = ("STATE", "ROADMAP", "REQUIREMENTS", "PROJECT", "MILESTONES", "QUEUE", *REGISTERS, *INBOXES)
SLICE_PLAN = "PLAN"
# Depths: a title has its level, and other lines go on from there by their indent.
MARGIN = 8
WRAPPED = 1000

_TITLE = regex(r" {0,3}(#{1,6})\s|(?i:(?:\*\*|<summary>)\W{0,8}Phase \d)")
_ITEM = regex(r"\s*(?:[-*+] |\|(?![\s|:-]*+$))|\d{1,3}[.)] \W{0,8}(?:x\] )?\W*Phase")
_FIELD = regex(r"(?:[\s|*-]{0,9}(?P<label>[A-Za-z][\w -]{0,30})\*{0,2}(?::\*{0,2}| \|) *)")
_NUMBERED = regex(
    r"[\W_]{0,12}(?:(?<=\[)[xX]\]\W{1,5})?(?i:(?:Phase|Plan|Slice|Override:) )?"
    r"(?P<id>(?:[A-Z][A-Z\d]{0,20}-){0,3}[A-Za-z]{0,2}\d(?:[\dT:./-]{0,30}\d)?)"
)
_BULLET = regex(r"\s*(?:[-*+]|\d{1,9}[.)]) ")
_BOX = regex(r"(\s*(?:[-*+]|\d+\.) \[)([ xX])(\] .*)")
_MARKED = regex(r"(\s*[-*+] )([✅🔄⬜⏸🚧📋]\ufe0f?)( .*)")
_AFTER_A_BOX = regex(
    r"(?i)(?: \(\d+/\d+ plans?\))?(?: \(completed:? [\d-]+\)| [—–-] completed [\d-]+)? ?$"
)
_UPDATED = regex(r"(See: .*\(updated )([\d-]+)(.*)")
_COUNT = regex(
    r"(?i)(?:\d+/)?(?:\d+|\[?TBD\]?|To be planned)(?: plans?\b)?(?: complete\b| executed)?"
)
_TOTALS = regex(r"(?i)plans|(?:v\d+ |active |total )?requirements|(?:un)?mapped.*|active|validated")
_TRACKING_COLUMN = regex(r"status|state|plans|complete|done\??$|progress|total$|avg")
_TRACKING_CELL = regex(
    r"(?i)(?>[\W\d]|\b(?:x|TBD|not started|plann(?:ed|ing)|pending|in progress|gaps found"
    r"|completed?|done|active|validated|verified|executed|plans?)\b|(?<=[\d ])(?:min|[hms])\b)*+"
)
_PLACEHOLDER = regex(
    r"(?i)[\W_]*+(?:(?:none|nothing)(?: yet)?(?: . ship to validate)?|no \w+(?: \w+)? yet"
    r"|(?:[\d.-]++\W+)?TBD(?: \(run .*)?)[\W_]*|\|(?: *+[-—]? *+\|)+"
)
_POSITION = (
    *(f"{lead}{label}" for lead in ("", "Current ") for label in ("Phase", "Phase name", "Plan")),
    *("Status", "Current Status", "Current focus", "Total Plans in Phase"),
    *("Active Milestone", "Active Slice", "Active Task"),
)
_KEY = regex(r"[^:]+: *(?P<value>.*)")
_STATE_VALUE = regex(
    r"last (activity( desc(ription)?)?|session|updated|date|completed.*|\d+ plans)|stopped at"
    r"|paused at|resume file|progress|percent|(total|completed) (phases|plans.*|execution time)"
    r"|average duration|trend|requirements status|state head"
)
_PEOPLES_SECTION = regex(r"(?i)\b(?:blocker|concern|decision|todo|note|risk|question)s?\b")
_INBOX_VALUE = regex(r"status|scope|classification|resolved|executed|planned-for")


class Part(NamedTuple):
    text: str
    is_tracking: bool = False


class Line(NamedTuple):
    parts: tuple[Part, ...]
    ending: str
    # An item is a row, a bullet or a tracking line. It stands by itself, as prose does not.
    kind: Literal["blank", "title", "item", "prose"]
    # Its id or its label, by which it is still known when its words have changed.
    name: str = ""
    # Whether it is one of the lines that together say where the work is.
    is_position: bool = False
    # It belongs to the nearest title or bullet above it that is less deep.
    depth: int = MARGIN

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts)

    @property
    def words(self) -> str:
        """What is left without its tracking values."""
        return "".join(part.text for part in self.parts if not part.is_tracking) or self.name

    @property
    def level(self) -> int:
        """Of a title. One in bold is below any heading."""
        return len(self.text.lstrip()) - len(self.text.lstrip().lstrip("#")) or 7

    @property
    def is_bullet(self) -> bool:
        return bool(_BULLET.match(self.text))

    @property
    def is_placeholder(self) -> bool:
        return bool(_PLACEHOLDER.fullmatch(self.text))


def kind_of(path: str) -> str | None:
    *folders, name = path.upper().split("/")
    if ".GSD" in folders and re.fullmatch(r"(S\d+\w?-)PLAN\.MD", name):
        return SLICE_PLAN
    named = re.fullmatch(r"(?:(?:M\d+(?:-\w{6})?|V[\d.]+)-)?(\w+)\.MD", name)
    is_planning = {".GSD", ".PLANNING"} & set(folders) and "RESEARCH" not in folders[-1:]
    return named[1] if is_planning and named and named[1] in KINDS else None


def lines_in(text: str, kind: str) -> list[Line]:
    """`text` ends with a line ending, and has no BOM."""
    document = Document(text)
    columns: dict[int, list[str]] = {}
    for table in document.tables:
        columns |= dict.fromkeys(table.rows, document.columns(table))
    fields = dict(_state_fields(document)) if kind == "STATE" else {}
    found = []
    for number, ending in enumerate(re.findall(r"\r\n|\n|\r", text)):
        line = document.lines[number]
        if number in fields:
            found.append(fields[number]._replace(ending=ending))
        elif number in document.prose:
            found.append(_line(line, ending, kind, columns.get(number)))
        else:  # Code, a comment, or a line that is too long to read.
            id = _id_in(line) if line.startswith("|") else ""
            found.append(Line((Part(line),), ending, "item" if id else "prose", id))
    return _with_depths(found)


def _with_depths(lines: list[Line]) -> list[Line]:
    """A blank line goes with what follows it."""
    for n, line in enumerate(lines):
        text = line.text.expandtabs(4)
        indent = len(text) - len(text.lstrip())
        is_in_a_bullet = n and (lines[n - 1].is_bullet or lines[n - 1].depth == WRAPPED)
        goes_on = indent or (text[:1].isalnum() and not _FIELD.match(text))
        is_wrapped = is_in_a_bullet and goes_on and line.kind == "prose" and not line.is_bullet
        if line.kind != "blank":
            depth = WRAPPED if is_wrapped else MARGIN + min(indent, 99)
            lines[n] = line._replace(depth=line.level if line.kind == "title" else depth)
    for n in reversed(range(len(lines) - 1)):
        if lines[n].kind == "blank":
            lines[n] = lines[n]._replace(depth=max(MARGIN, lines[n + 1].depth))
    return lines


def parents(lines: Sequence[Line]) -> dict[int, int]:
    """For each line that belongs to a title or a bullet, where that is."""
    found: dict[int, int] = {}
    above: list[int] = []
    for n, line in enumerate(lines):
        if line.kind == "blank":
            continue
        while above and lines[above[-1]].depth >= line.depth:
            above.pop()
        if above:
            found[n] = above[-1]
        if line.kind == "title" or line.is_bullet:
            above.append(n)
    return found


def _state_fields(document: Document) -> Iterator[tuple[int, Line]]:
    """Other sections of STATE.md may have a `Status:` or a `Progress:` of a person's own."""
    front = Frontmatter(document, "STATE.md")
    sections = (
        h.body for h in document.headings if h.level > 1 and _PEOPLES_SECTION.search(h.text)
    )
    peoples = {number for body in sections for number in body}
    for number, match in document.matches(re.compile(_FIELD.pattern + "(?P<value>.*)")):
        label = _label(match)
        if _STATE_VALUE.fullmatch(label) and number not in peoples and match[0].count("|") < 4:
            yield number, _state_field(label, match)
    for label in _POSITION:
        if found := find_field(document, front, label):
            yield found[0], _state_field(label.lower(), found[1], is_position=True)
        key = label.lower().replace(" ", "_")
        for number, match in document.matches(_KEY, front.lines_of(key)[:1]):
            yield number, _state_field(label.lower(), match, is_position=True)._replace(name=key)
    if section := document.section("next action"):
        filled = list(document.matches(re.compile(r"(?P<value>.*\w.*)"), section.body))
        if len(filled) == 1:
            yield filled[0][0], _state_field("next action", filled[0][1])


def _state_field(label: str, match: re.Match[str], *, is_position: bool = False) -> Line:
    before, value, after = _around(match, "value")
    if forms.is_tracking_in_state(label, value.text):
        return Line((before, value, after), "", "item", label, is_position)
    pieces = forms.MEASURE.split(value.text) if label == "progress" else [value.text]
    parts = (Part(piece, bool(n % 2)) for n, piece in enumerate(pieces))
    return Line((before, *parts, after), "", "item", label)


def _label(field: re.Match[str]) -> str:
    return field["label"].strip().lower().replace("_", " ")


def _id_in(text: str) -> str:
    return found["id"] if (found := _NUMBERED.match(text)) else ""


def _around(match: re.Match[str], group: str | int) -> tuple[Part, ...]:
    """The line, of which this group is a tracking value."""
    text, (start, end) = match.string, match.span(group)
    return Part(text[:start]), Part(text[start:end], True), Part(text[end:])


def _line(text: str, ending: str, kind: str, columns: list[str] | None) -> Line:
    whole, id = (Part(text),), _id_in(text)
    if not text.strip():
        return Line(whole, ending, "blank")
    if _TITLE.match(text):
        return Line(_with_range(text) or whole, ending, "title", id)
    field = _FIELD.match(text)
    label = _label(field) if field else ""
    if field and kind in INBOXES and _INBOX_VALUE.fullmatch(label):
        value = text[field.end() :]
        both = Part(field[0]), Part(value, forms.is_tracking_in_inbox(value))
        return Line(both, ending, "item", label)
    parts = _parts(text, columns, id, field, kind)
    is_item = parts or _ITEM.match(text) or (kind in INBOXES and label == "rationale")
    return Line(parts or whole, ending, "item" if is_item else "prose", id or label)


def _parts(
    text: str, columns: list[str] | None, id: str, field: re.Match[str] | None, kind: str
) -> tuple[Part, ...]:
    """Empty if it is all a person's words."""
    if found := forms.FOOTER.match(text):
        return _around(found, 2)
    if kind in REGISTERS:
        return ()
    if columns and text.lstrip().startswith("|"):
        cells = re.split(r"(?<=[^\\]\|)|(?<=^\|)", text)
        tracking = {
            n for n, name in enumerate(columns, 1) if n > 1 and _TRACKING_COLUMN.search(name)
        }
        return tuple(
            Part(cell, n in tracking and bool(_TRACKING_CELL.fullmatch(cell)))
            for n, cell in enumerate(cells)
        )
    if id and (box := _BOX.match(text)):
        end = found.start() if (found := _AFTER_A_BOX.search(box[3])) else None
        words = _with_range(box[3][:end]) or (Part(box[3][:end]),)
        return Part(box[1]), Part(box[2], True), *words, Part(box[3][end:], True)
    if kind == "STATE" and (found := _UPDATED.match(text) or _MARKED.match(text)):
        return _around(found, 2)
    count = field and _TOTALS.fullmatch(field["label"]) and _COUNT.match(text, field.end())
    if count:
        return _around(count, 0)
    return _with_range(text) if kind == "ROADMAP" and _ITEM.match(text) else ()


def _with_range(text: str) -> tuple[Part, ...]:
    """A milestone's title may give the range of its phases, which grows as they are added."""
    found = re.search(r"(?i)\bv\d|milestone", text[:40]) and names.PHASE_LIST.search(text)
    if not found or found["word"].lower() != "phases":
        return ()
    return _around(found, 0)
