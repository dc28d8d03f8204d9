"""Requirements in full, since an id alone tells an agent nothing."""

from collections.abc import Iterator, Sequence
from itertools import dropwhile, takewhile

from gsd_git.config import Config
from gsd_git.model import Phase, Plan
from gsd_git.planning.files import Files, read_text
from gsd_git.planning.layout import Layout
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.requirement_ids import (
    REQUIREMENT_ID,
    REQUIREMENT_LINE,
    cited_by,
    requirement_key,
    requirements_of,
)
from gsd_git.wording import printable

_LONGEST, _MOST = 3000, 40_000


def requirement_texts(
    files: Files, layout: Layout, config: Config, phases: Sequence[Phase], plan: Plan | None
) -> Iterator[str]:
    """A bullet for each that the plan cites, or with no plan, for each of these phases'."""
    # Without a phase, a layout may have to read every plan to find the active milestone.
    path = layout.documents(files, config, phases[0] if phases else None)["requirements"]
    listed = layout.requirements(files)
    if plan:
        ids = sorted(cited_by(plan))
    else:
        ids = [id for phase in phases for id in requirements_of(layout.phase_brief(files, phase))]
        own = {phase.id for phase in phases}
        ids += [each.id for each in listed if each.phase in own]
    known = {requirement_key(name): each for each in listed for name in each.names}
    details, size = _details(Document(read_text(files, path) or "")), 0
    for key, id in {requirement_key(id): id for id in ids}.items():
        if size > _MOST:
            yield f"- The rest are in `{path}`."
            return
        if found := known.get(key):
            under = details.get(requirement_key(found.id), ())
            text = "\n  ".join([f"- {found.id}: {found.text}", *filter(str.strip, under)])
        else:
            text = f"- {id.upper()}: look for its text in `{path}`."
        size += min(len(text), _LONGEST)
        yield printable(text if len(text) < _LONGEST else f"{text[:_LONGEST]}… (more in `{path}`)")


def _details(document: Document) -> dict[str, list[str]]:
    """By key: the lines under a requirement's heading, or the bullets under its own."""
    lines, found = document.lines, dict[str, list[str]]()
    for heading in document.headings:
        if match := REQUIREMENT_ID.match(heading.text.strip("*` ")):
            found.setdefault(requirement_key(match[0]), lines[heading.line + 1 : heading.end])
    for number, match in document.matches(REQUIREMENT_LINE):
        if match["id"] and match["tick"]:
            under = _bullets_under(lines[number], lines[number + 1 : number + 40])
            found.setdefault(requirement_key(match["id"]), under)
    return found


def _bullets_under(item: str, following: list[str]) -> list[str]:
    deeper = " " * (len(item) - len(item.lstrip()) + 1), "\t"
    under = takewhile(lambda line: line.startswith(deeper), following)
    # The lines before the first bullet are the item's own sentence, wrapped.
    return list(dropwhile(lambda line: not REQUIREMENT_LINE.match(line), under))
