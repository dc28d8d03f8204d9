"""Requirements and decisions, gathered from wherever `.planning/` keeps them."""

import re
from collections.abc import Iterator, Mapping, Sequence

from gsd_git.patterns import regex
from gsd_git.planning.dotgsd import requirements
from gsd_git.planning.dotplanning import names
from gsd_git.planning.dotplanning.roadmap import Roadmap
from gsd_git.planning.files import Files, find, read_text
from gsd_git.planning.layout import Layout
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.memory.registers import Entry
from gsd_git.planning.migration.groups import file_of
from gsd_git.planning.requirement_ids import REQUIREMENT_LINE, requirements_of
from gsd_git.wording import as_markdown, from_markdown

_BULLET = regex(r"[-*] +(?:\[[^\]]{1,40}\]:? +)?(.+)")
_DECISIONS = regex(r"(?i)(key |recent )?decisions( made)?")


def requirement_register(files: Files, ids: Mapping[str, Mapping[str, str]]) -> tuple[str, int]:
    """Its text, and how many it has. `ids` has the new ids of each group, by its stem."""
    register = Document("# Requirements\n")
    count = 0
    for stem, known in ids.items():
        document = Document(read_text(files, file_of(files, stem, "REQUIREMENTS.md")) or "")
        owners = _owners(files, stem, known)
        for line, match in document.matches(REQUIREMENT_LINE):
            if not match["tick"] and not match["id"]:
                continue
            count += 1
            status = _status(document, line, match["tick"], is_shipped=not stem.endswith("/"))
            lines = [
                f"### R{count:03} — {as_markdown(from_markdown(match['text']), 80)}",
                f"- Status: {status}",
                f"- Description: {match['text']}",
            ]
            if match["id"]:
                lines.append(f"- Legacy ID: {match['id']}")
            lines.append(f"- Primary owning slice: {owners.get(match['id'], 'none yet')}")
            requirements.add_entry(register, status, lines)
    return register.text(), count


def _owners(files: Files, stem: str, ids: Mapping[str, str]) -> dict[str, str]:
    roadmap = Roadmap(read_text(files, file_of(files, stem, "ROADMAP.md")) or "")
    slices = {names.key(old): new for old, new in ids.items() if new.count("/") == 1}
    return {
        id: slices[key]
        for key, sections in roadmap.sections.items()
        for section in sections
        for id in requirements_of("\n".join(roadmap.document.lines[n] for n in section.body))
        if key in slices
    }


def _status(document: Document, line: int, tick: str | None, *, is_shipped: bool) -> str:
    if tick and tick != " ":
        return "validated"
    above = " ".join(h.text for h in document.headings if h.level > 1 and line in h.body)
    if re.search(r"(?i)out of scope", above):
        return "out-of-scope"
    is_for_later = not tick or is_shipped or re.search(r"(?i)future|deferred", above)
    return "deferred" if is_for_later else "active"


def stated_decisions(files: Files, layouts: Sequence[Layout]) -> Iterator[Entry]:
    """Those in PROJECT.md's table, and in each STATE.md."""
    project = Document(read_text(files, find(files, layouts[0].planning.home, "PROJECT.md")) or "")
    for table in project.tables:
        if project.columns(table)[:1] != ["decision"]:
            continue
        for line in table.rows:
            text, why, *_ = [*project.cells(line), "", ""]
            if text:
                yield Entry(
                    "decision", from_markdown(text), why=from_markdown(why), by="collaborative"
                )
    for layout in layouts:
        state = Document(read_text(files, find(files, layout.planning.root, "STATE.md")) or "")
        for heading in state.headings:
            if _DECISIONS.fullmatch(heading.text):
                for _, bullet in state.matches(_BULLET, heading.body):
                    yield Entry("decision", bullet[1])
