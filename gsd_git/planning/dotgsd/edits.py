"""A person's changes to slices and milestones."""

from collections.abc import Sequence

from gsd_git.config import Config
from gsd_git.errors import InputError
from gsd_git.model import Phase
from gsd_git.planning.dotgsd import paths
from gsd_git.planning.dotgsd.paths import Folder, key
from gsd_git.planning.dotgsd.roadmap import Roadmap
from gsd_git.planning.files import Files, read_text
from gsd_git.planning.layout import Patch
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter
from gsd_git.planning.markdown.stamps import new_frontmatter, stamped
from gsd_git.planning.tickets import TICKET_LINE
from gsd_git.wording import as_markdown


def roadmap_of(milestone: Folder, name: str = "") -> tuple[str, Roadmap]:
    existing = paths.roadmaps(milestone)
    path = existing[0] if existing else milestone.at("ROADMAP")
    empty = f"# {milestone.id}: {as_markdown(name)}".rstrip() + "\n"
    return path, Roadmap(read_text(milestone.files, path) or empty)


def add_slice(
    milestone: Folder, name: str, goal: str | None, after: Phase | None
) -> tuple[str, Patch]:
    """It takes the next number wherever it goes. What followed `after` now follows it."""
    path, roadmap = roadmap_of(milestone)
    id = roadmap.new_id(milestone.slice_ids)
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
        inherited = roadmap.depends(removed) or []
        for entry in roadmap.slices.values():
            needs = roadmap.depends(entry) or []
            if key(id) in map(key, needs):
                kept = [other for other in needs if key(other) != key(id)]
                roadmap.set_depends(entry, list(dict.fromkeys(kept + inherited)))
        roadmap.document.delete(set(roadmap.lines_of(removed)))
    patch = Patch.of(milestone.files, {path: roadmap.document.text()})
    folder = milestone.slice(id)
    own = folder.path if folder.names else folder.find("PLAN")
    if own:
        patch.moves[own] = None
    patch.takes_out_text = True
    return patch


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


def milestone_summary(
    files: Files, path: str, id: str, name: str, phases: Sequence[Phase]
) -> Patch:
    """For a milestone that a person closes."""
    lines = "".join(f"- {phase.id}: {as_markdown(phase.name)}\n" for phase in phases)
    body = f"# {id}: {as_markdown(name)}\n\n**Closed by a person.**\n\n{lines}"
    bare = new_frontmatter({"id": id}) + "\n" + body
    values = {"status": "complete", "closed_by_person": "true"}
    return Patch.of(files, {path: stamped(read_text(files, path) or bare, values)})
