"""A person's changes to slices and milestones."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain

from gsd_git.config import Config
from gsd_git.errors import InputError
from gsd_git.model import Phase
from gsd_git.patterns import regex
from gsd_git.planning.dotgsd import paths
from gsd_git.planning.dotgsd.paths import Folder, key
from gsd_git.planning.dotgsd.roadmap import DEFERRED, Roadmap, Slice
from gsd_git.planning.files import Files, read_text
from gsd_git.planning.layout import Patch, PhaseChange
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter
from gsd_git.planning.markdown.stamps import new_frontmatter, stamped
from gsd_git.planning.tickets import TICKET_LINE
from gsd_git.wording import as_markdown

_GOAL = regex(r"(?i)[\s>*-]*(?:After this|Goal|Demo)[*:]{1,3} *(?P<value>.*)")


def roadmap_of(milestone: Folder, name: str = "") -> tuple[str, Roadmap]:
    existing = paths.roadmaps(milestone)
    path = existing[0] if existing else milestone.at("ROADMAP")
    empty = f"# {milestone.id}: {as_markdown(name)}".rstrip() + "\n"
    return path, Roadmap(read_text(milestone.files, path) or empty)


def taken_ids(files: Files, root: str) -> Iterator[str]:
    """Milestones' and slices'. It is asked of many branches, so it reads no task."""
    for milestone in paths.milestone_folders(files, paths.milestones_folder(files, root)):
        yield milestone.id
        listed = (_slices_in(files.read(path) or b"") for path in paths.roadmaps(milestone))
        yield from (f"{milestone.id}/{id}" for id in chain(milestone.slice_ids, *listed))


@lru_cache(maxsize=256)
def _slices_in(roadmap: bytes) -> list[str]:
    return [each.id for each in Roadmap(roadmap.decode(errors="replace")).slices.values()]


def add_slice(
    milestone: Folder, name: str, goal: str | None, after: Phase | None, taken: Sequence[str]
) -> tuple[str, Patch]:
    """It takes the next number wherever it goes. What followed `after` now follows it."""
    path, roadmap = roadmap_of(milestone)
    others = (each.partition("/")[2] for each in taken if each.startswith(f"{milestone.id}/"))
    id = roadmap.new_id([*milestone.slice_ids, *others])
    listed = list(roadmap.slices.values())
    previous = roadmap.slices.get(key(after.id.partition("/")[2])) if after else None
    if previous:
        for entry in listed[listed.index(previous) + 1 :]:
            needs = roadmap.depends(entry) or []
            if key(previous.id) in map(key, needs) and not roadmap.is_done(entry):
                roadmap.set_depends(entry, [*needs, id])
    elif listed:
        previous = listed[-1]
    roadmap.add(id, name, goal or "", [previous.id] if previous else [], previous)
    return f"{milestone.id}/{id}", Patch.of(milestone.files, {path: roadmap.document.text()})


def remove_slice(milestone: Folder, phase: Phase) -> Patch:
    path, roadmap = roadmap_of(milestone)
    id = phase.id.partition("/")[2]
    if removed := roadmap.slices.get(key(id)):
        _pass_on_dependencies(roadmap, removed, roadmap.slices.values())
        roadmap.document.delete(set(roadmap.lines_of(removed)))
    patch = Patch.of(milestone.files, {path: roadmap.document.text()})
    folder = milestone.slice(id)
    own = folder.path if folder.names else folder.find("PLAN")
    if own:
        patch.moves[own] = None
    patch.takes_out_text = True
    return patch


def _pass_on_dependencies(roadmap: Roadmap, slice: Slice, others: Iterable[Slice]) -> list[str]:
    """Those that depended on the slice now depend on what it did. Gives notes."""
    inherited, notes = roadmap.depends(slice) or [], []
    for entry in others:
        needs = roadmap.depends(entry) or []
        if key(slice.id) in map(key, needs):
            kept = [other for other in needs if key(other) != key(slice.id)]
            roadmap.set_depends(entry, list(dict.fromkeys(kept + inherited)))
            notes.append(f"{entry.id} no longer depends on {slice.id}")
    return notes


def _listed(roadmap: Roadmap, phase: Phase) -> Slice:
    if found := roadmap.slices.get(key(phase.id.partition("/")[2])):
        return found
    raise InputError(f"the roadmap of {phase.milestone} does not list {phase.id}")


def edit_slice(milestone: Folder, phase: Phase, change: PhaseChange) -> Patch:
    if change.requirements is not None:
        hint = "Set each requirement's `Primary owning slice` there."
        raise InputError("a slice's requirements are kept in REQUIREMENTS.md", hint)
    path, roadmap = roadmap_of(milestone)
    entry, document = _listed(roadmap, phase), roadmap.document
    if change.depends_on is not None:
        ids = [each.id.removeprefix(f"{phase.milestone}/") for each in change.depends_on]
        if roadmap.depends(entry) is not None:
            roadmap.set_depends(entry, ids)
        elif entry.box is not None:
            document.lines[entry.box] += f" `depends:[{','.join(ids)}]`"
        else:
            raise InputError(f"{path} has no place for what {entry.id} depends on")
    if change.name:
        _rename(roadmap, entry, as_markdown(change.name))
    if change.goal is not None:
        _set_goal(roadmap, entry, as_markdown(change.goal))
    return Patch.of(milestone.files, {path: document.text()})


def _rename(roadmap: Roadmap, entry: Slice, name: str) -> None:
    lines = roadmap.document.lines
    numbers = [entry.box, entry.section and entry.section.line, *(line for _, line in entry.rows)]
    old = "|".join(map(re.escape, (as_markdown(entry.title), entry.title)))
    title = re.compile(rf"(?i)({entry.id}\b.*?)(?:{old})")
    found = [n for n in numbers if isinstance(n, int) and entry.title and title.search(lines[n])]
    if not found:
        raise InputError(f"the title of {entry.id} is not plain text, so change it in the roadmap")
    for number in found:
        lines[number] = title.sub(lambda match: match[1] + name, lines[number], count=1)


def _set_goal(roadmap: Roadmap, entry: Slice, goal: str) -> None:
    document = roadmap.document
    for table, line in entry.rows:
        for column, name in enumerate(document.columns(table)[: len(document.cells(line))]):
            if name in ("after this", "done when", "goal"):
                return document.set_cell(table, line, column, goal)
    for body in (roadmap.box_lines(entry), entry.section.body if entry.section else range(0)):
        if found := next(document.matches(_GOAL, body), None):
            return document.replace(*found, "value", goal)
    if entry.box is not None:
        return document.insert(entry.box + 1, [f"  > After this: {goal}"])
    if not entry.section:
        raise InputError(f"the roadmap's table has no column for the goal of {entry.id}")
    return document.insert(entry.section.line + 1, [f"**Goal**: {goal}"])


def move_slice(milestone: Folder, phase: Phase, to: str | None, after: Phase | None) -> Patch:
    """A deferred slice is what the backlog is here."""
    path, roadmap = roadmap_of(milestone)
    entry, document = _listed(roadmap, phase), roadmap.document
    target = (after.milestone or "" if after else to or "").lower()
    if target not in ("backlog", "active", milestone.id.lower()):
        hint = "Remove it, and use `git gsd phase insert` in the other."
        raise InputError("a slice cannot leave its milestone, which is part of its id", hint)
    listed, notes = list(roadmap.slices.values()), []
    if after:
        previous = _listed(roadmap, after)
        notes = _pass_on_dependencies(roadmap, entry, listed[: listed.index(previous) + 1])
        own, place = _own_lines(roadmap, entry), _own_lines(roadmap, previous).stop
        lines = [document.lines[number] for number in own]
        document.delete(own)
        document.insert(place - len(own) * (place > own.start), lines)
    elif (target == "backlog") == roadmap.is_deferred(entry):
        raise InputError(f"{phase.id} is there already")
    elif target == "backlog":
        if entry.box is None and not entry.rows:
            raise InputError(f"{entry.id} has no box or row to mark as deferred")
        notes = _pass_on_dependencies(roadmap, entry, listed)
        roadmap.defer(entry)
    else:
        for number in roadmap.lines_of(entry):
            document.lines[number] = document.lines[number].replace(f" {DEFERRED}", "")
    return replace(Patch.of(milestone.files, {path: document.text()}), notes=notes)


def _own_lines(roadmap: Roadmap, entry: Slice) -> range:
    """Those that give the slice its place in the order."""
    if entry.box is None and entry.rows:
        return range(entry.rows[0][1], entry.rows[0][1] + 1)
    if entry.box is None and entry.section:
        return range(entry.section.line, entry.section.end)
    return roadmap.box_lines(entry)


def set_ticket(milestone: Folder, config: Config, phase: Phase, ticket: str) -> Patch:
    files = milestone.files
    id = phase.id.partition("/")[2]
    context = milestone.slice(id).find("CONTEXT")
    text = read_text(files, context) or ""
    if context and config.ticket_field in Frontmatter(Document(text), context):
        return Patch.of(files, {context: stamped(text, {config.ticket_field: ticket})})
    path, roadmap = roadmap_of(milestone)
    document = roadmap.document
    entry = roadmap.slices.get(key(id))
    line = f"**Ticket**: {ticket}"
    if entry is None:
        raise InputError(f"{path} does not list {id}, so it cannot hold its ticket")
    if not entry.section:
        block = [f"### {id}: {as_markdown(phase.name)}", "", line]
        if details := document.section("slice details"):
            document.append(block, details.body)
        else:
            document.append(["## Slice Details", "", *block])
    elif found := next(document.matches(TICKET_LINE, entry.section.body), None):
        document.replace(*found, "value", ticket)
    else:
        document.insert(entry.section.line + 1, [line])
    return Patch.of(files, {path: document.text()})


def milestone_summary(files: Files, path: str, id: str, name: str, record: Sequence[str]) -> Patch:
    """For a milestone that a person closes."""
    body = "\n".join([f"# {id}: {as_markdown(name)}", "", "**Closed by a person.**", *record, ""])
    bare = new_frontmatter({"id": id}) + "\n" + body
    values = {"status": "complete", "closed_by_person": "true"}
    return Patch.of(files, {path: stamped(read_text(files, path) or bare, values)})
