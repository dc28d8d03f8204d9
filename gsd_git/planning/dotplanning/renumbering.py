"""Giving phases other numbers: in their folders, their files, and whatever refers to those."""

import re
from collections.abc import Collection, Iterator, Mapping

from gsd_git.config import Config
from gsd_git.errors import InputError
from gsd_git.model import Phase, Plan, Project
from gsd_git.patterns import regex
from gsd_git.planning.dotplanning import names, references
from gsd_git.planning.dotplanning.dependencies import Index
from gsd_git.planning.dotplanning.documents import folder_name, roadmap_of
from gsd_git.planning.dotplanning.grouping import RoadmapMilestone
from gsd_git.planning.dotplanning.roadmap import ROW, Roadmap, columns_of, is_for_dependencies
from gsd_git.planning.files import Files, encode, find, join, read_text
from gsd_git.planning.layout import Patch
from gsd_git.planning.markdown.document import Document, Table
from gsd_git.planning.markdown.frontmatter import Frontmatter
from gsd_git.planning.markdown.stamps import rewrite_value, set_key
from gsd_git.planning.plan_file import plan_names, reference
from gsd_git.wording import one_line

# After a name and a colon, a word is another member's.
_WORD = regex(r"(?<![\w.+-])(?<!\w:)[\w.+-]*[\w+]")
_PLAN_IN_A_LINE = regex(rf"(?i)(\[[ x]\] [`*\[]*|\bplans? )({names.NUMBER})(?=-\d\d?\b)")
_HEADING = regex(r"(?i)#+\W+phase \d")
_OWN_NUMBER = regex(
    rf"(?i)\bphase(?P<several>s)?:?\s*\[?(?P<list>(?(several){names.LIST}|{names.NUMBER}))(?!\w)"
)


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
        self._notes: dict[str, None] = {}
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

    def _prose(self, text: str, path: str = "ROADMAP.md", *, is_code: bool = False) -> str:
        """With the new names of plans and files. "Phase 2" may mean anything: it is noted."""

        def plan(match: re.Match[str]) -> str:
            is_file = _WORD.match(match.string, match.start(2))
            if is_code or (is_file and is_file[0] in self._names):
                return match[0]
            new = self._numbers.get(names.key(match[2]))
            return match[1] + names.padded(new) if new else match[0]

        said = " ".join(match["list"] for match in names.PHASE_LIST.finditer(text))
        said += text if re.search(r"\d ?(→|->) ?\d", text) else ""
        keys = references.members(names.spans_in(said), self._numbers)
        if not is_code and any(names.key(self._numbers.get(key, key)) != key for key in keys):
            self._notes[f"{path} still says: {one_line(text, 100)}"] = None
        return self._with_names(_PLAN_IN_A_LINE.sub(plan, text))

    def _listed(self, text: str) -> str:
        return references.with_numbers(self._with_names(text), self._numbers, self._known)

    def _title(self, line: str, path: str = "ROADMAP.md") -> str:
        """Only the first that it names is its own."""
        own = _OWN_NUMBER.search(line)
        if not own:
            return self._prose(line, path)
        new = references.renumbered(own["list"], self._numbers, self._known)
        return line[: own.start("list")] + new + self._prose(line[own.end("list") :], path)

    def cell(self, column: str, text: str, path: str = "ROADMAP.md") -> str:
        """Under these headers, a number needs no word before it."""
        match = ROW.match(text) if column == "phase" else None
        if match and re.match(r"[.:]? (?!and |to |through )\w", match["name"]):
            new = references.renumbered(match["id"], self._numbers, self._known)
            return text[: match.start("id")] + new + self._prose(match["name"], path)
        if column in ("phase", "phases") or is_for_dependencies(column):
            return self._listed(text)
        return self._prose(text, path)

    def _rewrite_row(self, document: Document, table: Table, line: int, path: str) -> None:
        cells = zip(columns_of(document, table), document.cells(line), strict=False)
        for column, (header, cell) in enumerate(cells):
            document.set_cell(table, line, column, self.cell(header, cell, path))

    def _rewrite(self, roadmap: Roadmap, skipped: Collection[int], titles: set[int]) -> str:
        document = roadmap.document
        rows = {number: table for table in document.tables for number in table.rows}
        titles |= {part.title_line for part in roadmap.parts if part.phase or part.title}
        # For each line of dependencies, where in it they are.
        listed: dict[int, tuple[int, int]] = {}
        for mention in roadmap.mentions:
            titles.add(mention.line)
            if field := roadmap.depends_field([mention]):
                listed |= {number: (0, len(document.lines[number])) for number in field.lines}
                listed[field.lines.start] = field.match.span("value")
        for number in (each for each in document.prose if each not in skipped):
            line = document.lines[number]
            start, end = listed.get(number, (len(line), len(line)))
            if table := rows.get(number):
                self._rewrite_row(document, table, number, "ROADMAP.md")
            else:
                head = (self._title if number in titles else self._prose)(line[:start])
                document.lines[number] = (
                    head + self._listed(line[start:end]) + self._prose(line[end:])
                )
        return document.text()

    def roadmap(self, roadmap: Roadmap, others: Collection[RoadmapMilestone] = ()) -> str:
        """In what has shipped, and in these other milestones, the numbers are other phases'."""
        lines = range(len(roadmap.document.lines))
        skipped = {n for n in lines if roadmap.in_history(n) or roadmap.milestone_at(n) in others}
        for each in roadmap.mentions:
            if each.in_history or each.milestone in others or each not in roadmap.current(each.id):
                skipped.update((each.line, *each.body))
        return self._rewrite(roadmap, skipped, set())

    def entry(self, lines: list[str]) -> list[str]:
        """A phase's section or item, which has been taken out of the roadmap."""
        text = "\n".join(["## Phases", *lines])
        return self._rewrite(Roadmap(text), (), {1}).split("\n")[1:]

    def _requirements(self, root: str, path: str) -> str:
        document = Document(read_text(self._files, path) or "")
        holders = map(roadmap_of(self._files, root).milestone_of, self._numbers)
        versions = [each.version if each else "" for each in holders]
        rows = {number: table for table in document.tables for number in table.rows}
        for number in document.prose:
            if number not in rows:
                rewrite = self._title if _HEADING.match(document.lines[number]) else self._prose
                document.lines[number] = rewrite(document.lines[number], path)
            elif not references.is_for_another(document, rows[number], number, versions):
                self._rewrite_row(document, rows[number], number, path)
        return document.text()

    def patch(self, root: str) -> Patch:
        """For all but the roadmap."""
        if taken := [new for new in self._moves.values() if self._files.read(new) is not None]:
            raise InputError(f"{taken[0]} is in the way", "Nothing was changed.")
        patch = Patch(moves=dict(self._moves))
        texts = dict(self._texts())
        if path := find(self._files, root, "REQUIREMENTS.md"):
            texts[path] = self._requirements(root, path)
        for path, text in texts.items():
            if encode(text) != self._files.read(path):
                patch.files[self._moves.get(path, path)] = encode(text)
        patch.notes += self._notes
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
            keys = ("depends_on", "lands_with") if path in plans else ()
            named = {key: plan_names(front, key) for key in keys}
            body = range(front.span.stop, len(document.lines))
            title = next((each.line for each in document.headings if each.line in body), None)
            for number in body:
                line, new_path = document.lines[number], self._moves.get(path, path)
                if number == title and path in self._moves and _HEADING.match(line):
                    document.lines[number] = self._title(line, new_path)
                else:
                    is_code = number not in document.prose
                    document.lines[number] = self._prose(line, new_path, is_code=is_code)
            if path in self._moves:
                rewrite_value(document, front.lines_of("phase"), self._phase_value)
            for key, entries in named.items():
                if (new := [self._dependency(plans[path], each) for each in entries]) != entries:
                    set_key(document, Frontmatter(document, path), key, new)
            yield path, document.text()

    def _phase_value(self, value: str) -> str:
        found = self._index.phases(value)
        is_ours = found and names.key(found[0].id) in self._numbers
        return self._names.get(value) or (self._renamed(value, found[0]) if is_ours else value)

    def _dependency(self, plan: Plan, entry: str) -> str:
        if reference(entry).member:
            return entry
        if self._index.with_id(f"{plan.phase}-{entry}") and f"{plan.phase}-{entry}" != plan.id:
            return entry
        if found := self._index.plans(entry):
            phase = self._project.phase_of(found[0])
            is_ours = names.key(phase.id) in self._numbers
            return self._renamed(found[0].id, phase) if is_ours else entry
        keys = (names.key(phase.id) for phase in self._index.phases(entry))
        return next((f"Phase {self._numbers[key]}" for key in keys if key in self._numbers), entry)
