"""A person's changes to phases, in the roadmap and the folders together."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from gsd_git.config import Config
from gsd_git.errors import InputError
from gsd_git.model import Phase, Project
from gsd_git.planning.dotplanning import documents, names, parting, references, roadmap_edits
from gsd_git.planning.dotplanning.grouping import RoadmapMilestone
from gsd_git.planning.dotplanning.milestone_queue import current_milestone, stated_version
from gsd_git.planning.dotplanning.outline import indent
from gsd_git.planning.dotplanning.phase_needs import Needs
from gsd_git.planning.dotplanning.renumbering import Renumbering
from gsd_git.planning.dotplanning.roadmap import (
    DEPENDS,
    Roadmap,
    columns_of,
    field_line,
    is_for_dependencies,
)
from gsd_git.planning.dotplanning.roadmap_edits import Entry
from gsd_git.planning.dotplanning.skeleton import ROADMAP
from gsd_git.planning.dotplanning.titles import ACTIVE, BACKLOG, SHIPPED, version_key
from gsd_git.planning.files import Files, find, join, path_of, read_text
from gsd_git.planning.layout import Patch, PhaseChange
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.namesakes import Clash, Namesake
from gsd_git.wording import as_markdown, listing, one_line


@dataclass
class PhaseEdits:
    files: Files
    root: str
    config: Config
    project: Project
    # Every number that is in use, or has been.
    taken: Sequence[str]

    def __post_init__(self) -> None:
        self._path = path_of(self.files, self.root, "ROADMAP.md")
        self._stated = stated_version(self.files, self.root)
        self._text = read_text(self.files, self._path) or ROADMAP

    def _roadmap(self) -> Roadmap:
        return Roadmap(self._text, self._stated)

    def _finish(self, patch: Patch) -> Patch:
        patch.files |= Patch.of(self.files, {self._path: self._text}).files
        return patch

    def _require_numbers(self) -> None:
        if self.config.phase_id_convention == "milestone-prefixed":
            raise InputError("phases with milestone-prefixed ids cannot be numbered here; use GSD")
        code = self.config.project_code
        if code and not names.can_prefix(code):
            raise InputError(
                f"project_code {code} cannot begin a folder's name; use letters and digits"
            )

    def _milestone(self, roadmap: Roadmap, name: str) -> RoadmapMilestone:
        if name.lower() == BACKLOG:
            return roadmap.backlog
        for each in roadmap.milestones:
            if name and (
                version_key(name) == version_key(each.version) or name.lower() == each.name.lower()
            ):
                if each.state == SHIPPED:
                    raise InputError(f"milestone {each.label} has shipped")
                return each
        if name.lower() in (ACTIVE, "", current_milestone(self.files, self.root)[0]):
            return roadmap.active
        known = [each.label for each in roadmap.milestones if each.state != SHIPPED and each.label]
        hint = f"Name one of these: {listing([ACTIVE, *known, BACKLOG])}."
        raise InputError(f"the roadmap has no milestone {name}", hint)

    def _milestone_of(self, phase: Phase) -> str:
        if not phase.in_milestone and not phase.backlog:
            raise InputError(
                f"phase {phase.id} is in a milestone that has shipped", "Use `git gsd phase add`."
            )
        return phase.planned_for or (BACKLOG if phase.backlog else ACTIVE)

    def _number(self, after: Phase | None, milestone: str) -> str:
        keys = {names.key(id) for id in self.taken}
        base = "999" if milestone.lower() == BACKLOG else after and names.key(after.id)
        if not base:
            return str(documents.next_number(keys))
        inner = (re.match(rf"{re.escape(base)}\.(\d+)", key) for key in keys)
        return f"{base.upper()}.{max((int(each[1]) for each in inner if each), default=0) + 1}"

    def _put(self, entry: Entry, milestone: str, *, in_range: bool) -> None:
        """A title's range of phases is changed if asked, or if the phase would be lost without."""

        def is_there() -> bool:
            roadmap = self._roadmap()
            return roadmap.milestone_of(entry.id) is self._milestone(roadmap, milestone)

        roadmap = self._roadmap()
        self._text = roadmap_edits.with_entry(roadmap, entry, self._milestone(roadmap, milestone))
        roadmap = self._roadmap()
        target = self._milestone(roadmap, milestone)
        if (in_range and target.spans) or not is_there():
            self._text = references.with_range(roadmap, target, entry.id, has_it=True)
        if not is_there():
            raise InputError(
                f"{self._path} has no clear place for a phase of the milestone {milestone}",
                "Give that milestone a heading of its own. Nothing was changed.",
            )

    def add(self, name: str, goal: str | None, after: Phase | None) -> tuple[str, Patch]:
        self._require_numbers()
        milestone = self._milestone_of(after) if after else ACTIVE
        number = self._number(after, milestone)
        title = as_markdown(name) + (" (INSERTED)" if after and milestone != BACKLOG else "")
        entry = Entry(number, title, as_markdown(goal or ""), is_new=True)
        self._put(entry, milestone, in_range=False)
        id = names.padded(number)
        folder = documents.folder_name(self.config, id, name)
        keep = join(path_of(self.files, self.root, "phases"), folder, ".gitkeep")
        return id, self._finish(Patch({keep: b""}))

    def remove(self, phase: Phase) -> Patch:
        """Nothing may keep its number, which another phase can take."""
        patch = Patch(moves={phase.folder: None} if phase.folder else {}, takes_out_text=True)
        milestone = self._roadmap().milestone_of(phase.id)
        if path := find(self.files, self.root, "REQUIREMENTS.md"):
            document = Document(read_text(self.files, path) or "")
            if ids := references.unassign(
                document, phase.id, milestone.version if milestone else ""
            ):
                patch.files |= Patch.of(self.files, {path: document.text()}).files
                patch.notes.append(f"{path}: no longer in phase {phase.id}: {listing(ids, 30)}")
        if not find(self.files, self.root, "ROADMAP.md"):
            return patch
        others = [each for each in self.project.phases if each.id != phase.id and not each.shipped]
        patch.notes += self._pass_on_dependencies(phase, others, is_gone=True)
        self._text = roadmap_edits.without(self._roadmap(), [phase])
        return self._finish(patch)

    def _pass_on_dependencies(
        self, phase: Phase, others: Sequence[Phase], *, is_gone: bool = False
    ) -> list[str]:
        """Those that depended on the phase now depend on what it did. Gives notes."""
        roadmap, notes = self._roadmap(), []
        needs = Needs(roadmap, self.project.phases, lambda _: True)
        for other in others:
            old, new = (
                roadmap.dependencies(other),
                references.passed_on(roadmap, needs, phase, other),
            )
            if new is None and is_gone and not other.closed_in_roadmap:
                raise InputError(
                    f'phase {other.id} depends on "{one_line(old, 80)}"',
                    f"Change that first, with `git gsd phase edit {other.id} --depends-on`.",
                )
            if new is None:
                notes.append(f"Phase {other.id} still depends on phase {phase.id}")
            elif new != old:
                self._set(other, "Depends on", DEPENDS, new)
                notes.append(f'What depended on "{old}" now depends on "{new}"')
        return notes

    def edit(self, phase: Phase, change: PhaseChange) -> Patch:
        if not self._roadmap().all_of(phase):
            raise InputError(f"{self._path} does not list phase {phase.id}")
        needs = (f"Phase {names.key(each.id).upper()}" for each in change.depends_on or ())
        if change.goal is not None:
            self._set(phase, "Goal", field_line("Goal"), as_markdown(change.goal))
        if change.depends_on is not None:
            self._set(phase, "Depends on", DEPENDS, ", ".join(needs) or "Nothing")
        if change.requirements is not None:
            ids = ", ".join(change.requirements) or "None"
            self._set(phase, "Requirements", field_line("Requirements"), ids)
        patch = Patch()
        if change.name:
            self._rename(phase, as_markdown(change.name))
        if change.name and not change.keeps_folder:
            numbers = {phase.id: names.key(phase.id).upper()}
            renaming = Renumbering(self.files, self.config, self.project, numbers, change.name)
            patch = renaming.patch(self.root)
        return self._finish(patch)

    def _rename(self, phase: Phase, name: str) -> None:
        roadmap = self._roadmap()
        document = roadmap.document
        section = roadmap.mentions_of(phase)[0]
        heading = section.part.text if section and section.part else ""
        for mention in roadmap.all_of(phase):
            line = mention.part.title_line if mention.part else mention.line
            if mention.table:
                cells = dict(
                    zip(columns_of(document, mention.table), document.cells(line), strict=False)
                )
                column = "name" if "name" in cells else "phase"
                cell = name if column == "name" else roadmap_edits.retitled(cells[column], name)
                document.set_cell(
                    mention.table, line, columns_of(document, mention.table).index(column), cell
                )
            else:
                title = None if mention.part else roadmap_edits.whole_name(heading)
                document.lines[line] = roadmap_edits.retitled(document.lines[line], name, title)
        self._text = document.text()

    def _set(self, phase: Phase, label: str, pattern: re.Pattern[str], value: str) -> None:
        """Where the field is already, or else with the phase's other fields."""
        roadmap = self._roadmap()
        document, mentions = roadmap.document, roadmap.all_of(phase)
        found = (each for mention in mentions for each in roadmap.fields(pattern, mention.body))
        field = roadmap.depends_field(mentions) if pattern is DEPENDS else next(found, None)
        first, row = mentions[0], roadmap.mentions_of(phase)[2]
        columns = (
            document.columns(row.table)[: len(document.cells(row.line))]
            if row and row.table
            else []
        )
        if pattern is DEPENDS:
            columns = [label if is_for_dependencies(name) else name for name in columns]
        column = next((n for n, name in enumerate(columns) if pattern.match(f"{name}:")), None)
        if field:
            value = value if field.match["value"] else f" {value}"
            document.replace(field.lines.start, field.match, "value", value)
            document.delete(field.lines[1:])
        elif row and row.table and column is not None:
            document.set_cell(row.table, row.line, column, value)
        elif first.table:
            document.append([f"### Phase {first.id}: {first.name}", "", f"**{label}**: {value}"])
        elif first.part:
            goal = next(document.matches(field_line("Goal"), first.body), None)
            line = (
                roadmap.field_end(*goal) if goal else roadmap_edits.after_title(roadmap, first.part)
            )
            document.insert(line, [f"**{label}**: {value}"])
        else:
            margin = " " * (indent(document.lines[first.line]) + 2)
            document.insert(first.line + 1, [f"{margin}- **{label}**: {value}"])
        self._text = document.text()

    def move(self, phase: Phase, to: str | None, after: Phase | None) -> tuple[str, Patch]:
        """Phases run in the order of their numbers, so a new position is a new number."""
        source = self._milestone_of(phase)
        target = self._milestone_of(after) if after else to or ACTIVE
        roadmap = self._roadmap()
        old, new = self._milestone(roadmap, source), self._milestone(roadmap, target)
        if after is None and old is new:
            raise InputError(f"phase {phase.id} is there already")
        number = names.key(phase.id).upper()
        holders = {each.milestone for each in roadmap.numbered(number) if not each.in_history}
        if after or holders - {old} or new is roadmap.backlog or names.is_for_backlog(number):
            self._require_numbers()
            number = self._number(after, target)

        def is_before(other: Phase) -> bool:
            milestone = roadmap.milestone_of(other.id) or roadmap.active
            return (milestone.rank, names.order(other.id)) < (new.rank, names.order(number))

        earlier = [each for each in self.project.phases if each.id != phase.id and is_before(each)]
        notes = self._pass_on_dependencies(phase, [each for each in earlier if not each.shipped])
        patch = self._place(phase, number, source, new.label or ACTIVE)
        patch.notes += notes
        return names.padded(number), patch

    def _place(self, phase: Phase, number: str, source: str, target: str) -> Patch:
        numbers = {phase.id: number} if names.key(phase.id) != names.key(number) else {}
        renumbering = Renumbering(self.files, self.config, self.project, numbers)
        roadmap = self._roadmap()
        entry = roadmap_edits.entry_of(roadmap, phase)
        self._text = roadmap_edits.without(roadmap, [phase])
        roadmap = self._roadmap()
        self._text = references.with_range(
            roadmap, self._milestone(roadmap, source), phase.id, has_it=False
        )
        roadmap = self._roadmap()
        holders = {each.milestone for each in roadmap.numbered(phase.id)}
        self._text = renumbering.roadmap(roadmap, holders - {self._milestone(roadmap, source)})
        self._put_renumbered(entry, renumbering, number, target)
        return self._finish(renumbering.patch(self.root))

    def _put_renumbered(
        self, entry: Entry, renumbering: Renumbering, number: str, target: str
    ) -> None:
        def rewritten(lines: list[str]) -> list[str]:
            return [line.replace(" (BACKLOG)", "") for line in renumbering.entry(lines)]

        row = {column: renumbering.cell(column, cell) for column, cell in entry.row.items()}
        listed, section = rewritten(entry.listed), rewritten(entry.section)
        self._put(
            replace(entry, id=number, listed=listed, section=section, row=row),
            target,
            in_range=True,
        )

    def _free_number(self, phase: Phase, number: str) -> str:
        self._require_numbers()
        if not re.fullmatch(names.NUMBER, number):
            raise InputError(f"{number} is not a phase's number", "Give one such as 4 or 4.1.")
        number, milestone = names.key(number).upper(), self._milestone_of(phase)
        if names.key(number) in map(names.key, self.taken):
            raise InputError(f"the number {number} is taken, or has been")
        if names.is_for_backlog(number) and milestone != BACKLOG:
            raise InputError("999 is for the backlog", "Use `git gsd phase move --to backlog`.")
        if names.is_for_backlog(phase.id) and not names.is_for_backlog(number) and phase.backlog:
            raise InputError(
                f"phase {phase.id} is in the backlog", "Use `git gsd phase move` first."
            )
        return number

    def part(self, clash: Clash, namesake: Namesake, number: str) -> Patch:
        """As `renumber`, but only in the folder and the lines that are this phase's own."""
        phases = self.project.phases
        alike = next(each for each in phases if each.id == namesake.id and not each.shipped)
        bare = replace(alike, name=namesake.title, folder=None, plans=())
        phase = next((p for p in phases if p.folder and p.folder == namesake.folder), bare)
        number, milestone = self._free_number(phase, number), self._milestone_of(phase)
        alone = replace(self.project, phases=(phase,))
        renumbering = Renumbering(self.files, self.config, alone, {phase.id: number})
        roadmap = self._roadmap()
        mentions = parting.mentions_of(roadmap, clash, namesake)
        requirements = parting.requirements_of(roadmap, mentions, phase)
        if mentions:
            entry = roadmap_edits.entry_of(roadmap, phase, mentions)
            self._text = roadmap_edits.without_mentions(roadmap, mentions)
            self._put_renumbered(entry, renumbering, number, milestone)
        patch = renumbering.patch(self.root)
        if path := find(self.files, self.root, "REQUIREMENTS.md"):
            text = parting.with_rows_moved(
                read_text(self.files, path) or "", requirements, renumbering
            )
            patch.files.pop(path, None)
            patch.files |= Patch.of(self.files, {path: text}).files
        if path := find(self.files, self.root, "STATE.md"):
            text = parting.with_title_left(read_text(self.files, path) or "", clash, namesake)
            patch.files |= Patch.of(self.files, {path: text}).files
        patch.notes += [
            f"Phase {each.id} depends on phase {phase.id}, which is no longer {namesake.title}"
            for each in phases
            if phase.id in (each.depends_on or ()) and each.id != phase.id
        ]
        return self._finish(patch)

    def renumber(self, phase: Phase, number: str) -> Patch:
        number, milestone = self._free_number(phase, number), self._milestone_of(phase)
        low, high = sorted(map(names.order, (phase.id, number)))
        if any(low < names.order(each.id) < high for each in self.project.phases):
            return self._place(phase, number, milestone, milestone)
        return self._renumber({phase.id: number})

    def close_gaps(self, begun: Collection[str]) -> tuple[dict[str, str], Patch]:
        """Whole numbers in a row, for the phases after the last that has begun."""
        self._require_numbers()
        phases = [each for each in self.project.phases if each.in_scope or each.planned_for]
        last = max((n for n, each in enumerate(phases) if each.id in begun), default=-1)
        free = {names.key(each.id): each for each in phases[last + 1 :]}
        if not all(re.fullmatch(names.NUMBER, key) for key in free):
            raise InputError("only phases with plain numbers can be renumbered")
        kept = {names.key(id) for id in self.taken} - free.keys()
        first = min(map(names.order, free), default=())
        number = documents.next_number(key for key in kept if names.order(key) < first)
        numbers: dict[str, str] = {}
        for key, phase in free.items():
            while str(number) in kept or number == 999:
                number += 1
            numbers |= {phase.id: str(number)} if key != str(number) else {}
            number += 1
        return {old: names.padded(new) for old, new in numbers.items()}, self._renumber(numbers)

    def _renumber(self, numbers: Mapping[str, str]) -> Patch:
        renumbering = Renumbering(self.files, self.config, self.project, numbers)
        self._text = renumbering.roadmap(self._roadmap())
        return self._finish(renumbering.patch(self.root))
