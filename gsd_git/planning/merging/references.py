"""Which side wrote each mention of an id in a merged file, and so which entry it means."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from typing import NamedTuple

from gsd_git.patterns import regex
from gsd_git.planning.merging.changes import in_common
from gsd_git.planning.merging.ids import ID

# Also in a path or a link's anchor, which is not ours to rewrite.
_MENTION = regex(r"(?i)(?<![^\W_])[DKPLR]\d{1,9}(?![^\W_])")
# Not the x in a box.
_WORD = regex(r"\w\w+")


class _Mention(NamedTuple):
    id: str
    start: int
    line: int
    # How many come before it in its line.
    place: int
    # These three have no ids, so that they are the same once it has been rewritten.
    words: str
    before: str
    after: str


class _Text(NamedTuple):
    # Each with the heading that it is under.
    lines: list[tuple[str, str]]
    mentions: list[_Mention]

    @classmethod
    def of(cls, text: str) -> "_Text":
        found, heading, start = cls([], []), "", 0
        for n, line in enumerate(text.splitlines(keepends=True)):
            parts = _MENTION.split(line.strip("\ufeff\r\n"))
            words = "\0".join(parts)
            heading = words if words.startswith("#") else heading
            found.lines.append((heading, words))
            for place, id in enumerate(_MENTION.finditer(line)):
                before, after = (_WORD.findall(part) for part in parts[place : place + 2])
                near = " ".join(before[-3:]), " ".join(after[:3])
                found.mentions.append(_Mention(id[0], start + id.start(), n, place, words, *near))
            start += len(line)
        return found

    def without(self, mentions: Mapping[_Mention, _Mention]) -> "_Text":
        return self._replace(mentions=[each for each in self.mentions if each not in mentions])


def followed(
    new: Mapping[str, str], base: str, published: str, unpublished: str, merged: str
) -> tuple[str, list[tuple[int, str]]]:
    """The merged text with the unpublished side's `new` ids, and the mentions that are in doubt.

    Doing it again changes nothing, so D001 does not go on from D002 to D003.
    """
    own, result = _Text.of(unpublished), _Text.of(merged)
    inherited = _origins(_Text.of(base), own, str)
    rest = result.without(_origins(_Text.of(published), result, str))
    own = own.without(inherited)
    origins = _origins(own, rest, lambda _: "")
    # If both sides added one line at one place, it has come once and means two things.
    lost = {(each.id, each.words) for each in set(own.mentions) - set(origins.values())}
    unknown = set(rest.without(origins).mentions)
    pieces, end, doubts = [], 0, []
    for each in result.mentions:
        was = origins[each].id if each in origins else None
        if each.id == was and new.get(was) and ID.match(merged, each.start):
            pieces += [merged[end : each.start], new[was]]
            end = each.start + len(was)
        elif each.id.upper() in new and (
            each.id != new.get(was) if was else each in unknown or (each.id, each.words) in lost
        ):
            doubts.append((each.line + 1, each.id.upper()))
    return "".join(pieces) + merged[end:], doubts


def mentioned(ids: Mapping[str, str], text: str) -> list[str]:
    return [id for id in map(str.upper, _MENTION.findall(text)) if id in ids]


def _origins(old: _Text, new: _Text, name: Callable[[str], str]) -> dict[_Mention, _Mention]:
    """The old mention that each new one is. `name` gives what has to be the same of their ids."""

    def keys(text: _Text) -> list[Hashable]:
        names: list[list[str]] = [[] for _ in text.lines]
        for each in text.mentions:
            names[each.line].append(name(each.id))
        return [(*line, *ids) for line, ids in zip(text.lines, names, strict=True)]

    lines = in_common(keys(new), keys(old))
    at = {(each.line, each.place): each for each in old.mentions}
    places = {each: (lines.get(each.line, -1), each.place) for each in new.mentions}
    found = {each: at[place] for each, place in places.items() if place in at}
    # In a line that has moved or changed, it is known by the words that only it has around it.
    for field in ("words", "before", "after"):
        rests = old.without({was: each for each, was in found.items()}), new.without(found)
        before, after = (_unique(rest.mentions, field, name) for rest in rests)
        found |= {after[key]: before[key] for key in before.keys() & after.keys()}
    return found


def _unique(
    mentions: list[_Mention], field: str, name: Callable[[str], str]
) -> dict[Hashable, _Mention]:
    keys = {
        each: (name(each.id), words, each.place if field == "words" else 0)
        for each in mentions
        if (words := getattr(each, field))
    }
    counts = Counter(keys.values())
    return {key: each for each, key in keys.items() if counts[key] == 1}
