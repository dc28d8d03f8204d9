"""Merging the versions of one line. No choice here depends on which side is ours."""

import re
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from gsd_git.patterns import regex
from gsd_git.planning.dotplanning import names, references
from gsd_git.planning.markdown.document import BOM
from gsd_git.planning.merging.lines import Line, Part, lines_in

T = TypeVar("T")
_MOMENT = regex(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::[\d.]+)?)?")


class Conflict(NamedTuple):
    ours: Sequence[Line]
    theirs: Sequence[Line]
    # It lies in what the lines mean, so it stands even if git can merge them.
    is_of_meaning: bool = False


def changed(base: T, ours: T, theirs: T) -> T:
    """The one that differs from the base. If both do, it is ours."""
    return theirs if ours == base else ours


def by_number(text: str) -> list[str]:
    """For sorting, with 9 before 10, and 2 before 2.1."""
    return [piece.zfill(12) if piece.isdigit() else piece for piece in re.split(r"(\d+)", text)]


def with_words_of(before: str, derived: str) -> str:
    """STATE.md as it was derived, but with each line that a person had worded as it was before."""
    old, new = (lines_in(text.removeprefix(BOM) + "\n", "STATE") for text in (before, derived))
    lines = (b if a.words == b.words else a for a, b in zip(old, new, strict=True))
    return BOM * before.startswith(BOM) + "".join(each.text + each.ending for each in lines)[:-1]


class Values:
    """`is_state` takes whatever both sides changed from the side that was active last."""

    def __init__(
        self, base: Sequence[Line], ours: Sequence[Line], theirs: Sequence[Line], *, is_state: bool
    ) -> None:
        self._later = int(_activity(theirs) > _activity(ours)) if is_state else None
        old, *new = (
            {each.text for each in side if each.is_position} for side in (base, ours, theirs)
        )
        self._both_moved = all(side - old for side in new)

    def merged(self, base: Line | None, ours: Line, theirs: Line) -> Line | Conflict:
        sides = ours, theirs
        ending = changed(base.ending, ours.ending, theirs.ending) if base else ours.ending
        is_position = ours.is_position and theirs.is_position and ours.words == theirs.words
        if self._later is not None and self._both_moved and is_position:
            # A phase from one side with a plan from the other would be true of neither.
            return sides[self._later]._replace(ending=ending)
        if ours.text == theirs.text or (base and base.text in (ours.text, theirs.text)):
            return (theirs if base and base.text == ours.text else ours)._replace(ending=ending)
        old = base.parts if base else (None,) * len(ours.parts)
        if len(old) == len(ours.parts) == len(theirs.parts):
            parts = [
                self._part(*each, ours.name)
                for each in zip(old, ours.parts, theirs.parts, strict=True)
            ]
            if None not in parts:
                return ours._replace(parts=tuple(filter(None, parts)), ending=ending)
        elif base and base.words in (ours.words, theirs.words):
            return theirs if base.words == ours.words else ours
        return Conflict([ours], [theirs])

    def _part(self, base: Part | None, ours: Part, theirs: Part, name: str) -> Part | None:
        if base in (ours, theirs) or ours == theirs:
            return theirs if ours == base else ours
        if not (ours.is_tracking and theirs.is_tracking):
            # A person's "Deferred" outweighs a status that can be derived again.
            return ours if theirs.is_tracking else theirs if ours.is_tracking else None
        if self._later is not None:
            return (ours, theirs)[self._later]
        texts = ours.text, theirs.text
        if name == "planned-for":
            return Part(" ".join(sorted({*" ".join(texts).split()}, key=by_number)), True)
        if all(map(names.PHASE_LIST.fullmatch, texts)):
            keys = references.members(names.spans_in(", ".join(texts)), ())
            return Part(f"Phases {references.as_ranges(keys)}", True)
        return Part(max(texts, key=_advance), True)


def _advance(value: str) -> tuple[bool, list[str], str]:
    """What is finished beats what is not, and then the later date or the higher count wins."""
    return (
        bool(re.match(r"(?i)\W*(complete|done|validated|x\b)|\W*✅", value)),
        by_number(value),
        value,
    )


def _activity(lines: Sequence[Line]) -> tuple[list[str], list[list[str]], list[str]]:
    values = [part.text for line in lines for part in line.parts if part.is_tracking]
    last = [line.text for line in lines if line.name.startswith("last ")]
    moments = [each.replace(" ", "T") for each in _MOMENT.findall("\n".join(last))]
    return sorted(moments)[-1:], list(map(by_number, last)), values
