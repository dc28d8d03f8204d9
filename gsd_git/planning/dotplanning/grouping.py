"""Which of a roadmap's milestones holds each phase, and which of them is active."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from gsd_git.patterns import regex
from gsd_git.planning.dotplanning import names
from gsd_git.planning.dotplanning.outline import BOLD, FOLD, ITEM, Part
from gsd_git.planning.dotplanning.titles import (
    ACTIVE,
    BACKLOG,
    PLANNED,
    SHIPPED,
    VERSION,
    Title,
    milestone_title,
    state_in,
    version_key,
)
from gsd_git.planning.markdown.document import Document, Table

_FIELD = regex(rf"(?i)[\s*>-]*(?:current |active )?milestone[*:]{{1,3}}[\s*]*(v{VERSION})")
_STATUS = regex(r"(?i)[\s*-]*status[*:]{1,3} *(.{0,60})")
# Where titles disagree, the first of these holds.
_STATES = (SHIPPED, ACTIVE, PLANNED, BACKLOG)
# No roadmap has more ranges, or more phases with one number. The limits keep the reading linear.
_MOST_RANGES, _MOST_ALIKE = 300, 20


@dataclass(eq=False, repr=False)
class RoadmapMilestone:
    """A milestone, as all of its titles in the roadmap describe it."""

    version: str = ""
    name: str = ""
    state: str | None = None
    # The ranges of phases that its titles give, and the parts that have those titles.
    spans: list[names.Span] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)
    position: int = 0
    # Nothing says whether it is active, so that is told from which phases have begun.
    is_state_guessed: bool = False

    @property
    def label(self) -> str:
        return self.version or self.name

    @property
    def rank(self) -> tuple[int, int]:
        """The active one comes first, then those that are planned, in their order."""
        state = (ACTIVE, PLANNED, BACKLOG, SHIPPED).index(self.state or ACTIVE)
        return state, self.position if self.state == PLANNED else 0


_NONE = RoadmapMilestone()


@dataclass(eq=False, repr=False)
class Mention:
    """A section, list item or table row for a phase."""

    id: str
    name: str
    line: int
    complete: bool = False
    body: range = range(0)
    is_box: bool = False
    # Of a section.
    part: Part | None = None
    # Of a row, with what its Milestone cell says.
    table: Table | None = None
    title: Title | None = None
    milestone: RoadmapMilestone = _NONE

    @property
    def in_history(self) -> bool:
        return self.milestone.state == SHIPPED

    @property
    def kind(self) -> str:
        return "box" if self.is_box else "section" if self.part else "row" if self.table else "item"

    @property
    def is_item(self) -> bool:
        return self.kind == "item"

    @property
    def is_open(self) -> bool:
        """A heading alone says neither that the phase is finished, nor that it is not."""
        return not self.complete and (self.is_box or bool(self.table))


class Grouping:
    def __init__(
        self, document: Document, parts: Sequence[Part], part_at: Sequence[Part | None]
    ) -> None:
        self._document, self._parts, self._part_at = document, parts, part_at
        self.backlog = RoadmapMilestone(name="Backlog", state=BACKLOG)
        self.active = RoadmapMilestone(state=ACTIVE)
        self.milestones: list[RoadmapMilestone] = []
        self.hint = ""
        self._by_key = {BACKLOG: self.backlog}
        self._of_part: dict[Part, RoadmapMilestone] = {}
        self._ranges: list[tuple[names.Span, RoadmapMilestone]] = []
        self._by_number: dict[str, list[Mention]] = defaultdict(list)

    def _named(self, title: Title, state: str | None = None) -> RoadmapMilestone:
        found = self._by_key.setdefault(title.key or str(title.state), RoadmapMilestone())
        found.version, found.name = found.version or title.version, found.name or title.name
        said = (found.state, title.state or state)
        found.state = next((each for each in _STATES if each in said), None)
        found.spans += title.spans
        return found

    def add_row(self, line: int, cells: Mapping[str, str]) -> None:
        """From a table that has a row for each milestone."""
        first = re.sub(r"^(?=\d+\.\d)", "v", next(iter(cells.values()), ""))
        phases = re.sub(r"(?i)^phases? ", "", cells.get("phases", ""))
        text = f"{first} {cells.get('name', '')} | Phases {phases} | {cells.get('status', '')}"
        if title := milestone_title(text):
            self._named(title).parts.append(Part(line, ITEM, text, line, line + 1, title=title))

    def around(self, part: Part | None) -> RoadmapMilestone | None:
        while part and part not in self._of_part:
            part = part.parent
        return self._of_part[part] if part else None

    def settle(self, mentions: Sequence[Mention], stated: str) -> None:
        """Gives each mention its milestone, and each milestone its state."""
        self._read_titles()
        for mention in mentions:
            self._by_number[names.key(mention.id)].append(mention)
            own = self._named(mention.title) if mention.title else None
            mention.milestone = own or self._holder(mention) or _NONE
        every = [each for each in self._by_key.values() if each is not self.backlog]
        if all(each.version for each in every if each.state != SHIPPED):
            every.sort(key=lambda each: names.order(each.version))
        self._ranges = [(span, each) for each in every for span in each.spans][-_MOST_RANGES:]
        for alike in self._by_number.values():
            self._find_restart(alike[:_MOST_ALIKE], self._by_key.get(version_key(stated)))
        for alike in self._by_number.values():
            self._find_strays(alike[:_MOST_ALIKE])
            self._join_by_name(alike[:_MOST_ALIKE])
        self._join_by_range(mentions)
        self._join_by_place(mentions)
        for mention in mentions:
            if self._is_backlog(mention):
                mention.milestone = self.backlog
        self._choose_active(every, mentions, self._by_key.get(version_key(stated)))
        for mention in mentions:
            if mention.milestone is _NONE or mention.milestone.state == ACTIVE:
                mention.milestone = self.active
        self._of_part = {
            part: self.active if each.state == ACTIVE else each
            for part, each in self._of_part.items()
        }

    def _read_titles(self) -> None:
        tops = [part for part in self._parts if part.level == 1]
        first = next((part.line for part in self._parts if part.level > 1), len(self._part_at))
        found = next(self._document.matches(_FIELD, range(first)), None)
        self.hint = found[1][1] if found else ""
        for part in self._parts:
            title, above = part.title, part.parent
            if title and len(tops) == 1 and part is tops[0]:
                self.hint = self.hint or title.version
            elif title and (part.level != ITEM or self._is_entry(part, title)):
                # "Completed Milestones" speaks for those that are under it.
                group = above.title if above and above.title and not above.title.version else None
                found_in = self._named(
                    title, self._status(part) or (group.state if group else None)
                )
                self._of_part[part] = found_in
                found_in.parts.append(part)
            elif part.level == FOLD and not part.section and not self.around(above):
                self._of_part[part] = self._by_key[f"<{part.line}>"] = RoadmapMilestone(
                    parts=[part]
                )

    def _status(self, part: Part) -> str | None:
        """What a field right under the title says."""
        below = range(part.title_line + 1, min(part.title_line + 7, part.end))
        found = (
            match for n, match in self._document.matches(_STATUS, below) if self._part_at[n] is part
        )
        return next((state_in(match[1]) for match in found), None)

    def _is_entry(self, part: Part, title: Title) -> bool:
        """Of a list of milestones, and not just a remark that begins with a version."""
        if not title.version and not title.key.startswith("milestone "):
            return bool(title.state and title.spans)
        is_in_list = part.parent and re.search(r"(?i)milestones|releases|phases$", part.parent.text)
        return bool(title.state or title.spans or is_in_list)

    def _holder(self, mention: Mention) -> RoadmapMilestone | None:
        part = self._part_at[mention.line]
        found = self.around(part)
        while part and part not in self._of_part:
            part = part.parent
        # A title that still says "in progress" may have been left over, and be used for new work.
        if found and found.state == SHIPPED and part and part.title and part.title.state == ACTIVE:
            return None
        return found

    def _find_restart(self, alike: Sequence[Mention], stated: RoadmapMilestone | None) -> None:
        """What is folded away has shipped, if its numbers are in use again outside."""
        outside = {each.kind for each in alike if each.milestone is _NONE}
        for mention in alike:
            milestone = mention.milestone
            is_unsaid = not milestone.state and milestone is not stated
            if (
                is_unsaid
                and mention.kind in outside
                and any(map(self._is_folded, milestone.parts[:_MOST_ALIKE]))
            ):
                milestone.state = SHIPPED

    def _find_strays(self, alike: Sequence[Mention]) -> None:
        """A shipped phase's finished section may have been left among the active ones."""
        for old in (each for each in alike if each.in_history and each.is_box):
            for mention in alike:
                is_listed = any(m.is_box and m.milestone is mention.milestone for m in alike)
                if mention.part and mention.complete and _agree(mention, old) and not is_listed:
                    mention.milestone = old.milestone

    def _join_by_name(self, alike: Sequence[Mention]) -> None:
        """A phase's box may be under its milestone's title, and its section somewhere else."""
        unfinished = [each for each in alike if each.is_box and each.is_open]
        for mention in alike:
            is_earlier = unfinished and not any(_agree(mention, each) for each in unfinished)
            if mention.milestone is _NONE and mention.is_box and mention.complete and is_earlier:
                mention.milestone = self._named(Title("", "", "", SHIPPED, []))
        placed = sorted(
            (each for each in alike if each.milestone is not _NONE),
            key=lambda each: (each.milestone.state == SHIPPED) != each.complete,
        )
        is_reopened = any(each.milestone is _NONE and each.is_box for each in unfinished)
        for mention in alike:
            if mention.milestone is not _NONE:
                continue
            others = [
                each
                for each in placed
                if not (each.in_history and is_reopened and not mention.complete)
            ]
            # A milestone has one section for a number, so a second one is another phase's.
            taken = {
                each.milestone for each in others if each.part and mention.part and each.in_history
            }
            others = [each for each in others if each.milestone not in taken]
            same = [each for each in others if _agree(mention, each)]
            same.sort(
                key=lambda each: (
                    each.name != mention.name,
                    each.in_history and not mention.complete,
                )
            )
            same += [each for each in others if not each.in_history and not mention.complete]
            if same:
                mention.milestone = same[0].milestone

    def _join_by_range(self, mentions: Sequence[Mention]) -> None:
        loose = [each for each in mentions if each.milestone is _NONE]
        ahead = [names.order(low) for (low, _), each in self._ranges if each.state != SHIPPED]
        ahead += [
            names.order(each.id)
            for each in mentions
            if each.milestone.state in (ACTIVE, PLANNED) and each.milestone is not _NONE
        ]
        first_ahead = min(ahead, default=None)
        last = max((names.order(each.id) for each in loose), default=None)
        # The narrowest first, so that a range of its own takes 3.1 from one that has 3.
        ranges = sorted(
            self._ranges, key=lambda pair: (pair[1].state == SHIPPED, "." not in pair[0][0])
        )
        for span, milestone in ranges:
            within = [m for m in loose if m.milestone is _NONE and names.covers(span, m.id)]
            if within and milestone.state == SHIPPED:
                # Unless the numbers go on after it, they may have started again.
                end = names.order(span[1])
                goes_on = first_ahead and first_ahead > end
                ticked = {names.key(each.id) for each in within if each.complete}
                is_ticked = all(names.key(each.id) in ticked for each in within)
                is_past = last and last > end and not any(each.is_open for each in within)
                if not goes_on and (
                    any(map(self._has_rival, within)) or not (is_ticked or is_past)
                ):
                    continue
            for mention in within:
                mention.milestone = milestone

    def _has_rival(self, mention: Mention) -> bool:
        alike = self._by_number[names.key(mention.id)][:_MOST_ALIKE]
        return any(each.in_history and not _agree(mention, each) for each in alike)

    def _join_by_place(self, mentions: Sequence[Mention]) -> None:
        """A title with nothing under it holds the phases that follow it at its own level."""
        filled = {each.milestone for each in mentions}
        sections = {each.part: each for each in mentions if each.part}
        headings = [part for part in self._parts if part.level < BOLD]
        for number, part in enumerate(headings):
            milestone = self._of_part.get(part)
            if not milestone or milestone in filled or milestone.spans:
                continue
            end = number + 1
            while end < len(headings) and (
                headings[end].section or headings[end].level > part.level
            ):
                end += 1
            is_followed = end < len(headings) and headings[end] in self._of_part
            for section in filter(None, map(sections.get, headings[number + 1 : end])):
                alike = self._by_number[names.key(section.id)][:_MOST_ALIKE]
                own = [each for each in alike if each.milestone is _NONE and _agree(section, each)]
                if milestone.state != SHIPPED or is_followed or any(m.complete for m in own):
                    for mention in own:
                        mention.milestone = milestone

    def _is_backlog(self, mention: Mention) -> bool:
        if "(BACKLOG)" in self._document.lines[mention.line]:
            return True
        if not names.is_for_backlog(mention.id):
            return False
        if any(each.milestone is self.backlog for each in self.numbered(mention.id)):
            return True
        # A roadmap may simply count that far.
        whole = self.numbered("999")
        is_counted = self.numbered("998") or self.numbered("1000")
        return not (whole and (is_counted or any(m.milestone.spans for m in whole)))

    def numbered(self, id: str) -> list[Mention]:
        return self._by_number.get(names.key(id), [])[:_MOST_ALIKE]

    def unlisted(self, id: str) -> RoadmapMilestone | None:
        """That of a phase which has a folder, but no line of its own."""
        found = [each for span, each in self._ranges if names.covers(span, id)]
        if not found and names.is_for_backlog(id) and not self.numbered("998"):
            return self.backlog
        return min(found, key=lambda each: each.rank, default=None)

    def _choose_active(
        self,
        every: list[RoadmapMilestone],
        mentions: Sequence[Mention],
        stated: RoadmapMilestone | None,
    ) -> None:
        held: dict[RoadmapMilestone, list[Mention]] = defaultdict(list)
        for mention in mentions:
            held[mention.milestone].append(mention)
        unshelved = (each for each in mentions if each.milestone is not self.backlog)
        last = max((names.order(each.id) for each in unshelved), default=None)
        said = [each for each in every if each.state == ACTIVE and each.version]
        chosen = stated if stated in said else next(iter(said), None)
        # Where nothing says which is active, those before the last that has begun are over.
        begun = [
            each
            for each in every
            if not each.state and each.version and any(map(self._has_begun, held[each]))
        ]
        now = chosen or stated
        latest = now or next(reversed(begun), None)
        for each in every:
            own = held[each]
            if each.state or each is now:
                continue
            each.is_state_guessed = not now
            is_open = any(mention.is_open for mention in own)
            is_earlier = (
                latest and each.version and names.order(each.version) < names.order(latest.version)
            )
            is_folded = any(self._is_folded(part) for part in each.parts) and own
            is_past = any(m.complete for m in own) or all(names.order(m.id) != last for m in own)
            if (is_earlier and (chosen or not is_open)) or (is_folded and is_past and not is_open):
                each.state = SHIPPED
            elif not each.label:
                each.state = ACTIVE
        ahead = [each for each in every if each.state in (None, ACTIVE, PLANNED)]
        loose = held[_NONE] + [m for each in ahead if each.state == ACTIVE for m in held[each]]
        start = min((names.order(each.id) for each in loose if not each.complete), default=None)
        start = start or min((names.order(each.id) for each in loose), default=None)
        if not chosen:
            chosen = next(
                (each for each in ahead if _is_due(each, held[each], stated, start)), None
            )
        self.active = chosen or next((m for m in ahead if m.state == ACTIVE), self.active)
        for position, each in enumerate(ahead):
            each.position = position
            is_active = each is self.active or (each.state == ACTIVE and not each.version)
            each.state = ACTIVE if is_active else PLANNED
        self.milestones = [each for each in every if each.state != ACTIVE or each is self.active]

    def _has_begun(self, mention: Mention) -> bool:
        return mention.complete or "in progress" in self._document.lines[mention.line].lower()

    def _is_folded(self, part: Part) -> bool:
        return part.level == FOLD and not re.search(
            r"(?i)<details[^>]* open", self._document.lines[part.line]
        )


def _is_due(
    milestone: RoadmapMilestone,
    own: Sequence[Mention],
    stated: RoadmapMilestone | None,
    start: names.Order | None,
) -> bool:
    """Where none says that it is active. `start` is the first phase that is in no milestone."""
    if milestone is stated:
        return True
    if milestone.state == ACTIVE:
        return False
    first = min((names.order(each.id) for each in own), default=None)
    if first is None:
        return start is None and not stated and bool(milestone.version and milestone.state)
    return start is None or milestone.state is None or first < start


def _agree(one: Mention, other: Mention) -> bool:
    return (
        not one.name
        or not other.name
        or one.name == other.name
        or names.same_name(one.name, other.name)
    )
