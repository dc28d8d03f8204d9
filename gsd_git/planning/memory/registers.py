"""DECISIONS.md and KNOWLEDGE.md. Rows are added, or marked as undone. None is taken out."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from gsd_git.patterns import regex
from gsd_git.planning.files import Files, find, path_of, read_text
from gsd_git.planning.markdown.document import Document, Table
from gsd_git.planning.markdown.frontmatter import Frontmatter
from gsd_git.planning.memory.inbox import LONGEST
from gsd_git.planning.memory.paths import DECISIONS, KNOWLEDGE
from gsd_git.wording import as_markdown, from_markdown, one_line

_DECISION_COLUMNS = "# | When | Scope | Decision | Choice | Rationale | Revisable? | Made By"


class _Register(NamedTuple):
    """The table that one kind of entry goes in."""

    section: str
    # What its ids begin with.
    letter: str
    columns: str
    text_column: str


_DECISION_REGISTER = _Register("", "D", _DECISION_COLUMNS, "decision")
_KNOWLEDGE_REGISTERS = {
    "rule": _Register("Rules", "K", "# | Scope | Rule | Why | Added", "rule"),
    "pattern": _Register("Patterns", "P", "# | Pattern | Where | Notes", "pattern"),
    "lesson": _Register(
        "Lessons Learned", "L", "# | What Happened | Root Cause | Fix | Scope", "what happened"
    ),
}
_ROW = regex(r"\s*\|[\s*]*([DKPL]\d{1,9})[\s*]*\|")
_BULLET = regex(r"(?:[-*+]|\d+\.) +(.*)")
_SUPERSEDES = regex(r"(?i)\bsupersedes:? +((?:D\d+(?:, *| and )?)+)")
_UNDONE = " (undone)"


class Entry(NamedTuple):
    kind: str
    text: str
    id: str = ""
    why: str = ""
    # The plan or phase that it came from, or that it is about.
    scope: str = ""
    by: str = "agent"
    superseded_by: str | None = None

    @property
    def is_undone(self) -> bool:
        return self.scope.endswith(_UNDONE)


def _rows(document: Document) -> Iterator[tuple[int, str, dict[str, str]]]:
    """Rows are recognised by their ids, since a long row or a blank line may break the table."""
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
    for table in document.tables:
        if document.columns(table)[:1] in (["#"], ["id"]):
            rows = rows | {table.header, table.header + 1}
    title = ""
    block: list[str] = []
    in_comment = False
    for number in range(Frontmatter(document, "").span.stop, len(document.lines)):
        line = document.lines[number]
        is_comment = in_comment or line.lstrip().startswith("<!--")
        in_comment = is_comment and "-->" not in line
        is_prose = number in document.prose
        is_blank = is_prose and not line.strip("- \t")
        is_gap = is_comment or is_blank or number in rows or number in headings
        if block and (is_gap or (is_prose and _BULLET.match(line))):
            yield title + "\n".join(block).removeprefix("- ")
            block = []
        if heading := headings.get(number):
            title = f"{heading.text}: " if heading.level > 1 else ""
        elif not is_gap:
            block.append(line)
    if block:
        yield title + "\n".join(block).removeprefix("- ")


def _superseded(cells: Mapping[str, str]) -> Iterator[str]:
    """The ids of the decisions that this row replaces."""
    for name, cell in cells.items():
        # A reason may speak of superseding without doing it.
        if name == "rationale" and not re.search(r"(^|[.;] )Supersedes", cell):
            continue
        for ids in _SUPERSEDES.findall(cell):
            yield from re.findall(r"D\d+", ids.upper())


def decisions_in(text: str) -> list[Entry]:
    document = Document(text)
    rows = list(_rows(document))
    successors = {old: id for _, id, cells in rows for old in _superseded(cells)}
    free = _blocks(document, {number for number, *_ in rows})
    found = [Entry("decision", block) for block in free]
    for _, id, cells in rows:
        after_id = list(cells)[1:]
        entry = Entry(
            "decision",
            _said(cells, "decision", "choice") or _said(cells, *after_id),
            id,
            why=_said(cells, "rationale"),
            scope=_said(cells, "when"),
            by=_said(cells, "made by"),
            superseded_by=successors.get(id),
        )
        found.append(entry)
    return found


def knowledge_in(text: str) -> list[Entry]:
    document = Document(text)
    rows = list(_rows(document))
    kinds = {register.letter: kind for kind, register in _KNOWLEDGE_REGISTERS.items()}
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


def read_both(files: Files, home: str) -> list[Entry]:
    return read(files, home, DECISIONS) + read(files, home, KNOWLEDGE)


def add(files: Files, home: str, entries: Sequence[Entry]) -> tuple[dict[str, str], list[str]]:
    """New texts, and each entry's id. One that is already there, and stands, is not added again."""
    texts: dict[str, str] = {}
    ids: dict[Entry, str] = {}
    for name in (DECISIONS, KNOWLEDGE):
        wanted = [entry for entry in entries if (entry.kind == "decision") == (name == DECISIONS)]
        if not wanted:
            continue
        path = path_of(files, home, name)
        document = Document(read_text(files, path) or f"# {name.removesuffix('.md').title()}\n")
        present = [entry for entry in read(files, home, name) if not entry.is_undone]
        # A person may go back to what they had overruled. An agent's repeat does not revive it.
        if any(entry.by == "human" for entry in wanted):
            present = [entry for entry in present if not entry.superseded_by]
        known = {_gist(entry.text): entry.id for entry in present}
        for kind in dict.fromkeys(entry.kind for entry in wanted):
            of_kind = {_gist(entry.text): entry for entry in wanted if entry.kind == kind}
            new = {gist: entry for gist, entry in of_kind.items() if gist not in known}
            if new:
                known |= zip(new, _append(document, kind, list(new.values())), strict=True)
                texts[path] = document.text()
        ids |= {entry: known[_gist(entry.text)] for entry in wanted}
    return texts, [ids[entry] for entry in entries]


def with_undone(text: str, gone: Sequence[Entry], standing: Sequence[Entry]) -> str:
    """DECISIONS.md, with the rows that came from `gone` marked, unless one is still `standing`."""
    document = Document(text)
    wanted = {_gist(each.text) for each in gone} - {_gist(each.text) for each in standing}
    ids = {
        each.id for each in decisions_in(text) if each.by != "human" and _gist(each.text) in wanted
    }
    for table in document.tables:
        columns = document.columns(table)
        for line in table.rows if "when" in columns else ():
            cells = dict(zip(columns, document.cells(line), strict=False))
            when = cells.get("when", _UNDONE)
            if (
                (row := _ROW.match(document.lines[line]))
                and row[1] in ids
                and not when.endswith(_UNDONE)
            ):
                document.set_cell(table, line, columns.index("when"), when + _UNDONE)
    return document.text()


def _gist(text: str) -> str:
    return one_line(text, LONGEST).casefold().rstrip(".")


def _table(document: Document, register: _Register) -> Table | None:
    for table in reversed(document.tables):
        columns = document.columns(table)
        if register.text_column in columns and columns[0] in ("#", "id"):
            return table
    return None


def _add_table(document: Document, register: _Register) -> None:
    lines = [f"| {register.columns} |", "|---" * (register.columns.count("|") + 1) + "|"]
    if not register.section:
        document.append(lines)
    elif section := document.section(register.section):
        document.append(lines, section.body)
    else:
        document.append([f"## {register.section}", "", *lines])


def _append(document: Document, kind: str, entries: list[Entry]) -> list[str]:
    """Adds a row for each, and gives their ids."""
    register = _KNOWLEDGE_REGISTERS.get(kind, _DECISION_REGISTER)
    if not _table(document, register):
        _add_table(document, register)
    table = _table(document, register)
    assert table
    present = {line: id for line, id, _ in _rows(document) if id[0] == register.letter}
    taken = [*present.values(), *(entry.id for entry in entries if entry.id)]
    fresh = itertools.count(max((int(id[1:]) for id in taken), default=0) + 1)
    ids = [entry.id or f"{register.letter}{next(fresh):03}" for entry in entries]
    scope_columns = ("when",) if kind == "decision" else ("scope", "where")
    lines = []
    for id, entry in zip(ids, entries, strict=True):
        values = {"#": id, "id": id, "revisable?": "Yes", "made by": entry.by}
        values[register.text_column] = entry.text
        values |= dict.fromkeys(("rationale", "why", "root cause", "notes"), entry.why)
        values |= dict.fromkeys(scope_columns, entry.scope)
        cells = (as_markdown(values.get(name, ""), LONGEST) for name in document.columns(table))
        lines.append(f"| {' | '.join(cell or '—' for cell in cells)} |")
    last_row = max([table.header + 1, *table.rows, *present])
    document.insert(last_row + 1, lines)
    return ids


def in_summary(text: str, scope: str) -> list[Entry]:
    """From its frontmatter, or else from the bullets of its sections."""
    document = Document(text)
    front = Frontmatter(document, "")
    found = []
    for kind, keys, title in (
        ("decision", ("key_decisions", "decisions"), "(key )?decisions( made)?"),
        ("lesson", ("lessons", "lessons_learned", "gotchas"), "lessons( learned)?|gotchas"),
    ):
        said = [sentence for key in keys for sentence in front.sentences(key)]
        if not said and (section := document.section(title)):
            body = "\n".join(document.lines[n] for n in section.body if n in document.prose)
            bullets = re.findall(r"(?m)^(?:[-*+]|\d+\.) +(.*(?:\n(?![-*+] |\d+\. |#).+)*)", body)
            said = [" ".join(bullet.split()) for bullet in bullets]
        for sentence in said:
            is_none = re.match(r"(?i)\W*(none|n/a)\s*($|[-—–.,;:(*_])", sentence)
            if sentence.strip() and not is_none:
                found.append(Entry(kind, sentence, scope=scope))
    return found
