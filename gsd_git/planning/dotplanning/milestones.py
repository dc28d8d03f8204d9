"""Closing a milestone, as upstream does: its files go to `milestones/`, and it gets an entry."""

import re
from collections.abc import Sequence
from datetime import date

from gsd_git.errors import InputError
from gsd_git.model import Phase
from gsd_git.planning.closing import was_built
from gsd_git.planning.dotplanning import roadmap_edits
from gsd_git.planning.dotplanning.documents import roadmap_of
from gsd_git.planning.dotplanning.milestone_queue import BRIEF, stated_version
from gsd_git.planning.dotplanning.outline import ITEM
from gsd_git.planning.dotplanning.own_files import audits_of_milestone
from gsd_git.planning.dotplanning.roadmap import Roadmap
from gsd_git.planning.dotplanning.state_fields import BETWEEN_MILESTONES, set_fields
from gsd_git.planning.dotplanning.titles import ACTIVE, PLANNED, SHIPPED, STATE, version_key
from gsd_git.planning.files import Files, encode, find, join, path_of, read_text
from gsd_git.planning.layout import Patch
from gsd_git.planning.markdown.document import Document
from gsd_git.wording import as_markdown, counted

ITS_FILES = ("REQUIREMENTS.md", BRIEF, "research")


def archive(
    files: Files,
    root: str,
    phases: Sequence[Phase],
    version: str,
    name: str,
    today: date,
    record: Sequence[str],
) -> Patch:
    stem = join(root, "milestones", version)
    if any(entry.startswith(f"{version}-") for entry in files.names(join(root, "milestones"))):
        raise InputError(f"milestone {version} is archived already", "Name another version.")
    _require_active(roadmap_of(files, root), version)
    patch = Patch(moves=_moves(files, root, phases, stem))
    title = as_markdown(f"{version} {name}")

    if roadmap := find(files, root, "ROADMAP.md"):
        patch.files[f"{stem}-ROADMAP.md"] = files.read(roadmap) or b""
        content = encode(_as_shipped(roadmap_of(files, root), phases))
        line = f"- ✅ **{title}** - shipped {today} ([archive](milestones/{version}-ROADMAP.md))"
        lines = [line, *_still_shipped(roadmap_of(files, root), content)]
        patch.files[roadmap] = _with_lines(content, "Milestones", lines)
    ledger = path_of(files, root, "MILESTONES.md")
    plans = counted(sum(phase.counts[0] for phase in phases), "plan")
    built = counted(sum(map(was_built, phases)), "phase")
    entry_lines = [f"**Phases completed:** {built}, {plans}", *record]
    before = files.read(ledger) or b"# Milestones\n"
    patch.files[ledger] = _with_lines(before, f"{title} (Shipped: {today})", entry_lines)
    if state := find(files, root, "STATE.md"):
        text = set_fields(read_text(files, state) or "", BETWEEN_MILESTONES)
        later = (each for each in roadmap_of(files, root).milestones if each.state == PLANNED)
        if following := next((each for each in later if each.version), None):
            text = set_fields(
                text, {"Milestone name": following.name, "Milestone": following.version}
            )
        elif version_key(stated_version(files, root) or version) != version_key(version):
            text = set_fields(text, {"Milestone": version})  # Or the next would get that version.
        patch.files[state] = encode(text)
    return patch


def _moves(files: Files, root: str, phases: Sequence[Phase], stem: str) -> dict[str, str | None]:
    moves: dict[str, str | None] = {}
    for phase in phases:
        if phase.folder:
            moves[phase.folder] = f"{stem}-phases/{phase.folder.rpartition('/')[2]}"
    for entry in ITS_FILES:
        if path := find(files, root, entry):
            moves[path] = f"{stem}-{entry}"
    if audit := next(audits_of_milestone(files, root), None):
        moves[audit] = f"{stem}-MILESTONE-AUDIT.md"
    return moves


def _require_active(roadmap: Roadmap, version: str) -> None:
    for other in roadmap.milestones:
        if other.state != ACTIVE and version_key(other.version) == version_key(version):
            what = "is a later milestone" if other.state == PLANNED else "has shipped already"
            raise InputError(f"the roadmap says that {version} {what}", "Name the active one.")


def _as_shipped(roadmap: Roadmap, phases: Sequence[Phase]) -> str:
    """Its titles say so, but for the one in the list of milestones, which is written anew."""
    lines = roadmap.document.lines
    listed = [
        part.line
        for part in roadmap.active.parts
        if part.level == ITEM
        and part.parent
        and part.parent.text == "Milestones"
        and "|" not in lines[part.line]
    ]

    def reworded(match: re.Match[str]) -> str:
        if match["mark"] or match["ticked"] or match["note"]:
            return "✅" if match["mark"] else match[0]
        return match[0].replace(match[0].strip(), "Shipped")

    # A title with no version, such as "Current milestone", will serve the next one.
    for part in roadmap.active.parts if roadmap.active.version else ():
        lines[part.title_line] = STATE.sub(reworded, lines[part.title_line])
    return roadmap_edits.without(roadmap, phases, also=listed)


def _still_shipped(before: Roadmap, content: bytes) -> list[str]:
    """Entries for those that counted as shipped only because they came before the active one."""
    after = Roadmap(content.decode(errors="surrogateescape"))
    said = {each.version for each in after.milestones if each.state == SHIPPED}
    earlier = (each for each in before.milestones if each.state == SHIPPED and each.version)
    titles = (f"{each.version} {each.name}".strip() for each in earlier if each.version not in said)
    return [f"- ✅ **{title}**" for title in titles][::-1]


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
