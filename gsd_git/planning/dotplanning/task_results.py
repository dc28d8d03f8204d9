"""What follows in the files when a role's work lands: a review is due, or a phase is complete."""

from collections.abc import Iterator, Mapping
from datetime import datetime

from gsd_git.model import Phase, Project, Task
from gsd_git.planning.document import Document
from gsd_git.planning.dotplanning import documents, roadmap_patch
from gsd_git.planning.dotplanning.state_patch import set_fields
from gsd_git.planning.dotplanning.ticket_patch import set_key
from gsd_git.planning.files import Files, encode, find, read_text
from gsd_git.planning.frontmatter import Frontmatter
from gsd_git.planning.layout import Patch

_VERDICTS = {
    "plan-checker": ("passed", "issues_found"),
    "verifier": ("passed", "gaps_found", "human_needed"),
}


def stamped(text: str, values: Mapping[str, str]) -> str:
    for key, value in values.items():
        document = Document(text)
        set_key(document, Frontmatter(document, "its output"), key, value)
        text = document.text()
    return text


def _status(files: Files, path: str) -> str:
    return (Frontmatter(Document(read_text(files, path) or ""), path).text("status") or "").lower()


def flaws(
    files: Files, root: str, project: Project, phase: Phase | None, task: Task
) -> Iterator[str]:
    """Why this output cannot land."""
    if (verdicts := _VERDICTS.get(task.role)) and _status(files, task.output) not in verdicts:
        yield f"{task.output} must begin with frontmatter whose status is {' or '.join(verdicts)}."
    if task.role == "quick" and _status(files, task.output) in ("blocked", "halted", "paused"):
        yield f"{task.output} says that the job is not done."
    if task.role == "roadmapper":
        yield from documents.roadmap_flaws(files, root, project)
    if task.role == "planner" and not (phase and phase.unfinished):
        yield f"There is no unfinished plan in {task.output}."


def record(
    files: Files,
    root: str,
    paths: Mapping[str, str],
    project: Project,
    phase: Phase | None,
    task: Task,
    found: list[str],
    now: datetime,
) -> Patch:
    """`found` is what code has found wrong with the phase's plans."""
    texts: dict[str, str] = {}
    state = find(files, root, "STATE.md")
    if task.role == "planner" and (found or task.values.get("reviewed")):
        status = "issues_found" if found else "pending"
        body = "\n".join(f"- {flaw}" for flaw in found) or "The plans have not been reviewed yet."
        front = f"---\nstatus: {status}\nround: {task.values['round']}\n---\n"
        texts[paths["plan_review"]] = f"{front}\n# Plan review\n\n{body}\n"
    elif task.role == "plan-checker" or (task.role == "planner" and phase and phase.plan_review):
        values = {"round": task.values["round"]} | (
            {"status": "unchecked"} if task.role == "planner" else {}
        )
        texts[paths["plan_review"]] = stamped(read_text(files, paths["plan_review"]) or "", values)
    elif task.role == "verifier" and phase:
        values = {
            "verified": now.isoformat(timespec="seconds"),
            "plans_verified": str(phase.counts[0]),
        }
        texts[task.output] = stamped(read_text(files, task.output) or "", values)
        if _status(files, task.output) == "passed" and not phase.unfinished:
            texts |= completion(files, root, project, phase, now)
    if state and task.role in ("roadmapper", "planner"):
        ahead = (p for p in project.phases if p.in_milestone and p.status != "complete")
        if current := phase or next(ahead, None):
            texts[state] = _at_phase(read_text(files, state) or "", current, now)
    return Patch(
        {path: encode(text) for path, text in texts.items() if encode(text) != files.read(path)}
    )


def _at_phase(state: str, phase: Phase, now: datetime) -> str:
    done, total = phase.counts
    return set_fields(
        state,
        {
            "Phase": f"{phase.id.lstrip('0') or '0'} — {phase.name}",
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
        ids = {
            id.lower()
            for id in documents.requirements_of(documents.phase_brief(files, root, phase))
        }
        texts[path] = roadmap_patch.patch_requirements(read_text(files, path) or "", ids, met=True)
    if path := find(files, root, "STATE.md"):
        others = (
            p for p in project.phases if p.id != phase.id and p.in_milestone and not p.backlog
        )
        following = next((other for other in others if other.status != "complete"), None)
        text = read_text(files, path) or ""
        ending = {"Status": "All phases complete", "Last activity": now.date().isoformat()}
        texts[path] = _at_phase(text, following, now) if following else set_fields(text, ending)
    return texts
