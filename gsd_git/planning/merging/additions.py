"""Uniting what both sides added at one place."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, takewhile

from gsd_git.planning.merging.lines import Line
from gsd_git.planning.merging.values import Conflict, Values, by_number

Block = Sequence[Line]
Outcome = list[Line | Conflict]


class Additions:
    def __init__(self, values: Values, *, is_newest_first: bool) -> None:
        self._values = values
        self._is_newest_first = is_newest_first

    def united(self, ours: Block, theirs: Block) -> Outcome:
        """First what goes on with the section that is open there, and then the new sections."""
        if not ours or not theirs:
            return [*ours, *theirs]
        levels = [line.level for line in (*ours, *theirs) if line.kind == "title"]
        if not levels:
            # What goes on with the bullet above must come before any new bullet.
            depth = min(line.depth for line in (*ours, *theirs))
            (our_lead, *mine), (their_lead, *other) = _items(ours, depth), _items(theirs, depth)
            return [*self.united(our_lead, their_lead), *self._items(mine, other)]
        (our_lead, *our_rest), (their_lead, *their_rest) = (
            _sections(side, min(levels)) for side in (ours, theirs)
        )
        sections = self._in_order(our_rest, their_rest, _title, self._section)
        return [*self.united(our_lead, their_lead), *sections]

    def alike(self, ours: Block, theirs: Block) -> Outcome:
        """Lines that differ at most in their tracking values."""
        return [self._values.merged(None, *pair) for pair in zip(ours, theirs, strict=True)]

    def _section(self, ours: Block, theirs: Block) -> Outcome:
        """One that both have added."""
        if ours[0].kind != theirs[0].kind:
            ours, theirs = (side[side[0].kind == "blank" :] for side in (ours, theirs))
        at = 1 + (ours[0].kind == "blank")
        return [*self.alike(ours[:at], theirs[:at]), *self.united(ours[at:], theirs[at:])]

    def _items(self, mine: list[Block], other: list[Block]) -> Outcome:
        first = _shared(mine, other)
        last = _shared(mine[first:][::-1], other[first:][::-1])
        own = [side[first : len(side) - last] for side in (mine, other)]
        before = self.alike(_flat(mine[:first]), _flat(other[:first]))
        after = self.alike(_flat(mine[len(mine) - last :]), _flat(other[len(other) - last :]))
        # One side may still have the `TBD` in whose place the other has something.
        filled = [side for side in own if not all(map(_is_placeholder, side))]
        if len(filled) == 1 and all(own):
            return [*before, *_flat(filled[0]), *after]
        if all(any(item[0].kind == "prose" for item in side) for side in own):
            return [*before, Conflict(_flat(own[0]), _flat(own[1])), *after]
        listed = [list(takewhile(lambda item: item[0].kind == "item", side)) for side in own]
        rest = [_flat(side[len(items) :]) for side, items in zip(own, listed, strict=True)]
        items = self._in_order(listed[0], listed[1], words, self.alike)
        return [*before, *items, *_flat(sorted(rest, key=words)), *after]

    def _in_order(
        self,
        ours: list[Block],
        theirs: list[Block],
        key: Callable[[Block], tuple[str, ...]],
        both: Callable[[Block, Block], Outcome],
    ) -> Outcome:
        """By number, as far as each side's own order allows. What both have comes once."""
        if words(_flat(ours)) == words(_flat(theirs)):
            return self.alike(_flat(ours), _flat(theirs))
        mine, other = ({key(block): block for block in reversed(side)} for side in (ours, theirs))
        sides = sorted((ours, theirs), key=lambda side: words(_flat(side)))
        found: Outcome = []
        for block in heapq.merge(*sides, key=_number, reverse=self._is_newest_first):
            pair = mine.get(key(block)), other.get(key(block))
            if (
                pair[0] is None
                or pair[1] is None
                or (block is not pair[0] and block is not pair[1])
            ):
                found += block
            elif block is pair[sides[0] is theirs]:
                found += both(pair[0], pair[1])
        return found


def words(block: Block) -> tuple[str, ...]:
    return tuple(line.words for line in block)


def _flat(blocks: Sequence[Block]) -> list[Line]:
    return list(chain(*blocks))


def _shared(ours: Sequence[Block], theirs: Sequence[Block]) -> int:
    """How many they begin with that are the same."""
    pairs = zip(map(words, ours), map(words, theirs), strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def _is_placeholder(item: Block) -> bool:
    return all(line.is_placeholder for line in item)


def _head(block: Block) -> Line:
    return block[block[0].kind == "blank"]


def _title(section: Block) -> tuple[str, ...]:
    return (_head(section).words,)


def _number(block: Block) -> list[str]:
    name = _head(block).name
    return by_number(name) if any(map(str.isdigit, name)) else []


def _sections(lines: Block, level: int) -> list[Block]:
    """What comes before the first, and then each, with the blank line above it."""
    starts = [
        n - (n > 0 and lines[n - 1].kind == "blank")
        for n, line in enumerate(lines)
        if line.kind == "title" and line.level == level
    ]
    return list(_cut(lines, [0, *starts]))


def _items(lines: Block, depth: int) -> list[Block]:
    """What comes before the first line of this depth, and then each, with what belongs to it."""
    return list(_cut(lines, [0, *(n for n, line in enumerate(lines) if line.depth == depth)]))


def _cut(lines: Block, starts: list[int]) -> Iterator[Block]:
    return (
        lines[start:stop] for start, stop in zip(starts, [*starts[1:], len(lines)], strict=True)
    )
