"""Counted ids, such as D001, that both sides have given out. An entry is known by its content."""

import itertools
import re
from collections.abc import Collection, Mapping

_ID = re.compile(r"(?<![\w/])(?<![A-Za-z]-)[DKPLR]\d{1,9}\b")
# Outside a table, `P1` is more likely to be a priority.
_ENTRY = (
    r"(?m)^(?:[ \t]*\||(?:#{{1,6}}|[-*+]) (?=\**.\d\d\d))"
    r"[ \t*]*([{}]\d{{1,9}})[ \t*]*(?:[|:—–]|- )(.*)"
)
# A requirement's row in a table of progress only refers to it.
_ENTRIES = {
    "DECISIONS": re.compile(_ENTRY.format("D")),
    "KNOWLEDGE": re.compile(_ENTRY.format("KPL")),
    "REQUIREMENTS": re.compile(r"(?m)^#{2,6} (R\d{1,9})\b(.*)"),
}
WITH_IDS = tuple(_ENTRIES)


def _entries(kind: str, text: str) -> dict[str, str]:
    """By id, each without the ids that it refers to, since those may have changed as well."""
    found: dict[str, str] = {}
    for id, rest in _ENTRIES[kind].findall(text):
        found.setdefault(id, " ".join(_ID.sub("#", rest).replace(" (undone)", "").split()))
    return found


def _matched(old: Mapping[str, str], new: Mapping[str, str]) -> dict[str, str]:
    """For each entry that both have, its id in the second by its id in the first."""
    found = {id: id for id, content in old.items() if new.get(id) == content}
    free: dict[tuple[str, str], list[str]] = {}
    for id in reversed([id for id in new if id not in found]):
        free.setdefault((id[0], new[id]), []).append(id)
    for id, content in old.items():
        if id not in found and (ids := free.get((id[0], content))):
            found[id] = ids.pop()
    return found


def renumbering(kind: str, before: str, after: str) -> dict[str, str]:
    """The new ids of those entries that have one, by their old ones."""
    found = _matched(_entries(kind, before), _entries(kind, after))
    return {old: new for old, new in found.items() if old != new}


def with_ids(line: str, ids: Mapping[str, str]) -> str:
    return _ID.sub(lambda id: ids.get(id[0], id[0]), line)


def without_clashes(kind: str, base: str, published: str, unpublished: str) -> tuple[str, str]:
    """The base and the unpublished side, with the ids that their entries are to have.

    The base needs them during a rebase, where it has what an earlier commit has already lost.
    """
    if kind not in _ENTRIES:
        return base, unpublished
    old, fixed, own = (_entries(kind, text) for text in (base, published, unpublished))
    in_base, ids = _matched(old, fixed), _matched(own, fixed)
    inherited = _matched(own, old)
    edited = (old.keys() & own.keys()) - inherited.keys() - set(inherited.values())
    for id, was in (inherited | {id: id for id in edited}).items():
        ids.setdefault(id, in_base.get(was, was))
    taken = {*fixed, *ids.values()}
    new = [id for id in own if id not in ids]
    for letter in {id[0] for id in new if id in taken}:
        # All of them move up, so that they stay in order, and a rebase ends as a merge does.
        numbers = (int(id[1:]) for id in (*taken, *old) if id[0] == letter)
        fresh = itertools.count(max(numbers) + 1)
        ids |= {id: f"{letter}{next(fresh):0{len(id) - 1}}" for id in new if id[0] == letter}
    shared = set(published.splitlines())
    return _rewritten(base, in_base, shared), _rewritten(unpublished, ids, shared)


def _rewritten(text: str, ids: Mapping[str, str], shared: Collection[str]) -> str:
    """A line that the other side has too is left, unless it is the start of an entry."""
    lines = text.splitlines(keepends=True)
    return "".join(
        line if line.rstrip("\r\n") in shared and not line.startswith("#") else with_ids(line, ids)
        for line in lines
    )
