"""Ids that the range has given to two things."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from gsd_git.ci.findings import Finding
from gsd_git.ci.trees import Side, Tree
from gsd_git.errors import InputError
from gsd_git.patterns import regex
from gsd_git.planning.dotgsd import paths, tasks
from gsd_git.planning.dotgsd.requirements import requirements_in
from gsd_git.planning.files import Files, find, join, read_text
from gsd_git.planning.layout import PlanningRoot
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.memory import registers
from gsd_git.planning.memory.paths import DECISIONS, KNOWLEDGE
from gsd_git.planning.requirement_ids import REQUIREMENT_LINE, requirement_key

# The loaders' problems that are about a phase's number.
_OF_PHASES = regex(
    r"phase \S+ has more than one folder: (?:.*, )?(?P<folder>.+)"
    r"|(?P<file>.+?)(?:: two phases have the number| lists) (?P<id>\S+)(?::.*| twice)"
)
# What it is, its id, what must differ for it to be another id, and its file and line.
_Use = tuple[str, str, str, str, int | None]


def duplicate_ids(tree: Tree) -> Iterator[Finding]:
    yield from _phases(tree)
    planning = tree.context.planning
    had = Counter(map(_key, _uses(planning, tree.before)))
    seen: Counter[tuple[str, ...]] = Counter()
    for use in _uses(planning, tree.after):
        key, (what, id, _, path, line) = _key(use), use
        seen[key] += 1
        if seen[key] == max(had[key], 1) + 1:
            yield Finding("duplicate_id", f"two {what} have the id {id}", path, line)


def _phases(tree: Tree) -> Iterator[Finding]:
    known = set(tree.before.project.problems)
    for problem in tree.after.project.problems:
        if problem not in known and (match := _OF_PHASES.fullmatch(problem)):
            path, line = match["file"] or match["folder"], None
            if match["id"]:
                named = re.compile(rf"(?i)(?:phase |\*\*|\| )0*{re.escape(match['id'])}\b(?!\.\d)")
                lines = _document(tree.after.files, path).lines
                line = max((n for n, text in enumerate(lines, 1) if named.search(text)), default=1)
            yield Finding("duplicate_id", problem.removeprefix(f"{path}: "), path, line)


def _key(use: _Use) -> tuple[str, ...]:
    what, id, within, _, _ = use
    return what, requirement_key(id), within


def _uses(planning: PlanningRoot, side: Side) -> Iterator[_Use]:
    files = side.files
    if planning.layout == "gsd":
        # Dependencies and commands go by the number alone, whatever follows it.
        for each in side.project.milestones:
            yield "milestones", f"M{paths.number(each.id):03}", "", each.folder or "", None
    for phase in side.project.phases:
        yield from (("plans", plan.id, phase.folder or "", plan.path, None) for plan in phase.plans)
        if planning.layout == "gsd" and phase.folder:
            yield from _tasks(files, phase.id, phase.folder)
    yield from _rows(files, planning.home)
    yield from _requirements(files, planning.root)


def _rows(files: Files, home: str) -> Iterator[_Use]:
    for what, name in (("decisions", DECISIONS), ("entries of knowledge", KNOWLEDGE)):
        if path := find(files, home, name):
            document = _document(files, path)
            first_cells = (line.strip("| *").partition("|")[0] for line in document.lines)
            lines = {cell.strip("* "): number for number, cell in enumerate(first_cells, 1)}
            for row in registers.knowledge_in(document.text()):
                if row.id:
                    yield what, row.id, "", path, lines.get(row.id)


def _requirements(files: Files, root: str) -> Iterator[_Use]:
    if path := find(files, root, "REQUIREMENTS.md"):
        document = _document(files, path)
        for entry in requirements_in(document):
            yield "requirements", entry.id, "headings", path, entry.heading.line + 1
        for number, match in document.matches(REQUIREMENT_LINE):
            if match["id"] and match["tick"]:
                yield "requirements", match["id"], "boxes", path, number + 1


def _tasks(files: Files, slice: str, folder: str) -> Iterator[_Use]:
    """The model has only the first task with each id."""
    if path := find(files, folder, f"{slice.rpartition('/')[2]}-PLAN.md"):
        for number, match in _document(files, path).matches(tasks.BOX):
            yield "plans", f"{slice}/{match['id']}", "boxes", path, number + 1
    for name in sorted(files.names(join(folder, "tasks"))):
        if task := re.fullmatch(r"(?i)(T\d+)(?:-.+)?-PLAN\.md", name):
            yield "plans", f"{slice}/{task[1]}", "files", join(folder, "tasks", name), None


def _document(files: Files, path: str) -> Document:
    with suppress(InputError):
        return Document(read_text(files, path) or "")
    return Document("")
