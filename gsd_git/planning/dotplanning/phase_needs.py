"""What a phase's `Depends on` means, which people write as prose."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

from gsd_git.model import Phase
from gsd_git.patterns import regex
from gsd_git.planning.derivation import is_closed
from gsd_git.planning.dotplanning import names
from gsd_git.planning.dotplanning.roadmap import Roadmap
from gsd_git.planning.dotplanning.titles import SHIPPED, VERSION, version_key
from gsd_git.wording import listing, one_line

_NOTHING = regex(r"(?i)\W*($|(nothing|none|n/?a|no|independent|standalone|first phase)\b|无)")
# Few roadmaps need these, so they are compiled only when they are used.
_ALL = (
    r"(?i)(all|every\w*)\b.*\b(previous|prior|earlier|preceding|above|before)|all( phases)?$|tbd$"
)
_PREVIOUS = r"(?i)(the )?(previous|prior|preceding|last)( phase|$)"
_MILESTONE = rf"(?i)(?:the |all of )?(?:shipped )?(?:milestone )?(v{VERSION})"
_EARLIER_WORK = r"(?i)(the )?(existing|shipped|(previous|prior|last) milestone)"
# In a later milestone, these may well mean the work of the active one.
_BY_PLACE = r"(?i)\b(first phase|previous|prior|preceding|earlier|last|existing|all|tbd)\b"
_REMARK = r"(?i)(which|for|as|since|because|so|especially|specifically|\w*uses)\b"
# After words that deny a dependency, these bring one in again.
_BUT = (
    r"\b(?<!or )(but(?! not)|except|beyond|than|apart from|until|after|once|needs|requires)\b"
    r"(?=.{0,30}\bphases? \d)"
)
_NOT_NEEDED = regex(
    r"(?i)\b(but not|not on|(can|may) (run|be|start)|(in )?parallel|independent of)\b"
    rf".*?(?={_BUT}|$)"
)
_LIST = regex(rf"(?i)(?:phases? ?)?(?P<list>{names.LIST})(?![\w-])")
# In a long roadmap, the nearest of a range stand for the rest.
_MOST = 50


class Needs:
    """`is_archived` says whether a phase with that number has been put away."""

    def __init__(
        self, roadmap: Roadmap, phases: Sequence[Phase], is_archived: Callable[[str], bool]
    ) -> None:
        self._roadmap, self._phases, self._is_archived = roadmap, phases, is_archived
        self._orders = [names.order(phase.id) for phase in phases]
        self._by_key = {names.key(phase.id): phase for phase in phases}
        self._in_scope = [phase for phase in phases if phase.in_scope]
        self._scope_orders = [names.order(phase.id) for phase in self._in_scope]
        self._versions = {version_key(each.version): each for each in roadmap.milestones}
        self._later: dict[str | None, list[Phase]] = defaultdict(list)
        # Each phase with those that were inserted after it: 2, 2.1 and 2.2.
        self._by_number: dict[tuple[str, int], list[Phase]] = defaultdict(list)
        for phase, order in zip(phases, self._orders, strict=True):
            self._by_number[order[:2]].append(phase)
            self._later[phase.planned_for].append(phase)

    @cached_property
    def _by_name(self) -> dict[str, Phase]:
        return {self._roadmap.title_of(phase).lower(): phase for phase in self._phases}

    def read(self, phase: Phase, text: str) -> tuple[list[Phase], list[str]]:
        """The phases that it names, and the words that are not understood."""
        found, unread = self._read(phase, _without_remarks(text))
        return [each for each in found if each is not phase], unread

    def _read(self, phase: Phase, text: str) -> tuple[list[Phase], list[str]]:
        """The phase itself is among them if it names itself, or its own milestone."""
        found: list[Phase] = []
        unread: list[str] = []
        if _NOTHING.match(text):
            but = re.search(rf"(?i)^\w+ (but|except|beyond|other than|\w+er than)\b|{_BUT}", text)
            text = text[but.end() :] if but else ""
        is_remark = False
        for piece, after in _pieces(text):
            listed = _LIST.match(piece)
            named = [listed] if listed else []
            named += names.PHASE_LIST.finditer(piece, listed.end() if listed else 0)
            for match in named:
                for span in names.spans_in(match["list"]):
                    within = self._span(span)
                    found += within or []
                    unread += (
                        [] if within is not None else [f"Phase {'-'.join(dict.fromkeys(span))}"]
                    )
            if not named and not is_remark and not re.match(_REMARK, piece):
                meant = self._words(phase, piece)
                found += meant or []
                unread += [] if meant is not None else [piece]
            has_more_words = listed and len(piece[listed.end() :].split()) > 1
            is_remark |= bool(has_more_words or re.match(_REMARK, piece) or after)
        return found, unread

    def _span(self, span: names.Span) -> list[Phase] | None:
        low, high = span
        if whole := self._by_key.get(names.key(f"{low}-{high}")):
            return [whole]
        if not all(map(self._is_known, span)) or names.order(low) > names.order(high):
            return None
        start, end = (
            bisect_left(self._orders, names.order(low)),
            bisect_right(self._orders, names.order(high)),
        )
        return list(self._phases[max(start, end - _MOST) : end])

    def _is_known(self, id: str) -> bool:
        """A roadmap may have dropped the phases that came before its first."""
        if names.key(id) in self._by_key or self._roadmap.milestone_of(id):
            return True
        return names.order(id) < min(self._scope_orders[:1], default=()) or self._is_archived(id)

    def _words(self, phase: Phase, text: str) -> list[Phase] | None:
        end = bisect_left(self._scope_orders, names.order(phase.id))
        bare = re.sub(r"(?i)^(the |phase )| phase$", "", text).lower()
        if named := self._by_name.get(bare) or self._by_key.get(names.key(bare)):
            return [named]
        if re.match(_ALL, text):
            return self._in_scope[max(end - _MOST, 0) : end]
        if re.match(_PREVIOUS, text):
            return self._in_scope[max(end - 1, 0) : end]
        if version := re.match(_MILESTONE, text):
            milestone = self._versions.get(version_key(version[1]))
            if milestone is None:
                active = self._roadmap.active.version
                return None if active and names.order(version[1]) > names.order(active) else []
            if milestone.state == SHIPPED:
                return []
            if milestone is self._roadmap.milestone_of(phase.id):
                return [phase]
            is_active = milestone is self._roadmap.active
            return (self._in_scope if is_active else self._later[milestone.label])[-_MOST:]
        return [] if re.match(_EARLIER_WORK, text) else None

    def applied(self, path: str) -> tuple[list[Phase], list[str]]:
        """The phases with what each depends on and waits for, and problems."""
        phases, problems = [], []
        has_open = False
        for phase in self._phases:
            # A closed phase matters only as a link to an open one, so history is not read.
            has_open |= not (is_closed(phase) or phase.shipped)
            if not has_open:
                phases.append(phase)
                continue
            text = self._roadmap.dependencies(phase)
            needed, unread = self._read(phase, _without_remarks(text))
            if not unread and self._is_stated(phase, text, needed):
                phase = replace(phase, depends_on=self._with_inserted(phase, needed))
            if not phase.backlog and not _is_built(phase):
                unbuilt = {e.id: e for e in needed if e is not phase and not _is_built(e)}
                why = f"it depends on phase {listing(map(_described, unbuilt.values()))}"
                phase = replace(
                    phase, waits_for=tuple(unbuilt), waits_because=why if unbuilt else None
                )
                if unread:
                    why = (
                        f'it depends on "{one_line(unread[0], 60)}", which is no phase or milestone'
                    )
                    phase = replace(phase, waits_because=why)
                    fix = f"`git gsd phase edit {phase.id} --depends-on` changes that"
                    problems.append(f"{path}: phase {phase.id}: {why}; {fix}")
            phases.append(phase)
        try:
            TopologicalSorter({phase.id: phase.waits_for for phase in phases}).prepare()
        except CycleError as error:
            problems.append(f"{path}: `Depends on` makes a cycle: {listing(error.args[1][::-1])}")
        return phases, problems

    def _is_stated(self, phase: Phase, text: str, needed: Sequence[Phase]) -> bool:
        """Whether the text says all that the phase needs, so that it may overtake the rest."""
        words = _without_remarks(text)
        if not words or re.match(_REMARK, words) or any(each is phase for each in needed):
            return False
        if phase.planned_for:
            # If its beginning made it the active milestone, the present one would count as over.
            milestone = self._roadmap.milestone_of(phase.id)
            return not (milestone and milestone.is_state_guessed) and not re.search(_BY_PLACE, text)
        return True

    def _with_inserted(self, phase: Phase, needed: Sequence[Phase]) -> tuple[str, ...]:
        """Inserting phase 2.1 does not change the line on which phase 3 depends on phase 2."""
        ids, end = [], names.order(phase.id)
        for each in needed:
            start = names.order(each.id)
            inserted = (p.id for p in self._by_number[start[:2]] if start < names.order(p.id) < end)
            ids += [each.id, *inserted]
        return tuple(dict.fromkeys(ids))


def _without_remarks(text: str) -> str:
    text = re.sub(r"\]\([^()]*\)|[*`\[\]]", "", text[:2000])
    if _NOTHING.match(text):  # As in "Nothing (but after Phase 1)", which is no mere remark.
        text = re.sub(rf"(?i)\((?={_BUT})([^()]*)\)", lambda found: found[0][1:-1], text)
    for _ in range(3):
        text = re.sub(r"\([^()]*\)|（[^（）]*）", "", text)
    return " ".join(_NOT_NEEDED.sub("", text.partition("(")[0]).split())


def _pieces(text: str) -> Iterator[tuple[str, bool]]:
    """Each thing that is listed, and whether what follows it is a remark."""
    parts = re.split(r"(?i)(,|&|\+|、|\band\b|\bplus\b|;|\. |: | [—–-]+ (?!\d|phase \d))", text)
    for piece, border in zip(parts[::2], [*parts[1::2], ""], strict=True):
        if piece := piece.strip(" ."):
            yield piece, bool(re.search(r"[;.:—–-]", border))


def _is_built(phase: Phase) -> bool:
    is_to_do = phase.unfinished or phase.status == "unplanned"
    return phase.closed_in_roadmap or phase.shipped or not is_to_do


def _described(phase: Phase) -> str:
    if phase.backlog:
        return f"{phase.id} (in {phase.planned_for or 'the backlog'})"
    return f"{phase.id} ({'unfinished' if phase.plans else 'not planned yet'})"
