"""Adding and removing phases, in the roadmap and the folders together.

No phase is ever renumbered, since its id is in commit messages and in other plans.
"""

import re
from collections.abc import Iterable, Sequence

from gsd_git.config import Config
from gsd_git.errors import InputError
from gsd_git.model import Phase
from gsd_git.planning.dotplanning import documents, names
from gsd_git.planning.dotplanning.roadmap import Mention, Roadmap
from gsd_git.planning.dotplanning.skeleton import ROADMAP
from gsd_git.planning.files import Files, encode, find, join, path_of, read_text
from gsd_git.planning.layout import Patch
from gsd_git.planning.markdown.document import Document, Table
from gsd_git.wording import as_markdown

DEPENDS = re.compile(r"(?i)[\s*-]*Depends on(?:\*\*:|:\*\*|:)\s*(?P<value>.*\S)")

Insertion = tuple[int, list[str]]


def add_phase(
    files: Files,
    root: str,
    config: Config,
    taken: Sequence[str],
    name: str,
    goal: str | None,
    after: Phase | None,
) -> tuple[str, Patch]:
    if config.phase_id_convention == "milestone-prefixed":
        raise InputError("phases with milestone-prefixed ids cannot be numbered here; use GSD")
    code = config.project_code
    if code and not names.can_prefix(code):
        raise InputError(
            f"project_code {code} cannot begin a folder's name; use letters and digits"
        )
    path = path_of(files, root, "ROADMAP.md")
    roadmap = Roadmap(read_text(files, path) or ROADMAP)
    if after and not after.in_milestone:
        raise InputError(
            f"phase {after.id} is in a milestone that has shipped", "Use `git gsd phase add`."
        )
    number = _next_number([*taken, *roadmap.keys], after)
    id = names.padded(number)

    title = as_markdown(name) + (" (INSERTED)" if after else "")
    insertions = (
        _box(roadmap, number, title),
        _section(roadmap, number, title, as_markdown(goal or "To be planned")),
        _row(roadmap, number, as_markdown(name)),
    )
    _insert(roadmap, insertions)
    folder = documents.folder_name(config, id, name)
    phases = path_of(files, root, "phases")
    return id, Patch({path: encode(roadmap.document.text()), join(phases, folder, ".gitkeep"): b""})


def _insert(roadmap: Roadmap, insertions: Sequence[Insertion | None]) -> None:
    # From the bottom up, so that the line numbers hold and those at one line keep their order.
    wanted = [insertion for insertion in reversed(insertions) if insertion]
    for line, lines in sorted(wanted, key=lambda insertion: insertion[0], reverse=True):
        roadmap.document.insert(line, lines)


def copy_phase(text: str, source: Roadmap, id: str) -> str:
    """The roadmap `text`, with the phase's box, section and row as `source` has them."""
    roadmap = Roadmap(text)
    old = source.document
    key = names.key(id)
    section_at, section_lines = _section(roadmap, id, "", "")
    insertions: list[Insertion] = []
    if boxes := source.boxes.get(key):
        # With no list to join, it goes beside its section.
        box_at, box_lines = _box(roadmap, id, "") or (section_at, ["", ""])
        copied = [old.lines[n] for n in _box_lines(old, boxes[0])]
        insertions.append((box_at, box_lines[:-1] + copied))
    if sections := source.sections.get(key):
        heading = next(n for n, line in enumerate(section_lines) if "# Phase " in line)
        copied = old.lines[sections[0].line : _end_of(old, sections[0].body)]
        insertions.append((section_at, section_lines[:heading] + copied))
    if (rows := source.rows.get(key)) and (new_row := _row(roadmap, id, "")):
        row_at, _ = new_row
        insertions.append((row_at, [old.lines[rows[0].line]]))
    _insert(roadmap, insertions)
    return roadmap.document.text()


def _next_number(taken: Iterable[str], after: Phase | None) -> str:
    keys = {names.key(id) for id in taken}
    if after is None:
        return str(documents.next_number(list(keys)))
    base = names.key(after.id).upper()
    inner = (re.match(rf"{re.escape(base.lower())}\.(\d+)", key) for key in keys)
    return f"{base}.{max((int(match[1]) for match in inner if match), default=0) + 1}"


def _before(mentions: dict[str, list[Mention]], number: str) -> Mention | None:
    """The current mention that the new phase follows."""
    every = (mention for found in mentions.values() for mention in found if not mention.in_history)
    earlier = (mention for mention in every if names.order(mention.id) < names.order(number))
    return max(earlier, key=lambda mention: (names.order(mention.id), mention.line), default=None)


def _end_of(document: Document, body: range) -> int:
    """Just after its last line of content. What follows a rule or a closing tag is not its own."""
    for number in body:
        if document.lines[number].lstrip().startswith(("<details", "</details", "---")):
            return document.end_of_text(range(body.start, number))
    return document.end_of_text(body)


def _under(document: Document, title: str) -> range | None:
    return heading.body if (heading := document.section(title)) else None


def _box_lines(document: Document, box: Mention) -> range:
    """With whatever is indented beneath it."""
    rest = range(box.line + 1, len(document.lines))
    indent = len(document.lines[box.line]) - len(document.lines[box.line].lstrip()) + 1
    is_inside = re.compile(rf"\s{{{indent},}}\S").match
    return range(box.line, next((n for n in rest if not is_inside(document.lines[n])), rest.stop))


def _box(roadmap: Roadmap, number: str, title: str) -> Insertion | None:
    line = f"- [ ] **Phase {number}: {title}**"
    if previous := _before(roadmap.boxes, number):
        return _box_lines(roadmap.document, previous).stop, [line]
    body = _under(roadmap.document, "phases")
    if body is not None and _end_of(roadmap.document, body) == body.start:
        return body.start, ["", line]
    return None


def _section(roadmap: Roadmap, number: str, title: str, goal: str) -> Insertion:
    document = roadmap.document
    previous = _before(roadmap.sections, number)
    level = next((h.level for h in document.headings if previous and h.line == previous.line), 3)
    depends = f"Phase {previous.id}" if previous else "Nothing"
    lines = [
        "",
        f"{'#' * level} Phase {number}: {title}",
        "",
        f"**Goal**: {goal}",
        f"**Depends on**: {depends}",
        "**Requirements**: TBD",
        "**Plans**: TBD",
    ]
    if previous:
        return _end_of(document, previous.body), lines
    details = _under(document, "phase details")
    if details is not None and not any(map(roadmap.in_history, details)):
        return _end_of(document, details), lines
    # After all that has shipped, so that it is not taken for history.
    progress = document.section("progress")
    line = document.end_of_text(range(progress.line if progress else len(document.lines)))
    if roadmap.in_history(line - 1):
        lines = ["", "## Next phases", *lines]
    return line, lines


def _empty_progress_table(document: Document) -> Table | None:
    for table in document.tables:
        if not table.rows and {"phase", "status"} <= set(document.columns(table)):
            return table
    return None


def _row(roadmap: Roadmap, number: str, name: str) -> Insertion | None:
    document = roadmap.document
    previous = _before(roadmap.rows, number)
    table = previous.table if previous else _empty_progress_table(document)
    if table is None:
        return None
    columns = document.columns(table)
    values = {"phase": f"{number}. {name}", "status": "Not started", "name": name}
    # The milestone of a row that is complete may have shipped.
    if previous and not previous.complete:
        above = dict(zip(columns, document.cells(previous.line), strict=False))
        values["milestone"] = above.get("milestone", "-")
    cells = [values.get(column, "0/0" if "plans" in column else "-") for column in columns]
    line = previous.line + 1 if previous else table.header + 2
    return line, [f"| {' | '.join(cells)} |"]


def _lines_of(roadmap: Roadmap, phase: Phase) -> set[int]:
    """Its box, its row, and its section with the blank line above that."""
    document = roadmap.document
    section, box, row = roadmap.mentions_of(phase)
    lines: set[int] = set()
    if box:
        lines.update(_box_lines(document, box))
    if row:
        lines.add(row.line)
    if section:
        lines.update(range(section.line, _end_of(document, section.body)))
        if section.line > 0 and not document.lines[section.line - 1].strip():
            lines.add(section.line - 1)
    return lines


def _first_dependency(roadmap: Roadmap, phase: Phase) -> str:
    section, _, _ = roadmap.mentions_of(phase)
    found = next(roadmap.document.matches(DEPENDS, section.body), None) if section else None
    named = re.search(rf"(?i)\bPhase\s+{names.NUMBER}", found[1]["value"]) if found else None
    return named[0] if named else "Nothing"


def remove_phase(files: Files, root: str, phase: Phase) -> Patch:
    patch = Patch(moves={phase.folder: None} if phase.folder else {}, takes_out_text=True)
    path = find(files, root, "ROADMAP.md")
    roadmap = Roadmap(read_text(files, path) or "")
    document = roadmap.document
    removed = _lines_of(roadmap, phase)
    token = re.compile(rf"(?i)\bPhase\s+0*{re.escape(names.key(phase.id))}(?![\w-]|\.\d)")
    inherited = _first_dependency(roadmap, phase)
    for number, match in document.matches(DEPENDS):
        if number in removed or roadmap.in_history(number) or not token.search(match["value"]):
            continue
        if token.fullmatch(match["value"]):
            document.replace(number, match, "value", inherited)
        else:
            patch.notes.append(f"{path} still says: {document.lines[number].strip()}")
    if path and removed:
        document.delete(removed)
        patch.files[path] = encode(document.text())
    return patch
