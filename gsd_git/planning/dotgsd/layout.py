"""The `.gsd/` layout, as the rest of the product sees it."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from gsd_git.config import Config, Layer, load_config
from gsd_git.errors import InputError
from gsd_git.model import Milestone, Phase, Plan, Progress, Project, Requirement, Unit
from gsd_git.patterns import regex
from gsd_git.planning import json_file, queue_order, reviews
from gsd_git.planning.derivation import Occasion
from gsd_git.planning.dotgsd import documents, edits, paths, preferences, tasks
from gsd_git.planning.dotgsd.locks import running_upstream
from gsd_git.planning.dotgsd.paths import Folder
from gsd_git.planning.dotgsd.project import Loader, matching
from gsd_git.planning.dotgsd.tracking import Tracker, bare_summary, new_state
from gsd_git.planning.files import (
    DiskFiles,
    EditedFiles,
    Files,
    encode,
    find,
    join,
    path_of,
    read_text,
)
from gsd_git.planning.layout import Brief, Database, Patch, PhaseChange, PlanningRoot, Shipped
from gsd_git.planning.markdown.stamps import stamped
from gsd_git.planning.parsed import Parsed
from gsd_git.storage import digest
from gsd_git.wording import listing

if TYPE_CHECKING:
    from gsd_git.planning.namesakes import Clash, Namesake

SCRATCH = (
    *("gsd.db*", "auto.lock", "metrics.json", "completed-units*.json", "state-manifest.json"),
    *("event-log.jsonl", "doctor-history.jsonl", "DISCUSSION-MANIFEST.json"),
    *("activity", "audit", "forensics", "runtime", "worktrees", "parallel", "journal"),
)
_NO_NUMBERS = (
    "slices are not renumbered, since their numbers do not order them",
    "Use `git gsd phase move --after`.",
)
_IS_SCRATCH = regex("|".join(re.escape(name).replace(r"\*", ".*") for name in SCRATCH))


@dataclass
class DotGsd:
    planning: PlanningRoot
    _parsed: Parsed = field(default_factory=Parsed, init=False, compare=False)

    def config_layers(self, files: Files) -> list[Layer]:
        root, found = self.planning.root, []
        home = DiskFiles(Path.home())
        if path := find(home, ".gsd", preferences.NAME):
            found += preferences.layers(read_text(home, path) or "", f"~/{path}")
        if path := find(files, root, json_file.TEAM):
            found.append(Layer(path, json_file.parse(read_text(files, path) or "", path)))
        if path := find(files, root, preferences.NAME):
            found += preferences.layers(read_text(files, path) or "", path)
        return found

    def load(self, files: Files, config: Config) -> Project:
        return Loader(files, self.planning, config, self._parsed).load()

    def _tracker(self, files: Files, config: Config) -> tuple[Project, Tracker]:
        project = self.load(files, config)
        return project, Tracker(files, self.planning.root, project)

    def _milestone(self, files: Files, phase: Phase | None) -> Folder:
        """The phase's, or else the active one, or else the one that would come next."""
        active = None if phase else self.load(files, Config()).active
        id = phase.milestone if phase else active and active.id
        root = self.planning.root
        return paths.milestone_folder(files, root, id) if id else paths.next_milestone(files, root)

    def _matching(self, name: str, project: Project, ids: list[str]) -> list[str]:
        """Without its milestone, a name means the active one's."""
        found = matching(ids, f"S{name}" if name.isdigit() else name)
        active = f"{project.active.id}/" if project.active else ""
        return [id for id in found if id.startswith(active)] or found

    def _only(self, kind: str, name: str, project: Project, ids: list[str]) -> str:
        found = self._matching(name, project, ids)
        if len(found) > 1:
            raise InputError(f"{kind} {name} is ambiguous: {listing(found)}")
        if not found:
            raise InputError(f"there is no {kind} {name}", "`git gsd status` lists them.")
        return found[0]

    def find_phase(self, project: Project, name: str) -> Phase:
        phases = {phase.id: phase for phase in project.phases}
        return phases[self._only("slice", name, project, list(phases))]

    def find_plan(self, project: Project, name: str) -> Plan:
        plans = {plan.id: plan for plan in project.plans}
        return plans[self._only("task", name, project, list(plans))]

    def look_up(self, project: Project, name: str) -> Sequence[Plan | Phase] | None:
        named: dict[str, Sequence[Plan | Phase]] = {
            each.id: [phase for phase in project.phases if phase.milestone == each.id]
            or [Phase(each.id, each.name, closed_in_roadmap=each.status == "complete")]
            for each in project.milestones
        }
        named |= {phase.id: [phase] for phase in project.phases}
        named |= {plan.id: [plan] for plan in project.plans}
        if found := self._matching(name, project, list(named)):
            return named[found[0]] if len(found) == 1 else None
        # An earlier milestone may have been archived.
        numbers = [paths.number(each.id) for each in project.milestones]
        wanted = paths.number(name) if re.match(r"(?i)M\d", name) else 0
        return [] if wanted not in numbers and 0 < wanted < max(numbers, default=0) else None

    def ticketless_paths(self, files: Files, project: Project, plans: Collection[Plan]) -> set[str]:
        return set()  # Progress decides which milestone a short name is in.

    def brief(self, files: Files, plan: Plan) -> Brief:
        folder = paths.slice_folder(files, self.planning.root, plan.phase)
        assert folder.parent
        text, commands = tasks.task_text(files, plan, folder.find("PLAN"))
        reading = [find(files, self.planning.root, "PROJECT.md"), folder.parent.find("CONTEXT")]
        reading += map(folder.find, ("PLAN", "CONTEXT", "RESEARCH", "REPLAN", "UI-SPEC"))
        return Brief(text, [path for path in reading if path and path != plan.path], commands)

    def is_scratch(self, path: str) -> bool:
        return bool(
            _IS_SCRATCH.fullmatch(path.removeprefix(f"{self.planning.root}/").partition("/")[0])
        )

    def rival(self, checkout: Path) -> str | None:
        return running_upstream(checkout / self.planning.root)

    def database(self, checkout: Path, config: Config) -> Database | None:
        root = self.planning.root
        if not (checkout / root / "gsd.db").exists():
            return None
        from gsd_git.planning.dotgsd.adoption import Adopter
        from gsd_git.planning.dotgsd.database import NAME, read_tables

        tables = read_tables(checkout / root)
        return Database(
            join(root, NAME),
            digest(json.dumps(tables, sort_keys=True)),
            lambda: Adopter(DiskFiles(checkout), self.planning, config).patch(tables),
        )

    def state_paths(self, files: Files, plans: Sequence[Plan | Unit]) -> list[str]:
        root = self.planning.root
        found = [find(files, root, name) for name in ("STATE.md", "REQUIREMENTS.md")]
        slices: dict[str, list[str]] = {}
        for phase in dict.fromkeys(plan.phase for plan in plans if plan.phase):
            milestone, _, id = phase.partition("/")
            slices.setdefault(milestone, []).append(id)
        for milestone, ids in slices.items():
            folder = paths.milestone_folder(files, root, milestone)
            found += [*(folder.slice(id).find("PLAN") for id in ids), *paths.roadmaps(folder)]
        if not plans:
            found += paths.roadmaps(self._milestone(files, None))
        return list(dict.fromkeys(filter(None, found)))

    def record_landing(
        self, files: Files, config: Config, landed: Sequence[Unit], now: datetime
    ) -> Patch:
        done = [unit.plan for unit in landed if unit.plan]
        edited = EditedFiles(files)
        project, tracker = self._tracker(files, config)
        for phase in project.phases_of(done):
            tracker.keep_earlier_ticks(phase, done)
        if tracker.texts:
            edited.update(tracker.patch().files)
            project, tracker = self._tracker(edited, config)
        touched = {unit.phase for unit in landed}
        phases = [phase for phase in project.phases if phase.id in touched]
        doubted = [
            phase
            for phase in phases
            if reviews.is_in_doubt(edited, self.documents(edited, config, phase), phase)
        ]
        # Work in a slice that a person has reopened also reopens its milestone.
        reopened = [
            phase
            for phase in project.phases_of(done)
            if not (phase.closed_in_roadmap or phase.in_milestone or phase.backlog)
        ]
        for phase in doubted + reopened:
            self._reopen(edited, config, tracker, phase, ())
        patch = Patch(edited.written | tracker.patch().files)
        patch = self._with_state(files, config, patch, Occasion(now, list(touched)))
        for milestone in project.milestones:
            if milestone.status == "complete" and self._summary_is_among(
                files, milestone.id, landed
            ):
                patch = patch.then(self._closed(patch.applied_to(files), config, milestone, now))
        return patch

    def _summary_is_among(self, files: Files, id: str, units: Sequence[Unit]) -> bool:
        outputs = [unit.output for unit in units if not unit.phase]
        root = self.planning.root
        return bool(outputs) and paths.milestone_folder(files, root, id).at("SUMMARY") in outputs

    def _closed(self, files: Files, config: Config, milestone: Milestone, now: datetime) -> Patch:
        from gsd_git.planning import closing, project_file

        project = self.load(files, config)
        phases = [phase for phase in project.phases if phase.milestone == milestone.id]
        items = [item for phase in phases for item in phase.open]
        record = closing.gather(self, files, config, project, phases, items)
        return project_file.brought_up_to_date(
            files, self.planning, record, milestone.id, milestone.name, now.date()
        )

    def record_reopening(
        self, files: Files, config: Config, undone: Sequence[Plan], now: datetime
    ) -> Patch:
        project, tracker = self._tracker(files, config)
        phases = project.phases_of(undone)
        for phase in phases:
            tracker.tick_tasks(phase, untick=undone)
            self._reopen(files, config, tracker, phase, ["verification"])
            tracker.texts |= reviews.outdated_audits(files, self.documents(files, config, phase))
        occasion = Occasion(now, [phase.id for phase in phases])
        return self._with_state(files, config, tracker.patch(), occasion)

    def _reopen(
        self, files: Files, config: Config, tracker: Tracker, phase: Phase, more: Sequence[str]
    ) -> None:
        from gsd_git.planning import project_file

        named = self.documents(files, config, phase)
        kinds = ("slice_summary", "milestone_validation", "milestone_summary", *more)
        # A slice that is one plan has that plan's summary as its own.
        own = (
            named[kind] for kind in kinds if all(named[kind] != p.summary_path for p in phase.plans)
        )
        tracker.texts |= reviews.staled(files, own)
        tracker.texts |= project_file.reopened(files, self.planning, phase.milestone or "")
        tracker.tick_slices([phase], False)

    def _with_state(self, files: Files, config: Config, patch: Patch, occasion: Occasion) -> Patch:
        edited = EditedFiles(files, patch.files)
        return patch.then(self.update_state(edited, self.load(edited, config), occasion))

    def update_state(
        self, files: Files, project: Project, occasion: Occasion | None = None
    ) -> Patch:
        return Tracker(files, self.planning.root, project).update(occasion)

    def dead_locks(self, checkout: Path) -> list[Path]:
        return []  # GSD 2 clears its own.

    def documents(self, files: Files, config: Config, phase: Phase | None) -> dict[str, str]:
        return documents.documents(self.planning.root, self._milestone(files, phase), phase)

    def phase_brief(self, files: Files, phase: Phase) -> str:
        return documents.slice_brief(files, self.planning.root, phase)

    def phase_titles(self, files: Files, phases: Sequence[Phase]) -> list[str]:
        return [phase.name for phase in phases]

    def shipped(self, files: Files, config: Config, project: Project) -> list[Shipped]:
        from gsd_git.planning.dotgsd.shipped import shipped

        return shipped(files, self.planning.root, project, lambda each: self.load(each, config))

    def requirements(self, files: Files) -> list[Requirement]:
        return documents.requirements(files, self.planning.root)

    def taken_ids(self, files: Files, config: Config) -> list[str]:
        return list(edits.taken_ids(files, self.planning.root))

    def next_phase_number(self, files: Files, config: Config, taken: Sequence[str] = ()) -> int:
        return 1  # Each milestone counts its slices afresh.

    def plan_flaws(self, files: Files, project: Project, phase: Phase) -> list[str]:
        return list(documents.plan_flaws(files, self.planning.root, project, phase))

    def roadmap_flaws(self, files: Files, project: Project, before: Project) -> list[str]:
        return list(documents.roadmap_flaws(files, self.planning.root, project, before))

    def approve(self, files: Files, config: Config, phase: Phase, now: datetime) -> Patch:
        path = self.documents(files, config, phase)["verification"]
        patch = Patch.of(files, reviews.approval(files, path, phase, now))
        return self._with_state(files, config, patch, Occasion(now, [phase.id]))

    def record_uat(
        self, files: Files, config: Config, phase: Phase, now: datetime, *, reopen: bool
    ) -> Patch:
        _, tracker = self._tracker(files, config)
        if reopen:
            self._reopen(files, config, tracker, phase, ())
        return self._with_state(files, config, tracker.patch(), Occasion(now, [phase.id]))

    def skip(
        self,
        files: Files,
        config: Config,
        plans: Sequence[Plan],
        phase: Phase | None,
        now: datetime,
    ) -> Patch:
        project, tracker = self._tracker(files, config)
        for each in project.phases_of(plans):
            tracker.keep_earlier_ticks(each, ())
            tracker.tick_tasks(each, tick=plans)
        for plan in plans:
            text = read_text(files, plan.summary_path)
            bare = bare_summary(plan, f"Skipped by a person on {now.date()}.", Progress.SKIPPED)
            tracker.texts[plan.summary_path] = (
                stamped(text, {"status": "skipped"}) if text else bare
            )
        if phase:
            tracker.tick_slices([phase], True)
        return self._with_state(files, config, tracker.patch(), Occasion(now))

    def current_milestone(self, files: Files) -> tuple[str, str]:
        active = self.load(files, Config()).active
        return (active.id, active.name) if active else (self._milestone(files, None).id, "")

    def milestones(self, files: Files, project: Project) -> Sequence[Milestone]:
        return project.milestones

    def add_milestone(
        self, files: Files, project: Project, brief: str, taken: Sequence[str] = ()
    ) -> tuple[str, Patch]:
        folder = paths.next_milestone(files, self.planning.root, taken)
        return folder.id, Patch({folder.at("CONTEXT"): encode(brief)})

    def _marker(self, files: Files, milestone: Milestone) -> str:
        return paths.milestone_folder(files, self.planning.root, milestone.id).at("PARKED")

    def park(self, files: Files, project: Project, milestone: Milestone, marker: str) -> Patch:
        return Patch({self._marker(files, milestone): encode(marker)})

    def unpark(self, files: Files, project: Project, milestone: Milestone) -> Patch:
        return Patch(moves={self._marker(files, milestone): None})

    def discard(self, files: Files, project: Project, milestone: Milestone) -> Patch:
        patch = Patch(moves={milestone.folder or "": None}, takes_out_text=True)
        if find(files, self.planning.root, "QUEUE-ORDER.json"):
            rest = [each.id for each in project.milestones if each != milestone]
            patch.files = queue_order.reordered(files, self.planning.root, rest).files
        return patch

    def archive_milestone(
        self,
        files: Files,
        phases: Sequence[Phase],
        version: str,
        name: str,
        today: date,
        record: Sequence[str] = (),
    ) -> Patch:
        folder = self._milestone(files, phases[0])
        patch = edits.milestone_summary(files, folder.at("SUMMARY"), folder.id, name, record)
        return self._with_state(files, Config(), patch, Occasion(datetime.now().astimezone()))

    def set_ticket(self, files: Files, config: Config, phase: Phase, ticket: str) -> Patch:
        return edits.set_ticket(self._milestone(files, phase), config, phase, ticket)

    def skeleton(self, files: Files, today: date) -> Patch:
        root, texts = self.planning.root, {}
        if not files.names(root):
            texts[join(root, ".gitignore")] = "".join(f"/{name}\n" for name in SCRATCH)
        # Where upstream has its database, it writes STATE.md from that.
        if not find(files, root, "STATE.md") and not find(files, root, "gsd.db"):
            project = self.load(files, load_config(self.config_layers(files), {}))
            texts[join(root, "STATE.md")] = new_state(project)
        return Patch.of(files, texts)

    def first_config(self, files: Files, values: Mapping[str, object]) -> Patch:
        root = self.planning.root
        text = {join(root, preferences.NAME): preferences.render(values)}
        return Patch.of(files, {} if find(files, root, preferences.NAME) else text)

    def set_config(self, files: Files, key: str, value: object) -> Patch:
        root = self.planning.root
        path = path_of(files, root, preferences.NAME)
        return Patch.of(
            files, {path: preferences.with_value(read_text(files, path) or "", path, key, value)}
        )

    def add_phase(
        self,
        files: Files,
        config: Config,
        name: str,
        goal: str | None,
        after: Phase | None,
        taken: Sequence[str] = (),
    ) -> tuple[str, Patch]:
        if after and not after.in_milestone and not after.backlog:
            raise InputError(f"{after.milestone} is complete", "Use `git gsd phase add`.")
        return edits.add_slice(self._milestone(files, after), name, goal, after, taken)

    def remove_phase(self, files: Files, config: Config, phase: Phase) -> Patch:
        return edits.remove_slice(self._milestone(files, phase), phase)

    def edit_phase(self, files: Files, config: Config, phase: Phase, change: PhaseChange) -> Patch:
        return edits.edit_slice(self._milestone(files, phase), phase, change)

    def move_phase(
        self, files: Files, config: Config, phase: Phase, to: str | None, after: Phase | None
    ) -> tuple[str, Patch]:
        return phase.id, edits.move_slice(self._milestone(files, phase), phase, to, after)

    def renumber_phase(self, files: Files, config: Config, phase: Phase, number: str) -> Patch:
        raise InputError(*_NO_NUMBERS)

    def clashes(self, files: Files, config: Config) -> Sequence["Clash"]:
        from gsd_git.planning.dotgsd import parting

        parent = paths.milestones_folder(files, self.planning.root)
        return [c for each in paths.milestone_folders(files, parent) for c in parting.clashes(each)]

    def part_phase(
        self, files: Files, config: Config, clash: "Clash", phase: "Namesake", number: str
    ) -> Patch:
        from gsd_git.planning.dotgsd import parting

        milestone = paths.milestone_folder(files, self.planning.root, phase.id.partition("/")[0])
        return parting.part(milestone, clash, phase, number)

    def close_gaps(
        self, files: Files, config: Config, begun: Collection[str]
    ) -> tuple[dict[str, str], Patch]:
        raise InputError(*_NO_NUMBERS)

    def state_lock(self, checkout: Path) -> AbstractContextManager[None]:
        return nullcontext()  # GSD 2 locks for a whole run, which `rival` finds.
