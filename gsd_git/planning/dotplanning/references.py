"""Keeping what ROADMAP.md says of other phases true: ranges, lists and `Depends on`."""

import re
from collections.abc import Collection, Iterable, Mapping

from gsd_git.model import Phase
from gsd_git.planning.dotplanning import names
from gsd_git.planning.dotplanning.grouping import RoadmapMilestone
from gsd_git.planning.dotplanning.outline import ITEM
from gsd_git.planning.dotplanning.roadmap import DEPENDS, Roadmap

_ONLY_PHASES = re.compile(rf"(?i)(?:(?:phases? )?{names.NUMBER}(?:-|,? and |, ?|$))+")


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


def with_numbers(line: str, numbers: Mapping[str, str], known: Collection[str]) -> str:
    """Wherever the line says "Phase", or lists dependencies."""

    def rewrite(match: re.Match[str]) -> str:
        word = match.string[match.start() : match.start("list")]
        return word + renumbered(match["list"], numbers, known)

    bare = DEPENDS.match(line)
    if bare and (listed := re.compile(names.LIST).match(line, bare.start("value"))):
        new = renumbered(listed[0], numbers, known)
        line = line[: listed.start()] + new + line[listed.end() :]
    return names.PHASE_LIST.sub(rewrite, line)


def with_range(roadmap: Roadmap, milestone: RoadmapMilestone, id: str, *, has_it: bool) -> str:
    """The text, with this phase in or out of the ranges in the milestone's titles."""
    document = roadmap.document
    own = {names.key(each.id) for each in roadmap.mentions if each.milestone is milestone}
    keys = set(members(milestone.spans, own)) - {names.key(id)} | (
        {names.key(id)} if has_it else set()
    )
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


def pass_on_dependencies(roadmap: Roadmap, phase: Phase, dependents: Iterable[Phase]) -> list[str]:
    """Those that depended on the phase now depend on what it did. Gives notes."""
    document, key, known = roadmap.document, names.key(phase.id), roadmap.keys
    inherited = _named(roadmap.dependencies(phase), known)
    notes = []
    bodies = (each.body for other in dependents for each in roadmap.all_of(other))
    for number, match in (found for body in bodies for found in document.matches(DEPENDS, body)):
        named = _named(match["value"], known)
        if key not in named:
            continue
        if not _ONLY_PHASES.fullmatch(match["value"]):
            notes.append(f"ROADMAP.md still says: {match.string.strip()}")
            continue
        kept = sorted({*named, *inherited} - {key}, key=names.order)
        value = ", ".join(f"Phase {each.upper()}" for each in kept) or "Nothing"
        document.replace(number, match, "value", value)
        notes.append(f'What depended on "{match["value"]}" now depends on "{value}"')
    return notes


def _named(text: str, known: Collection[str]) -> list[str]:
    lists = names.PHASE_LIST.finditer(re.sub(r"^(?=\d)", "Phase ", text.partition("(")[0]))
    spans = (span for match in lists for span in names.spans_in(match["list"]))
    return [key for key in members(spans, known) if key in known]
