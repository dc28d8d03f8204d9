"""What one side did to the lines of the base."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import pygit2
from pygit2.enums import DiffOption

from gsd_git.planning.merging.lines import Line, parents


class Change(NamedTuple):
    """`lines` stand in place of the base's, from `start` to just before `stop`."""

    start: int
    stop: int
    lines: Sequence[Line]


class Changes(NamedTuple):
    changes: list[Change]
    # The side's version of each other line of the base, by its place there.
    kept: dict[int, Line]
    # The titles and bullets of the base under which it has put lines, and where the last is.
    built_on: dict[int, int]

    def between(self, start: int, stop: int, changes: Sequence[Change]) -> list[Line]:
        """What the side has for these lines of the base, given its changes to them."""
        found: list[Line] = []
        for change in changes:
            found += [*(self.kept[n] for n in range(start, change.start)), *change.lines]
            start = change.stop
        return found + [self.kept[n] for n in range(start, stop)]


def compare(base: Sequence[Line], side: Sequence[Line]) -> Changes:
    spans = _spans(base, side)
    pairs = dict(_common(spans, len(base)))
    for old, new in spans:
        _pair_the_rest(base, side, old, new, pairs)
    _put_blanks_first(base, side, pairs)
    gaps = list(_gaps(pairs, len(base), len(side)))
    changes = [each for old, new in gaps for each in _split(base, old, side[new.start : new.stop])]
    above, in_base = parents(side), {m: n for n, m in pairs.items()}
    built_on = {
        in_base[above[m]]: old.stop for old, new in gaps for m in new if above.get(m) in in_base
    }
    return Changes(changes, {n: side[m] for n, m in pairs.items()}, built_on)


def in_common(old: Sequence[Hashable], new: Sequence[Hashable]) -> dict[int, int]:
    """For each that has stayed, its new place by its old one."""
    return dict(_common(_differences(old, new), len(old)))


def _differences(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[range, range]]:
    codes: dict[Hashable, int] = {}
    texts = (
        "".join(f"{codes.setdefault(key, len(codes))}\n" for key in keys) for keys in (old, new)
    )
    # The patch points into these, so they have to outlive it.
    before, after = (text.encode() for text in texts)
    patch = pygit2.Patch.create_from(before, after, flag=DiffOption.PATIENCE, context_lines=0)

    def span(start: int, length: int) -> range:
        return range(start - bool(length), start - bool(length) + length)

    return [
        (span(hunk.old_start, hunk.old_lines), span(hunk.new_start, hunk.new_lines))
        for hunk in patch.hunks
    ]


def _spans(base: Sequence[Line], side: Sequence[Line]) -> list[tuple[range, range]]:
    """A new section's lines match nothing, however like its neighbour's they are."""
    old, new = ([n for n, line in enumerate(each) if line.kind == "title"] for each in (base, side))
    keys: list[Hashable] = [line.words for line in side]
    ends = [*new[1:], len(side)]
    for gone, added in _differences([base[n].words for n in old], [keys[n] for n in new]):
        for title in added[len(gone) :]:
            keys[new[title] : ends[title]] = range(new[title], ends[title])
    return _differences([line.words for line in base], keys)


def _common(spans: Sequence[tuple[range, range]], length: int) -> Iterator[tuple[int, int]]:
    start, shift = 0, 0
    for old, new in spans:
        yield from ((n, n + shift) for n in range(start, old.start))
        start, shift = old.stop, new.stop - old.stop
    yield from ((n, n + shift) for n in range(start, length))


def _gaps(pairs: dict[int, int], old_length: int, new_length: int) -> Iterator[tuple[range, range]]:
    old = new = 0
    for n, m in [*sorted(pairs.items()), (old_length, new_length)]:
        if (n, m) != (old, new):
            yield range(old, n), range(new, m)
        old, new = n + 1, m + 1


def _pair_the_rest(
    base: Sequence[Line], side: Sequence[Line], old: range, new: range, pairs: dict[int, int]
) -> None:
    """A footer that now follows a new section, and lines that have kept their id or label."""
    while old and new and base[old[-1]].words == side[new[-1]].words:
        pairs[old[-1]] = new[-1]
        old, new = old[:-1], new[:-1]
    if all(base[n].kind != "title" for n in old):
        new = range(new.start, next((m for m in new if side[m].kind == "title"), new.stop))
    if old and new:
        before = [_known_as(base[n]) or ("base", n) for n in old]
        after = [_known_as(side[m]) or ("side", m) for m in new]
        pairs |= {old[n]: new[m] for n, m in _common(_differences(before, after), len(old))}


def _known_as(line: Line) -> tuple[str, str] | None:
    return (line.kind, line.name) if line.name and not line.is_placeholder else None


def _put_blanks_first(base: Sequence[Line], side: Sequence[Line], pairs: dict[int, int]) -> None:
    """A block that is added or taken out goes with the blank line above it, on both sides."""
    for old, new in list(_gaps(pairs, len(base), len(side))):
        n, m = old.start - 1, new.start - 1
        if n not in pairs or base[n].kind != "blank":
            continue
        if not old and side[new[-1]].kind == "blank":
            pairs[n] = new[-1]
        elif not new and base[old[-1]].kind == "blank":
            del pairs[n]
            pairs[old[-1]] = m


def _split(base: Sequence[Line], old: range, lines: Sequence[Line]) -> Iterator[Change]:
    """New sections are a change of their own, also where the one above them was edited."""
    at = next((n for n, line in enumerate(lines) if line.kind == "title"), None)
    if at is None or not old or any(base[n].kind == "title" for n in old):
        yield Change(old.start, old.stop, lines)
        return
    at -= at > 0 and lines[at - 1].kind == "blank"
    yield Change(old.start, old.stop, lines[:at])
    yield Change(old.stop, old.stop, lines[at:])
