"""Keeping what ROADMAP.md says of other phases true: ranges, lists and `Depends on`."""

import re
from collections.abc import Collection, Iterable, Mapping

from gsd_git.model import Phase
from gsd_git.patterns import regex
from gsd_git.planning.dotplanning import names
from gsd_git.planning.dotplanning.grouping import RoadmapMilestone
from gsd_git.planning.dotplanning.outline import ITEM
from gsd_git.planning.dotplanning.phase_needs import Needs
from gsd_git.planning.dotplanning.roadmap import Roadmap
from gsd_git.planning.dotplanning.titles import VERSION, version_key
from gsd_git.planning.markdown.document import Document, Table

_ONLY_PHASES = regex(rf"(?i)(?:(?:phases? )?{names.NUMBER}(?:-|,? and |, ?|$))+")
# Among dependencies, a number needs no word before it, unless it is in a remark.
_LISTED = regex(
    r"(?i)\((?![^()]*phase)[^()]*\)"
    rf"|(?:^[\s*+-]*|\bphases?:? ?|[,;&+] ?|\band )(?P<list>{names.LIST})(?![\w-])"
)


def members(spans: Iterable[names.Span], known: Collection[str]) -> list[str]:
    """The keys in these ranges: whole numbers, and whichever others are known."""
    found: set[str] = set()
    for low, high in spans:
        first, last = names.order(low), names.order(high)
        whole = map(str, range(first[1] + 1, min(last[1], first[1] + 200) + 1))
        found.update(whole, map(names.key, (low, high)))
        found.update(key for key in known if first < names.order(key) < last)
    return sorted(found, key=names.order)


def as_ranges(keys: Iterable[str]) -> str:
    """Such as `1-3, 5`."""
    runs: list[list[str]] = []
    for key in sorted(set(keys), key=names.order):
        whole = [each for each in runs[-1] if each.isdigit()] if runs else []
        if (
            whole
            and whole[0] == runs[-1][0]
            and names.order(key)[1] <= int(whole[-1]) + key.isdigit()
        ):
            runs[-1].append(key)
        else:
            runs.append([key])
    return ", ".join("-".join(dict.fromkeys((run[0], run[-1]))) for run in runs).upper()


def _phases(keys: Collection[str]) -> str:
    return f"Phase{'s' * (len(set(keys)) > 1)} {as_ranges(keys)}"


def renumbered(listed: str, numbers: Mapping[str, str], known: Collection[str]) -> str:
    """A list such as `2, 4-6`. `numbers` has new ones by the old ones' keys."""
    spans = names.spans_in(listed)
    if all(low == high for low, high in spans):
        return re.sub(names.NUMBER, lambda id: numbers.get(names.key(id[0]), id[0]), listed)
    keys = members(spans, known)
    if numbers.keys().isdisjoint(keys):
        return listed
    return as_ranges(numbers.get(key, key) for key in keys)


def with_numbers(text: str, numbers: Mapping[str, str], known: Collection[str]) -> str:
    """For text that lists phases, such as dependencies."""

    def rewrite(match: re.Match[str]) -> str:
        if not match["list"]:
            return match[0]
        return text[match.start() : match.start("list")] + renumbered(match["list"], numbers, known)

    return _LISTED.sub(rewrite, text)


def with_range(roadmap: Roadmap, milestone: RoadmapMilestone, id: str, *, has_it: bool) -> str:
    """The text, with this phase in or out of the ranges in the milestone's titles."""
    document = roadmap.document
    own = {names.key(each.id) for each in roadmap.mentions if each.milestone is milestone}
    keys = set(members(milestone.spans, own))
    keys = {*keys, *own, names.key(id)} if has_it else keys - {names.key(id)}
    if has_it == any(names.covers(span, id) for span in milestone.spans):
        return document.text()
    new = _phases(keys) if keys else "no phases yet"
    for part in milestone.parts:
        line = document.lines[part.title_line]
        table = next((each for each in document.tables if part.line in each.rows), None)
        if table and "phases" in document.columns(table)[: len(document.cells(part.line))]:
            column = document.columns(table).index("phases")
            document.set_cell(table, part.line, column, as_ranges(keys) or "-")
        elif names.PHASE_LIST.search(line) or "no phases yet" in line:
            line = names.PHASE_LIST.sub(new, line, count=1).replace("no phases yet", new)
            document.lines[part.title_line] = line
        elif has_it and len(milestone.parts) == 1 and not table and part.level == ITEM:
            document.lines[part.line] = f"{line} - {new}"
    return document.text()


def passed_on(roadmap: Roadmap, needs: Needs, phase: Phase, other: Phase) -> str | None:
    """The other's dependencies, with the phase's own in its place. None if they are prose."""
    text, key = roadmap.dependencies(other), names.key(phase.id)
    bare = " ".join(re.sub(r"\([^()]*\)|[*`]", "", text).split()).replace(" ,", ",").rstrip(".")
    lists = (match["list"] for match in _LISTED.finditer(bare) if match["list"])
    spans = [span for each in lists for span in names.spans_in(each)]
    # Where numbers restart, the other means its own milestone's phase.
    rivals = {each.milestone for each in roadmap.numbered(key)} - {roadmap.milestone_of(key)}
    is_needed = key in members(spans, [key]) and phase in needs.read(other, text)[0]
    if not is_needed or roadmap.milestone_of(other.id) in rivals:
        return text
    if not _ONLY_PHASES.fullmatch(bare):
        return None
    ends = {names.key(id) for span in spans for id in span}
    named = (
        each for each in members(spans, roadmap.keys) if each in ends or roadmap.numbered(each)
    )
    inherited, unread = needs.read(phase, roadmap.dependencies(phase))
    keys = {*named, *(names.key(each.id) for each in inherited)} - {key, names.key(other.id)}
    remarks = dict(re.findall(rf"({names.NUMBER})( \([^()]*\))", text))
    kept = (
        f"Phase {each.upper()}{remarks.get(each, '')}" for each in sorted(keys, key=names.order)
    )
    return ", ".join([*kept, *unread]) or "Nothing"


def is_for_another(document: Document, table: Table, line: int, versions: Collection[str]) -> bool:
    """Whether a row's Milestone cell names none of these versions."""
    cells = dict(zip(document.columns(table), document.cells(line), strict=False))
    said = re.search(VERSION, cells.get("milestone", ""))
    return bool(said and all(versions) and version_key(said[0]) not in map(version_key, versions))


def unassign(document: Document, id: str, version: str) -> list[str]:
    """Takes the phase out of the rows of REQUIREMENTS.md. Gives the first cell of each."""
    found, key = [], names.key(id)
    for table in document.tables:
        columns = document.columns(table)
        for line in table.rows if "phase" in columns else ():
            cells = dict(zip(columns, document.cells(line), strict=False))
            lists = (match["list"] or "" for match in _LISTED.finditer(cells.get("phase", "")))
            keys = members((span for each in lists for span in names.spans_in(each)), [key])
            if key in keys and not is_for_another(document, table, line, [version]):
                left = ", ".join(f"Phase {each.upper()}" for each in keys if each != key)
                found.append(next((cells[name] for name in cells if name != "phase"), ""))
                document.set_cell(table, line, columns.index("phase"), left or "Unassigned")
    return found
