"""The lines that no rewrite of a roadmap may drop: what has shipped, and the backlog."""

import re
from collections.abc import Iterator
from itertools import chain

from gsd_git.patterns import regex
from gsd_git.planning.dotgsd import roadmap as dotgsd
from gsd_git.planning.dotplanning import names
from gsd_git.planning.dotplanning import roadmap as dotplanning
from gsd_git.planning.dotplanning.grouping import Mention
from gsd_git.planning.dotplanning.titles import BACKLOG, SHIPPED

_SHIPPED_ITEM = regex(
    r"(?i)\s*[-*+|].*(✅|\[x\]|\bshipped\W{1,4}\d)|[\s\d.)>*]*(✅|\[x\]|v\d.*(✅|\bshipped\b))"
)
# The words of a footer or a placeholder, which are there to be replaced.
_PASSING = regex(
    r"(roadmap )?(last updated|(updated|created) \d).*"
    r"|(none|nothing|empty|tbd|n a|no (\w+ )?(items|ideas|entries))( here)?( yet)?"
)


def dropped_lines(before: str, after: str) -> list[str]:
    """A line may be moved, or marked up in another way, but its words have to stay."""
    old, new = dotplanning.Roadmap(before), dotplanning.Roadmap(after)
    numbers = set(_lasting(old)) - set(_phases_accounted_for(old, new))
    old_slices, new_slices = dotgsd.Roadmap(before), dotgsd.Roadmap(after)
    titles = {_words(each.title) for each in new_slices.slices.values()}
    for each in old_slices.slices.values():
        is_dropped = old_slices.is_deferred(each) and _words(each.title) not in titles
        if old_slices.is_done(each) or is_dropped:
            numbers.update(old_slices.lines_of(each))
        else:
            numbers.difference_update(old_slices.lines_of(each))
    present = {"", *map(_words, new.document.lines)}
    lines = (old.document.lines[number] for number in sorted(numbers))
    gone = (line.strip() for line in lines if _words(line) not in present)
    return [line for line in gone if not _PASSING.fullmatch(_words(line))]


def _words(line: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"</?\w+>", " ", line).casefold()))


def _lasting(roadmap: dotplanning.Roadmap) -> Iterator[int]:
    document = roadmap.document
    for number in range(len(document.lines)):
        milestone = roadmap.milestone_at(number)
        if milestone and milestone.state in (SHIPPED, BACKLOG):
            part = roadmap.part_at[number]
            # The heading of a group may be worded anew.
            if not part or part.line != number or part.phase or (part.title and part.title.version):
                yield number
    yield from (number for number, _ in document.matches(_SHIPPED_ITEM))
    for mention in roadmap.mentions:
        if mention.complete or _is_backlog(mention):
            yield from (mention.line, *mention.body)


def _phases_accounted_for(old: dotplanning.Roadmap, new: dotplanning.Roadmap) -> Iterator[int]:
    """A backlog item may become a phase, and a table may gain a column."""
    planned = {_name(each) for each in new.listed() if not names.is_for_backlog(each.id)}
    rows = {(each.id, _name(each)) for each in chain(*new.rows.values()) if each.complete}
    for mention in old.mentions:
        is_promoted = _is_backlog(mention) and _name(mention) in planned
        if is_promoted or (mention.table and (mention.id, _name(mention)) in rows):
            yield from (mention.line, *mention.body)


def _is_backlog(mention: Mention) -> bool:
    return mention.milestone.state == BACKLOG


def _name(mention: Mention) -> str:
    return _words(mention.name).removesuffix(" backlog")
