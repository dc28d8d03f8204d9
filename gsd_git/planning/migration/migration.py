"""From `.planning/` to `.gsd/`. Each plan keeps its text, and gets new ids in its frontmatter."""

import re
from collections.abc import Callable, Sequence
from datetime import date
from typing import Any

from gsd_git.config import KEYS, load_config
from gsd_git.config.keys import written
from gsd_git.errors import InputError
from gsd_git.model import Phase, Plan
from gsd_git.planning.dotplanning import names, plans
from gsd_git.planning.dotplanning.milestone_queue import BRIEF
from gsd_git.planning.dotplanning.roadmap import Roadmap
from gsd_git.planning.files import MAX_FILE_BYTES, EditedFiles, Files, find, join, read_text
from gsd_git.planning.layout import Layout, Patch
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter
from gsd_git.planning.markdown.stamps import new_frontmatter, stamped
from gsd_git.planning.memory import inbox, registers
from gsd_git.planning.memory.registers import Entry
from gsd_git.planning.migration.groups import Group, dependencies, file_of, groups_of
from gsd_git.planning.migration.registers import requirement_register, stated_decisions
from gsd_git.wording import as_markdown, counted, listing

_TRANSIENT = (".gitkeep", ".lock", "STATE.md.lock", "active-workstream")
_COPIED = (
    "PROJECT.md",
    registers.DECISIONS,
    registers.KNOWLEDGE,
    "codebase",
    "quick",
    "debug",
    "prompts",
)


class Migration:
    """`is_private` says which files git ignores. Those are not copied to where it might not."""

    def __init__(
        self, files: Files, target: Layout, stays_out_of_git: Callable[[str], bool]
    ) -> None:
        self._source = files
        self._target = target
        self._is_private = stays_out_of_git
        self._files = EditedFiles(files)
        self.root = target.planning.root
        self._notes: list[str] = []
        self._left: list[str] = []
        self._carried: set[str] = set()
        self._decisions: list[Entry] = []

    def run(self, layouts: Sequence[Layout], *, stays_out_of_git: bool) -> Patch:
        """The first layout is the one in use, whose settings and milestone come first."""
        files, first = self._source, layouts[0]
        self._settings(first, stays_out_of_git)
        for name in _COPIED:
            self._copy(find(files, first.planning.home, name), join(self.root, name))
        for name in (inbox.OVERRIDES, inbox.CAPTURES):
            self._copy(find(files, first.planning.root, name), join(self.root, name))
        found: list[tuple[Layout, Group]] = []
        for layout in layouts:
            groups = groups_of(files, layout, load_config(layout.config_layers(files), {}))
            seen = {group.stem for _, group in found if group.status == "archived"}
            found += [(layout, group) for group in groups if group.stem not in seen]
        rank = {"archived": 0, "complete": 1}
        found.sort(key=lambda pair: rank.get(pair[1].status, 2))

        ids: dict[str, dict[str, str]] = {}
        for number, (_, group) in enumerate(found, 1):
            known = ids.setdefault(group.stem, {})
            for position, phase in enumerate(group.phases, 1):
                known[phase.id] = f"M{number:03}/S{position:02}"
                known |= {
                    p.id: f"M{number:03}/S{position:02}/T{n:02}"
                    for n, p in enumerate(phase.plans, 1)
                }
        for number, (_, group) in enumerate(found, 1):
            self._milestone(f"M{number:03}", group, ids[group.stem])
        self._registers(layouts, ids)

        self._keep_the_rest(first.planning.home, first.planning.home)
        if self._left:
            self._notes.append(
                f"These stay only in {first.planning.home}/: "
                f"{listing(dict.fromkeys(self._left), 20)}"
            )
        return Patch(self._files.written, notes=self._notes)

    def _keep_the_rest(self, home: str, folder: str) -> None:
        """Whatever has no place of its own in `.gsd/`, or was rewritten on its way there."""
        for name, is_folder in sorted(self._source.names(folder).items()):
            path = join(folder, name)
            if is_folder and ".git" not in self._source.names(path):
                self._keep_the_rest(home, path)
            elif name.lower().endswith("config.json"):
                self._left.append(path)
            elif path not in self._carried and not is_folder and name not in _TRANSIENT:
                self._copy(path, join(self.root, "from-planning", path.removeprefix(f"{home}/")))

    def _settings(self, layout: Layout, stays_out_of_git: bool) -> None:
        """Only those that we read: config.json may hold keys to search services."""
        values: dict[str, Any] = {}
        for key, (value, _) in written(layout.config_layers(self._source)).items():
            section, _, name = key.partition(".")
            if (
                (key in KEYS or section in KEYS)
                and value not in (None, "")
                and section != "phase_id_convention"
            ):
                if name and isinstance(values.setdefault(section, {}), dict):
                    values[section][name] = value
                elif not name:
                    values[section] = value
        values |= {"commit_docs": False} if stays_out_of_git else {}
        self._files.update(self._target.skeleton(self._source, date.today()).files)
        self._files.update(self._target.first_config(self._source, values).files)

    def _copy(self, source: str | None, destination: str) -> None:
        if source is None:
            return
        for name in self._source.names(source).keys() - {".gitkeep"}:
            self._copy(join(source, name), join(destination, name))
        content = self._source.read(source)
        if content is not None and (len(content) > MAX_FILE_BYTES or self._is_private(source)):
            self._left.append(source)
        elif content is not None:
            self._files.update({destination: content})
            self._carried.add(source)

    def _milestone(self, id: str, group: Group, ids: dict[str, str]) -> None:
        folder = join(self.root, "milestones", "_archived" * (group.status == "archived"), id)
        title = f"# {id}: {as_markdown(group.name)}\n"
        count = counted(sum(len(phase.plans) for phase in group.phases), "task")
        state = "" if group.status == "active" else f" ({group.status})"
        self._notes.append(
            f"{id} {group.name}{state}: {counted(len(group.phases), 'slice')}, {count}"
        )
        boxes, details = [], []
        original = file_of(self._source, group.stem, "ROADMAP.md")
        roadmap = Roadmap(read_text(self._source, original) or "")
        needs = dependencies(roadmap, group.phases)
        for position, phase in enumerate(group.phases, 1):
            slice, section = f"S{position:02}", roadmap.mentions_of(phase)[0]
            name = as_markdown(section.name if section and section.name else phase.name)
            is_closed = phase.closed_in_roadmap or phase.status == "complete"
            after = ",".join(f"S{number:02}" for number in needs[position - 1])
            boxes.append(
                f"- [{' x'[is_closed]}] **{slice}: {name}** `risk:medium` `depends:[{after}]`"
            )
            body = [roadmap.document.lines[n] for n in section.body] if section else []
            plan_boxes = r"[-*+] \[.\] \W*[\d.]+-\d|" * bool(phase.plans)
            stale = re.compile(
                rf"(?i)\s*({plan_boxes}\W*(Plans|Depends on|Ticket)\W*:|</?details|---)"
            )
            details += [f"### {slice}: {name}", "", f"**Was**: phase {phase.id}"]
            details += [
                f"**Ticket**: {ticket}" for ticket in [phase.ticket or group.ticket] if ticket
            ]
            details += [
                *(re.sub("^#+ ", "#### ", line) for line in body if not stale.match(line)),
                "",
            ]
            self._slice(join(folder, "slices", slice), f"{id}/{slice}", name, phase, ids)
            if group.status != "archived":
                self._notes.append(f"  {slice} was phase {phase.id} {phase.name}")
        if boxes:
            text = "\n".join([title, "## Slices", "", *boxes, "", "## Slice Details", "", *details])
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
            research = file_of(self._source, group.stem, "research")
            self._copy(research, join(folder, "research"))
            self._copy(
                research and find(self._source, research, "SUMMARY.md"),
                join(folder, f"{id}-RESEARCH.md"),
            )

    def _slice(self, folder: str, id: str, name: str, phase: Phase, ids: dict[str, str]) -> None:
        slice, lines, source = id.partition("/")[2], [], phase.folder or ""
        for number, plan in enumerate(phase.plans, 1):
            task = join(folder, "tasks", f"T{number:02}")
            self._files.write(f"{task}-PLAN.md", self._plan_text(plan, ids))
            self._carried.add(plan.path)
            self._copy(plan.summary_path, f"{task}-SUMMARY.md")
            self._decisions += registers.in_summary(
                read_text(self._source, plan.summary_path) or "", f"{id}/T{number:02}"
            )
            lines.append(
                f"- [{' x'[plan.finished]}] **T{number:02}: {as_markdown(plan.title or plan.id)}**"
            )
            lines += ["  - Files: " + ", ".join(f"`{path}`" for path in plan.files)] * bool(
                plan.files
            )
        if lines:
            self._files.write(
                join(folder, f"{slice}-PLAN.md"),
                "\n".join([f"# {slice}: {name}", "", "## Tasks", "", *lines, ""]),
            )
        claimed, number = (
            {path for plan in phase.plans for path in (plan.path, plan.summary_path)},
            len(phase.plans),
        )
        for path in plans.phase_files(self._source, source) if phase.folder else ():
            if join(source, path) in claimed:
                continue
            kind = re.sub(
                r"^(?:[A-Za-z]+-)?[\d.]+[A-Za-z]?-(?=[A-Za-z])", "", path.replace("/", "-")
            )
            new = join(folder, f"{slice}-{kind}")
            if names.stem(path, "SUMMARY") is not None:
                # Its plan is gone, but it is still a record of work.
                number += 1
                new = join(folder, "tasks", f"T{number:02}-SUMMARY.md")
            self._copy(
                join(source, path),
                join(folder, "notes", path) if new in self._files.written else new,
            )
        for name, is_folder in self._source.names(source).items() if phase.folder else ():
            if is_folder and name != "plans":
                self._copy(join(source, name), join(folder, name))

    def _plan_text(self, plan: Plan, ids: dict[str, str]) -> str:
        text = read_text(self._source, plan.path) or ""
        values: dict[str, str | list[str]] = {"legacy_id": plan.id}
        if "depends_on" in Frontmatter(Document(text), plan.path):
            values["depends_on"] = [
                ids[id] for id in (*plan.depends_on, *plan.unplanned_phases) if id in ids
            ]
        try:
            return stamped(text, values)
        except InputError:  # Its frontmatter never closes, which did not matter once it was done.
            return stamped("", values) + text

    def _registers(self, layouts: Sequence[Layout], ids: dict[str, dict[str, str]]) -> None:
        register, count = requirement_register(self._source, ids)
        self._files.write(join(self.root, "REQUIREMENTS.md"), register)
        entries = [*stated_decisions(self._source, layouts), *self._decisions]
        for path, text in registers.add(self._files, self.root, entries)[0].items():
            self._files.write(path, text)
        decided = len(registers.read(self._files, self.root, registers.DECISIONS))
        self._notes.append(f"{counted(count, 'requirement')} and {counted(decided, 'decision')}")
