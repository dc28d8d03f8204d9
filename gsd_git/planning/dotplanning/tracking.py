"""Keeping STATE.md, ROADMAP.md and REQUIREMENTS.md in step with the plans and summaries."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from gsd_git.model import Phase, Plan, Progress, Project
from gsd_git.planning.dotplanning import roadmap_patch
from gsd_git.planning.dotplanning.roadmap import Roadmap
from gsd_git.planning.dotplanning.state_patch import Activity, is_behind, patch_state
from gsd_git.planning.files import Files, encode, read_text
from gsd_git.planning.layout import Patch
from gsd_git.wording import listing


class _Texts:
    """The state files that exist, by their names in lower case."""

    def __init__(self, files: Files, paths: Sequence[str]) -> None:
        self.paths = {path.rpartition("/")[2].lower(): path for path in paths}
        self._before = {name: read_text(files, path) or "" for name, path in self.paths.items()}
        self.now = dict(self._before)
        self._notes: list[str] = []

    def set(self, name: str, text: str, notes: Sequence[str] = ()) -> None:
        self.now[name] = text
        self._notes += [f"{self.paths[name]}: {note}" for note in notes]

    def name_of(self, phase: Phase) -> str:
        return Roadmap(self._before.get("roadmap.md", "")).title_of(phase)

    def patch(self) -> Patch:
        changed = (name for name, text in self.now.items() if text != self._before[name])
        return Patch(
            {self.paths[name]: encode(self.now[name]) for name in changed}, notes=self._notes
        )


def record(
    files: Files,
    paths: Sequence[str],
    project: Project,
    plans: Sequence[Plan],
    now: datetime,
    *,
    reopened: bool,
) -> Patch:
    texts = _Texts(files, paths)
    phases = project.phases_of(plans)
    if "roadmap.md" in texts.now:
        for phase in phases:
            text, notes = roadmap_patch.patch_roadmap(
                texts.now["roadmap.md"], phase, reopened=reopened
            )
            texts.set("roadmap.md", text, notes)
    if "state.md" in texts.now:
        ids = sorted(plan.id for plan in plans) if reopened else [plan.id for plan in plans]
        verb = "Undid" if reopened else "Completed"
        activity = Activity(f"{verb} {listing(ids, 16)}", f"{verb} {ids[-1]}-PLAN.md", now)
        name = texts.name_of(phases[-1])
        text, notes = patch_state(texts.now["state.md"], project, phases[-1], name, activity)
        texts.set("state.md", text, notes)
    if "requirements.md" in texts.now:
        cited = _cited_by(plans)
        if not reopened:
            cited &= _cited_by(plan for plan in project.plans if plan.progress is Progress.DONE)
            cited -= _cited_by(plan for plan in project.plans if not plan.finished)
        text = texts.now["requirements.md"]
        texts.set(
            "requirements.md", roadmap_patch.patch_requirements(text, cited, met=not reopened)
        )
    return texts.patch()


def _cited_by(plans: Iterable[Plan]) -> set[str]:
    return {id.lower() for plan in plans for id in plan.requirements}


def audit(files: Files, paths: Sequence[str], project: Project, current: Phase | None) -> Patch:
    texts = _Texts(files, paths)
    if "roadmap.md" in texts.now:
        roadmap = Roadmap(texts.now["roadmap.md"])
        notes = []
        for phase in project.phases:
            if phase.plans:
                # A closed phase's boxes are its owner's record, even if its summaries are gone.
                notes += roadmap_patch.set_boxes(roadmap, phase, untick=not phase.closed_in_roadmap)
        texts.set("roadmap.md", roadmap.document.text(), notes)
    if current and "state.md" in texts.now:
        state = texts.now["state.md"]
        if cause := is_behind(state, project, current):
            text, _ = patch_state(state, project, current, texts.name_of(current), None)
            texts.set("state.md", text, [cause])
    return texts.patch()
