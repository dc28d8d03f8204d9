"""What a slice depends on, as roadmaps word it."""

import re
from collections.abc import Iterator, Sequence

from gsd_git.patterns import regex
from gsd_git.planning.dotgsd.paths import SLICE, number

_MILESTONE = r"M\d{1,6}(?:-(?!S\d{1,3}\b)\w{6})?"
ID = regex(rf"(?i)(?:{_MILESTONE}/)?{SLICE}|{_MILESTONE}")
_UP_TO = r"(?:[-–—…~]|\.{2,3}|to|through|thru|until)"
_NAMED = regex(
    rf"(?i)\b(?:(?P<within>{_MILESTONE})[/ -])?(?P<first>{SLICE})"
    rf"(?: ?{_UP_TO} ?(?:{_MILESTONE}/)?S?(?P<last>\d{{1,3}}))?\b|\b{_MILESTONE}\b"
)
_NONE = regex(r"(?i)\W*$|\W*(none|nothing|n/a|no dependenc\w+|independent)\b")
_ALL = regex(
    r"(?i)\*|(all|every(thing)?)( (of )?(the )?"
    r"(previous|prior|earlier|preceding|other|above|else)s?)?( slices?)?"
)
# These turn an id into something other than a dependency.
_QUALIFIED = regex(r"(?i)\b(all|except|but|not|before|onwards?|through|thru|up to)\b")


def dependencies_in(text: str, earlier: Sequence[str]) -> list[str]:
    """`earlier` are the slices before it. A part that is not understood is given as it stands."""
    text = re.sub(r"\([^()]*\)", "", text).strip() or text
    text = re.sub(r"(?i)\bslices? (?=\d)", "S", re.sub(r"""[`"'\[\]()]|\*\*""", "", text))
    text = re.split(r"(?i)\. | [—–-] (?![SM]?\d)", " ".join(text.split()))[0]
    if text != "*" and _NONE.match(text) and not _NAMED.search(text) and "?" not in text:
        return []
    parts = filter(None, (part.strip(" .") for part in re.split(r"(?i)[,;&+]|\band\b", text)))
    return list(dict.fromkeys(name for part in parts for name in _names(part, earlier)))


def _names(part: str, earlier: Sequence[str]) -> list[str]:
    if _ALL.fullmatch(part):
        return list(earlier)
    if re.fullmatch(r"(?i)(the )?previous( slice)?", part):
        return list(earlier[-1:])
    spelt = f"S{part}" if re.fullmatch(r"\d{1,3}( ?[-–] ?\d{1,3})?", part) else part
    found = [list(_ids(match, earlier)) for match in _NAMED.finditer(spelt)]
    if not found or not all(found) or _QUALIFIED.search(_NAMED.sub("", spelt)):
        return [part]
    return [id for ids in found for id in ids]


def _ids(match: re.Match[str], earlier: Sequence[str]) -> Iterator[str]:
    """None for a range that runs backwards."""
    within = f"{match['within']}/" if match["within"] else ""
    if not match["last"]:
        yield within + (match["first"] or match[0])
        return
    numbers = range(number(match["first"]), int(match["last"]) + 1)
    # A slice in between may have been removed, or put in as S02a.
    listed = set(map(number, earlier))
    removed = set(range(min(max(listed, default=0), numbers.stop))) - listed
    for each in numbers:
        if within or each not in removed or each in (numbers[0], numbers[-1]):
            yield f"{within}S{each:02}"
    if not within:
        yield from (id for id in earlier if id[-1].isalpha() and number(id) in numbers[:-1])
