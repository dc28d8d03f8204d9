"""From `.planning/` to `.gsd/`. Each plan keeps its text, and gets new ids in its frontmatter."""

import re
from collections.abc import Callable, Sequence
from datetime import date
from typing import Any

from gsd_git.config import KEYS, load_config
from gsd_git.config.keys import written
from gsd_git.errors import InputError
from gsd_git.model import Phase, Plan
from gsd_git.patterns import regex
from gsd_git.planning.dotplanning import names, plans
from gsd_git.planning.dotplanning.milestone_queue import BRIEF
from gsd_git.planning.dotplanning.roadmap import Roadmap
from gsd_git.planning.files import MAX_FILE_BYTES, EditedFiles, Files, find, join, read_text
from gsd_git.planning.layout import Layout, Patch
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter
from gsd_git.planning.markdown.stamps import new_frontmatter, stamped
from gsd_git.planning.memory import registers
from gsd_git.planning.memory.paths import CAPTURES, DECISIONS, KNOWLEDGE, OVERRIDES
from gsd_git.planning.memory.registers import Entry
from gsd_git.planning.migration.groups import Group, dependencies, file_of, groups_of
from gsd_git.planning.migration.registers import requirement_register, stated_decisions
from gsd_git.wording import as_markdown, counted, listing

_TRANSIENT = (".gitkeep", ".lock", "STATE.md.lock", "active-workstream")
_COPIED = (
    "PROJECT.md",
    DECISIONS,
    KNOWLEDGE,
    "codebase",
    "quick",
    "debug",
    "todos",
    "prompts",
    "workflows",
    "jobs",
)
_PHASE_PREFIX = regex(r"^(?:[A-Za-z]+-)?[\d.]+[A-Za-z]?-(?=[A-Za-z])")
_PLAN_BOX = regex(r"\s*[-*+] \[.\] \W*[\d.]+-\d")
_REPLACED_LINE = regex(r"(?i)\s*(\W*(Plans|Depends on|Ticket)\W*:|</?details|---)")


class Migration:
    """A file that stays out of git is not copied, since git might not ignore the copy."""

    def __init__(
        self, files: Files, target: Layout, stays_out_of_git: Callable[[str], bool]
    ) -> None:
        self._source = files
        self._target = target
        self._stays_out_of_git = stays_out_of_git
        self._files = EditedFiles(files)
        self.root = target.planning.root
        self._notes: list[str] = []
        # Files that are not copied.
        self.left: list[str] = []
        self._carried: set[str] = set()
        self._decisions: list[Entry] = []

    def run(self, layouts: Sequence[Layout], *, stays_out_of_git: bool) -> Patch:
        """The first layout is the one in use, whose settings and milestone come first."""
        files = self._source
        first = layouts[0]
        self._settings(first, stays_out_of_git)
        for name in _COPIED:
            self._copy(find(files, first.planning.home, name), join(self.root, name))
        for name in (OVERRIDES, CAPTURES):
            self._copy(find(files, first.planning.root, name), join(self.root, name))
        groups = _groups_in_order(files, layouts)
        ids = _new_ids(groups)
        for number, group in enumerate(groups, 1):
            self._milestone(f"M{number:03}", group, ids[group.stem])
        self._registers(layouts, ids)

        self._keep_the_rest(first.planning.home, first.planning.home)
        if self.left:
            self._notes.append(
                f"These stay only in {first.planning.home}/: "
                f"{listing(dict.fromkeys(self.left), 20)}"
            )
        return Patch(self._files.written, notes=self._notes)

    def _keep_the_rest(self, home: str, folder: str) -> None:
        """Whatever has no place of its own in `.gsd/`, or was rewritten on its way there."""
        for name, is_folder in sorted(self._source.names(folder).items()):
            path = join(folder, name)
            if is_folder and ".git" not in self._source.names(path):
                self._keep_the_rest(home, path)
            elif name.lower().endswith("config.json"):
                self.left.append(path)
            elif path not in self._carried and not is_folder and name not in _TRANSIENT:
                self._copy(path, join(self.root, "from-planning", path.removeprefix(f"{home}/")))

    def _settings(self, layout: Layout, stays_out_of_git: bool) -> None:
        """Only those that we read: config.json may hold keys to search services."""
        values: dict[str, Any] = {}
        for key, (value, _) in written(layout.config_layers(self._source)).items():
            section, _, name = key.partition(".")
            is_read = (key in KEYS or section in KEYS) and section != "phase_id_convention"
            if not is_read or value in (None, ""):
                continue
            if not name:
                values[section] = value
            elif isinstance(values.setdefault(section, {}), dict):
                values[section][name] = value
        if stays_out_of_git:
            values["commit_docs"] = False
        skeleton = self._target.skeleton(self._source, date.today()).files
        skeleton.pop(join(self.root, "STATE.md"), None)  # It is that of an empty project.
        self._files.update(skeleton)
        self._files.update(self._target.first_config(self._source, values).files)

    def _copy(self, source: str | None, destination: str) -> None:
        if source is None:
            return
        for name in sorted(self._source.names(source).keys() - {".gitkeep"}):
            self._copy(join(source, name), join(destination, name))
        content = self._source.read(source)
        if content is None:
            return
        if len(content) > MAX_FILE_BYTES or self._stays_out_of_git(source):
            self.left.append(source)
        else:
            self._files.update({destination: content})
            self._carried.add(source)

    def _milestone(self, id: str, group: Group, ids: dict[str, str]) -> None:
        parent = "milestones/_archived" if group.status == "archived" else "milestones"
        folder = join(self.root, parent, id)
        title = f"# {id}: {as_markdown(group.name)}\n"
        count = counted(sum(len(phase.plans) for phase in group.phases), "task")
        state = "" if group.status == "active" else f" ({group.status})"
        self._notes.append(
            f"{id} {group.name}{state}: {counted(len(group.phases), 'slice')}, {count}"
        )
        if group.phases:
            text = "\n".join([title, *self._slices(folder, id, group, ids)])
            self._files.write(join(folder, f"{id}-ROADMAP.md"), re.sub(r"\n{3,}", "\n\n", text))
        context = join(folder, f"{id}-CONTEXT.md")
        self._files.write(context, f"{title}\nMigrated from `{group.stem.rstrip('/-')}`.\n")
        if group.status in ("archived", "complete"):
            self._files.write(
                join(folder, f"{id}-SUMMARY.md"), f"{title}\n**Shipped before the migration.**\n"
            )
        if group.status == "parked":
            marker = new_frontmatter({"reason": "as before the migration"})
            self._files.write(join(folder, f"{id}-PARKED.md"), marker)
        if group.status != "complete" and group.name != "Backlog":
            self._copy(file_of(self._source, group.stem, BRIEF), context)
            if research := file_of(self._source, group.stem, "research"):
                self._copy(research, join(folder, "research"))
                summary = find(self._source, research, "SUMMARY.md")
                self._copy(summary, join(folder, f"{id}-RESEARCH.md"))

    def _slices(self, folder: str, id: str, group: Group, ids: dict[str, str]) -> list[str]:
        """Writes each slice's files, and gives the lines of the roadmap that lists them."""
        original = file_of(self._source, group.stem, "ROADMAP.md")
        roadmap = Roadmap(read_text(self._source, original) or "")
        needs = dependencies(roadmap, group.phases)
        boxes = []
        details = []
        for position, phase in enumerate(group.phases, 1):
            slice = f"S{position:02}"
            section, _, _ = roadmap.mentions_of(phase)
            name = as_markdown(section.name if section and section.name else phase.name)
            tick = "x" if phase.closed_in_roadmap or phase.status == "complete" else " "
            after = ",".join(f"S{number:02}" for number in needs[position - 1])
            boxes.append(f"- [{tick}] **{slice}: {name}** `risk:medium` `depends:[{after}]`")
            details += [f"### {slice}: {name}", "", f"**Was**: phase {phase.id}"]
            if ticket := phase.ticket or group.ticket:
                details.append(f"**Ticket**: {ticket}")
            if section:
                details += _details([roadmap.document.lines[n] for n in section.body], phase)
            details.append("")
            slice_folder = join(folder, "slices", slice)
            self._tasks(slice_folder, f"{id}/{slice}", name, phase, ids)
            if phase.folder:
                self._other_files(phase.folder, slice_folder, slice, phase)
            if group.status != "archived":
                self._notes.append(f"  {slice} was phase {phase.id} {phase.name}")
        return ["## Slices", "", *boxes, "", "## Slice Details", "", *details]

    def _tasks(self, folder: str, id: str, name: str, phase: Phase, ids: dict[str, str]) -> None:
        slice = id.partition("/")[2]
        lines = []
        for number, plan in enumerate(phase.plans, 1):
            task = f"T{number:02}"
            self._files.write(join(folder, "tasks", f"{task}-PLAN.md"), self._plan_text(plan, ids))
            self._carried.add(plan.path)
            self._copy(plan.summary_path, join(folder, "tasks", f"{task}-SUMMARY.md"))
            if plan.summary_path in self._carried:
                summary = read_text(self._source, plan.summary_path) or ""
                self._decisions += registers.in_summary(summary, f"{id}/{task}")
            tick = "x" if plan.finished else " "
            lines.append(f"- [{tick}] **{task}: {as_markdown(plan.title or plan.id)}**")
            if plan.files:
                lines.append("  - Files: " + ", ".join(f"`{path}`" for path in plan.files))
        if lines:
            text = "\n".join([f"# {slice}: {name}", "", "## Tasks", "", *lines, ""])
            self._files.write(join(folder, f"{slice}-PLAN.md"), text)

    def _other_files(self, source: str, folder: str, slice: str, phase: Phase) -> None:
        """What a phase's folder has besides its plans and their summaries."""
        claimed = {path for plan in phase.plans for path in (plan.path, plan.summary_path)}
        number = len(phase.plans)
        for path in plans.phase_files(self._source, source):
            if join(source, path) in claimed:
                continue
            if names.stem(path, "SUMMARY") is not None:
                # Its plan is gone, but it is still a record of work.
                number += 1
                new = join(folder, "tasks", f"T{number:02}-SUMMARY.md")
            else:
                kind = _PHASE_PREFIX.sub("", path.replace("/", "-"))
                new = join(folder, f"{slice}-{kind}")
            if new in self._files.written:
                new = join(folder, "notes", path)
            self._copy(join(source, path), new)
        for name, is_folder in self._source.names(source).items():
            if is_folder and name != "plans":
                self._copy(join(source, name), join(folder, name))

    def _plan_text(self, plan: Plan, ids: dict[str, str]) -> str:
        text = read_text(self._source, plan.path) or ""
        values: dict[str, str | list[str]] = {"legacy_id": plan.id}
        if "depends_on" in Frontmatter(Document(text), plan.path):
            values["depends_on"] = [
                ids[id] for id in (*plan.depends_on, *plan.unplanned_phases) if id in ids
            ] + list(map(str, plan.member_dependencies))
        if any(not each.member for each in plan.lands_with):
            values["lands_with"] = [ids.get(str(each), str(each)) for each in plan.lands_with]
        try:
            return stamped(text, values)
        except InputError:  # Its frontmatter never closes, which did not matter once it was done.
            return stamped("", values) + text

    def _registers(self, layouts: Sequence[Layout], ids: dict[str, dict[str, str]]) -> None:
        register, count = requirement_register(self._source, ids)
        self._files.write(join(self.root, "REQUIREMENTS.md"), register)
        entries = [*stated_decisions(self._source, layouts), *self._decisions]
        texts, _ = registers.add(self._files, self.root, entries)
        for path, text in texts.items():
            self._files.write(path, text)
        decided = len(registers.read(self._files, self.root, DECISIONS))
        self._notes.append(f"{counted(count, 'requirement')} and {counted(decided, 'decision')}")


def _groups_in_order(files: Files, layouts: Sequence[Layout]) -> list[Group]:
    """What has shipped comes first. An archive that several layouts share is taken once."""
    found: list[Group] = []
    for layout in layouts:
        groups = groups_of(files, layout, load_config(layout.config_layers(files), {}))
        seen = {group.stem for group in found if group.status == "archived"}
        found += [group for group in groups if group.stem not in seen]
    rank = {"archived": 0, "complete": 1}
    return sorted(found, key=lambda group: rank.get(group.status, 2))


def _new_ids(groups: Sequence[Group]) -> dict[str, dict[str, str]]:
    """Each phase's and plan's new id, by its group's stem and its old id."""
    ids: dict[str, dict[str, str]] = {}
    for milestone, group in enumerate(groups, 1):
        known = ids.setdefault(group.stem, {})
        for slice, phase in enumerate(group.phases, 1):
            slice_id = f"M{milestone:03}/S{slice:02}"
            known[phase.id] = slice_id
            for task, plan in enumerate(phase.plans, 1):
                known[plan.id] = f"{slice_id}/T{task:02}"
    return ids


def _details(section: list[str], phase: Phase) -> list[str]:
    """A phase's lines in the old roadmap, without those that the new one states in its own way."""
    kept = [line for line in section if not _REPLACED_LINE.match(line)]
    if phase.plans:
        kept = [line for line in kept if not _PLAN_BOX.match(line)]
    return [re.sub("^#+ ", "#### ", line) for line in kept]
