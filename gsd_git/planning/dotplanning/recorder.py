"""What has happened changes the evidence first. The state files are then derived from that."""

from collections.abc import Sequence
from datetime import datetime

from gsd_git.config import Config
from gsd_git.model import Phase, Plan, Project, Unit
from gsd_git.planning import reviews
from gsd_git.planning.derivation import Occasion
from gsd_git.planning.dotplanning import roadmap_patch
from gsd_git.planning.dotplanning.documents import roadmap_of
from gsd_git.planning.dotplanning.roadmap import Roadmap
from gsd_git.planning.files import EditedFiles, Files, find, read_text
from gsd_git.planning.layout import Layout, Patch
from gsd_git.planning.markdown.stamps import stamped
from gsd_git.planning.verdicts.kinds import AUDITS
from gsd_git.wording import listing

# What a role may write that bears on the state.
_EVIDENCE = ("roadmap", "folder", "replan", "verification", "milestone_audit", *AUDITS)


class Recorder:
    def __init__(self, layout: Layout, files: Files, config: Config) -> None:
        self._layout = layout
        self._config = config
        self._files = EditedFiles(files)
        self._roadmap = find(files, layout.planning.root, "ROADMAP.md")

    def _load(self) -> Project:
        return self._layout.load(self._files, self._config)

    def _documents(self, phase: Phase | None) -> dict[str, str]:
        return self._layout.documents(self._files, self._config, phase)

    def _text(self, path: str) -> str:
        return read_text(self._files, path) or ""

    def _read_roadmap(self) -> Roadmap:
        return roadmap_of(self._files, self._layout.planning.root)

    def _finish(self, occasion: Occasion, project: Project | None = None) -> Patch:
        """`project` is as it was loaded before, which serves unless the evidence has changed."""
        if project is None or self._files.written:
            project = self._load()
        derived = self._layout.update_state(self._files, project, occasion)
        return Patch(self._files.written).then(derived)

    def _reopen(self, phases: Sequence[Phase]) -> None:
        if self._roadmap and phases:
            self._files.write(self._roadmap, roadmap_patch.reopen(self._read_roadmap(), phases))

    def landed(self, units: Sequence[Unit], now: datetime) -> Patch:
        project = self._load()
        units = [unit for unit in units if unit.plan or self._is_evidence(project, unit)]
        if not units:
            return Patch()
        ids = list(dict.fromkeys(unit.phase for unit in units if unit.phase))
        if not all(unit.phase for unit in units):  # An audit of the milestone may give one work.
            ids += [phase.id for phase in project.phases if self._has_milestone_gaps(phase)]
        phases = filter(None, map(project.phase_with_id, ids))
        self._reopen([p for p in phases if reviews.is_in_doubt(self._files, self._documents(p), p)])
        plans = [unit.id for unit in units if unit.plan]
        return self._finish(Occasion(now, ids, *_activity("Completed", plans)), project)

    def _has_milestone_gaps(self, phase: Phase) -> bool:
        return any(item.path == self._documents(None)["milestone_audit"] for item in phase.to_fix)

    def _is_evidence(self, project: Project, unit: Unit) -> bool:
        paths = self._documents(project.phase_with_id(unit.phase))
        return unit.output in map(paths.get, _EVIDENCE)

    def undone(self, plans: Sequence[Plan], now: datetime) -> Patch:
        phases = self._load().phases_of(plans)
        self._reopen(phases)
        verdicts = [self._documents(phase)["verification"] for phase in phases]
        self._files.update(Patch.of(self._files, reviews.staled(self._files, verdicts)).files)
        for phase in phases:
            audits = reviews.outdated_audits(self._files, self._documents(phase))
            self._files.update(Patch.of(self._files, audits).files)
        activity = _activity("Undid", sorted(plan.id for plan in plans))
        return self._finish(Occasion(now, sorted((p.id for p in phases), reverse=True), *activity))

    def approved(self, phase: Phase, now: datetime) -> Patch:
        path = self._documents(phase)["verification"]
        self._files.update(
            Patch.of(self._files, reviews.approval(self._files, path, phase, now)).files
        )
        return self._finish(Occasion(now, [phase.id]))

    def tried(self, phase: Phase, now: datetime, *, reopen: bool) -> Patch:
        self._reopen([phase] if reopen else [])
        return self._finish(Occasion(now, [phase.id]))

    def skipped(self, plans: Sequence[Plan], phase: Phase | None, now: datetime) -> Patch:
        for plan in plans:
            self._files.write(plan.path, stamped(self._text(plan.path), {"status": "superseded"}))
        if phase and self._roadmap:
            text = roadmap_patch.close(self._read_roadmap(), phase, str(now.date()))
            self._files.write(self._roadmap, text)
        return self._finish(Occasion(now, [phase.id] if phase else [plan.phase for plan in plans]))


def _activity(verb: str, ids: Sequence[str]) -> tuple[str, str]:
    return (f"{verb} {listing(ids, 16)}", f"{verb} {ids[-1]}-PLAN.md") if ids else ("", "")
