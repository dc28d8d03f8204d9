"""Requirements' ids, as people write them."""

import re
from collections.abc import Iterator

from gsd_git.model import Plan
from gsd_git.patterns import regex

_HYPHENATED = r"[A-Z][A-Z0-9]{0,19}(?:-[A-Z][A-Z0-9]{0,19}){0,3}-\d{1,9}[a-z]?(?:\.\d{1,9}){0,3}"
# Not a milestone, a slice, a task or a version.
_BARE = r"(?![MSTV]\d)[A-Z]{1,5}\d{1,9}(?:\.\d{1,9}){0,3}"
REQUIREMENT_ID = regex(rf"\b(?:{_HYPHENATED}|{_BARE})\b")
# A box, an id, or both. `S3 upload` has no id, so one with no hyphen has to be set off.
REQUIREMENT_LINE = regex(
    r"\s*(?:[-*+]|\d+\.) (?:\[(?P<tick>[ xX])\] )?"
    rf"(?:[`*\[]{{0,3}}(?P<id>{_HYPHENATED}\b|(?:R\d{{3,9}}\b|{_BARE}(?=[`*\]:：]| [—–-] )))"
    r"[`*\]]{0,3}[\s:：—–-]*(?:\*\*\s)?)?(?P<text>.*)"
)
_LABEL = regex(
    r"(?i)[\s*-]*Requirements?(?: covered| addressed| ids?)?(?:\*\*\s?[:：]|[:：]\*\*|[:：])(.*)"
)
_BULLET = regex(r"\s*(?:[-*+]|\d+\.) +(?:\[[ xX]\] )?(.*)")
_REMARK = regex(r"[(（][^()（）]*[)）]|\[[^\[\]]*[a-z]{2}[^\[\]]*\](?!\()")
_JOINT = regex(r"(?i)[\s`*\[\],;/&+、，]|and\b")
_RANGE = regex(r"(?i)[\s`*]*(?:\.{2,3}|[…–—~-]|(?:to|through|thru)\b)[\s`*]*")
_NUMBER = regex(r"\d{1,9}\b(?![.-]?\w)|\d{1,9}(?=\.\.)")
_LAST_NUMBER = regex(r"(.*\D)(\d+)")
_PUT_OFF = regex(r"(?i)[`*]* (?:is |are |was )?(?:deferred|moved|dropped|postponed|not )")
_LONGEST_RANGE = 500


def requirement_key(id: str) -> str:
    """What two spellings of one id share."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", id.strip().lower())


def cited_by(plan: Plan) -> set[str]:
    """As keys."""
    found = (ids_in(entry) or ids_in(entry.upper()) or [entry] for entry in plan.requirements)
    return {requirement_key(id) for ids in found for id in ids}


def ids_in(text: str) -> list[str]:
    """The list that it starts with, with ranges spelt out. Remarks are not part of it."""
    text = re.sub(r"\]\([^()]*\)", "]", text.strip())
    if re.fullmatch(r"[(\[][^()\[\]]*[)\]]", text):
        text = text[1:-1]
    text = _REMARK.sub(" ", text)
    found: list[str] = []
    at = 0
    while at < len(text):
        dots = _RANGE.match(text, at) if found else None
        if dots and (end := _id_at(text, dots.end(), found[-1])):
            found += _between(found[-1], end[0])
            at = end[1]
        elif joint := _JOINT.match(text, at):
            at = joint.end()
        elif item := _id_at(text, at, found[-1] if found else ""):
            found.append(item[0])
            at = item[1]
        else:
            break
    return list(dict.fromkeys(found))


def _id_at(text: str, at: int, previous: str) -> tuple[str, int] | None:
    """With where it ends. A number alone goes on from the previous id, as in `LED-01/02`."""
    if match := REQUIREMENT_ID.match(text, at):
        return None if _PUT_OFF.match(text, match.end()) else (match[0], match.end())
    number, before = _NUMBER.match(text, at), _LAST_NUMBER.fullmatch(previous)
    if number and before and not re.match(r" +(?!and |to |through )\w", text[number.end() :]):
        return before[1] + number[0].zfill(len(before[2])), number.end()
    return None


def _between(first: str, last: str) -> Iterator[str]:
    start, end = _LAST_NUMBER.fullmatch(first), _LAST_NUMBER.fullmatch(last)
    if start and end and start[1] == end[1] and int(end[2]) - int(start[2]) <= _LONGEST_RANGE:
        numbers = range(int(start[2]) + 1, int(end[2]))
        yield from (start[1] + str(number).zfill(len(start[2])) for number in numbers)
    yield last


def requirements_of(section: str) -> list[str]:
    """Those that a phase's `Requirements:` line gives, which may wrap or go on as a list."""
    lines = section.split("\n")
    for number, line in enumerate(lines):
        if label := _LABEL.match(line):
            items = _items(label[1].strip(), lines[number + 1 :])
            return list(dict.fromkeys(id for item in items for id in ids_in(item)))
    return []


def _items(value: str, following: list[str]) -> list[str]:
    items = [value]
    for line in following:
        bullet = _BULLET.match(line)
        text = bullet[1] if bullet else line.strip()
        if not text and items == [""]:
            continue
        if bullet and ids_in(text):
            items.append(text)
        elif not bullet and text and not re.match(r"#|\||\**[^\W\d][\w ]*\**:", text):
            items[-1] += f" {text}"
        else:
            break
    return items
