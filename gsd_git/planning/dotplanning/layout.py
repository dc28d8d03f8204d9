"""The `.planning/` layout, as the rest of the product sees it."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

from gsd_git.config import Config, Layer
from gsd_git.errors import InputError
from gsd_git.model import Phase, Plan, Project, Summary, Task
from gsd_git.planning.document import BOM
from gsd_git.planning.dotplanning import (
    brief,
    config_file,
    documents,
    milestones,
    names,
    plans,
    task_results,
)
from gsd_git.planning.dotplanning.dependencies import Index
from gsd_git.planning.dotplanning.locks import dead_locks, upstream_locks
from gsd_git.planning.dotplanning.project import Loader
from gsd_git.planning.files import Files, encode, find, join, read_text
from gsd_git.planning.layout import Brief, Patch, Place
from gsd_git.wording import listing

_OWNED_NAMES = (
    "STATE.md",
    "ROADMAP.md",
    "REQUIREMENTS.md",
    "config.json",
    config_file.TEAM,
    "active-workstream",
)
# A workspace's manifest, and GSD 2's files in a project that has both layouts.
_OWNED_ELSEWHERE = (
    "WORKSPACE.md",
    *(f".gsd/{name}" for name in ("STATE.md", "REQUIREMENTS.md", "PREFERENCES.md", "gsd.db")),
    *(f".gsd/*{kind}.md" for kind in ("ROADMAP", "PLAN", "SUMMARY")),
)


@dataclass
class DotPlanning:
    place: Place

    def config_layers(self, files: Files) -> list[Layer]:
        home, root = self.place.home, self.place.root
        wanted = dict.fromkeys(
            ((home, config_file.TEAM), (home, "config.json"), (root, "config.json"))
        )
        paths = filter(None, (find(files, *place) for place in wanted))
        return [
            Layer(path, config_file.parse(read_text(files, path) or "", path)) for path in paths
        ]

    def load(self, files: Files, config: Config) -> Project:
        return Loader(files, self.place, config).load()

    def find_phase(self, project: Project, name: str) -> Phase:
        found = Index(project.phases).phases(name)
        if len(found) > 1:
            folders = listing(phase.folder or phase.id for phase in found)
            raise InputError(f"phase {name} is ambiguous: {folders}", "Name one by its folder.")
        if not found:
            known = listing((phase.id for phase in project.phases), 30) or "none"
            raise InputError(f"there is no phase {name}", f"Phases: {known}.")
        return found[0]

    def find_plan(self, project: Project, name: str) -> Plan:
        found = Index(project.phases).plans(name)
        if len(found) > 1:
            raise InputError(f"plan {name} is ambiguous: {listing(plan.path for plan in found)}")
        if not found:
            raise InputError(f"there is no plan {name}", "`git gsd status` lists the plans.")
        return found[0]

    def brief(self, files: Files, plan: Plan) -> Brief:
        text = (read_text(files, plan.path) or "").removeprefix(BOM).replace("\r\n", "\n")
        folder = plan.path.rpartition("/")[0].removesuffix("/plans")
        reading = [find(files, self.place.home, "PROJECT.md")] + [
            join(folder, path)
            for kind in ("CONTEXT", "RESEARCH", "PATTERNS", "UI-SPEC")
            for path in plans.phase_files(files, folder)
            if names.stem(path, kind) is not None
        ]
        # That block points at upstream's workflow, which has the agent edit STATE.md.
        text = brief.without(text, "execution_context")
        return Brief(text, list(filter(None, reading)), brief.verify_commands(text))

    def mentions(self, files: Files, plan: Plan, paths: Sequence[str]) -> set[str]:
        prefix = self.place.project_dir + "/" if self.place.project_dir else ""
        local = {path.removeprefix(prefix): path for path in paths}
        text = read_text(files, plan.path) or ""
        return {local[path] for path in brief.mentioned(text, list(local))}

    def read_summary(self, files: Files, plan: Plan) -> Summary | None:
        return plans.read_summary(files, plan.summary_path, with_commits=True)

    def owned_patterns(self) -> list[str]:
        # Every workstream's, and the top project's as well as this one's.
        names = [f"{depth}{name}" for name in _OWNED_NAMES for depth in ("", "*/")]
        names += [
            "*-ROADMAP.md",
            "*-REQUIREMENTS.md",
            "prompts/*",
            "*VERIFICATION.md",
            "*PLAN-REVIEW.md",
        ]
        for kind in ("PLAN", "SUMMARY"):
            names += [f"*/{kind}.md", f"*/*-{kind}.md", f"*/{kind}-[0-9]*.md"]
        homes = dict.fromkeys((".planning", self.place.home.replace("[", "[[]")))
        return [*(f"{home}/{name}" for home in homes for name in names), *_OWNED_ELSEWHERE]

    def state_paths(self, files: Files, plans: Sequence[Plan]) -> list[str]:
        wanted = ["STATE.md", "ROADMAP.md"]
        if any(plan.requirements for plan in plans):
            wanted.append("REQUIREMENTS.md")
        return [path for name in wanted if (path := find(files, self.place.root, name))]

    def record_landing(
        self, files: Files, config: Config, landed: Sequence[Plan], now: datetime
    ) -> Patch:
        from gsd_git.planning.dotplanning.tracking import record

        if task := landed[-1].task:
            return self._record_task(files, config, landed[-1], task, now)
        paths = self.state_paths(files, landed)
        return record(files, paths, self.load(files, config), landed, now, reopened=False)

    def record_reopening(
        self, files: Files, config: Config, undone: Sequence[Plan], now: datetime
    ) -> Patch:
        from gsd_git.planning.dotplanning.tracking import record

        paths, project = self.state_paths(files, undone), self.load(files, config)
        patch = record(files, paths, project, undone, now, reopened=True)
        for phase in map(project.phase_of, undone):
            path = self.documents(files, config, phase)["verification"]
            if text := read_text(files, path):
                patch.files[path] = encode(task_results.stamped(text, {"status": "stale"}))
        return patch

    def _record_task(
        self, files: Files, config: Config, unit: Plan, task: Task, now: datetime
    ) -> Patch:
        project, root = self.load(files, config), self.place.root
        phase = project.phase_with_id(unit.phase)
        found = []
        if phase and task.role == "planner":
            found = [*project.faults(phase.plans), *documents.plan_flaws(files, root, phase)]
        paths = self.documents(files, config, phase)
        return task_results.record(files, root, paths, project, phase, task, found, now)

    def documents(self, files: Files, config: Config, phase: Phase | None) -> dict[str, str]:
        return documents.documents(files, self.place, config, phase)

    def phase_brief(self, files: Files, phase: Phase) -> str:
        return documents.phase_brief(files, self.place.root, phase)

    def next_phase_number(self, files: Files, config: Config) -> int:
        loader = Loader(files, self.place, config)
        return documents.next_number(
            [p.id for p in (*loader.load().phases, *loader.archived_phases())]
        )

    def task_flaws(self, files: Files, config: Config, unit: Plan) -> list[str]:
        project = self.load(files, config)
        phase = project.phase_with_id(unit.phase)
        return (
            list(task_results.flaws(files, self.place.root, project, phase, unit.task))
            if unit.task
            else []
        )

    def approve(self, files: Files, config: Config, phase: Phase, now: datetime) -> Patch:
        path = self.documents(files, config, phase)["verification"]
        values = {
            "status": "passed",
            "approved_by_person": str(now.date()),
            "plans_verified": str(phase.counts[0]),
        }
        text = task_results.stamped(
            read_text(files, path) or f"# Phase {phase.id} verification\n", values
        )
        texts = task_results.completion(
            files, self.place.root, self.load(files, config), phase, now
        )
        return Patch({path: encode(text) for path, text in {**texts, path: text}.items()})

    def current_milestone(self, files: Files) -> tuple[str, str]:
        return milestones.current_milestone(files, self.place.root)

    def archive_milestone(
        self, files: Files, phases: Sequence[Phase], version: str, name: str, today: date
    ) -> Patch:
        return milestones.archive(files, self.place.root, phases, version, name, today)

    def audit(self, files: Files, project: Project, current: Phase | None) -> Patch:
        from gsd_git.planning.dotplanning.tracking import audit

        return audit(files, self.state_paths(files, []), project, current)

    def dead_locks(self, checkout: Path) -> list[Path]:
        return dead_locks(checkout / self.place.root)

    def set_ticket(self, files: Files, config: Config, phase: Phase, ticket: str) -> Patch:
        from gsd_git.planning.dotplanning.ticket_patch import set_ticket

        return set_ticket(files, self.place.root, config, phase, ticket)

    def skeleton(self, files: Files, today: date) -> Patch:
        from gsd_git.planning.dotplanning.skeleton import skeleton

        return skeleton(files, self.place, today)

    def set_config(self, files: Files, key: str, value: object) -> Patch:
        root = self.place.root
        path = find(files, root, "config.json") or join(root, "config.json")
        before = read_text(files, path) or ""
        after = config_file.with_value(before, path, key, value)
        return Patch({} if after == before else {path: encode(after)})

    def add_phase(
        self, files: Files, config: Config, name: str, goal: str | None, after: Phase | None
    ) -> tuple[str, Patch]:
        from gsd_git.planning.dotplanning.phase_edits import add_phase

        loader = Loader(files, self.place, config)
        taken = [phase.id for phase in (*loader.load().phases, *loader.archived_phases())]
        return add_phase(files, self.place.root, config, taken, name, goal, after)

    def remove_phase(self, files: Files, phase: Phase) -> Patch:
        from gsd_git.planning.dotplanning.phase_edits import remove_phase

        return remove_phase(files, self.place.root, phase)

    def state_lock(self, checkout: Path) -> AbstractContextManager[None]:
        return upstream_locks(checkout / self.place.root)
