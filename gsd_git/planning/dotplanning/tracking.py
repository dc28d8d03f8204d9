"""Making STATE.md, ROADMAP.md and REQUIREMENTS.md say what is derived from the evidence."""

import re
from collections.abc import Sequence

from gsd_git.model import Phase, Project
from gsd_git.planning.derivation import Assigned, Derived, Findings, Occasion, derive
from gsd_git.planning.dotplanning import documents, names
from gsd_git.planning.dotplanning.milestone_queue import current_milestone
from gsd_git.planning.dotplanning.requirements import Register
from gsd_git.planning.dotplanning.roadmap import Roadmap
from gsd_git.planning.dotplanning.roadmap_patch import patch_roadmap
from gsd_git.planning.dotplanning.state_patch import State
from gsd_git.planning.files import Files, find, read_text
from gsd_git.planning.layout import Patch
from gsd_git.planning.requirement_ids import cited_by, requirement_key
from gsd_git.wording import listing


def update(files: Files, root: str, project: Project, occasion: Occasion | None) -> Patch:
    """What has shipped, or belongs to a later milestone, is left alone unless it was worked on."""
    touched = occasion.phases if occasion else ()
    worked_on = [phase for id in touched if (phase := project.phase_with_id(id))]
    phases = [phase for phase in project.phases if phase.in_scope or phase in worked_on]
    if not phases:
        return Patch()
    paths = [find(files, root, f"{name}.md") for name in ("ROADMAP", "STATE", "REQUIREMENTS")]
    roadmap, register = documents.roadmap_of(files, root), documents.register_of(files, root)
    state = State(read_text(files, paths[1]) or "")
    findings = [Findings() for _ in paths]

    assigned = _assigned(roadmap, register, current_milestone(files, root)[0])
    # STATE.md is about the active milestone, also while a later one's phase is built beside it.
    own = [phase for phase in phases if not phase.planned_for] or phases
    fresh = [phase for phase in worked_on if phase in own]
    near = fresh[-1] if fresh else state.phase_among(own)
    derived = derive(own, assigned, near, is_fresh=bool(fresh))
    if len(own) < len(phases):
        derived = derived._replace(is_met=derive(phases, assigned).is_met)
    name = roadmap.title_of(derived.position or own[-1])
    patch_roadmap(roadmap, phases, touched, findings[0])
    state.patch(derived, own, name, occasion, findings[1])
    left = register.patch(derived.is_met, findings[2])
    if occasion:
        left = _of_interest(left, derived, worked_on, assigned, register)
    findings[2].left += dict.fromkeys(left.values())

    new = (roadmap.document, state.document, register.document)
    patch = Patch.of(
        files, {path: each.text() for path, each in zip(paths, new, strict=True) if path}
    )
    for path, found in zip(paths, findings, strict=True):
        if path:
            patch.corrected += [f"{path}: {note}" for note in found.corrected]
            patch.notes += [f"{path}: {note}" for note in found.left]
    return patch


def _assigned(roadmap: Roadmap, register: Register, version: str) -> Assigned:
    """By a phase's own line, or if it has none, by the table that traces requirements to phases."""
    traced: dict[str, list[str]] = {}
    for row in register.rows:
        # Another milestone may have a phase with the same number.
        if (own := re.search(r"v\d[\d.]*", row.cells.get("milestone", ""))) and own[0] != version:
            continue
        cell = row.cells.get("phase", "").lower().replace("phase", "")
        for word in cell.replace(",", " ").split("(")[0].partition(":")[0].split():
            traced.setdefault(names.key(word), []).extend(row.ids)

    def assigned(phase: Phase) -> list[str]:
        own = documents.requirements_under(roadmap, roadmap.mentions_of(phase)[0])
        return own or traced.get(names.key(phase.id), [])

    return assigned


def _of_interest(
    left: dict[str, str],
    derived: Derived,
    worked_on: Sequence[Phase],
    assigned: Assigned,
    register: Register,
) -> dict[str, str]:
    """Only about these phases' own requirements, and also those that the file does not have."""
    own = {requirement_key(id): id for phase in worked_on for id in assigned(phase)}
    cited = {id for phase in worked_on for plan in phase.plans for id in cited_by(plan)}
    found = {key: why for key, why in left.items() if key in own or key in cited}
    listed = register.keys
    if absent := [id for key, id in own.items() if derived.is_met.get(key) and key not in listed]:
        found[""] = f"it has no box or row for {listing(absent, 30)}"
    return found
