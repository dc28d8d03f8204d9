"""Milestones that wait their turn. `.planning/` holds one at a time, so each of the others has a
folder in `queue/`, with its brief and whatever it had when it was parked.
"""

import itertools
from collections.abc import Iterator

from gsd_git.model import Milestone, Project
from gsd_git.planning.dotplanning import names
from gsd_git.planning.dotplanning.milestone_queue import (
    BRIEF,
    PARKED,
    current_milestone,
    is_busy,
    own_phases,
    waiting,
)
from gsd_git.planning.dotplanning.milestones import (
    ITS_FILES,
    roadmap_without,
)
from gsd_git.planning.dotplanning.phase_edits import copy_phase
from gsd_git.planning.dotplanning.roadmap import Roadmap
from gsd_git.planning.dotplanning.skeleton import ROADMAP
from gsd_git.planning.dotplanning.state_patch import BETWEEN_MILESTONES, position_in, set_fields
from gsd_git.planning.files import Files, encode, find, join, path_of, read_text
from gsd_git.planning.layout import Patch, PlanningRoot
from gsd_git.planning.queue_order import reordered, title_of
from gsd_git.wording import as_markdown, slugify


def phase_ids(files: Files, root: str) -> Iterator[str]:
    """Parked phases keep their numbers."""
    for folder in (each.folder for each in waiting(files, root) if each.folder):
        yield from Roadmap(read_text(files, join(folder, "ROADMAP.md")) or "").keys
        parsed = map(names.parse_phase_folder, files.names(join(folder, "phases")))
        yield from (name.id for name in parsed if name)


def _new_id(files: Files, root: str, name: str) -> str:
    first, taken = slugify(name).lower() or "milestone", files.names(join(root, "queue"))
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
    phases, patch = own_phases(project), Patch(takes_out_text=folder is None)
    for source in filter(None, (phase.folder for phase in phases)):
        patch.moves[source] = folder and join(folder, "phases", source.rpartition("/")[2])
    for entry in ITS_FILES:
        if path := find(files, root, entry):
            patch.moves[path] = folder and join(folder, entry)
    if roadmap := find(files, root, "ROADMAP.md"):
        patch.files[roadmap] = roadmap_without(files, root, roadmap, phases)
        if folder:
            others = [phase for phase in project.phases if phase not in phases]
            patch.files[join(folder, "ROADMAP.md")] = roadmap_without(files, root, roadmap, others)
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
    root, name = planning.root, milestone.name or milestone.id
    folder = join(root, "queue", _new_id(files, root, milestone.name or name.replace(".", "-")))
    patch = _clear(files, root, project, folder)
    patch.files[join(folder, PARKED)] = encode(marker)
    if not find(files, root, BRIEF):
        patch.files[join(folder, BRIEF)] = encode(f"# {as_markdown(name)}\n")
    patch.notes.append(f"It is kept in {folder}")
    return with_next_started(files, root, patch)


def unpark(files: Files, planning: PlanningRoot, project: Project, milestone: Milestone) -> Patch:
    marker = find(files, milestone.folder or "", PARKED) or ""
    patch = Patch(moves={marker: None})
    return (
        patch
        if is_busy(files, planning, project)
        else _start(files, planning.root, milestone, patch)
    )


def discard(files: Files, planning: PlanningRoot, project: Project, milestone: Milestone) -> Patch:
    if milestone.folder:
        return Patch(moves={milestone.folder: None}, takes_out_text=True)
    return with_next_started(files, planning.root, _clear(files, planning.root, project, None))


def with_next_started(files: Files, root: str, patch: Patch) -> Patch:
    """`patch` makes room for it."""
    following = next((each for each in waiting(files, root) if each.status == "queued"), None)
    return _start(files, root, following, patch) if following else patch


def _start(files: Files, root: str, milestone: Milestone, patch: Patch) -> Patch:
    folder = milestone.folder or ""
    for entry in ITS_FILES:
        if path := find(files, folder, entry):
            if (there := find(files, root, entry)) and there not in patch.moves:
                patch.moves[there], patch.takes_out_text = None, True
            patch.moves[path] = join(root, entry)
    phases = path_of(files, root, "phases")
    for name in files.names(join(folder, "phases")):
        patch.moves[join(folder, "phases", name)] = join(phases, name)
    if parked := find(files, folder, "ROADMAP.md"):
        path = path_of(files, root, "ROADMAP.md")
        text = patch.files[path].decode(errors="surrogateescape") if path in patch.files else None
        text = text or read_text(files, path) or ROADMAP
        source = Roadmap(read_text(files, parked) or "")
        for mention in sorted(source.listed(), key=lambda mention: names.order(mention.id)):
            text = copy_phase(text, source, mention.id)
        patch.files[path], patch.moves[parked] = encode(text), None
    if (saved := find(files, folder, "STATE.md")) and (state := find(files, root, "STATE.md")):
        before, now = (read_text(files, path) or "" for path in (saved, state))
        is_untouched = set_fields(before, BETWEEN_MILESTONES) == set_fields(now, BETWEEN_MILESTONES)
        patch.files[state] = encode(
            before if is_untouched else set_fields(now, position_in(before))
        )
        patch.moves[saved] = None
    return patch
