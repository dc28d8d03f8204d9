"""A manifest's text as nested pieces, which are merged by key and keep their spelling."""

import heapq
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TypeVar

T = TypeVar("T")
# With a count, since a key can come more than once.
Key = tuple[str, int]


@dataclass
class Piece:
    """An entry, a comment, or a list of them. Its parts are in the order of the text."""

    key: str
    # The white space before it. None is what is usual in its list.
    space: str | None
    # All of it, or a list's text as far as its opening bracket.
    text: str
    inner: "list[Piece] | None" = None
    end: str = ""
    # A comment on the rest of its line.
    remark: str = ""
    # How a list is laid out.
    first_space: str = ""
    usual_space: str = "\n"
    has_commas: bool = False
    has_last_comma: bool = False
    is_comment: bool = field(default=False, kw_only=True)

    def holding(self, inner: "list[Piece]") -> "Piece":
        """Takes the list's layout out of its pieces, so that they fit into the other side's too."""
        first = (inner[0].space or "") if inner else ""
        spaces = Counter(piece.space or "" for piece in inner[1:])
        usual = "\n"
        if self.has_commas:
            usual = max(spaces, key=spaces.__getitem__, default=first if "\n" in first else " ")
        inner = [
            replace(piece, space=None) if piece.space == usual or not number else piece
            for number, piece in enumerate(inner)
        ]
        return replace(self, inner=inner, first_space=first, usual_space=usual)

    def __str__(self) -> str:
        inner = self.inner or []
        last = next((piece for piece in reversed(inner) if not piece.is_comment), None)
        texts, is_in_comment = [self.text], False
        for piece in inner:
            space = self.usual_space if piece.space is None else piece.space
            if piece is inner[0]:
                space = self.first_space
            elif is_in_comment and "\n" not in space:
                space = "\n" + space
            is_followed = self.has_commas and (self.has_last_comma or piece is not last)
            comma = "," if is_followed and not piece.is_comment else ""
            texts += [space, str(piece), comma, piece.remark]
            is_in_comment = piece.is_comment or bool(piece.remark)
        return "".join([*texts, self.end])


def numbered(pairs: Iterable[tuple[str, T]]) -> dict[Key, T]:
    counts = Counter[str]()
    found = {}
    for key, item in pairs:
        found[key, counts[key]] = item
        counts[key] += 1
    return found


def changed(base: T, ours: T, theirs: T) -> T:
    """Whichever side changed it, and ours if both did."""
    return theirs if ours == base else ours


def merge(base: Piece | None, ours: Piece, theirs: Piece) -> Piece:
    """Where values conflict, ours is taken: the caller has to read the result and compare."""
    space = changed(base.space, ours.space, theirs.space) if base else ours.space
    base = base or Piece("", None, "", [])
    table = ours if ours.inner else theirs
    if table.text.endswith("{") and len({str(base), str(ours), str(theirs)}) == 3:
        base, ours, theirs = (_as_table(side, table) for side in (base, ours, theirs))
    remark = _remark(base, ours, theirs)
    if ours.inner is None or theirs.inner is None:
        return replace(theirs if str(ours) == str(base) else ours, space=space, remark=remark)
    # An empty list says nothing of how a full one should look.
    one, other = ours if ours.inner else theirs, theirs if theirs.inner else ours
    # A list on one line and a list on several have no layout in between.
    is_tall = ["\n" in side.first_space for side in (base, one, other)]
    if is_tall[1] != is_tall[2]:
        one = other = other if is_tall[0] == is_tall[1] else one
    layout = {
        name: changed(getattr(base, name), getattr(one, name), getattr(other, name))
        for name in ("text", "end", "first_space", "usual_space", "has_last_comma")
    }
    is_sorted = ours.text.endswith("[") or bool(re.search("dependencies$|sources$", ours.key))
    inner = _merge_lists(_by_key(base), _by_key(ours), _by_key(theirs), is_sorted=is_sorted)
    if not inner and ours.has_commas:
        layout["end"] = layout["end"].lstrip()
    return replace(ours, space=space, remark=remark, inner=inner, **layout)


def _as_table(piece: Piece, like: Piece) -> Piece:
    """`a = "1"` is short for `a = { version = "1" }`."""
    if piece.inner is not None:
        return piece
    version = Piece("version", None, f"version = {piece.text.partition('=')[2].strip()}")
    return replace(like, inner=[version], remark=piece.remark)


def _remark(base: Piece, ours: Piece, theirs: Piece) -> str:
    if len({base.remark, ours.remark, theirs.remark}) == 3:
        return ours.remark + theirs.remark
    return changed(base.remark, ours.remark, theirs.remark)


def _by_key(piece: Piece) -> dict[Key, Piece]:
    return numbered((each.key, each) for each in piece.inner or ())


def _merge_lists(
    base: dict[Key, Piece], ours: dict[Key, Piece], theirs: dict[Key, Piece], *, is_sorted: bool
) -> list[Piece]:
    merged = []
    for key in _order(base, ours, theirs, is_sorted=is_sorted):
        piece = ours.get(key) or theirs[key]
        if key in ours and key in theirs:
            merged.append(merge(base.get(key), piece, theirs[key]))
        elif key not in base:
            merged.append(piece)
        # A section goes with its last entry, but the other side may have added one.
        elif piece.inner:
            added = _merge_lists(_by_key(base[key]), _by_key(piece), {}, is_sorted=False)
            if not all(each.is_comment for each in added):
                merged.append(replace(piece, inner=added))
    return merged


def _order(
    base: dict[Key, Piece], ours: dict[Key, Piece], theirs: dict[Key, Piece], *, is_sorted: bool
) -> list[Key]:
    """That of the side which moved things. What one side has alone stays behind its neighbour."""
    both = ours.keys() & theirs.keys()
    has_moved = [key for key in ours if key in both and key in base] != [
        key for key in base if key in both
    ]
    our_runs, their_runs = _runs(ours, both), _runs(theirs, both)
    pieces = theirs | ours
    order: list[Key] = []
    for shared in our_runs if has_moved else their_runs:
        order += [shared] if shared else []
        one, other = our_runs[shared], their_runs[shared]
        # Sorted lists stay sorted, but nothing may come between a comment and its entry.
        has_comment = any(pieces[key].is_comment for key in (*one, *other))
        order += heapq.merge(one, other) if is_sorted and not has_comment else [*one, *other]
    return order


def _runs(side: Iterable[Key], both: set[Key]) -> dict[Key | None, list[Key]]:
    """The keys that only this side has, under the shared key that they follow."""
    run: list[Key] = []
    runs: dict[Key | None, list[Key]] = {None: run}
    for key in side:
        if key in both:
            run = runs[key] = []
        else:
            run.append(key)
    return runs
