"""Taking a phase's lines out of ROADMAP.md, and putting them in, in the form that it uses."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from gsd_git.model import Phase
from gsd_git.patterns import regex
from gsd_git.planning.dotplanning import names
from gsd_git.planning.dotplanning.grouping import Mention, RoadmapMilestone
from gsd_git.planning.dotplanning.outline import BOLD, FOLD, ITEM, Part
from gsd_git.planning.dotplanning.roadmap import ROW, Roadmap, columns_of
from gsd_git.planning.dotplanning.titles import BACKLOG, FINISHED, PHASE
from gsd_git.planning.markdown.document import Document, Table

Insertion = tuple[int, list[str]]
_IN_A_LINE = regex(rf"(?i){PHASE}")
_RULE = regex(r"\s*(-{3,}|\*{3,}|_{3,}|={3,})\s*$")
_FOOTER = regex(r"(?i)[*_][^*_].*[*_]\s*$|\W*(roadmap )?(last updated|created|updated)\b")
_NAME_END = regex(
    rf"\*\*|</|\s\((?:INSERTED|BACKLOG)\)|\s?(?:{FINISHED})|\s+$"
    r"|\s[—–-]\s(?=✅|(?i:completed?|done|in progress|not started|planned)[\W\d]*$)"
)
_LABEL = regex(r"\*\*([^*:]+):?\*\*:?")
_OWN_FIELD = regex(r"(?i)\W*(goal|depends on|requirements|success criteria|plans)\b ?[*:(]")
_OF_THE_WHOLE = regex(r"(?i)coverage|total|execution order|phases|overall")


@dataclass
class Entry:
    """A phase as the roadmap has it. What is left empty is written like its neighbour's."""

    id: str
    name: str
    goal: str = ""
    listed: list[str] = field(default_factory=list)
    section: list[str] = field(default_factory=list)
    row: dict[str, str] = field(default_factory=dict)
    is_new: bool = False


def lines_of(roadmap: Roadmap, mention: Mention) -> range:
    """A section's are without what only follows it: a table of phases, a rule or a footer."""
    document, part = roadmap.document, mention.part
    if not part or part.is_closed_fold:
        return range(mention.line, max(mention.body.stop, mention.line + 1))
    others = (
        each.table.header if each.table else each.line
        for each in roadmap.mentions
        if each.line in mention.body and (each.table or names.key(each.id) != names.key(mention.id))
    )
    start = after_title(roadmap, part)
    body = range(start, min(others, default=mention.body.stop))
    end = _end_of(roadmap, range(start, _closing_notes(roadmap, part, body)))
    is_stray = document.lines[end - 1].strip() == "</details>" and roadmap.part_at[end - 1] is part
    return range(mention.line, _end_of(roadmap, range(start, end - 1)) if is_stray else end)


def _closing_notes(roadmap: Roadmap, part: Part, body: range) -> int:
    """Where notes on the whole roadmap begin, below the last phase and with no heading."""
    document = roadmap.document
    following = roadmap.part_at[body.stop] if body.stop < len(roadmap.part_at) else None
    if following and following.phase:
        return body.stop
    start = max((n for n, _ in document.matches(_OWN_FIELD, body)), default=body.start)
    sections = (each for each in roadmap.mentions if each.part and each.part is not part)
    usual = {match[1] for each in sections for _, match in document.matches(_LABEL, each.body)}
    for number, match in document.matches(_LABEL, range(start + 1, body.stop)):
        is_title = part.level == BOLD and not match.string[match.end() :].strip()
        is_apart = not document.lines[number - 1].strip() and match[1] not in usual
        if is_apart and (is_title or _OF_THE_WHOLE.search(match[1])):
            return number
    return body.stop


def after_title(roadmap: Roadmap, part: Part) -> int:
    is_underlined = part.level <= 2 and not roadmap.document.lines[part.line].lstrip().startswith(
        "#"
    )
    return part.title_line + 1 + is_underlined


def _end_of(roadmap: Roadmap, body: range) -> int:
    document = roadmap.document
    end = document.end_of_text(body)
    for number in reversed(range(body.start, end)):
        line = document.lines[number]
        if number in document.prose and _RULE.match(line):
            end = document.end_of_text(range(body.start, number))
        elif line.strip() and not _FOOTER.match(line):
            break
    return end


def entry_of(roadmap: Roadmap, phase: Phase, mentions: Sequence[Mention] = ()) -> Entry:
    document, mentions = roadmap.document, mentions or roadmap.all_of(phase)
    entry = Entry(phase.id, next((each.name for each in mentions if each.name), phase.name))
    for mention in mentions:
        lines = [document.lines[number] for number in lines_of(roadmap, mention)]
        if mention.table:
            cells = zip(
                columns_of(document, mention.table), document.cells(mention.line), strict=False
            )
            entry.row = dict(cells)
        elif mention.part:
            entry.section = lines
        else:
            entry.listed = entry.listed or lines
    return entry


def without(roadmap: Roadmap, phases: Iterable[Phase], also: Iterable[int] = ()) -> str:
    return without_mentions(roadmap, [m for phase in phases for m in roadmap.all_of(phase)], also)


def without_mentions(
    roadmap: Roadmap, mentions: Iterable[Mention], also: Iterable[int] = ()
) -> str:
    """A section takes the blank line above it along."""
    document = roadmap.document
    numbers = set(also)
    for mention in mentions:
        numbers.update(lines_of(roadmap, mention))
        if mention.part and mention.line and not document.lines[mention.line - 1].strip():
            numbers.add(mention.line - 1)
    document.delete(numbers)
    return document.text()


def with_entry(roadmap: Roadmap, entry: Entry, milestone: RoadmapMilestone) -> str:
    placing = _Placing(roadmap, entry, milestone)
    insertions = filter(None, (placing.row(), placing.section(), placing.listed()))
    # From the bottom up, so that the line numbers hold and those at one line keep their order.
    wanted = sorted(insertions, key=lambda insertion: insertion[0], reverse=True)
    if placing.needs_title:
        wanted.append((wanted[-1][0], ["", placing.needs_title]))
    for line, lines in wanted:
        roadmap.document.insert(line, lines)
    return roadmap.document.text()


def retitled(line: str, name: str, title: str | None = None) -> str:
    """A phase's heading, list item or cell, with another name and all else as it is.

    In a list's item, a dash may begin a description. Give the phase's `title` for those.
    """
    match = _IN_A_LINE.search(line) or ROW.match(line)
    if not match:
        return line
    rest = match["name"].lstrip(" .:*—–")
    end = _NAME_END.search(rest)
    stop = end.start() if end else len(rest)
    if title is not None and not rest.startswith("**", stop):
        known = len(title) if rest.startswith(title) else 0
        dash = re.compile(r"\s[—–-]\s").search(rest, known, stop)
        stop = dash.start() if dash else stop
    colon = ": " if line.endswith(match["id"]) and not match["name"] else ""
    return line[: len(line) - len(rest)] + colon + name + rest[stop:]


def whole_name(line: str) -> str:
    match = _IN_A_LINE.search(line)
    return _NAME_END.split(match["name"].lstrip(" .:*—–"))[0] if match else ""


class _Placing:
    def __init__(self, roadmap: Roadmap, entry: Entry, milestone: RoadmapMilestone) -> None:
        self._roadmap, self._entry, self._milestone = roadmap, entry, milestone
        self._document = roadmap.document
        self._own = [each for each in roadmap.mentions if each.milestone is milestone]
        parts = (part for part in milestone.parts if part.level != ITEM)
        self._part = next(parts, None)
        self.needs_title = ""

    def _beside(self, mentions: Iterable[Mention]) -> tuple[Mention, int] | None:
        """The one that it follows, or else the first, and the line at which it goes."""
        ordered = sorted(mentions, key=lambda each: (names.order(each.id), each.line))
        earlier = [each for each in ordered if names.order(each.id) < names.order(self._entry.id)]
        if earlier:
            return earlier[-1], lines_of(self._roadmap, earlier[-1]).stop
        return (ordered[0], ordered[0].line) if ordered else None

    def _like(self, line: str) -> str:
        """The new phase's title, marked up like this one."""
        match = _IN_A_LINE.search(line)
        assert match
        before = re.sub(r"\[[xX]\]", "[ ]", re.sub("[✅🚧📋] ?", "", line[: match.start()]))
        mark = re.match(r"\*{0,2}(?:[:：.]| ?[—–-])\*{0,2} ?", line[match.end("id") :])
        title = f"{before}Phase {self._entry.id}{mark[0] if mark else ': '}{self._entry.name}"
        tags = "".join(f"</{tag}>" for tag in re.findall(r"<(b|u|strong|summary)>", before)[::-1])
        is_bold = title.replace("\\*", "").count("**") % 2
        return title + "**" * is_bold + "__" * ("__" in before) + tags

    def listed(self) -> Insertion | None:
        entry, lines = self._entry, self._document.lines
        boxes = [each for each in self._own if each.is_box]
        if beside := self._beside(boxes or [each for each in self._own if each.is_item]):
            goal = f" - {entry.goal}" if entry.goal and not self._has_section else ""
            return beside[1], entry.listed or [self._like(lines[beside[0].line]) + goal]
        phases = self._document.section("phases")
        is_empty = phases and self._document.end_of_text(phases.body) == phases.body.start
        if (
            phases
            and is_empty
            and not (self._part or self._own)
            and self._milestone is self._roadmap.active
        ):
            box = f"- [ ] **Phase {entry.id}: {entry.name}**"
            return phases.body.start, ["", *(entry.listed or [box])]
        if not entry.listed:
            return None
        # With no list to join, it goes above the milestone's sections.
        if sections := [each.line for each in self._own if each.part]:
            return min(sections), [*entry.listed, ""]
        return self._elsewhere()[0], ["", *entry.listed]

    @property
    def _has_section(self) -> bool:
        """A roadmap that is only a list or a table stays so."""
        if self._entry.section or not self._entry.is_new:
            return bool(self._entry.section or not (self._entry.listed or self._has_row))
        sections = (each for each in self._roadmap.mentions if each.part)
        return (
            not self._own
            or any(each.milestone.state != BACKLOG for each in sections)
            or any(each.part for each in self._own)
        )

    @property
    def _has_row(self) -> bool:
        return any(each.table for each in self._own)

    def section(self) -> Insertion | None:
        if not self._has_section:
            return None
        beside = self._beside(each for each in self._own if each.part)
        like = beside[0].part if beside else None
        line, level = (beside[1], like.level) if beside and like else self._elsewhere()
        lines = _at_level(self._entry.section, level) or self._new_section(like, level)
        return line, [*lines, ""] if like and line == like.line else ["", *lines]

    def _new_section(self, like: Part | None, level: int) -> list[str]:
        entry, lines = self._entry, self._document.lines
        earlier = [each.id for each in self._own if names.order(each.id) < names.order(entry.id)]
        last = max(earlier, key=names.order, default=None)
        depends = f"Phase {last}" if last and self._milestone.state != BACKLOG else "Nothing"
        body = [
            "",
            f"**Goal**: {entry.goal or 'To be planned'}",
            f"**Depends on**: {depends}",
            "**Requirements**: TBD",
            "**Plans**: TBD",
        ]
        if like is None:
            return [f"{'#' * level} Phase {entry.id}: {entry.name}", *body]
        if like.level == FOLD:
            summary = f"<summary>Phase {entry.id}: {entry.name}</summary>"
            return ["<details>", summary, *body, "", "</details>"]
        underline = lines[like.line + 1 : after_title(self._roadmap, like)]
        return [self._like(lines[like.line]), *underline, *body]

    def _elsewhere(self) -> tuple[int, int]:
        """The line and the level for a milestone's first section."""
        roadmap, document, part = self._roadmap, self._document, self._part
        details = document.section("phase details")
        is_backlog = self._milestone.state == BACKLOG
        if details and not is_backlog and (self._own or not part):
            end = _end_of(roadmap, details.body)
            if not roadmap.milestone_at(details.line) and self._is_free(end):
                return end, details.level + 1
        if part:
            body = range(after_title(roadmap, part), part.end - part.is_closed_fold)
            inner = (each.line for each in roadmap.parts if each.parent is part and each.title)
            end = _end_of(roadmap, range(body.start, min(inner, default=body.stop)))
            return end, min(part.level + 1, 6) if part.level < BOLD else 3
        progress = None if is_backlog else document.section("progress")
        end = _end_of(roadmap, range(progress.line if progress else len(document.lines)))
        if is_backlog or not self._is_free(end):
            self.needs_title = "## Backlog" if is_backlog else "## Next phases"
        return end, 3

    def _is_free(self, line: int) -> bool:
        """Whether a section put here would be under no other milestone's title."""
        part = self._roadmap.part_at[line - 1] if line else None
        while part and (part.level == ITEM or (part.is_closed_fold and part.end <= line)):
            part = part.parent
        return not part or self._roadmap.milestone_at(part.line) in (None, self._milestone)

    def row(self) -> Insertion | None:
        roadmap, document, entry = self._roadmap, self._document, self._entry
        rows = [each for each in self._own if each.table]
        if not rows and self._milestone.state == BACKLOG:
            return None
        shared = (
            each for each in roadmap.mentions if each.table and not roadmap.milestone_at(each.line)
        )
        beside = self._beside(rows or shared)
        table = beside[0].table if beside else self._empty_table()
        if table is None:
            return None
        columns = columns_of(document, table)
        like = dict(zip(columns, document.cells(beside[0].line), strict=False)) if beside else {}
        word = "Phase " if like.get("phase", "").lower().startswith("phase") else ""
        name = re.sub(r" \((INSERTED|BACKLOG)\)$", "", entry.name)
        title = entry.id if "name" in columns else f"{entry.id}{':' if word else '.'} {name}"
        values = {"phase": word + title, "status": "Not started", "name": name, "goal": entry.goal}
        values |= entry.row
        said = like.get("milestone", "") if rows and beside and beside[0].title else ""
        is_bare = rows and beside and not beside[0].complete
        values["milestone"] = (
            said or self._milestone.label or (like.get("milestone", "") if is_bare else "")
        )
        cells = [values.get(each) or ("0/0" if "plans" in each else "-") for each in columns]
        return beside[1] if beside else table.header + 2, [f"| {' | '.join(cells)} |"]

    def _empty_table(self) -> Table | None:
        for table in self._document.tables:
            if not table.rows and {"phase", "status"} <= set(self._document.columns(table)):
                return table
        return None


def _at_level(section: Sequence[str], level: int) -> list[str]:
    """With its headings as much deeper, or less deep, as its new place needs."""
    document = Document("\n".join(section))
    headings = document.headings
    if section and headings and headings[0].line == 0 and level < BOLD:
        for heading in headings:
            depth = min(heading.level + level - headings[0].level, 6)
            document.lines[heading.line] = "#" * depth + section[heading.line].lstrip(" ").lstrip(
                "#"
            )
    return document.lines if section else []
