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
from gsd_git.planning.markdown.document import Document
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
    # From the bottom up, so that the line numbers hold.
    for line, lines in sorted(filter(None, insertions[::-1]), key=lambda found: -found[0]):
        roadmap.document.insert(line, lines)


def copy_phase(text: str, source: Roadmap, id: str) -> str:
    """The roadmap `text`, with the phase's box, section and row as `source` has them."""
    roadmap, old = Roadmap(text), source.document
    kinds = (source.boxes, source.sections, source.rows)
    box, section, row = (next(iter(kind.get(names.key(id), [])), None) for kind in kinds)
    insertions: list[Insertion] = []
    if box:
        # With no list to join, it goes beside its section.
        at, usual = _box(roadmap, id, "") or (_section(roadmap, id, "", "")[0], ["", ""])
        insertions.append((at, usual[:-1] + [old.lines[n] for n in _box_lines(old, box)]))
    if section:
        at, usual = _section(roadmap, id, "", "")
        lead = usual[: next(n for n, line in enumerate(usual) if "# Phase " in line)]
        insertions.append((at, lead + old.lines[section.line : _end_of(old, section.body)]))
    if row and (planning := _row(roadmap, id, "")):
        insertions.append((planning[0], [old.lines[row.line]]))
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
    earlier = (m for m in every if names.order(m.id) < names.order(number))
    return max(earlier, key=lambda mention: (names.order(mention.id), mention.line), default=None)


def _end_of(document: Document, body: range) -> int:
    """Just after its last line of content. What follows a rule or a closing tag is not its own."""
    lines = document.lines
    stop = next(
        (n for n in body if lines[n].lstrip().startswith(("<details", "</details", "---"))),
        body.stop,
    )
    filled = (n for n in reversed(range(body.start, stop)) if lines[n].strip())
    return next(filled, body.start - 1) + 1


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
    is_empty = body is not None and _end_of(roadmap.document, body) == body.start
    return (body.start, ["", line]) if body is not None and is_empty else None


def _section(roadmap: Roadmap, number: str, title: str, goal: str) -> Insertion:
    document, previous = roadmap.document, _before(roadmap.sections, number)
    level = next((h.level for h in document.headings if previous and h.line == previous.line), 3)
    lines = [
        *("", f"{'#' * level} Phase {number}: {title}", "", f"**Goal**: {goal}"),
        f"**Depends on**: {f'Phase {previous.id}' if previous else 'Nothing'}",
        *("**Requirements**: TBD", "**Plans**: TBD"),
    ]
    if previous:
        return _end_of(document, previous.body), lines
    details, progress = _under(document, "phase details"), _under(document, "progress")
    if details is not None and not any(map(roadmap.in_history, details)):
        return _end_of(document, details), lines
    # After all that has shipped, so that it is not taken for history.
    stop = len(document.lines) if progress is None else progress.start - 1
    line = next((n + 1 for n in reversed(range(stop)) if document.lines[n].strip()), 0)
    return line, ["", "## Next phases", *lines] if roadmap.in_history(line - 1) else lines


def _row(roadmap: Roadmap, number: str, name: str) -> Insertion | None:
    document, previous = roadmap.document, _before(roadmap.rows, number)

    empty = (
        t for t in document.tables if not t.rows and {"phase", "status"} <= set(document.columns(t))
    )
    table = previous.table if previous else next(empty, None)
    if table is None:
        return None
    above = (
        dict(zip(document.columns(table), document.cells(previous.line), strict=False))
        if previous
        else {}
    )
    values = {"phase": f"{number}. {name}", "status": "Not started", "name": name}
    # The milestone of a row that is complete may have shipped.
    values["milestone"] = "-" if previous and previous.complete else above.get("milestone", "-")
    cells = [
        values.get(column, "0/0" if "plans" in column else "-")
        for column in document.columns(table)
    ]
    return previous.line + 1 if previous else table.header + 2, [f"| {' | '.join(cells)} |"]


def remove_phase(files: Files, root: str, phase: Phase) -> Patch:
    patch = Patch(moves={phase.folder: None} if phase.folder else {}, takes_out_text=True)
    path = find(files, root, "ROADMAP.md")
    roadmap = Roadmap(read_text(files, path) or "")
    document = roadmap.document
    section, box, row = roadmap.mentions_of(phase)
    doomed = {*(_box_lines(document, box) if box else ()), *([row.line] if row else ())}
    needed = "Nothing"
    if section:
        start = section.line - (section.line > 0 and not document.lines[section.line - 1].strip())
        doomed.update(range(start, _end_of(document, section.body)))
        needed = next((m["value"] for _, m in document.matches(DEPENDS, section.body)), needed)
    token = re.compile(rf"(?i)\bPhase\s+0*{re.escape(names.key(phase.id))}(?![\w-]|\.\d)")
    inherited = next(iter(re.findall(rf"(?i)\bPhase\s+{names.NUMBER}", needed)), "Nothing")
    for number, match in document.matches(DEPENDS):
        if number in doomed or roadmap.in_history(number) or not token.search(match["value"]):
            continue
        if token.fullmatch(match["value"]):
            document.replace(number, match, "value", inherited)
        else:
            patch.notes.append(f"{path} still says: {document.lines[number].strip()}")
    if path and doomed:
        document.delete(doomed)
        patch.files[path] = encode(document.text())
    return patch
