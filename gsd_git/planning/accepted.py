"""The record of what was still open when a person closed a milestone."""

import re
from collections.abc import Iterable, Sequence

from gsd_git.errors import InputError
from gsd_git.model import OpenItem, Project
from gsd_git.paths import lineage
from gsd_git.planning.files import EditedFiles, Files, encode, find, read_text
from gsd_git.planning.layout import Patch, PlanningRoot
from gsd_git.planning.markdown.document import Document
from gsd_git.wording import as_markdown, from_markdown

_HEADING = "Accepted as open"
_LONGEST = 1000


def not_accepted(
    files: Files, planning: PlanningRoot, project: Project, items: Sequence[OpenItem]
) -> list[OpenItem]:
    if not items:
        return []
    # A milestone that is open again has to be closed again.
    closed = [each.id for each in project.milestones if each.status == "complete"]
    records = _records(files, planning, closed)
    accepted = {_words(line) for path in records for line in _lines(files, path)}
    return [item for item in items if _words(_line(planning, item)) not in accepted]


def accepted_in(files: Files, planning: PlanningRoot, milestone: str) -> list[str]:
    """What is on record for one closed milestone, as plain text."""
    title = "" if planning.layout == "gsd" else milestone
    paths = _records(files, planning, [milestone])
    lines = (line for path in paths for line in _lines(files, path, title))
    return [from_markdown(" ".join(line.split())) for line in lines if line.strip()]


def record(
    files: Files, planning: PlanningRoot, milestone: str, items: Sequence[OpenItem], closing: Patch
) -> None:
    """Adds them to the entry that the patch makes, each with the path that the patch gives it."""
    after = EditedFiles(files, closing.files)
    (path,) = _records(after, planning, [milestone])
    document = Document(read_text(after, path) or "")
    lines = [_line(planning, item._replace(path=_moved(item.path, closing))) for item in items]
    if planning.layout == "gsd":
        document.append([f"## {_HEADING}", "", *lines])
    else:
        newest = next(heading for heading in document.headings if heading.level == 2)
        document.append([f"### {_HEADING}", "", *lines], newest.body)
    closing.files[path] = encode(document.text())


def _records(files: Files, planning: PlanningRoot, milestones: Iterable[str]) -> list[str]:
    if planning.layout != "gsd":
        return list(filter(None, [find(files, planning.root, "MILESTONES.md")]))
    from gsd_git.planning.dotgsd.paths import milestone_folder

    return [milestone_folder(files, planning.root, id).at("SUMMARY") for id in milestones]


def _moved(path: str, patch: Patch) -> str:
    source = next((step for step in lineage(path) if patch.moves.get(step)), None)
    return f"{patch.moves[source]}{path.removeprefix(source)}" if source else path


def _line(planning: PlanningRoot, item: OpenItem) -> str:
    path = item.path.removeprefix(f"{planning.root}/")
    return f"- {item.kind}: {as_markdown(item.text, _LONGEST)} ({as_markdown(path, _LONGEST)})"


def _lines(files: Files, path: str, version: str = "") -> list[str]:
    try:
        document = Document(read_text(files, path) or "")
    except InputError:
        return []
    entry = document.section(rf"{re.escape(version)}( .*)?") if version else None
    sections = (
        heading.body
        for heading in document.headings
        if heading.text == _HEADING and (not version or (entry and heading.line in entry.body))
    )
    text = "\n".join(document.lines[number] for body in sections for number in body)
    return re.split(r"\n[-*+] ", text)


def _words(line: str) -> tuple[str, ...]:
    """What a formatter leaves alone when it wraps or escapes the line."""
    return tuple(re.findall(r"[^\W_]+", from_markdown(line)))
