"""A three-way merge of Markdown, in which tracking values and added items do not conflict."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

from gsd_git.planning.merging.additions import Additions, Outcome, words
from gsd_git.planning.merging.changes import Change, Changes, compare
from gsd_git.planning.merging.duplicates import with_duplicates_marked
from gsd_git.planning.merging.lines import Line, lines_in, parents
from gsd_git.planning.merging.values import Conflict, Values


class Markers(NamedTuple):
    size: int
    # Ours, the base and theirs.
    labels: tuple[str, str, str]

    def around(self, conflict: Conflict) -> str:
        ending = next(line.ending for line in (*conflict.ours, *conflict.theirs))
        ours, theirs = ("".join(line.text + line.ending for line in side) for side in conflict[:2])
        return (
            f"{'<' * self.size} {self.labels[0]}{ending}{ours}{'=' * self.size}{ending}"
            f"{theirs}{'>' * self.size} {self.labels[2]}{ending}"
        )


@dataclass
class _Stretch:
    """Lines of the base, with each side's changes to them."""

    start: int
    stop: int
    changes: tuple[list[Change], list[Change]] = field(default_factory=lambda: ([], []))
    has_orphans: bool = False


def merge_text(kind: str, texts: Sequence[str], own: int, markers: Markers) -> tuple[str, bool]:
    """`texts` are the base, ours and theirs, and `own` is which of them is unpublished.

    Also says whether there is a conflict.
    """
    merged = _outcome(kind, texts, own)
    pieces = (
        markers.around(each) if isinstance(each, Conflict) else each.text + each.ending
        for each in merged
    )
    return "".join(pieces), any(isinstance(each, Conflict) for each in merged)


def conflicts_in_meaning(kind: str, texts: Sequence[str], own: int) -> bool:
    merged = _outcome(kind, texts, own)
    return any(isinstance(each, Conflict) and each.is_of_meaning for each in merged)


def _outcome(kind: str, texts: Sequence[str], own: int) -> Outcome:
    sides = [lines_in(text, kind) for text in texts]
    merged = _without_repeats(list(_Merge(kind, *sides).lines()), sides, own)
    return with_duplicates_marked(kind, merged, sides)


def _place(change: Change) -> tuple[int, int, bool, tuple[str, ...]]:
    """For sorting. What goes on with a section comes before a new one."""
    return change.start, change.stop, _begins_a_section(change), words(change.lines)


def _begins_a_section(change: Change) -> bool:
    return next((line.kind for line in change.lines if line.kind != "blank"), "title") == "title"


def _without_repeats(merged: Outcome, sides: Sequence[Sequence[Line]], own: int) -> Outcome:
    """A rebase after a squash brings items that are there already, but in another order."""
    old = set(words(sides[0]))
    published = {key for key, line in _placed_items(sides[3 - own]) if line.words not in old}
    again = {id(line) for key, line in _placed_items(sides[own]) if key in published}
    items = list(_placed_items([each for each in merged if isinstance(each, Line)]))
    present = {key for key, line in items if id(line) not in again}
    repeated = {id(line) for key, line in items if id(line) in again and key in present}
    return [each for each in merged if id(each) not in repeated]


def _placed_items(lines: Sequence[Line]) -> Iterator[tuple[tuple[str, ...], Line]]:
    """Each item of one line, with its words after the titles that it is under."""
    titles: list[Line] = []
    under: tuple[str, ...] = ()
    for line, following in zip_longest(lines, lines[1:]):
        if line.kind == "title":
            titles = [*(each for each in titles if each.level < line.level), line]
            under = words(titles)
        elif line.kind == "item" and not any(n and n.text[:1].isspace() for n in (line, following)):
            yield (*under, line.words), line


class _Merge:
    def __init__(self, kind: str, base: list[Line], ours: list[Line], theirs: list[Line]) -> None:
        self._base = base
        self._sides = compare(base, ours), compare(base, theirs)
        self._values = Values(base, ours, theirs, is_state=kind == "STATE")
        self._additions = Additions(self._values, is_newest_first=kind == "MILESTONES")

    def lines(self) -> Iterator[Line | Conflict]:
        ours, theirs = self._sides
        done = 0
        for stretch in [*self._stretches(), _Stretch(len(self._base), len(self._base))]:
            for n in range(done, stretch.start):
                yield self._values.merged(self._base[n], ours.kept[n], theirs.kept[n])
            yield from self._merged(stretch)
            done = stretch.stop

    def _stretches(self) -> list[_Stretch]:
        found: list[_Stretch] = []
        changes = [(each, side) for side in (0, 1) for each in self._sides[side].changes]
        # What is added under a title or a bullet must not outlive it.
        reach = [self._orphans(*self._sides), self._orphans(*self._sides[::-1])]
        until = -1
        for change, side in sorted(changes, key=lambda each: _place(each[0])):
            if not (found and (change.start <= until or self._collides(found[-1], change, side))):
                found.append(_Stretch(change.start, change.stop))
            found[-1].stop = max(found[-1].stop, change.stop)
            found[-1].changes[side].append(change)
            found[-1].has_orphans |= change.start <= until
            until = max(
                [until, *(reach[side].get(n, -1) for n in range(change.start, change.stop))]
            )
        return found

    def _orphans(self, side: Changes, other: Changes) -> dict[int, int]:
        """Of what the other has built on, that which this side has taken out."""
        above = parents(self._base)
        filled = {at for n, at in above.items() if not self._base[n].is_placeholder}
        staying = {*side.kept, *(at for n, at in above.items() if n in side.kept)}
        for change in side.changes:  # A title with nothing under it may only have been reworded.
            if any(line.kind == "title" for line in change.lines):
                lines = range(change.start, change.stop)
                staying |= {n for n in lines if self._base[n].kind == "title" and n not in filled}
        return {n: at for n, at in other.built_on.items() if n not in staying}

    def _collides(self, stretch: _Stretch, change: Change, side: int) -> bool:
        if change.start != stretch.stop or not stretch.changes[1 - side]:
            return change.start < stretch.stop
        if stretch.start == change.stop:  # Both only added.
            return True
        other = stretch.changes[1 - side][-1]
        # As in git, neighbouring changes to prose are for a person to look at.
        if all("prose" in self._kinds(each) for each in (other, change)):
            return True
        # A line must not come to belong to a bullet of the other side's.
        depth = change.lines[0].depth if change.lines else 0
        return any(line.is_bullet and line.depth < depth for line in other.lines)

    def _kinds(self, change: Change) -> set[str]:
        """Of its lines, up to the first title."""
        kinds: set[str] = set()
        for lines in (self._base[change.start : change.stop], change.lines):
            for line in lines:
                if not line.is_placeholder:
                    kinds.add(line.kind)
                if line.kind == "title":
                    break
        return kinds

    def _merged(self, stretch: _Stretch) -> Sequence[Line | Conflict]:
        start, stop = stretch.start, stretch.stop
        old = self._base[start:stop]
        ours, theirs = (self._sides[n].between(start, stop, stretch.changes[n]) for n in (0, 1))
        if words(ours) == words(theirs):
            return self._additions.alike(ours, theirs)
        if words(old) in (words(ours), words(theirs)):
            return theirs if words(old) == words(ours) else ours
        is_reworded = any(
            side.kept[n].words != self._base[n].words
            for side in self._sides
            for n in range(start, stop)
            if n in side.kept
        )
        if not is_reworded and not any(each.lines for side in stretch.changes for each in side):
            return []  # Each line was taken out by one side or the other.
        if all(line.is_placeholder or line.kind == "blank" for line in old):
            return self._additions.united(ours, theirs)
        return [Conflict(ours, theirs, stretch.has_orphans)]
