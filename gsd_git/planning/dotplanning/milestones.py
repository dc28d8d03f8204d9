"""Closing a milestone, as upstream does: its files go to `milestones/`, and it gets an entry."""

from collections.abc import Sequence
from datetime import date

from gsd_git.errors import InputError
from gsd_git.model import Phase
from gsd_git.planning.dotplanning.milestone_queue import BRIEF
from gsd_git.planning.dotplanning.phase_edits import remove_phase
from gsd_git.planning.dotplanning.state_fields import BETWEEN_MILESTONES, set_fields
from gsd_git.planning.files import EditedFiles, Files, encode, find, join, path_of, read_text
from gsd_git.planning.layout import Patch
from gsd_git.planning.markdown.document import Document
from gsd_git.wording import as_markdown, counted

ITS_FILES = ("REQUIREMENTS.md", BRIEF, "research")


def archive(
    files: Files, root: str, phases: Sequence[Phase], version: str, name: str, today: date
) -> Patch:
    stem = join(root, "milestones", version)
    if any(entry.startswith(f"{version}-") for entry in files.names(join(root, "milestones"))):
        raise InputError(f"milestone {version} is archived already", "Name another version.")
    patch = Patch()
    for phase in phases:
        if phase.folder:
            patch.moves[phase.folder] = f"{stem}-phases/{phase.folder.rpartition('/')[2]}"
    for entry in ITS_FILES:
        if path := find(files, root, entry):
            patch.moves[path] = f"{stem}-{entry}"
    title = as_markdown(f"{version} {name}")

    if roadmap := find(files, root, "ROADMAP.md"):
        patch.files[f"{stem}-ROADMAP.md"] = files.read(roadmap) or b""
        content = roadmap_without(files, root, roadmap, phases)
        line = f"- ✅ **{title}** - shipped {today} ([archive](milestones/{version}-ROADMAP.md))"
        patch.files[roadmap] = _with_lines(content, "Milestones", [line])
    ledger = path_of(files, root, "MILESTONES.md")
    plans = counted(sum(phase.counts[0] for phase in phases), "plan")
    entry_lines = [f"**Phases completed:** {counted(len(phases), 'phase')}, {plans}", ""]
    entry_lines += [f"- Phase {phase.id}: {as_markdown(phase.name)}" for phase in phases]
    before = files.read(ledger) or b"# Milestones\n"
    patch.files[ledger] = _with_lines(before, f"{title} (Shipped: {today})", entry_lines)
    if state := find(files, root, "STATE.md"):
        patch.files[state] = encode(set_fields(read_text(files, state) or "", BETWEEN_MILESTONES))
    return patch


def roadmap_without(files: Files, root: str, path: str, phases: Sequence[Phase]) -> bytes:
    content = files.read(path) or b""
    # The last first, so that each keeps the dependency that it was written with.
    for phase in reversed(phases):
        rest = EditedFiles(files, {path: content})
        content = remove_phase(rest, root, phase).files.get(path, content)
    return content


def _with_lines(content: bytes, heading: str, lines: list[str]) -> bytes:
    """At the top of that section, which is made above the others if there is none."""
    document = Document(content.decode(errors="surrogateescape"))
    sections = [found for found in document.headings if found.level == 2]
    if own := next((found for found in sections if found.text == heading), None):
        first = next((n for n in own.body if document.lines[n].strip()), own.line + 1)
        document.insert(first, lines)
    elif sections:
        document.insert(sections[0].line, [f"## {heading}", "", *lines, ""])
    else:
        document.insert(len(document.lines), [f"## {heading}", "", *lines, ""])
    return encode(document.text())
