"""Keeping STATE.md, ROADMAP.md and REQUIREMENTS.md in step with the plans and summaries."""

from collections.abc import Sequence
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
    for phase in phases if "roadmap.md" in texts.now else ():
        texts.set(
            "roadmap.md",
            *roadmap_patch.patch_roadmap(texts.now["roadmap.md"], phase, reopened=reopened),
        )
    if "state.md" in texts.now:
        ids = sorted(plan.id for plan in plans) if reopened else [plan.id for plan in plans]
        verb, phase = "Undid" if reopened else "Completed", phases[-1]
        activity = Activity(f"{verb} {listing(ids, 16)}", f"{verb} {ids[-1]}-PLAN.md", now)
        texts.set(
            "state.md",
            *patch_state(texts.now["state.md"], project, phase, texts.name_of(phase), activity),
        )
    if "requirements.md" in texts.now:
        cited = {id.lower() for plan in plans for id in plan.requirements}
        unmet = {
            id.lower() for plan in project.plans if not plan.finished for id in plan.requirements
        }
        done = (p for p in project.plans if p.progress is Progress.DONE)
        ids_ = (
            cited
            if reopened
            else (cited - unmet) & {id.lower() for p in done for id in p.requirements}
        )
        texts.set(
            "requirements.md",
            roadmap_patch.patch_requirements(texts.now["requirements.md"], ids_, met=not reopened),
        )
    return texts.patch()


def audit(files: Files, paths: Sequence[str], project: Project, current: Phase | None) -> Patch:
    texts = _Texts(files, paths)
    if "roadmap.md" in texts.now:
        roadmap = Roadmap(texts.now["roadmap.md"])
        # A closed phase's boxes are its owner's record, even if its summaries are gone.
        phases = (phase for phase in project.phases if phase.plans)
        notes = [
            note
            for p in phases
            for note in roadmap_patch.set_boxes(roadmap, p, untick=not p.closed_in_roadmap)
        ]
        texts.set("roadmap.md", roadmap.document.text(), notes)
    if (
        current
        and "state.md" in texts.now
        and (cause := is_behind(texts.now["state.md"], project, current))
    ):
        text, _ = patch_state(texts.now["state.md"], project, current, texts.name_of(current), None)
        texts.set("state.md", text, [cause])
    return texts.patch()
