"""Keeping the boxes, the requirements and STATE.md in step with the summaries."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import groupby

from gsd_git.model import Phase, Plan, Progress, Project
from gsd_git.patterns import regex
from gsd_git.planning.derivation import Occasion, derive
from gsd_git.planning.dotgsd import paths, requirements, tasks
from gsd_git.planning.dotgsd.paths import key
from gsd_git.planning.dotgsd.roadmap import Roadmap
from gsd_git.planning.files import Files, find, read_text
from gsd_git.planning.layout import Patch
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.stamps import new_frontmatter
from gsd_git.planning.requirement_ids import cited_by, requirement_key
from gsd_git.wording import as_markdown, listing

_STATE_FIELD = regex(r"\*\*(?P<key>Active (?:Milestone|Slice|Task)|Phase):\*\* *(?P<value>.*)")
# The last part, where it is written as `M001/S02`.
_ID = regex(r"(?:[MS][\w-]+/)*([MST]\d+)")
_NONE = "None"
# Those that we derive. Upstream has more, which only its database can tell.
_STAGES = (
    *("pre-planning", "planning", "executing", "replanning-slice", "summarizing"),
    *("validating-milestone", "completing-milestone", "complete"),
)


class Tracker:
    """Gathers changes, with a note on each box that was out of line."""

    def __init__(self, files: Files, root: str, project: Project) -> None:
        self._files = files
        self._root = root
        self._project = project
        # One folder object for each, since it lists its slices once.
        self._milestone = cache(partial(paths.milestone_folder, files, root))
        self.texts: dict[str, str] = {}
        self.notes: list[str] = []

    def _text(self, path: str) -> str:
        return self.texts.get(path) or read_text(self._files, path) or ""

    def patch(self) -> Patch:
        return Patch.of(self._files, self.texts)

    def update(self, occasion: Occasion | None) -> Patch:
        """Make them all say what is derived from the evidence."""
        for phase in self._project.phases:
            self.tick_tasks(phase, untick=() if phase.closed_in_roadmap else phase.unfinished)
        self.tick_slices([phase for phase in self._project.phases if not phase.lacks_summary], True)
        left = self._set_requirements(occasion)
        self._set_state(occasion)
        return replace(self.patch(), notes=left, corrected=self.notes)

    def tick_tasks(
        self, phase: Phase, *, untick: Sequence[Plan] = (), tick: Sequence[Plan] = ()
    ) -> None:
        milestone, _, id = phase.id.partition("/")
        path = self._milestone(milestone).slice(id).find("PLAN")
        if not path:
            return
        document = Document(self._text(path))
        listed = tasks.entries(document)
        for plan in phase.plans:
            entry = listed.get(key(plan.id.rpartition("/")[2]))
            match = tasks.BOX.match(document.lines[entry.lines.start]) if entry else None
            if entry is None or match is None:
                continue
            is_reopened = any(plan.path == other.path for other in untick)
            is_done = not is_reopened and (plan.finished or plan in tick)
            if entry.is_ticked and is_reopened:
                document.replace(entry.lines.start, match, "tick", " ")
                self.notes.append(f"{path}: {plan.id} is ticked, but not finished")
            elif is_done and not entry.is_ticked:
                document.replace(entry.lines.start, match, "tick", "x")
                self.notes.append(f"{path}: {plan.id} is finished, but not ticked")
        self.texts[path] = document.text()

    def tick_slices(self, phases: Sequence[Phase], done: bool) -> None:
        for milestone, own in groupby(phases, lambda phase: phase.id.partition("/")[0]):
            ids = [phase.id for phase in own]
            for path in paths.roadmaps(self._milestone(milestone)):
                self._tick_in(path, ids, done)

    def _tick_in(self, path: str, ids: Sequence[str], done: bool) -> None:
        roadmap = Roadmap(self._text(path))
        for id in ids:
            entry = roadmap.slices.get(key(id.partition("/")[2]))
            # A tick on the wrong one of two slices with one id would close it for good.
            if entry and not roadmap.namesakes(entry) and roadmap.is_done(entry) != done:
                roadmap.set_done(entry, done)
                if roadmap.is_done(entry) == done:  # A table may have no column for it.
                    self.notes.append(f"{path}: {id} has a summary, but is not ticked")
        if roadmap.document.text() != self._text(path):
            self.texts[path] = roadmap.document.text()

    def keep_earlier_ticks(self, phase: Phase, arriving: Sequence[Plan]) -> None:
        """Ticks stop counting once a slice has task files, so those tasks get a summary now."""
        folder = paths.slice_folder(self._files, self._root, phase.id)
        present = {
            path
            for kind in ("PLAN", "SUMMARY")
            for _, path in tasks.task_files(folder, kind).values()
        }
        if present - {plan.summary_path for plan in arriving}:
            return
        listed = tasks.entries(Document(read_text(self._files, folder.find("PLAN")) or ""))
        for plan in phase.plans:
            entry = listed.get(key(plan.id.rpartition("/")[2]))
            if entry and entry.is_ticked and plan.summary_path not in present:
                self.texts[plan.summary_path] = bare_summary(
                    plan, "This was ticked as done, with no summary."
                )

    def _set_requirements(self, occasion: Occasion | None) -> list[str]:
        """Gives notes on those that have no status to change."""
        if not (path := find(self._files, self._root, "REQUIREMENTS.md")):
            return []
        entries = requirements.requirements_in(Document(self._text(path)))
        project = _citing_present_ids(self._project, entries)
        phases = project.phases
        owned: dict[str, list[str]] = {}
        owners = requirements.owners_by_name(phases)
        for entry in entries:
            for owner in entry.owners_among(owners):
                owned.setdefault(owner, []).append(entry.id)
        is_met = derive(phases, lambda phase: owned.get(phase.id, ())).is_met
        wrong: dict[bool, list[requirements.Entry]] = {True: [], False: []}
        for entry in entries:
            met = is_met.get(requirement_key(entry.id))
            if met is not None and entry.status == ("active" if met else "validated"):
                wrong[met].append(entry)
        for met, what in ((True, "met, but not validated"), (False, "validated, but not met")):
            if ids := [entry.id for entry in wrong[met] if "status" in entry.fields]:
                self.texts[path] = requirements.with_status(self._text(path), ids, met=met)
                self.notes.append(f"{path}: {what}: {listing(ids, 30)}")
        touched = occasion.phases if occasion else ()
        plans = (plan for plan in project.plans if plan.phase in touched)
        own = {id for plan in plans for id in cited_by(plan)}
        own.update(requirement_key(id) for phase in touched for id in owned.get(phase, ()))
        left = [
            e.id for e in wrong[True] if "status" not in e.fields and requirement_key(e.id) in own
        ]
        return [f"{path}: met, but with no `Status:` line: {listing(left, 30)}"] if left else []

    def _set_state(self, occasion: Occasion | None) -> None:
        """Upstream rebuilds this file, so only `init` makes one. What a person worded is left."""
        if not (path := find(self._files, self._root, "STATE.md")):
            return
        document = Document(self._text(path))
        values = _position(self._project)
        fields = list(document.matches(_STATE_FIELD))
        stated = {match["key"]: match["value"].strip() for _, match in fields}
        faults = list(_faults(stated, values))
        is_behind = any(_is_derived(value) and value != values[k] for k, value in stated.items())
        if not (occasion or faults or is_behind):
            return
        for line, match in fields:
            if match["key"] != "Phase" or re.fullmatch(r"[a-z-]*", match["value"].strip()):
                document.replace(line, match, "value", values[match["key"]])
        self.texts[path] = document.text()
        self.notes += [f"{path}: {fault}" for fault in faults[-1:]]


def new_state(project: Project) -> str:
    """The head of upstream's file. Its other parts would go stale, since we do not derive them."""
    lines = (f"**{name}:** {value}\n" for name, value in _position(project).items())
    return "# GSD State\n\n" + "".join(lines)


def _is_derived(value: str) -> bool:
    """Whether it has the form of a value that we write."""
    return value in (_NONE, *_STAGES) or bool(re.match(r"[MST]\d+: ", value))


def _faults(stated: Mapping[str, str], values: Mapping[str, str]) -> Iterator[str]:
    """The most telling comes last."""
    if "Active Milestone" in stated:  # Without it, the file is not one that a program keeps.
        if (stage := stated.get("Phase")) in _STAGES and stage != values["Phase"]:
            yield f"its phase is {stage}, but the work's is {values['Phase']}"
        for name, value in stated.items():
            if value == _NONE != values[name] and name != "Phase":
                yield f"it has no {name.lower()}, but the work is at {values[name]}"
    for name, value in stated.items():
        if name != "Phase" and (id := _ID.match(value)) and not values[name].startswith(id[1]):
            yield f"it is at {id[0]}, but the work is not"


def _citing_present_ids(project: Project, entries: Sequence[requirements.Entry]) -> Project:
    """Plans that were migrated cite the ids that requirements had before."""
    ids = {requirement_key(old): e.id for e in entries if (old := e.requirement.legacy_id)}
    return project.with_plans(
        lambda plan: replace(plan, requirements=tuple(ids.get(id, id) for id in cited_by(plan)))
    )


def _position(project: Project) -> dict[str, str]:
    """Each field of STATE.md, with its value as it is written there."""
    values = dict.fromkeys(("Active Milestone", "Active Slice", "Active Task"), _NONE)
    return values | {name: as_markdown(value) for name, value in _fields_with_values(project)}


def _fields_with_values(project: Project) -> Iterator[tuple[str, str]]:
    if not (milestone := project.active):
        is_complete = {each.status for each in project.milestones} == {"complete"}
        yield "Phase", "complete" if is_complete else "pre-planning"
        return
    yield "Active Milestone", f"{milestone.id}: {milestone.name}"
    own = [phase for phase in project.phases if phase.in_milestone]
    phase = next((phase for phase in own if not phase.closed_in_roadmap), None)
    if phase is None:
        closing = "completing-milestone" if milestone.validation else "validating-milestone"
        yield "Phase", closing if own else "pre-planning"
        return
    yield "Active Slice", f"{phase.id.partition('/')[2]}: {phase.name}"
    if phase.unfinished:
        plan = phase.unfinished[0]
        yield "Active Task", f"{plan.id.rpartition('/')[2]}: {plan.title}"
    yield "Phase", _stage(phase)


def _stage(phase: Phase) -> str:
    if phase.blocker:
        return "replanning-slice"
    if phase.unfinished:
        return "executing"
    return "summarizing" if phase.plans else "planning"


def bare_summary(plan: Plan, sentence: str, progress: Progress = Progress.DONE) -> str:
    milestone, slice, task = plan.id.split("/")
    values = {"id": task, "parent": slice, "milestone": milestone}
    if progress is Progress.SKIPPED:
        values["status"] = "skipped"
    front = new_frontmatter(values)
    return f"{front}\n# {task}: {as_markdown(plan.title)}\n\n**{as_markdown(sentence)}**\n"
