"""Giving phases other numbers: in their folders, their files, and whatever refers to those."""

import re
from collections.abc import Iterator, Mapping

from gsd_git.config import Config
from gsd_git.errors import InputError
from gsd_git.model import Phase, Plan, Project
from gsd_git.planning.dotplanning import names, references
from gsd_git.planning.dotplanning.dependencies import Index
from gsd_git.planning.dotplanning.documents import folder_name
from gsd_git.planning.dotplanning.roadmap import ROW, Roadmap, columns_of
from gsd_git.planning.files import Files, encode, find, join, read_text
from gsd_git.planning.layout import Patch
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter
from gsd_git.planning.markdown.stamps import rewrite_value, set_key

_WORD = re.compile(r"(?<![\w.+-])[\w.+-]*[\w+]")
_PLAN_IN_A_LINE = re.compile(rf"(?i)(\[[ x]\] [`*\[]*|\bplans? )({names.NUMBER})(?=-\d\d?\b)")


class Renumbering:
    """`numbers` has the new number by a phase's id. With a `name`, its folder is renamed too."""

    def __init__(
        self,
        files: Files,
        config: Config,
        project: Project,
        numbers: Mapping[str, str],
        name: str = "",
    ) -> None:
        self._files, self._project = files, project
        self._numbers = {names.key(old): new for old, new in numbers.items()}
        self._known = [names.key(phase.id) for phase in project.phases]
        self._index = Index(project.phases)
        self._moves: dict[str, str] = {}
        # The new names of folders and files, by their old ones.
        self._names: dict[str, str] = {}
        for phase in project.phases:
            if phase.id in numbers and phase.folder:
                parent, _, old = phase.folder.rpartition("/")
                id = names.padded(numbers[phase.id])
                self._names[old] = (
                    folder_name(config, id, name) if name else self._renamed(old, phase)
                )
                self._plan_moves(phase, phase.folder, join(parent, self._names[old]))

    def _renamed(self, name: str, phase: Phase) -> str:
        """A name that begins with the phase's number, perhaps after a project code."""
        match = re.match(rf"(?i)((?:[a-z]\w*-)?(?:phase-)?)({names.NUMBER})(?=[-_ ]|$)", name)
        if not match or names.key(match[2]) != names.key(phase.id):
            return name
        return match[1] + names.padded(self._numbers[names.key(phase.id)]) + name[match.end() :]

    def _plan_moves(self, phase: Phase, source: str, destination: str) -> None:
        # In `02-PLAN.md` beside `01-PLAN.md`, the number is a plan's.
        bare = [plan for plan in phase.plans if (names.stem(plan.path, "PLAN") or "").isdigit()]
        kept = {plan.path for plan in bare if len(phase.plans) > 1}
        # Inner folders first, so that each is empty once its last file has gone.
        for name, is_folder in sorted(self._files.names(source).items(), key=lambda e: not e[1]):
            path = join(source, name)
            new = name if is_folder or path in kept else self._renamed(name, phase)
            if is_folder:
                self._plan_moves(phase, path, join(destination, new))
            elif join(destination, new) != path:
                self._moves[path] = join(destination, new)
                self._names |= {name: new} if new != name else {}

    def _with_names(self, line: str) -> str:
        return _WORD.sub(lambda word: self._names.get(word[0], word[0]), line)

    def line(self, line: str) -> str:
        """With the new numbers after "Phase" and "Plan", and the new names of files."""

        def plan(match: re.Match[str]) -> str:
            is_file = _WORD.match(match.string, match.start(2))
            if is_file and is_file[0] in self._names:
                return match[0]
            return (
                match[1] + names.padded(self._numbers.get(names.key(match[2]), ""))
                if names.key(match[2]) in self._numbers
                else match[0]
            )

        line = self._with_names(_PLAN_IN_A_LINE.sub(plan, line))
        return references.with_numbers(line, self._numbers, self._known)

    def cell(self, column: str, text: str) -> str:
        """Under these headers, a number needs no word before it."""
        pattern = ROW if column == "phase" else re.compile(f"(?P<id>{names.LIST})")
        is_numbered = column in ("phase", "phases") or column.startswith("depend")
        match = pattern.match(text) if is_numbered else None
        if not match or "phase" in text[: match.start("id")].lower():
            return self.line(text)
        if column == "phase" and (listed := re.fullmatch(names.LIST, text)):
            return references.renumbered(listed[0], self._numbers, self._known)
        new = references.renumbered(match["id"], self._numbers, self._known)
        return text[: match.start("id")] + new + self.line(text[match.end("id") :])

    def _rewrite(self, document: Document, skipped: set[int]) -> str:
        rows = {number: table for table in document.tables for number in table.rows}
        for number in document.prose:
            if number in skipped:
                continue
            if table := rows.get(number):
                cells = zip(columns_of(document, table), document.cells(number), strict=False)
                for column, (header, cell) in enumerate(cells):
                    document.set_cell(table, number, column, self.cell(header, cell))
            else:
                document.lines[number] = self.line(document.lines[number])
        return document.text()

    def roadmap(self, roadmap: Roadmap) -> str:
        """In what has shipped, the same numbers may be other phases'."""
        skipped = set(filter(roadmap.in_history, range(len(roadmap.document.lines))))
        for each in roadmap.mentions:
            if each.in_history or each not in roadmap.current(each.id):
                skipped.update((each.line, *each.body))
        return self._rewrite(roadmap.document, skipped)

    def patch(self, root: str) -> Patch:
        """For all but the roadmap."""
        if taken := [new for new in self._moves.values() if self._files.read(new) is not None]:
            raise InputError(f"{taken[0]} is in the way", "Nothing was changed.")
        patch = Patch(moves=dict(self._moves))
        texts = dict(self._texts())
        if path := find(self._files, root, "REQUIREMENTS.md"):
            texts[path] = self._rewrite(Document(read_text(self._files, path) or ""), set())
        for path, text in texts.items():
            if encode(text) != self._files.read(path):
                patch.files[self._moves.get(path, path)] = encode(text)
        return patch

    def _texts(self) -> Iterator[tuple[str, str]]:
        plans = {
            plan.path: plan
            for plan in self._project.plans
            if not plan.finished and not self._project.phase_of(plan).shipped
        }
        for path in {*plans, *(path for path in self._moves if path.lower().endswith(".md"))}:
            document = Document(read_text(self._files, path) or "")
            front = Frontmatter(document, path)
            entries = front.texts("depends_on") if path in plans else []
            body = range(front.span.stop, len(document.lines))
            for number in body:
                document.lines[number] = self.line(document.lines[number])
            if path in self._moves:
                rewrite_value(document, front.lines_of("phase"), self._phase_value)
            entries = re.split(r",\s+", entries[0]) if len(entries) == 1 else entries
            if (new := [self._dependency(plans[path], each) for each in entries]) != entries:
                set_key(document, front, "depends_on", new)
            yield path, document.text()

    def _phase_value(self, value: str) -> str:
        found = self._index.phases(value)
        is_ours = found and names.key(found[0].id) in self._numbers
        return self._names.get(value) or (self._renamed(value, found[0]) if is_ours else value)

    def _dependency(self, plan: Plan, entry: str) -> str:
        if self._index.with_id(f"{plan.phase}-{entry}") and f"{plan.phase}-{entry}" != plan.id:
            return entry
        if found := self._index.plans(entry):
            phase = self._project.phase_of(found[0])
            is_ours = names.key(phase.id) in self._numbers
            return self._renamed(found[0].id, phase) if is_ours else entry
        keys = (names.key(phase.id) for phase in self._index.phases(entry))
        return next((f"Phase {self._numbers[key]}" for key in keys if key in self._numbers), entry)
