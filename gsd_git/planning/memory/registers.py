"""DECISIONS.md and KNOWLEDGE.md. Rows are added, and none is ever changed or taken out."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from gsd_git.planning.files import Files, find, path_of, read_text
from gsd_git.planning.markdown.document import Document, Table
from gsd_git.planning.markdown.frontmatter import Frontmatter
from gsd_git.planning.memory.inbox import LONGEST
from gsd_git.wording import as_markdown, from_markdown, one_line

DECISIONS, KNOWLEDGE = "DECISIONS.md", "KNOWLEDGE.md"
_DECISION_COLUMNS = "# | When | Scope | Decision | Choice | Rationale | Revisable? | Made By"
# Each kind's section, the letter of its ids, and its columns, of which one holds the text.
_KINDS = {
    "rule": ("Rules", "K", "# | Scope | Rule | Why | Added", "rule"),
    "pattern": ("Patterns", "P", "# | Pattern | Where | Notes", "pattern"),
    "lesson": (
        "Lessons Learned",
        "L",
        "# | What Happened | Root Cause | Fix | Scope",
        "what happened",
    ),
}
_ROW = re.compile(r"\s*\|[\s*]*([DKPL]\d{1,9})[\s*]*\|")
_BULLET = re.compile(r"(?:[-*+]|\d+\.) +(.*)")
_SUPERSEDES = re.compile(r"(?i)\bsupersedes:? +((?:D\d+(?:, *| and )?)+)")


class Entry(NamedTuple):
    kind: str
    text: str
    id: str = ""
    why: str = ""
    # The plan or phase that it came from, or that it is about.
    scope: str = ""
    by: str = "agent"
    superseded_by: str | None = None


def _rows(document: Document) -> Iterator[tuple[int, str, dict[str, str]]]:
    """By id, since a long row or a blank line may have broken the table."""
    headers = {table.header: document.columns(table) for table in document.tables}
    columns: list[str] = []
    for number, line in enumerate(document.lines):
        columns = headers.get(number, columns)
        if match := _ROW.match(line):
            cells = map(from_markdown, document.cells(number))
            yield number, match[1], dict(zip(columns, cells, strict=False))


def _said(cells: Mapping[str, str], *columns: str) -> str:
    return ": ".join(cells[name] for name in columns if cells.get(name, "").strip("-— "))


def _blocks(document: Document, rows: set[int]) -> Iterator[str]:
    """What is written freely: each bullet or paragraph, after the heading that it is under."""
    headings = {heading.line: heading for heading in document.headings}
    own_tables = (t for t in document.tables if document.columns(t)[:1] in (["#"], ["id"]))
    rows |= {number for table in own_tables for number in (table.header, table.header + 1)}
    title, block, in_comment = "", list[str](), False
    start = Frontmatter(document, "").span.stop
    for number, line in [*enumerate(document.lines), (-1, "")][start:]:
        was_comment = in_comment or line.lstrip().startswith("<!--")
        in_comment = was_comment and "-->" not in line
        is_prose = number in document.prose or number < 0
        is_gap = was_comment or number in rows or number in headings
        is_gap |= is_prose and not line.strip("- \t")
        if block and (is_gap or (is_prose and _BULLET.match(line))):
            yield title + "\n".join(block).removeprefix("- ")
            block = []
        if heading := headings.get(number):
            title = f"{heading.text}: " if heading.level > 1 else ""
        elif not is_gap:
            block.append(line)


def decisions_in(text: str) -> list[Entry]:
    document = Document(text)
    rows = list(_rows(document))
    found = [
        Entry(
            "decision",
            _said(cells, "decision", "choice") or _said(cells, *list(cells)[1:]),
            id,
            _said(cells, "rationale"),
            _said(cells, "when"),
            _said(cells, "made by"),
        )
        for _, id, cells in rows
    ]
    successors = {
        old.upper(): id
        for _, id, cells in rows
        for name, cell in cells.items()
        # A reason may speak of superseding without doing it.
        if name != "rationale" or re.search(r"(^|[.;] )Supersedes", cell)
        for names in _SUPERSEDES.findall(cell)
        for old in re.findall(r"(?i)D\d+", names)
    }
    free = _blocks(document, {number for number, *_ in rows})
    return [Entry("decision", block) for block in free] + [
        entry._replace(superseded_by=successors.get(entry.id)) for entry in found
    ]


def knowledge_in(text: str) -> list[Entry]:
    document = Document(text)
    rows = list(_rows(document))
    kinds = {letter: kind for kind, (_, letter, *_) in _KINDS.items()}
    free = _blocks(document, {number for number, *_ in rows})
    found = [Entry("note", block) for block in free]
    for _, id, cells in rows:
        text = _said(cells, "rule", "pattern", "what happened", "fix") or _said(cells, *cells)
        why = _said(cells, "why", "root cause", "notes")
        found.append(Entry(kinds.get(id[0], "note"), text, id, why, _said(cells, "scope", "where")))
    return found


def read(files: Files, home: str, name: str) -> list[Entry]:
    text = read_text(files, find(files, home, name)) or ""
    return decisions_in(text) if name == DECISIONS else knowledge_in(text)


def add(files: Files, home: str, entries: Sequence[Entry]) -> tuple[dict[str, str], list[str]]:
    """New texts, and each entry's id. One that is already there, and stands, is not added again."""
    texts, ids = dict[str, str](), dict[Entry, str]()
    for name in (DECISIONS, KNOWLEDGE):
        wanted = [entry for entry in entries if (entry.kind == "decision") == (name == DECISIONS)]
        if not wanted:
            continue
        path = path_of(files, home, name)
        document = Document(read_text(files, path) or f"# {name[:-3].title()}\n")
        # A person may go back to what they had overruled. An agent's repeat does not revive it.
        is_persons = any(entry.by == "human" for entry in wanted)
        plan_status = (e for e in read(files, home, name) if not (is_persons and e.superseded_by))
        known = {_gist(entry.text): entry.id for entry in plan_status}
        for kind in dict.fromkeys(entry.kind for entry in wanted):
            new = {
                _gist(e.text): e for e in wanted if e.kind == kind and _gist(e.text) not in known
            }
            if new:
                known |= zip(new, _append(document, kind, list(new.values())), strict=True)
                texts[path] = document.text()
        ids |= {entry: known[_gist(entry.text)] for entry in wanted}
    return texts, [ids[entry] for entry in entries]


def _gist(text: str) -> str:
    return one_line(text, LONGEST).casefold().rstrip(".")


def _append(document: Document, kind: str, entries: list[Entry]) -> list[str]:
    title, letter, columns, main = _KINDS.get(kind, ("", "D", _DECISION_COLUMNS, "decision"))

    def table() -> Table | None:
        fitting = (t for t in reversed(document.tables) if main in document.columns(t))
        return next((t for t in fitting if document.columns(t)[0] in ("#", "id")), None)

    if not table():
        lines = [f"| {columns} |", "|---" * (columns.count("|") + 1) + "|"]
        section = document.section(title) if title else None
        heading = [f"## {title}", ""] if title and not section else []
        document.append(heading + lines, section.body if section else None)
    found = table()
    assert found
    rows = [(number, int(id[1:])) for number, id, _ in _rows(document) if id[0] == letter]
    taken = {number for _, number in rows} | {int(e.id[1:]) for e in entries if e.id}
    fresh = iter(range(max(taken, default=0) + 1, 10**10))
    ids = [entry.id or f"{letter}{next(fresh):03}" for entry in entries]
    lines = []
    for id, entry in zip(ids, entries, strict=True):
        values = dict.fromkeys(("rationale", "why", "root cause", "notes"), entry.why)
        values |= dict.fromkeys(
            ("when",) if kind == "decision" else ("scope", "where"), entry.scope
        )
        values |= {"#": id, "id": id, main: entry.text, "revisable?": "Yes", "made by": entry.by}
        cells = (as_markdown(values.get(name, ""), LONGEST) for name in document.columns(found))
        lines.append(f"| {' | '.join(cell or '—' for cell in cells)} |")
    document.insert(max([found.header + 1, *found.rows, *(line for line, _ in rows)]) + 1, lines)
    return ids


def in_summary(text: str, scope: str) -> list[Entry]:
    """From its frontmatter, or else from the bullets of its sections."""
    document = Document(text)
    front, found = Frontmatter(document, ""), []
    for kind, keys, title in (
        ("decision", ("key_decisions", "decisions"), "(key )?decisions( made)?"),
        ("lesson", ("lessons", "lessons_learned", "gotchas"), "lessons( learned)?|gotchas"),
    ):
        said = [sentence for key in keys for sentence in front.sentences(key)]
        if not said and (section := document.section(title)):
            body = "\n".join(document.lines[n] for n in section.body if n in document.prose)
            bullets = re.findall(r"(?m)^(?:[-*+]|\d+\.) +(.*(?:\n(?![-*+] |\d+\. |#).+)*)", body)
            said = [" ".join(bullet.split()) for bullet in bullets]
        real = (
            s
            for s in said
            if s.strip() and not re.match(r"(?i)\W*(none|n/a)\s*($|[-—–.,;:(*_])", s)
        )
        found += [Entry(kind, sentence, scope=scope) for sentence in real]
    return found
