"""Counted ids, such as D001, that both sides have given out. An entry is known by its content."""

import itertools
import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from gsd_git.patterns import regex

# Not one that is part of a path, or of a longer name such as JIRA-D001.
ID = regex(
    r"(?<![^\W_])(?<![^\W_]_)(?<![A-Z]-)(?:(?<!/)|(?<=[DKPLR]\d\d\d/))"
    r"[DKPLR]\d{1,9}(?!_?[^\W_]|[\w-]{0,80}\.md)"
)
# Outside a table, `P1` is more likely to be a priority.
_ENTRY = (
    r"(?m)^(?:[ \t]*\||(?:#{{1,6}}|[-*+]) (?=\**.\d\d\d))"
    r"[ \t*]*([{}]\d{{1,9}})[ \t*]*(?:[|:—–]|- )(.*)"
)
# A requirement's row in a table of progress only refers to it.
_ENTRIES = {
    "DECISIONS": regex(_ENTRY.format("D")),
    "KNOWLEDGE": regex(_ENTRY.format("KPL")),
    "REQUIREMENTS": regex(r"(?m)^#{2,6} (R\d{1,9})\b(.*)"),
}
WITH_IDS = tuple(_ENTRIES)
# What becomes of an entry does not make it another.
_FATE = regex(r"(?im) \(undone\)|^[-* ]{0,9}(?:status|validation)\**:.*")


class _Entry(NamedTuple):
    title: str
    # The title too.
    words: str
    lines: range


_Entries = Mapping[str, _Entry]


def _entries(kind: str, text: str) -> dict[str, _Entry]:
    lines = text.splitlines()
    starts = {n: match for n, line in enumerate(lines) if (match := _ENTRIES[kind].match(line))}
    found: dict[str, _Entry] = {}
    for start, match in starts.items():
        stop = start + 1
        while stop < len(lines) and stop not in starts and _is_under(lines[start], lines[stop]):
            stop += 1
        whole = "\n".join([match[2], *lines[start + 1 : stop]])
        title, words = (" ".join(_FATE.sub("", each).split()) for each in (match[2], whole))
        found.setdefault(match[1], _Entry(title, words, range(start, stop)))
    return found


def _is_under(first: str, line: str) -> bool:
    if not first.startswith("#"):
        return line[:1].isspace()
    heading = re.match(r"#+ ", line)
    return not first.startswith(heading[0][:-1]) if heading else not line.startswith("---")


def _same(old: _Entries, new: _Entries, known: Mapping[str, str]) -> dict[str, str]:
    """`known`, with the entries that have the same words and refer to the same entries."""
    found = dict(known)

    def words(id: str, text: str, is_old: bool) -> str:
        def meant(other: re.Match[str]) -> str:
            if other[0][0] == id[0] and int(other[0][1:]) >= int(id[1:]):
                return "#"  # Itself or a later one, whose new id is not known yet.
            return found.get(other[0], "?") if is_old and other[0] in old else other[0]

        return id[0] + ID.sub(meant, text)

    taken = set(found.values())
    theirs = {id: words(id, entry.words, False) for id, entry in new.items() if id not in taken}
    free: dict[str, dict[str, None]] = {}
    for id in reversed(theirs):
        free.setdefault(theirs[id], {})[id] = None
    for id, entry in old.items():
        if id not in found and (ids := free.get(words(id, entry.words, True))):
            found[id] = id if id in ids else next(reversed(ids))
            del ids[found[id]]
    return found


def _matched(old: _Entries, new: _Entries) -> dict[str, str]:
    """New ids by old ones, where `new` comes from `old`, so that a title is enough to go by."""

    def titles(entries: _Entries) -> _Entries:
        return {id: each._replace(words=ID.sub("#", each.title)) for id, each in entries.items()}

    return _same(titles(old), titles(new), _same(old, new, {}))


def _final_ids(old: _Entries, fixed: _Entries, own: _Entries) -> dict[str, str]:
    """For each of `own`, the id that it is to have beside those that are `fixed`."""
    in_base, inherited = _matched(old, fixed), _matched(own, old)
    edited = (old.keys() & own.keys()) - inherited.keys() - set(inherited.values())
    inherited |= {id: id for id in edited}
    ids = _same(own, fixed, {id: in_base[was] for id, was in inherited.items() if was in in_base})
    # Again, for those that refer to an entry which was reworded.
    ids = _same(own, fixed, inherited | ids)
    taken = {*fixed, *ids.values()}
    new = [id for id in own if id not in ids]
    for letter in {id[0] for id in new if id in taken}:
        # All of them move up, so that they stay in order, and a rebase ends as a merge does.
        numbers = (int(id[1:]) for id in (*taken, *old) if id[0] == letter)
        fresh = itertools.count(max(numbers) + 1)
        ids |= {id: f"{letter}{next(fresh):0{len(id) - 1}}" for id in new if id[0] == letter}
    return {id: ids.get(id, id) for id in own}


def renumbering(
    kind: str, base: str, published: str, unpublished: str, merged: str
) -> dict[str, str]:
    """The unpublished side's new ids by its old ones. Empty for an entry that cannot be found."""
    old, fixed, own, now = (_entries(kind, text) for text in (base, published, unpublished, merged))
    expected = _final_ids(old, fixed, own)
    others = {(id[0], fixed[id].words) for id in fixed.keys() - expected.values()}
    others -= {(id[0], entry.words) for id, entry in own.items() if expected[id] == id}
    now = {id: entry for id, entry in now.items() if (id[0], entry.words) not in others}
    found = _matched(own, now)
    # A person may have reworded it, in settling a conflict.
    reworded = now.keys() - found.values()
    for id, new in expected.items():
        found.setdefault(id, new if new in reworded or new == id else "")
    return {id: found[id] for id in own if found[id] != id}


def without_clashes(kind: str, base: str, published: str, unpublished: str) -> tuple[str, str]:
    """The base and the unpublished side, with the ids that their entries are to have.

    The base needs them during a rebase, where it has what an earlier commit has already lost.
    """
    if kind not in _ENTRIES:
        return base, unpublished
    old, fixed, own = (_entries(kind, text) for text in (base, published, unpublished))
    shared = set(base.splitlines()) & set(published.splitlines())
    return (
        _rewritten(base, old, _matched(old, fixed), shared),
        _rewritten(unpublished, own, _final_ids(old, fixed, own), shared),
    )


def _rewritten(
    text: str, entries: _Entries, ids: Mapping[str, str], shared: Collection[str]
) -> str:
    """A line that was there before is left, unless it belongs to an entry that moves."""
    moving = {n for id, new in ids.items() if id != new for n in entries[id].lines}
    return "".join(
        ID.sub(lambda id: ids.get(id[0], id[0]), line)
        if n in moving or line.rstrip("\r\n") not in shared
        else line
        for n, line in enumerate(text.splitlines(keepends=True))
    )
