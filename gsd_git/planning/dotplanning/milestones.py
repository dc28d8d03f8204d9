"""Closing a milestone, as upstream does: its files go to `milestones/`, and it gets an entry."""

import re
from collections.abc import Sequence
from datetime import date

from gsd_git.errors import InputError
from gsd_git.model import Phase
from gsd_git.planning.document import Document
from gsd_git.planning.dotplanning.phase_edits import remove_phase
from gsd_git.planning.dotplanning.state_patch import BETWEEN_MILESTONES, set_fields
from gsd_git.planning.files import Files, OneFile, Overlay, encode, find, join, read_text
from gsd_git.planning.layout import Patch
from gsd_git.planning.queue_order import title_of
from gsd_git.planning.stamps import stated
from gsd_git.wording import as_markdown, counted

BRIEF = "MILESTONE-CONTEXT.md"
ITS_FILES = ("REQUIREMENTS.md", BRIEF, "research")
_VERSION = re.compile(r"v?\d{1,6}(?:\.\d{1,6}){0,3}")


def current_milestone(files: Files, root: str) -> tuple[str, str]:
    """Its version and name: those in STATE.md, or else the version after the last one archived."""
    matches = map(_VERSION.match, files.names(join(root, "milestones")))
    shipped = {_parts(match[0]) for match in matches if match and match[0][0] == "v"}
    state = find(files, root, "STATE.md")
    version = _VERSION.match(stated(files, state, "milestone"))
    name = title_of(read_text(files, find(files, root, BRIEF)) or "")
    if version and _parts(version[0]) not in shipped:
        return "v" + version[0].removeprefix("v"), name or stated(files, state, "milestone_name")
    major, minor, *rest = max(shipped, default=(1, -1))
    return f"v{major}.{minor + 1}" + ".0" * len(rest), name


def _parts(version: str) -> tuple[int, ...]:
    numbers = tuple(map(int, re.findall(r"\d+", version)))
    return numbers + (0,) * (len(numbers) == 1)


def archive(
    files: Files, root: str, phases: Sequence[Phase], version: str, name: str, today: date
) -> Patch:
    stem = join(root, "milestones", version)
    if any(entry.startswith(f"{version}-") for entry in files.names(join(root, "milestones"))):
        raise InputError(f"milestone {version} is archived already", "Name another version.")
    patch = Patch(
        moves={p.folder: f"{stem}-phases/{p.folder.rpartition('/')[2]}" for p in phases if p.folder}
    )
    for entry in ITS_FILES:
        if path := find(files, root, entry):
            patch.moves[path] = f"{stem}-{entry}"
    title = as_markdown(f"{version} {name}")

    if roadmap := find(files, root, "ROADMAP.md"):
        patch.files[f"{stem}-ROADMAP.md"] = files.read(roadmap) or b""
        content = roadmap_without(files, root, roadmap, phases)
        line = f"- ✅ **{title}** - shipped {today} ([archive](milestones/{version}-ROADMAP.md))"
        patch.files[roadmap] = _with_lines(content, "Milestones", [line])
    ledger = find(files, root, "MILESTONES.md") or join(root, "MILESTONES.md")
    plans = counted(sum(phase.counts[0] for phase in phases), "plan")
    entry_lines = [
        *(f"**Phases completed:** {counted(len(phases), 'phase')}, {plans}", ""),
        *(f"- Phase {phase.id}: {as_markdown(phase.name)}" for phase in phases),
    ]
    before = files.read(ledger) or b"# Milestones\n"
    patch.files[ledger] = _with_lines(before, f"{title} (Shipped: {today})", entry_lines)
    if state := find(files, root, "STATE.md"):
        patch.files[state] = encode(set_fields(read_text(files, state) or "", BETWEEN_MILESTONES))
    return patch


def roadmap_without(files: Files, root: str, path: str, phases: Sequence[Phase]) -> bytes:
    content = files.read(path) or b""
    # The last first, so that each keeps the dependency that it was written with.
    for phase in reversed(phases):
        rest = Overlay(files, {path: OneFile(content)})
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
