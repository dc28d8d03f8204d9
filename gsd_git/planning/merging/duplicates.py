"""One id that each side gave to a different requirement, plan or task. Only a person can choose."""

from collections.abc import Sequence
from itertools import groupby

from gsd_git.patterns import regex
from gsd_git.planning.merging.additions import Outcome, words
from gsd_git.planning.merging.lines import SLICE_PLAN, Line, parents
from gsd_git.planning.merging.values import Conflict

_BOXED = r"\s*[-*+] \[.\] \W{0,4}"
_REQUIREMENT = r"(?P<id>(?:[A-Z][A-Z\d]*-)+\d+[a-z]?)(?![\w-]|\.\d)"
_ENTRIES = {
    "REQUIREMENTS": regex(rf"(?:{_BOXED}|\s*[-*+] \*\*|#+ |\|[ *]*){_REQUIREMENT}"),
    "ROADMAP": regex(rf"{_BOXED}(?:Plan )?(?P<id>(?:[A-Z]+-)?\d{{1,3}}[A-Za-z]?(?:[.-]\d+)*-\d+)"),
    SLICE_PLAN: regex(rf"{_BOXED}(?P<id>T\d+\w?)\b"),
}


def with_duplicates_marked(kind: str, merged: Outcome, sides: Sequence[Sequence[Line]]) -> Outcome:
    """`sides` are the base, ours and theirs."""
    if kind not in _ENTRIES:
        return merged
    base, ours, theirs = (set(words(side)) for side in sides)
    new = ours - theirs - base, theirs - ours - base
    lines = [each for each in merged if isinstance(each, Line)]
    above = parents(lines)
    entries: dict[tuple[str, int | None], dict[int, int]] = {}
    for n, line in enumerate(lines):
        if (found := _ENTRIES[kind].match(line.text)) and line.kind != "prose":
            # Two phases may have one number, and a requirement may have a row in each table.
            is_local = kind == "ROADMAP" or line.text.startswith("|")
            key = found["id"], above.get(n, -1) if is_local else None
            if line.words in new[0] or line.words in new[1]:
                entries.setdefault(key, {})[n] = int(line.words in new[1])
    whose = {
        n: s for each in entries.values() if len({*each.values()}) > 1 for n, s in each.items()
    }
    for n, parent in above.items():
        if parent in whose and lines[parent].is_bullet:
            whose[n] = whose[parent]
    side_of = {id(lines[n]): side for n, side in whose.items()}
    marked: Outcome = []
    for is_duplicate, run in groupby(merged, lambda each: id(each) in side_of):
        if is_duplicate:
            both = [each for each in run if isinstance(each, Line)]
            mine, other = ([each for each in both if side_of[id(each)] == s] for s in (0, 1))
            marked.append(Conflict(mine, other, is_of_meaning=True))
        else:
            marked += run
    return marked
