"""A planning file as lines, each of which knows its tracking values from a person's words."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from gsd_git.planning.dotplanning import names
from gsd_git.planning.markdown.document import Document

# The files that are merged by meaning, each by the last word of its name.
REGISTERS = ("DECISIONS", "KNOWLEDGE")
INBOXES = ("CAPTURES", "OVERRIDES")
KINDS = ("STATE", "ROADMAP", "REQUIREMENTS", "PROJECT", "MILESTONES", "QUEUE", *REGISTERS, *INBOXES)
SLICE_PLAN = "PLAN"

_TITLE = re.compile(r" {0,3}(#{1,6})\s|(?i:(?:\*\*|<summary>)\W{0,8}Phase \d)")
_ITEM = re.compile(r"\s*(?:[-*+] |\|(?![\s|:-]*--[\s|:-]*$))|\d{1,3}[.)] \W{0,8}(?:x\] )?\W*Phase")
_FIELD = re.compile(
    r"(?P<lead>[\s|*-]{0,9}(?P<label>[A-Za-z][\w -]{0,30})\*{0,2}(?::\*{0,2}| \|) *)"
)
_NUMBERED = re.compile(
    r"[\W_]{0,12}(?:(?<=\[)[xX]\]\W{1,5})?(?i:(?:Phase|Plan|Slice|Override:) )?"
    r"(?P<id>(?:[A-Z][A-Z\d]{0,20}-){0,3}[A-Za-z]{0,2}\d(?:[\dT:./-]{0,30}\d)?)"
)
_BOX = re.compile(r"(\s*(?:[-*+]|\d+\.) \[)([ xX])(\] .*)")
_MARKED = re.compile(r"(\s*[-*+] )([✅🔄⬜⏸🚧📋]\ufe0f?)( .*)")
_AFTER_A_BOX = re.compile(
    r"(?i)(?: \(\d+/\d+ plans?\))?(?: \(completed:? [\d-]+\)| [—–-] completed [\d-]+)? ?$"
)
_FOOTER = re.compile(r"(?i)([*_]{0,2}(?:roadmap )?(?:last updated|updated(?=:))[*:]* ?)(.*)")
_UPDATED = re.compile(r"(See: .*\(updated )([\d-]+)(.*)")
_COUNT = re.compile(
    r"(?i)(?:\d+/)?(?:\d+|\[?TBD\]?|To be planned)(?: plans?\b)?(?: complete\b| executed)?"
)
_TOTALS = re.compile(
    r"(?i)plans|(?:v\d+ |active |total )?requirements|(?:un)?mapped.*|active|validated"
)
_TRACKING_COLUMN = re.compile(r"status|state|plans|complete|done\??$|progress|total$|avg")
_TRACKING_CELL = re.compile(
    r"(?i)(?:[\W\d]|\b(?:x|TBD|not started|plann(?:ed|ing)|pending|in progress|gaps found"
    r"|completed?|done|active|validated|verified|executed|plans?)\b|(?<=[\d ])(?:min|[hms])\b)*+"
)
_PLACEHOLDER = re.compile(
    r"(?i)[\W_]*+(?:(?:none|nothing|no \w+(?: \w+)?)(?: yet)?"
    r"|(?:[\d.-]++\W+)?TBD(?: \(run .*)?)?[\W_]*"
)
_STATE_SECTION = re.compile(
    r"(?i)\W*(current|session|project reference|progress|performance|next action)"
)
_POSITION = re.compile(
    r"(current )?(phase|plan|status)( name)?|current focus|total plans in phase"
    r"|active (milestone|slice|task)"
)
_STATE_VALUE = re.compile(
    r"last (activity( desc(ription)?)?|session|updated|date|completed.*|\d+ plans)|stopped at"
    r"|paused at|resume file|progress|percent|(total|completed) .*|average duration|trend"
    r"|next( action| step)?|requirements status|state head"
)
_INBOX_VALUE = re.compile(r"status|scope|classification|resolved|executed|planned-for")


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

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts)

    @property
    def words(self) -> str:
        """What is left without its tracking values."""
        return "".join(part.text for part in self.parts if not part.is_tracking)

    @property
    def level(self) -> int:
        """Of a title. One in bold is below any heading."""
        return len(self.text.lstrip()) - len(self.text.lstrip().lstrip("#")) or 7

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
    return list(_read(Document(text), re.findall(r"\r\n|\n|\r", text), kind))


def _read(document: Document, endings: list[str], kind: str) -> Iterator[Line]:
    columns: dict[int, list[str]] = {}
    for table in document.tables:
        columns |= dict.fromkeys(table.rows, document.columns(table))
    title = ""
    is_state = kind == "STATE"
    for number, (text, ending) in enumerate(zip(document.lines, endings, strict=False)):
        whole = (Part(text),)
        id = numbered["id"] if (numbered := _NUMBERED.match(text)) else ""
        if number not in document.prose:
            yield Line(whole, ending, "item" if _ITEM.match(text[:200]) and id else "prose")
        elif not text.strip():
            yield Line(whole, ending, "blank")
        elif heading := _TITLE.match(text):
            if heading[1] == "##":
                title = text.strip("# ").lower()
                # Other sections may have a `Status:` of a person's own.
                is_state = kind == "STATE" and bool(_STATE_SECTION.match(title))
            yield Line(_with_range(text) or whole, ending, "title", id)
        else:
            field = None if id and not text.startswith("- v") else _FIELD.match(text)
            label = field["label"].strip().lower().replace("_", " ") if field else ""
            if is_state and title == "next action" and not _ITEM.match(text):
                is_alone = not "".join(document.lines[number + 1 : number + 2]).strip()
                if is_alone and document.lines[number - 1].startswith("#"):
                    yield Line((Part("", False), Part(text, True)), ending, "item", title, True)
                    continue
            is_position = is_state and bool(_POSITION.fullmatch(label)) and text.count("|") < 4
            is_value = (
                _INBOX_VALUE.fullmatch(label)
                if kind in INBOXES
                else is_position or (is_state and _STATE_VALUE.fullmatch(label))
            )
            if field and is_value:
                parts = Part(field["lead"]), Part(text[field.end() :], True)
                yield Line(parts, ending, "item", label, is_position)
                continue
            found = _parts(text, columns.get(number), id, field, kind)
            is_item = found or _ITEM.match(text) or (kind in INBOXES and label == "rationale")
            yield Line(found or whole, ending, "item" if is_item else "prose", id or label)


def _parts(
    text: str, columns: list[str] | None, id: str, field: re.Match[str] | None, kind: str
) -> tuple[Part, ...]:
    """None, if it is all a person's words."""
    if found := _FOOTER.match(text):
        return Part(found[1]), Part(found[2], True)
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
        return Part(box[1]), Part(box[2], True), Part(box[3][:end]), Part(box[3][end:], True)
    if kind == "STATE" and (found := _UPDATED.match(text) or _MARKED.match(text)):
        return Part(found[1]), Part(found[2], True), Part(found[3])
    count = field and _TOTALS.fullmatch(field["label"]) and _COUNT.match(text, field.end())
    if count:
        return Part(text[: count.start()]), Part(count[0], True), Part(text[count.end() :])
    return _with_range(text) if kind == "ROADMAP" and _ITEM.match(text) else ()


def _with_range(text: str) -> tuple[Part, ...]:
    """A milestone's title may give the range of its phases, which grows as they are added."""
    found = re.search(r"(?i)\bv\d|milestone", text[:40]) and names.PHASE_LIST.search(text)
    if not found or found["word"].lower() != "phases":
        return ()
    return Part(text[: found.start()]), Part(found[0], True), Part(text[found.end() :])
