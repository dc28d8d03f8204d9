"""In `.gsd/`, a requirement moves to another section when it is met. That is no edit of it."""

from collections.abc import Sequence

from gsd_git.planning.dotgsd.requirements import add_entry, requirements_in, update_totals
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.merging.markdown import Markers, merge_text
from gsd_git.planning.merging.values import by_number, changed


def merge_requirements(texts: Sequence[str], own: int, markers: Markers) -> tuple[str, bool]:
    """Those that have moved are taken out, merged one by one, and put where they now belong."""
    documents = [Document(text) for text in texts]
    base, ours, theirs = sides = [_filed(document) for document in documents]
    moved = [
        id
        for id in sorted(base.keys() & ours.keys() & theirs.keys(), key=by_number)
        if len({side[id][0] for side in sides}) > 1
    ]
    if not moved:
        return merge_text("REQUIREMENTS", texts, own, markers)
    blocks: dict[str, list[str]] = {id: [] for id in moved}
    for document, side in zip(documents, sides, strict=True):
        for id in moved:
            blocks[id].append("".join(f"{document.lines[n]}\n" for n in side[id][1]))
        above = (side[id][1].start - 1 for id in moved)
        blanks = {n for n in above if not document.lines[n].strip()}
        document.delete({*blanks, *(n for id in moved for n in side[id][1])})
    text, has_conflict = merge_text(
        "REQUIREMENTS", [each.text() for each in documents], own, markers
    )
    merged = Document(text)
    arriving: dict[str, list[str]] = {}
    for id in moved:
        block, is_in_conflict = merge_text("REQUIREMENTS", blocks[id], own, markers)
        status = changed(base[id][0], ours[id][0], theirs[id][0])
        arriving.setdefault(status, []).extend(["", *block.split("\n")[:-1]])
        has_conflict |= is_in_conflict
    for status, lines in arriving.items():
        add_entry(merged, status, lines[1:])
    update_totals(merged)
    return merged.text(), has_conflict


def _filed(document: Document) -> dict[str, tuple[str, range]]:
    """The status and lines of each requirement that is in the section for its status."""
    sections = {each.text.lower().replace(" ", "-"): each.body for each in document.headings}
    return {
        entry.id: (
            entry.status,
            range(entry.heading.line, document.end_of_text(entry.heading.body)),
        )
        for entry in requirements_in(document)
        if entry.heading.line in sections.get(entry.status, ())
    }
