"""Milestones that wait their turn. `.planning/` holds one at a time, so each of the others has a
folder in `queue/`, with its brief and whatever it had when it was parked.
"""

import itertools
from collections.abc import Iterator

from gsd_git.errors import GsdError
from gsd_git.model import Milestone, Phase, Project
from gsd_git.planning.dotplanning import names, plans, roadmap_edits
from gsd_git.planning.dotplanning.documents import roadmap_of
from gsd_git.planning.dotplanning.milestone_queue import (
    BRIEF,
    ITS_VERSION,
    PARKED,
    current_milestone,
    is_busy,
    own_phases,
    stated_version,
    waiting,
)
from gsd_git.planning.dotplanning.milestones import ITS_FILES
from gsd_git.planning.dotplanning.roadmap import Roadmap
from gsd_git.planning.dotplanning.skeleton import ROADMAP
from gsd_git.planning.dotplanning.state_fields import BETWEEN_MILESTONES, position_in, set_fields
from gsd_git.planning.files import Files, encode, find, join, path_of, read_text
from gsd_git.planning.layout import Patch, PlanningRoot
from gsd_git.planning.queue_order import reordered, title_of
from gsd_git.wording import as_markdown, slugify


def phase_ids(files: Files, root: str) -> Iterator[str]:
    """Those that the roadmap has given out, if only in a range. Parked phases keep theirs too."""
    roadmap = roadmap_of(files, root)
    yield from roadmap.keys
    yield from (last for each in roadmap.milestones for _, last in each.spans)
    for milestone in waiting(files, root):
        folder = milestone.folder or ""
        yield from Roadmap(read_text(files, join(folder, "ROADMAP.md")) or "").keys
        parsed = map(names.parse_phase_folder, files.names(join(folder, "phases")))
        yield from (name.id for name in parsed if name)


def _new_id(files: Files, root: str, name: str) -> str:
    first = slugify(name).lower() or "milestone"
    taken = files.names(join(root, "queue"))
    choices = itertools.chain([first], (f"{first}-{number}" for number in itertools.count(2)))
    return next(id for id in choices if id not in taken)


def add(files: Files, planning: PlanningRoot, project: Project, brief: str) -> tuple[str, Patch]:
    root = planning.root
    if not is_busy(files, planning, project):
        return current_milestone(files, root)[0], Patch({join(root, BRIEF): encode(brief)})
    id = _new_id(files, root, title_of(brief))
    patch = reordered(files, root, [*(each.id for each in waiting(files, root)), id])
    patch.files[join(root, "queue", id, BRIEF)] = encode(brief)
    return id, patch


def _clear(files: Files, root: str, project: Project, folder: str | None) -> Patch:
    """Takes the active milestone out, to that folder or to nowhere."""
    phases = own_phases(project)
    patch = Patch(takes_out_text=folder is None)
    for phase in phases:
        if phase.folder:
            name = phase.folder.rpartition("/")[2]
            patch.moves[phase.folder] = join(folder, "phases", name) if folder else None
    for entry in ITS_FILES:
        if path := find(files, root, entry):
            patch.moves[path] = join(folder, entry) if folder else None
    if roadmap := find(files, root, "ROADMAP.md"):
        tree = roadmap_of(files, root)
        # Were its titles left, a milestone that is given up would stay the active one.
        titles = [] if folder else [part.title_line for part in tree.active.parts]
        patch.files[roadmap] = encode(roadmap_edits.without(tree, phases, also=titles))
        if folder:
            others = [phase for phase in project.phases if phase not in phases]
            saved = roadmap_edits.without(roadmap_of(files, root), others)
            patch.files[join(folder, "ROADMAP.md")] = encode(saved)
    if state := find(files, root, "STATE.md"):
        patch.files[state] = encode(set_fields(read_text(files, state) or "", BETWEEN_MILESTONES))
        if folder:
            patch.files[join(folder, "STATE.md")] = files.read(state) or b""
    return patch


def park(
    files: Files, planning: PlanningRoot, project: Project, milestone: Milestone, marker: str
) -> Patch:
    if milestone.folder:
        return Patch({join(milestone.folder, PARKED): encode(marker)})
    root = planning.root
    name = milestone.name or milestone.id
    folder = join(root, "queue", _new_id(files, root, milestone.name or name.replace(".", "-")))
    patch = _clear(files, root, project, folder)
    patch.files[join(folder, PARKED)] = encode(marker)
    patch.files[join(folder, ITS_VERSION)] = encode(f"{milestone.id}\n")
    if not find(files, root, BRIEF):
        patch.files[join(folder, BRIEF)] = encode(f"# {as_markdown(name)}\n")
    patch.notes.append(f"It is kept in {folder}")
    return with_next_started(files, root, patch)


def unpark(files: Files, planning: PlanningRoot, project: Project, milestone: Milestone) -> Patch:
    marker = find(files, milestone.folder or "", PARKED) or ""
    patch = Patch(moves={marker: None})
    if is_busy(files, planning, project):
        return patch
    return _start(files, planning.root, milestone, patch)


def discard(files: Files, planning: PlanningRoot, project: Project, milestone: Milestone) -> Patch:
    if milestone.folder:
        if _has_summaries(files, join(milestone.folder, "phases")):
            hint = "Leave it parked." if milestone.status == "parked" else "Park it instead."
            raise GsdError(f"{milestone.id} has been worked on, so it stays as a record", hint)
        return Patch(moves={milestone.folder: None}, takes_out_text=True)
    return with_next_started(files, planning.root, _clear(files, planning.root, project, None))


def _has_summaries(files: Files, phases: str) -> bool:
    """A parked milestone's phases are not loaded, so only their files show this."""
    return any(
        names.stem(path, "SUMMARY") is not None
        for name in files.names(phases)
        for path in plans.phase_files(files, join(phases, name))
    )


def with_next_started(files: Files, root: str, patch: Patch) -> Patch:
    """`patch`, which takes the active milestone out, and the start of the next queued one."""
    following = next((each for each in waiting(files, root) if each.status == "queued"), None)
    return _start(files, root, following, patch) if following else patch


def _start(files: Files, root: str, milestone: Milestone, patch: Patch) -> Patch:
    folder = milestone.folder or ""
    for entry in ITS_FILES:
        if path := find(files, folder, entry):
            if (there := find(files, root, entry)) and there not in patch.moves:
                patch.moves[there] = None
                patch.takes_out_text = True
            patch.moves[path] = join(root, entry)
    if version := find(files, folder, ITS_VERSION):
        patch.moves[version] = None
    phases = path_of(files, root, "phases")
    for name in files.names(join(folder, "phases")):
        patch.moves[join(folder, "phases", name)] = join(phases, name)
    if saved := find(files, folder, "ROADMAP.md"):
        _restore_roadmap(files, root, saved, patch)
    if (saved := find(files, folder, "STATE.md")) and (state := find(files, root, "STATE.md")):
        text = _restored_state(read_text(files, saved) or "", read_text(files, state) or "")
        patch.files[state] = encode(text)
        patch.moves[saved] = None
    return patch


def _restore_roadmap(files: Files, root: str, saved: str, patch: Patch) -> None:
    path = path_of(files, root, "ROADMAP.md")
    patched = patch.files.get(path, b"").decode(errors="surrogateescape")
    text = patched or read_text(files, path) or ROADMAP
    stated = stated_version(files, saved.rpartition("/")[0])
    source = Roadmap(read_text(files, saved) or "", stated)
    own = (each for each in source.listed() if each.milestone is source.active)
    for mention in sorted(own, key=lambda mention: names.order(mention.id)):
        roadmap = Roadmap(text, stated)
        entry = roadmap_edits.entry_of(source, Phase(mention.id, mention.name))
        text = roadmap_edits.with_entry(roadmap, entry, roadmap.active)
    patch.files[path] = encode(text)
    patch.moves[saved] = None


def _restored_state(saved: str, current: str) -> str:
    """The saved text if only the position has changed since, or else just the saved position."""
    if set_fields(saved, BETWEEN_MILESTONES) == set_fields(current, BETWEEN_MILESTONES):
        return saved
    return set_fields(current, position_in(saved))
