"""Loading a `.gsd/` tree. One milestone is active, and the others wait or are complete."""

import re
from collections.abc import Iterator
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from gsd_git.config import Config
from gsd_git.errors import InputError
from gsd_git.model import Milestone, OpenItem, Phase, Plan, Progress, Project
from gsd_git.planning.dotgsd import paths
from gsd_git.planning.dotgsd.dependencies import ID
from gsd_git.planning.dotgsd.paths import Folder, key
from gsd_git.planning.dotgsd.roadmap import Roadmap, Slice
from gsd_git.planning.dotgsd.tasks import SliceFiles, in_sequence, load_tasks
from gsd_git.planning.files import Files, read_text
from gsd_git.planning.layout import PlanningRoot
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter
from gsd_git.planning.parsed import Parsed
from gsd_git.planning.queue_order import in_order, title_of, why_parked
from gsd_git.planning.reviews import VERDICT_FILES, with_reviews
from gsd_git.planning.summaries import read_summary, why_not_closed
from gsd_git.planning.tickets import ticket_in
from gsd_git.planning.verdicts.milestone import read_validation
from gsd_git.planning.verdicts.phase import audited
from gsd_git.planning.verdicts.report import Report
from gsd_git.wording import one_line

_MILESTONES = r"(?i)none|nothing|M\d{1,6}(-[\w-]+)?(, ?M\d{1,6}(-[\w-]+)?)*"


class Loader:
    def __init__(
        self, files: Files, planning: PlanningRoot, config: Config, parsed: Parsed
    ) -> None:
        self._parsed = parsed
        self._files = files
        self._planning = planning
        self._config = config
        self._problems: list[str] = []
        self._open: list[OpenItem] = []
        # Tasks that state their own dependencies, by path.
        self._placed: set[str] = set()

    def load(self) -> Project:
        parent = paths.milestones_folder(self._files, self._planning.root)
        folders = {folder.id: folder for folder in paths.milestone_folders(self._files, parent)}
        try:
            ordered = in_order(self._files, self._planning.root, folders)
            folders = {id: folders[id] for id in ordered}
        except InputError as error:
            self._problems.append(error.message)
        slices = {id: list(self._slices(folder)) for id, folder in folders.items()}
        milestones = self._milestones(folders, slices)
        phases = [
            replace(
                phase,
                in_milestone=milestone.status == "active",
                backlog=phase.backlog or milestone.status in ("queued", "parked"),
                on_hold=f"{milestone.id} is {milestone.reason}" if milestone.reason else None,
                planned_for=milestone.id
                if milestone.status == "queued" and not phase.backlog
                else None,
            )
            for milestone in milestones
            for phase in slices[milestone.id]
        ]
        links = _Links(phases, milestones, self._placed)
        resolved = tuple(map(links.resolve, phases))
        problems = dict.fromkeys((*self._problems, *links.problems(resolved)))
        return Project(resolved, tuple(problems), tuple(milestones), tuple(self._open))

    def _text(self, path: str | None) -> str:
        try:
            return read_text(self._files, path) or ""
        except InputError as error:
            self._problems.append(error.message)
            return ""

    def _values(self, path: str | None, name: str) -> list[str]:
        if not path:
            return []
        try:
            return self._parsed.get(f"{name} in {path}", _in_front, self._files, path, name)
        except InputError as error:
            self._problems.append(error.message)
            return []

    def _value(self, path: str | None, name: str) -> str:
        return one_line(" ".join(self._values(path, name)))

    def _summary(self, folder: Folder, phase: str | None) -> tuple[bool, list[OpenItem]]:
        """Whether it has one that closes it, and what is wrong with one that does not."""
        path = folder.find("SUMMARY")
        flaw = self._parsed.get(path, why_not_closed, self._files, path) if path else ""
        # An undo marks a summary as stale, and leaves it as a record.
        if not path or (flaw and Report.at(self._files, path).status() == "stale"):
            return False, []
        item = OpenItem("verdict", phase, path, f"{folder.id}'s summary {flaw}", True)
        return not flaw, [item] if flaw else []

    def _milestones(
        self, folders: dict[str, Folder], slices: dict[str, list[Phase]]
    ) -> list[Milestone]:
        found: list[Milestone] = []
        begun: list[Milestone] = []
        for id, folder in reversed(folders.items()):
            # Only our loop verifies slices, and it builds independent milestones side by side.
            is_ours = any(phase.verification for phase in slices[id])
            has_moved_on = any(not (is_ours and _runs_beside(each, id)) for each in begun)
            milestone = self._milestone(folder, slices[id], has_moved_on)
            found.append(milestone)
            if milestone.status != "parked" and any(phase.has_summaries for phase in slices[id]):
                begun.append(milestone)
        return _with_one_active(found[::-1])

    def _milestone(self, folder: Folder, slices: list[Phase], has_moved_on: bool) -> Milestone:
        validation, items = self._verdicts(folder, slices)
        has_summary, flaws = self._summary(folder, None)
        parked = folder.find("PARKED")
        is_reopened = any(phase.unfinished and not phase.closed_in_roadmap for phase in slices)
        is_summarised = has_summary and not is_reopened
        # It needs no summary once its slices are complete and work has moved on.
        is_left_behind = (
            has_moved_on
            and not parked
            and not (validation or "").startswith("needs")
            and {phase.status for phase in slices} == {"complete"}
        )
        reason = None
        if is_summarised or is_left_behind:
            status = "complete"
        elif parked:
            status = "parked"
            reason = why_parked(self._value(parked, "reason"))
        else:
            status = "queued"
        # What a closed milestone left open is shown, but holds no later one up.
        self._open[:0] = [
            item._replace(is_blocking=item.is_blocking and status == "queued")
            for item in (*items, *flaws)
        ]
        needs = tuple(self._values(folder.find("CONTEXT"), "depends_on"))
        name, is_stated = self._milestone_title(folder), self._states_dependencies(folder, needs)
        return Milestone(folder.id, name, status, folder.path, reason, validation, needs, is_stated)

    def _states_dependencies(self, folder: Folder, needs: tuple[str, ...]) -> bool:
        """`depends_on: []` does. A list with anything in it but milestones does not."""
        if needs:
            return all(re.fullmatch(_MILESTONES, each) for each in needs)
        path = folder.find("CONTEXT")
        return bool(path and self._parsed.get(path, _has_none, self._files, path))

    def _milestone_title(self, folder: Folder) -> str:
        for path in (*paths.roadmaps(folder), folder.find("CONTEXT")):
            if title := title_of(self._text(path)):
                return title
        return ""

    def _verdicts(self, folder: Folder, slices: list[Phase]) -> tuple[str | None, list[OpenItem]]:
        """Its validation, and what that and its audits leave open."""

        def report(kind: str) -> Report | None:
            return Report.at(self._files, path) if (path := folder.find(kind)) else None

        items = list(audited(None, report, ("REVIEW", "SECURITY"), self._config))
        if (validation := report("VALIDATION")) is None:
            return None, items
        ids = [phase.id.partition("/")[2] for phase in slices]
        verdict, left = read_validation(validation, ids)
        return verdict, left + items

    def _slices(self, milestone: Folder) -> Iterator[Phase]:
        roadmaps = paths.roadmaps(milestone)
        path = roadmaps[0] if roadmaps else None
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
        id = f"{milestone}/{folder.id}"
        config = self._config
        where = SliceFiles.of(folder)
        try:
            asked = where, id, self._planning.project_dir, config.ticket_field
            tasks = self._parsed.get(folder.path, load_tasks, self._files, *asked)
            loaded = list(in_sequence(tasks, config))
        except InputError as error:
            unread = Plan(
                f"{id}/T01", id, folder.at("PLAN"), folder.at("SUMMARY"), errors=(error.message,)
            )
            loaded = [(unread, False)]
        self._placed.update(plan.path for plan, is_placed in loaded if is_placed)
        plans = tuple(plan for plan, _ in loaded)
        has_summary, flaws = self._summary(folder, id)
        is_summarised = has_summary and all(plan.finished for plan in plans)
        has_work = is_summarised or any(plan.progress is Progress.DONE for plan in plans)
        phase = Phase(
            id,
            "",
            folder.path,
            plans,
            has_summaries=has_work or bool(where.summaries),
            ticket=ticket_in(self._value(folder.find("CONTEXT"), config.ticket_field)),
            milestone=milestone,
        )
        verdicts = {kind: folder.find(kind) for kind in VERDICT_FILES}
        phase = self._parsed.get(folder.path, _reviewed, self._files, phase, verdicts, config)
        is_closed = is_summarised and (is_ticked or not phase.wanting)
        # A slice that is one plan has that plan's summary as its own.
        flaws = [item for item in flaws if all(item.path != plan.summary_path for plan in plans)]
        phase = replace(
            phase,
            closed_in_roadmap=is_ticked or is_closed,
            lacks_summary=not is_closed,
            open=(*phase.open, *flaws),
        )
        blocker = self._blocker(folder, plans) if phase.unfinished else None
        if not blocker:
            return phase
        why = f"{blocker} found a blocker, so the slice needs replanning: `git gsd next`"
        waiting = (plan if plan.finished else replace(plan, waits_because=why) for plan in plans)
        return replace(phase, blocker=blocker, plans=tuple(waiting))

    def _blocker(self, folder: Folder, plans: tuple[Plan, ...]) -> str | None:
        replan = folder.find("REPLAN")
        answered = self._value(replan, "replanned_after").split()
        # Upstream's replan names no task, and it replans a slice only once.
        if replan and not answered:
            return None
        for plan in plans:
            if plan.progress is Progress.DONE and not plan.errors and plan.id not in answered:
                summary = read_summary(self._files, plan.summary_path)
                if summary and summary.found_blocker:
                    return plan.id
        return None


def _in_front(files: Files, path: str, name: str) -> list[str]:
    return Frontmatter(Document(read_text(files, path) or ""), path).texts(name)


def _has_none(files: Files, path: str) -> bool:
    try:
        front = Frontmatter(Document(read_text(files, path) or ""), path)
        return "depends_on" in front and not front.texts("depends_on")
    except InputError:
        return False  # Reading its value has reported this.


def _reviewed(files: Files, phase: Phase, verdicts: dict[str, str | None], config: Config) -> Phase:
    return with_reviews(phase, files, verdicts.get, config)


def _needed(milestone: Milestone) -> list[int]:
    return list(map(int, re.findall(r"(?i)\bM(\d{1,6})", " ".join(milestone.depends_on))))


def _runs_beside(later: Milestone, id: str) -> bool:
    is_independent = later.states_dependencies and paths.number(id) not in _needed(later)
    return is_independent and later.status != "complete"


def _with_one_active(milestones: list[Milestone]) -> list[Milestone]:
    """The first queued milestone that waits for no other is the active one."""
    open_ids = {paths.number(each.id): each.id for each in milestones if each.status != "complete"}
    found = []
    has_active = False
    for milestone in milestones:
        unmet = [open_ids[number] for number in _needed(milestone) if number in open_ids]
        if milestone.status == "queued" and unmet:
            milestone = milestone._replace(reason=f"waiting for {unmet[0]}")
        elif milestone.status == "queued" and not has_active:
            milestone = milestone._replace(status="active")
            has_active = True
        found.append(milestone)
    return found


class _Links:
    """Turns dependencies, as they are written, into full ids."""

    def __init__(self, phases: list[Phase], milestones: list[Milestone], placed: set[str]) -> None:
        self._phases = {_short(phase.id): phase for phase in phases}
        self._plans = {_short(plan.id): plan for phase in phases for plan in phase.plans}
        self._milestones = {_short(milestone.id): milestone for milestone in milestones}
        self._placed = placed
        self._problems: list[str] = []

    def resolve(self, phase: Phase) -> Phase:
        needed = []
        errors = []
        on_hold = phase.on_hold
        for name in phase.depends_on or ():
            if not ID.fullmatch(name):
                errors.append(
                    f"{phase.folder}: it depends on `{one_line(name, 60)}`, which is not "
                    "understood; name slices, as in `depends:[S01,S02]`"
                )
                continue
            name = _short(name if name[0] in "Mm" else f"{phase.milestone}/{name}")
            milestone = self._milestones.get(name.partition("/")[0])
            if name in self._phases:
                needed.append(self._phases[name])
            elif milestone and "/" in name:
                errors.append(f"{phase.folder}: it depends on {name.upper()}, which is no slice")
            elif milestone and milestone.status != "complete" and milestone.id != phase.milestone:
                on_hold = on_hold or f"it waits for {milestone.id}"
            # An earlier milestone may have been archived.
            elif not milestone and paths.number(name) > paths.number(phase.id):
                errors.append(f"{phase.folder}: it depends on {name.upper()}, which does not exist")
        if phase.status != "complete":
            self._problems += errors
        unmet = [other for other in needed if not other.closed_in_roadmap]
        before = tuple(plan.id for other in unmet for plan in other.plans)
        unplanned = tuple(other.id for other in unmet if other.status == "unplanned")
        plans = []
        for plan in phase.plans:
            if plan.path in self._placed:
                plans.append(self._placed_task(replace(plan, errors=(*plan.errors, *errors))))
            else:
                plans.append(
                    replace(
                        plan,
                        depends_on=plan.depends_on or before,
                        unplanned_phases=unplanned,
                        errors=(*plan.errors, *errors),
                    )
                )
        ids = tuple(other.id for other in needed)
        return replace(phase, plans=tuple(plans), depends_on=ids, on_hold=on_hold)

    def _placed_task(self, plan: Plan) -> Plan:
        ids = []
        unplanned = []
        errors = list(plan.errors)
        for name in plan.depends_on:
            wanted = _short(_full_id(name, plan.phase))
            if found := self._plans.get(wanted):
                ids.append(found.id)
            elif phase := self._phases.get(wanted):
                if not phase.closed_in_roadmap:
                    ids += [other.id for other in phase.plans]
                if phase.status == "unplanned":
                    unplanned.append(phase.id)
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


def _full_id(name: str, phase_id: str) -> str:
    """`T02` is in the same slice, and `S02/T01` in the same milestone."""
    if name.startswith(("M", "m")):
        return name
    if name.startswith(("S", "s")):
        return f"{phase_id.partition('/')[0]}/{name}"
    return f"{phase_id}/{name}"


def _short(id: str) -> str:
    """Without the random part of a milestone's id, which dependencies often leave out."""
    return key(re.sub(r"^(\w+)-[\w-]*", r"\1", id))


def matching(ids: list[str], name: str) -> list[str]:
    """The ids that end in this name, which may use `-` for `/`."""
    wanted = _short(re.sub(r"(?i)[-_ ](?=[ST]\d+[a-z]?\b)", "/", name.strip().strip("/")))
    return [id for id in ids if f"/{_short(id)}".endswith(f"/{wanted}")]
