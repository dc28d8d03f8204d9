"""Loading a `.gsd/` tree. One milestone is active, and the others wait or are complete."""

import re
from collections.abc import Iterator
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from gsd_git.config import Config
from gsd_git.errors import InputError
from gsd_git.model import Milestone, Phase, Plan, Progress, Project
from gsd_git.planning.dotgsd import paths
from gsd_git.planning.dotgsd.paths import Folder, key
from gsd_git.planning.dotgsd.roadmap import Roadmap, Slice
from gsd_git.planning.dotgsd.tasks import load_tasks, task_files
from gsd_git.planning.files import Files, read_text
from gsd_git.planning.layout import PlanningRoot
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter
from gsd_git.planning.queue_order import in_order, title_of
from gsd_git.planning.reviews import with_reviews
from gsd_git.planning.summaries import read_summary
from gsd_git.planning.tickets import ticket_in
from gsd_git.wording import one_line


class Loader:
    def __init__(self, files: Files, planning: PlanningRoot, config: Config) -> None:
        self._files = files
        self._planning = planning
        self._config = config
        self._problems: list[str] = []
        # Tasks that state their own dependencies, by path.
        self._placed: set[str] = set()

    def load(self) -> Project:
        parent = paths.milestones_folder(self._files, self._planning.root)
        folders = {folder.id: folder for folder in paths.milestone_folders(self._files, parent)}
        try:
            folders = {
                id: folders[id] for id in in_order(self._files, self._planning.root, folders)
            }
        except InputError as error:
            self._problems.append(error.message)
        slices = {id: list(self._slices(folder)) for id, folder in folders.items()}
        milestones = self._milestones(folders, slices)
        phases = [
            replace(
                phase,
                in_milestone=milestone.status == "active",
                backlog=phase.backlog or milestone.status in ("queued", "parked"),
                on_hold=milestone.reason and f"{milestone.id} is {milestone.reason}",
            )
            for milestone in milestones
            for phase in slices[milestone.id]
        ]
        links = _Links(phases, milestones, self._placed)
        resolved = tuple(map(links.resolve, phases))
        problems = dict.fromkeys((*self._problems, *links.problems(resolved)))
        return Project(resolved, tuple(problems), tuple(milestones))

    def _text(self, path: str | None) -> str:
        try:
            return read_text(self._files, path) or ""
        except InputError as error:
            self._problems.append(error.message)
            return ""

    def _values(self, path: str | None, name: str) -> list[str]:
        try:
            return Frontmatter(Document(self._text(path)), path).texts(name) if path else []
        except InputError as error:
            self._problems.append(error.message)
            return []

    def _value(self, path: str | None, name: str) -> str:
        return one_line(" ".join(self._values(path, name)))

    def _stands(self, path: str | None) -> bool:
        """An undo marks a summary or a verdict as stale, and leaves it as a record."""
        return path is not None and self._value(path, "status") != "stale"

    def _milestones(
        self, folders: dict[str, Folder], slices: dict[str, list[Phase]]
    ) -> list[Milestone]:
        found: list[Milestone] = []
        later_has_work = False
        for id, folder in reversed(folders.items()):
            own = slices[id]
            is_reopened = any(phase.unfinished and not phase.closed_in_roadmap for phase in own)
            validation = self._validation(folder, len(own))
            is_settled = not folder.find("PARKED") and not (validation or "").startswith("needs")
            is_left_behind = (
                later_has_work and is_settled and {p.status for p in own} == {"complete"}
            )
            is_complete = (
                self._stands(folder.find("SUMMARY")) and not is_reopened
            ) or is_left_behind
            parked = None if is_complete else folder.find("PARKED")
            later_has_work |= not parked and any(phase.has_summaries for phase in own)
            titles = (
                title_of(self._text(p)) for p in (*paths.roadmaps(folder), folder.find("CONTEXT"))
            )
            reason = parked and ": ".join(filter(None, ("parked", self._value(parked, "reason"))))
            status = "complete" if is_complete else "parked" if parked else "queued"
            needs = tuple(self._values(folder.find("CONTEXT"), "depends_on"))
            found.append(
                Milestone(
                    id,
                    next(filter(None, titles), ""),
                    status,
                    folder.path,
                    reason,
                    validation,
                    needs,
                )
            )
        found.reverse()

        open_ids = {paths.number(m.id): m.id for m in found if m.status != "complete"}
        has_active = False
        for position, milestone in enumerate(found):
            numbers = (
                int(n)
                for need in milestone.depends_on
                for n in re.findall(r"(?i)\bM(\d{1,6})", need)
            )
            unmet = next((open_ids[n] for n in numbers if n in open_ids), None)
            if milestone.status == "queued" and unmet:
                found[position] = milestone._replace(reason=f"waiting for {unmet}")
            elif milestone.status == "queued" and not has_active:
                found[position], has_active = milestone._replace(status="active"), True
        return found

    def _validation(self, folder: Folder, slices: int) -> str | None:
        path = folder.find("VALIDATION")
        seen = self._value(path, "slices_validated")
        is_fresh = self._stands(path) and seen in ("", str(slices))
        return (self._value(path, "verdict").lower() or None) if is_fresh else None

    def _slices(self, milestone: Folder) -> Iterator[Phase]:
        path = next(iter(paths.roadmaps(milestone)), None)
        roadmap = Roadmap(self._text(path))
        self._problems += [f"{path} lists {id} twice" for id in roadmap.repeated]
        unlisted = (Slice(id) for id in milestone.slice_ids if key(id) not in roadmap.slices)
        ticket = ticket_in(self._value(milestone.find("CONTEXT"), self._config.ticket_field))
        previous: list[str] = []
        for entry in (*roadmap.slices.values(), *unlisted):
            phase = self._slice(milestone.slice(entry.id), milestone.id, roadmap.is_done(entry))
            # What a reassessment dropped from the roadmap before it began is no longer wanted.
            if roadmap.slices and key(entry.id) not in roadmap.slices and not phase.plans:
                continue
            depends = roadmap.depends(entry)
            yield replace(
                phase,
                name=self._title(milestone.slice(entry.id), entry),
                backlog=roadmap.is_deferred(entry),
                depends_on=tuple(previous if depends is None else depends),
                ticket=phase.ticket or roadmap.ticket(entry) or ticket,
            )
            previous = [entry.id]

    def _title(self, folder: Folder, entry: Slice) -> str:
        """Upstream sometimes writes a slice's id where its title was. Its plan still has that."""
        if entry.title not in ("", entry.id):
            return entry.title
        heading = re.search(r"(?m)^# S\w+: (.+)", self._text(folder.find("PLAN")))
        return one_line(heading[1]) if heading else entry.title

    def _slice(self, folder: Folder, milestone: str, is_ticked: bool) -> Phase:
        id, config = f"{milestone}/{folder.id}", self._config
        try:
            loaded = load_tasks(folder, id, self._planning.project_dir, config)
        except InputError as error:
            unread = Plan(
                f"{id}/T01", id, folder.at("PLAN"), folder.at("SUMMARY"), errors=(error.message,)
            )
            loaded = [(unread, False)]
        self._placed.update(plan.path for plan, is_placed in loaded if is_placed)
        plans = tuple(plan for plan, _ in loaded)
        is_summarised = self._stands(folder.find("SUMMARY")) and all(p.finished for p in plans)
        has_work = is_summarised or any(plan.progress is Progress.DONE for plan in plans)
        phase = Phase(
            id,
            "",
            folder.path,
            plans,
            has_summaries=has_work or bool(task_files(folder, "SUMMARY")),
            closed_in_roadmap=is_ticked or is_summarised,
            ticket=ticket_in(self._value(folder.find("CONTEXT"), config.ticket_field)),
            milestone=milestone,
            lacks_summary=not is_summarised,
        )
        phase = with_reviews(phase, lambda kind, name: self._value(folder.find(kind), name))
        if not phase.unfinished or not (blocker := self._blocker(folder, plans)):
            return phase
        why = f"{blocker} found a blocker, so the slice needs replanning: `git gsd next`"
        waiting = (plan if plan.finished else replace(plan, waits_because=why) for plan in plans)
        return replace(phase, blocker=blocker, plans=tuple(waiting))

    def _blocker(self, folder: Folder, plans: tuple[Plan, ...]) -> str | None:
        replan = folder.find("REPLAN")
        answered = self._value(replan, "replanned_after").split()
        # Upstream's replan names no task, and it replans a slice only once.
        for plan in () if replan and not answered else plans:
            if plan.progress is Progress.DONE and not plan.errors and plan.id not in answered:
                summary = read_summary(self._files, plan.summary_path)
                if summary and summary.found_blocker:
                    return plan.id
        return None


class _Links:
    """Turns dependencies, as they are written, into full ids."""

    def __init__(self, phases: list[Phase], milestones: list[Milestone], placed: set[str]) -> None:
        self._phases = {_short(phase.id): phase for phase in phases}
        self._plans = {_short(plan.id): plan for phase in phases for plan in phase.plans}
        self._milestones = {_short(milestone.id): milestone for milestone in milestones}
        self._placed = placed
        self._problems: list[str] = []

    def resolve(self, phase: Phase) -> Phase:
        needed, errors, on_hold = [], [], phase.on_hold
        for name in phase.depends_on or ():
            name = _short(name if name[0] in "Mm" else f"{phase.milestone}/{name}")
            milestone = self._milestones.get(name.partition("/")[0])
            if name in self._phases:
                needed.append(self._phases[name])
            elif milestone and "/" in name:
                errors.append(f"{phase.folder}: it depends on {name.upper()}, which is no slice")
            elif milestone and milestone.status != "complete" and milestone.id != phase.milestone:
                on_hold = on_hold or f"it waits for {milestone.id}"
        self._problems += errors if phase.status != "complete" else []
        unmet = [other for other in needed if not other.closed_in_roadmap]
        before = tuple(plan.id for other in unmet for plan in other.plans)
        unplanned = tuple(other.id for other in unmet if other.status == "unplanned")
        plans = []
        for plan in phase.plans:
            if plan.path in self._placed:
                plans.append(self._placed_task(plan))
            else:
                ids = plan.depends_on or before
                plans.append(
                    replace(
                        plan,
                        depends_on=ids,
                        unplanned_phases=unplanned,
                        errors=(*plan.errors, *errors),
                    )
                )
        ids = tuple(other.id for other in needed)
        return replace(phase, plans=tuple(plans), depends_on=ids, on_hold=on_hold)

    def _placed_task(self, plan: Plan) -> Plan:
        ids, unplanned, errors = [], [], list(plan.errors)
        for name in plan.depends_on:
            start = {"m": "", "s": plan.phase.partition("/")[0] + "/"}.get(
                name[:1].lower(), f"{plan.phase}/"
            )
            if found := self._plans.get(_short(start + name)):
                ids.append(found.id)
            elif phase := self._phases.get(_short(start + name)):
                ids += [] if phase.closed_in_roadmap else [other.id for other in phase.plans]
                unplanned += [phase.id] * (phase.status == "unplanned")
            else:
                errors.append(f"{plan.path}: depends_on names {name}, which is no task or slice")
        return replace(
            plan, depends_on=tuple(ids), unplanned_phases=tuple(unplanned), errors=tuple(errors)
        )

    def problems(self, phases: tuple[Phase, ...]) -> list[str]:
        graph = {
            phase.id: phase.depends_on or () for phase in phases if not phase.closed_in_roadmap
        }
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            self._problems.append(
                f"slices depend on each other: {' -> '.join(reversed(error.args[1]))}"
            )
        return self._problems


def _short(id: str) -> str:
    """Without the random part of a milestone's id, which dependencies often leave out."""
    return key(re.sub(r"^(\w+)-[\w-]*", r"\1", id))


def matching(ids: list[str], name: str) -> list[str]:
    """The ids that end in this name, which may use `-` for `/`."""
    wanted = _short(re.sub(r"(?i)[-_ ](?=[ST]\d+[a-z]?\b)", "/", name.strip().strip("/")))
    return [id for id in ids if f"/{_short(id)}".endswith(f"/{wanted}")]
