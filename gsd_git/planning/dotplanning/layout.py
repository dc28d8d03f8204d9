"""The `.planning/` layout, as the rest of the product sees it.

What changes files is imported where it is used, so that commands that only read start sooner.
"""

from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from gsd_git.config import Config, Layer
from gsd_git.errors import InputError
from gsd_git.model import Milestone, Phase, Plan, Project, Requirement, Unit
from gsd_git.planning import json_file
from gsd_git.planning.dotplanning import milestone_queue, names, plans
from gsd_git.planning.dotplanning.dependencies import Index
from gsd_git.planning.dotplanning.locks import dead_locks, upstream_locks
from gsd_git.planning.dotplanning.project import Loader
from gsd_git.planning.dotplanning.roadmap import shared_roadmap
from gsd_git.planning.files import Files, encode, find, join, path_of, read_text
from gsd_git.planning.layout import Brief, Database, Patch, PhaseChange, PlanningRoot, Shipped
from gsd_git.planning.markdown.document import BOM
from gsd_git.planning.parsed import Parsed
from gsd_git.wording import listing

if TYPE_CHECKING:
    from gsd_git.planning.derivation import Occasion
    from gsd_git.planning.dotplanning.phase_edits import PhaseEdits
    from gsd_git.planning.dotplanning.recorder import Recorder
    from gsd_git.planning.namesakes import Clash, Namesake


@dataclass(eq=False, repr=False)
class DotPlanning:
    """The `Layout` of one `.planning/` tree."""

    planning: PlanningRoot
    _parsed: Parsed = field(default_factory=Parsed, init=False)

    def config_layers(self, files: Files) -> list[Layer]:
        home, root = self.planning.home, self.planning.root
        wanted = dict.fromkeys(
            ((home, json_file.TEAM), (home, "config.json"), (root, "config.json"))
        )
        paths = filter(None, (find(files, *planning) for planning in wanted))
        return [Layer(path, json_file.parse(read_text(files, path) or "", path)) for path in paths]

    def load(self, files: Files, config: Config) -> Project:
        return Loader(files, self.planning, config, self._parsed).load()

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

    def look_up(self, project: Project, name: str) -> Sequence[Plan | Phase] | None:
        live, past = Index(project.phases), Index(project.history)
        if found := live.plans(name) or live.phases(name):
            return found
        return [] if past.plans(name) or past.phases(name) else None

    def ticketless_paths(self, files: Files, project: Project, plans: Collection[Plan]) -> set[str]:
        root = self.planning.root
        paths = {path for plan in project.plans for path in (plan.path, plan.summary_path)}
        text = (files.read(path_of(files, root, "ROADMAP.md")) or b"").decode(errors="replace")
        # The state says only which of the roadmap's milestones is active.
        if not shared_roadmap(text, milestone_queue.stated_version(files, root)).milestones:
            paths.add(path_of(files, root, "STATE.md"))
        return paths - {plan.path for plan in plans}

    def brief(self, files: Files, plan: Plan) -> Brief:
        from gsd_git.planning.markdown import plan_text, verify

        text = (read_text(files, plan.path) or "").removeprefix(BOM).replace("\r\n", "\n")
        folder = plan.path.rpartition("/")[0].removesuffix("/plans")
        reading = [find(files, self.planning.home, "PROJECT.md")] + [
            join(folder, path)
            for kind in ("CONTEXT", "RESEARCH", "PATTERNS", "UI-SPEC")
            for path in plans.phase_files(files, folder)
            if names.stem(path, kind) is not None
        ]
        # That block points at upstream's workflow, which has the agent edit STATE.md.
        text = plan_text.without(text, "execution_context")
        return Brief(text, list(filter(None, reading)), verify.verify_commands(text))

    def is_scratch(self, path: str) -> bool:
        return False

    def rival(self, checkout: Path) -> str | None:
        return None  # Upstream takes its locks only briefly, and `state_lock` waits for them.

    def database(self, checkout: Path, config: Config) -> Database | None:
        return None

    def state_paths(self, files: Files, plans: Sequence[Plan | Unit]) -> list[str]:
        wanted = ["STATE.md", "ROADMAP.md"]
        if any(plan.requirements for plan in plans):
            wanted.append("REQUIREMENTS.md")
        return [path for name in wanted if (path := find(files, self.planning.root, name))]

    def update_state(
        self, files: Files, project: Project, occasion: "Occasion | None" = None
    ) -> Patch:
        from gsd_git.planning.dotplanning import tracking

        return tracking.update(files, self.planning.root, project, occasion)

    def _recorder(self, files: Files, config: Config) -> "Recorder":
        from gsd_git.planning.dotplanning.recorder import Recorder

        return Recorder(self, files, config)

    def record_landing(
        self, files: Files, config: Config, landed: Sequence[Unit], now: datetime
    ) -> Patch:
        return self._recorder(files, config).landed(landed, now)

    def record_reopening(
        self, files: Files, config: Config, undone: Sequence[Plan], now: datetime
    ) -> Patch:
        return self._recorder(files, config).undone(undone, now)

    def documents(self, files: Files, config: Config, phase: Phase | None) -> dict[str, str]:
        from gsd_git.planning.dotplanning import documents

        return documents.documents(files, self.planning, config, phase)

    def phase_brief(self, files: Files, phase: Phase) -> str:
        from gsd_git.planning.dotplanning import documents

        return documents.phase_brief(files, self.planning.root, phase)

    def phase_titles(self, files: Files, phases: Sequence[Phase]) -> list[str]:
        from gsd_git.planning.dotplanning import documents

        return list(map(documents.roadmap_to_read(files, self.planning.root).title_of, phases))

    def shipped(self, files: Files, config: Config, project: Project) -> list[Shipped]:
        from gsd_git.planning.dotplanning.shipped import shipped

        return shipped(files, self.planning.root, project, lambda each: self.load(each, config))

    def requirements(self, files: Files) -> list[Requirement]:
        from gsd_git.planning.dotplanning import documents

        return documents.requirements(files, self.planning.root)

    def taken_ids(self, files: Files, config: Config) -> list[str]:
        from gsd_git.planning.dotplanning import queue_edits

        loader = Loader(files, self.planning, config, self._parsed)
        phases = (*loader.load().phases, *loader.archived_phases())
        root = self.planning.root
        # A workstream has numbers of its own.
        own = [phase.id for phase in phases if (phase.folder or f"{root}/").startswith(f"{root}/")]
        return [*own, *queue_edits.phase_ids(files, root)]

    def next_phase_number(self, files: Files, config: Config, taken: Sequence[str] = ()) -> int:
        from gsd_git.planning.dotplanning import documents

        return documents.next_number([*self.taken_ids(files, config), *taken])

    def plan_flaws(self, files: Files, project: Project, phase: Phase) -> list[str]:
        from gsd_git.planning.dotplanning import documents

        return list(documents.plan_flaws(files, self.planning.root, project, phase))

    def roadmap_flaws(self, files: Files, project: Project, before: Project) -> list[str]:
        from gsd_git.planning.dotplanning import documents

        return list(documents.roadmap_flaws(files, self.planning.root, project))

    def approve(self, files: Files, config: Config, phase: Phase, now: datetime) -> Patch:
        return self._recorder(files, config).approved(phase, now)

    def record_uat(
        self, files: Files, config: Config, phase: Phase, now: datetime, *, reopen: bool
    ) -> Patch:
        return self._recorder(files, config).tried(phase, now, reopen=reopen)

    def skip(
        self,
        files: Files,
        config: Config,
        plans: Sequence[Plan],
        phase: Phase | None,
        now: datetime,
    ) -> Patch:
        return self._recorder(files, config).skipped(plans, phase, now)

    def milestones(self, files: Files, project: Project) -> Sequence[Milestone]:
        return milestone_queue.milestones(files, self.planning, project)

    def add_milestone(
        self, files: Files, project: Project, brief: str, taken: Sequence[str] = ()
    ) -> tuple[str, Patch]:
        from gsd_git.planning.dotplanning import queue_edits

        return queue_edits.add(files, self.planning, project, brief)

    def park(self, files: Files, project: Project, milestone: Milestone, marker: str) -> Patch:
        from gsd_git.planning.dotplanning import queue_edits

        return queue_edits.park(files, self.planning, project, milestone, marker)

    def unpark(self, files: Files, project: Project, milestone: Milestone) -> Patch:
        from gsd_git.planning.dotplanning import queue_edits

        return queue_edits.unpark(files, self.planning, project, milestone)

    def discard(self, files: Files, project: Project, milestone: Milestone) -> Patch:
        from gsd_git.planning.dotplanning import queue_edits

        return queue_edits.discard(files, self.planning, project, milestone)

    def current_milestone(self, files: Files) -> tuple[str, str]:
        return milestone_queue.current_milestone(files, self.planning.root)

    def archive_milestone(
        self,
        files: Files,
        phases: Sequence[Phase],
        version: str,
        name: str,
        today: date,
        record: Sequence[str] = (),
    ) -> Patch:
        from gsd_git.planning.derivation import Occasion
        from gsd_git.planning.dotplanning import milestones, queue_edits

        patch = milestones.archive(files, self.planning.root, phases, version, name, today, record)
        after = patch.applied_to(files)
        project = self.load(after, Config())
        if not milestone_queue.own_phases(project):
            return queue_edits.with_next_started(files, self.planning.root, patch)
        # The roadmap's next milestone is active now.
        state = find(files, self.planning.root, "STATE.md")
        occasion = Occasion(datetime.now().astimezone())
        derived = self.update_state(after, project, occasion).files
        patch.files |= {path: content for path, content in derived.items() if path == state}
        return patch

    def dead_locks(self, checkout: Path) -> list[Path]:
        return dead_locks(checkout / self.planning.root)

    def set_ticket(self, files: Files, config: Config, phase: Phase, ticket: str) -> Patch:
        from gsd_git.planning.dotplanning.ticket_patch import set_ticket

        return set_ticket(files, self.planning.root, config, phase, ticket)

    def skeleton(self, files: Files, today: date) -> Patch:
        from gsd_git.planning.dotplanning.skeleton import skeleton

        return skeleton(files, self.planning, today)

    def first_config(self, files: Files, values: Mapping[str, object]) -> Patch:
        home = self.planning.home
        content = {join(home, "config.json"): encode(json_file.render(values))}
        return Patch({} if find(files, home, "config.json") else content)

    def set_config(self, files: Files, key: str, value: object) -> Patch:
        root = self.planning.root
        path = path_of(files, root, "config.json")
        before = read_text(files, path) or ""
        after = json_file.with_value(before, path, key, value)
        return Patch({} if after == before else {path: encode(after)})

    def _edits(self, files: Files, config: Config, taken: Sequence[str] = ()) -> "PhaseEdits":
        from gsd_git.planning.dotplanning.phase_edits import PhaseEdits

        project, taken = self.load(files, config), [*self.taken_ids(files, config), *taken]
        return PhaseEdits(files, self.planning.root, config, project, taken)

    def add_phase(
        self,
        files: Files,
        config: Config,
        name: str,
        goal: str | None,
        after: Phase | None,
        taken: Sequence[str] = (),
    ) -> tuple[str, Patch]:
        return self._edits(files, config, taken).add(name, goal, after)

    def remove_phase(self, files: Files, config: Config, phase: Phase) -> Patch:
        return self._edits(files, config).remove(phase)

    def edit_phase(self, files: Files, config: Config, phase: Phase, change: PhaseChange) -> Patch:
        return self._edits(files, config).edit(phase, change)

    def move_phase(
        self, files: Files, config: Config, phase: Phase, to: str | None, after: Phase | None
    ) -> tuple[str, Patch]:
        return self._edits(files, config).move(phase, to, after)

    def renumber_phase(self, files: Files, config: Config, phase: Phase, number: str) -> Patch:
        return self._edits(files, config).renumber(phase, number)

    def clashes(self, files: Files, config: Config) -> Sequence["Clash"]:
        from gsd_git.planning.dotplanning import documents, parting

        roadmap = documents.roadmap_of(files, self.planning.root)
        free = self.next_phase_number(files, config)
        return list(parting.clashes(roadmap, self.load(files, config), free))

    def part_phase(
        self, files: Files, config: Config, clash: "Clash", phase: "Namesake", number: str
    ) -> Patch:
        return self._edits(files, config).part(clash, phase, number)

    def close_gaps(
        self, files: Files, config: Config, begun: Collection[str]
    ) -> tuple[dict[str, str], Patch]:
        return self._edits(files, config).close_gaps(begun)

    def state_lock(self, checkout: Path) -> AbstractContextManager[None]:
        return upstream_locks(checkout / self.planning.root)
