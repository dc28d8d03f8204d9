"""The parts of ROADMAP.md, one within another: under headings, in `<details>`, or in a list."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest

from gsd_git.patterns import regex
from gsd_git.planning.dotplanning.titles import PHASE_TITLE, Title, milestone_title
from gsd_git.planning.markdown.document import Document

# Levels for titles that have no `#`.
BOLD, ITEM, FOLD = 7, 8, 9
_HEADING = regex(r" {0,3}(#{1,6})\s+(.*)")
_UNDERLINE = regex(r" {0,3}(={3,}|-{3,})\s*$")
_BOLD = regex(r"(?:[^\w\s*|>+<-]{1,3} )?(\*\*|__|<[bu]>|<strong>)")
_ITEM = regex(r"(\s*)(?:[-*+]|\d{1,3}[.)])\s+(.*)")
_MAY_BE_MILESTONE = regex(r"(?i)\W*(?:x\]\W*)?(?:v\d|milestone )|.*\bphases \d")
_FOLD_TAG = regex(r"(?i)(?<!`)<(/?)details\b")
_SUMMARY = regex(r"(?is)<summary[^>]*>(.*?)(?:</summary|$)")
_USUAL = regex(r"(?i)phases|phase details|progress|milestones|overview|notes")


@dataclass(eq=False, repr=False)
class Part:
    """A stretch of the roadmap under one title."""

    line: int
    level: int
    text: str
    # Where its title is written, and the line after its last.
    title_line: int
    end: int
    parent: "Part | None" = None
    phase: re.Match[str] | None = None
    title: Title | None = None
    # The section of a phase that it is, or is in.
    section: "Part | None" = None
    # A `<details>` that has its closing tag.
    is_closed_fold: bool = False


def indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def item_end(document: Document, line: int) -> int:
    """After whatever is indented beneath a list's item."""
    lines, end = document.lines, line + 1
    for number in range(line + 1, min(len(lines), line + 2000)):
        if lines[number].strip():
            if indent(lines[number]) <= indent(lines[line]):
                break
            end = number + 1
    return end


def parts_of(document: Document) -> list[Part]:
    """In the order in which they begin."""
    found: list[Part] = []
    stack: list[Part] = []
    titles = list(_titles(document))
    for part, following in zip_longest(titles, titles[1:]):
        while stack and (stack[-1].end <= part.line or _ends(stack[-1], part, following)):
            ended = stack.pop()
            ended.end = min(ended.end, part.line)
        if stack:
            part.parent = stack[-1]
            part.end = min(part.end, part.parent.end)
            part.section = part.parent.section
        if part.phase and part.level == BOLD and part.section:
            continue
        if part.phase:
            part.section = part
        found.append(part)
        # No roadmap nests this deep. The limit bounds every walk upwards.
        if len(stack) < 20:
            stack.append(part)
    return found


def _is_no_note(part: Part, following: Part | None) -> bool:
    """In a phase, "v2 API (done)" is a note. "v2.0 Teams (planned)" is the next milestone."""
    title = part.title
    if not title or not title.version or part.level == ITEM:
        return False
    if part.level == FOLD:
        return bool(title.spans or "SHIPPED" in part.text)
    is_above = following and (part.level == BOLD or part.level <= following.level)
    leads_phase = following and following.phase and is_above and following.line - part.line <= 4
    return bool(title.spans or ("." in title.version and (title.state or leads_phase)))


def _ends(earlier: Part, part: Part, following: Part | None) -> bool:
    if earlier.is_closed_fold or earlier.level == ITEM:
        return False
    if earlier.phase and part.phase:
        return part.level != BOLD or earlier.level == BOLD
    if earlier.phase:
        return part.level <= min(earlier.level, BOLD - 1) or _is_no_note(part, following)
    if earlier.section and _ends(earlier.section, part, following):
        return True
    if earlier.level < BOLD:
        return part.level <= earlier.level
    # A bold title, or a `<details>` that is never closed, has no level to go by.
    if part.phase or part.level == ITEM:
        return False
    above = earlier.parent.level if earlier.parent and earlier.parent.level < BOLD else 2
    return bool(part.title) or part.level <= max(above, 2)


def _titles(document: Document) -> Iterator[Part]:
    folds = _folds(document)
    for number in document.prose:
        part = (
            _fold(document, number, folds[number])
            if number in folds
            else _begun_at(document, number)
        )
        if part is None:
            continue
        if part.level >= BOLD:
            part.text = re.sub(r"</?\w+>|__", "", part.text).strip()
        part.phase = PHASE_TITLE.match(part.text) if part.level != ITEM else None
        if part.level == BOLD and not part.phase and not _is_bold_title(part.text):
            continue
        part.title = None if part.phase else milestone_title(part.text)
        if part.level not in (BOLD, ITEM) or part.phase or part.title:
            yield part


def _begun_at(document: Document, number: int) -> Part | None:
    lines, end = document.lines, len(document.lines)
    line = lines[number]
    if not (text := line.strip()):
        return None
    if heading := _HEADING.match(line):
        return Part(number, len(heading[1]), heading[2].strip().rstrip("#").rstrip(), number, end)
    if item := _ITEM.match(line):
        is_wanted = _MAY_BE_MILESTONE.match(item[2])
        return (
            Part(number, ITEM, item[2], number, item_end(document, number)) if is_wanted else None
        )
    stands_apart = number == 0 or not lines[number - 1].strip()
    below = _UNDERLINE.match(lines[number + 1]) if stands_apart and number + 1 < end else None
    if below and _is_underlined(text, below[1]):
        return Part(number, 1 if below[1][0] == "=" else 2, text, number, end)
    return Part(number, BOLD, text, number, end) if _BOLD.match(line) else None


def _is_underlined(text: str, underline: str) -> bool:
    """Three dashes under a sentence are meant as a rule."""
    if PHASE_TITLE.match(text) or _USUAL.fullmatch(text) or underline[0] == "=":
        return True
    is_sentence = text.endswith(".") or re.match(r"\*\*[^*]*(:\*\*|\*\*:)|[|<]", text)
    return not is_sentence and (len(underline) > 3 or bool(milestone_title(text)))


def _is_bold_title(text: str) -> bool:
    """Not a field such as `**Status**: Complete`, nor a sentence that begins in bold."""
    return bool(re.fullmatch(r"[^*]*(\*\*[^*]+\*\*(:| ?[^\w\s:].*)?)?", text)) and not re.match(
        r"\W*\w[\w ]*:\*\* ", text
    )


def _folds(document: Document) -> dict[int, int | None]:
    """The line of each `<details>`, with that of its closing tag."""
    folds: dict[int, int | None] = {}
    opened: list[int] = []
    for number in document.prose:
        if "<" in document.lines[number]:
            for slash in _FOLD_TAG.findall(document.lines[number]):
                if not slash:
                    folds[number] = None
                    opened.append(number)
                elif opened:
                    folds[opened.pop()] = number
    return folds


def _fold(document: Document, line: int, last: int | None) -> Part:
    end = len(document.lines) if last is None else last + 1
    head = "\n".join(each[:400] for each in document.lines[line : min(line + 6, end)])
    found = _SUMMARY.search(head)
    text = " ".join(found[1].split()) if found else ""
    start = found.end(1) - len(found[1].lstrip()) if found else 0
    title_line = line + head.count("\n", 0, start)
    return Part(line, FOLD, text, title_line, end, is_closed_fold=last is not None)
