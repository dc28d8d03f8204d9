"""What the state files say once a phase is planned, or verified."""

from datetime import datetime

from gsd_git.model import Phase, Project
from gsd_git.planning.dotplanning import documents, roadmap_patch
from gsd_git.planning.dotplanning.state_patch import set_fields
from gsd_git.planning.files import Files, find, read_text
from gsd_git.planning.requirement_ids import requirements_of


def position(files: Files, root: str, phase: Phase, now: datetime) -> dict[str, str]:
    path = find(files, root, "STATE.md")
    return {path: _at_phase(read_text(files, path) or "", phase, now)} if path else {}


def _at_phase(state: str, phase: Phase, now: datetime) -> str:
    done, total = phase.counts
    return set_fields(
        state,
        {
            "Phase": f"{phase.id.lstrip('0') or '0'} — {phase.name}",
            "Phase name": phase.name,
            "Plan": f"{min(done + 1, total)} of {total}" if total else "Not started",
            "Status": "Ready to execute" if phase.unfinished else "Ready to plan",
            "Last activity": now.date().isoformat(),
        },
    )


def completion(
    files: Files, root: str, project: Project, phase: Phase, now: datetime
) -> dict[str, str]:
    """New texts for the state files, now that the phase has passed its verification."""
    texts = {}
    if path := find(files, root, "ROADMAP.md"):
        texts[path] = roadmap_patch.complete_phase(read_text(files, path) or "", phase, now.date())
    if path := find(files, root, "REQUIREMENTS.md"):
        ids = {id.lower() for id in requirements_of(documents.phase_brief(files, root, phase))}
        texts[path] = roadmap_patch.patch_requirements(read_text(files, path) or "", ids, met=True)
    if path := find(files, root, "STATE.md"):
        others = (p for p in project.phases if p.id != phase.id and p.in_scope)
        following = next((other for other in others if other.status != "complete"), None)
        text = read_text(files, path) or ""
        ending = {"Status": "All phases complete", "Last activity": now.date().isoformat()}
        texts[path] = _at_phase(text, following, now) if following else set_fields(text, ending)
    return texts
