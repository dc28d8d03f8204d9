"""Finding the phases that share a number, and what in the files is each one's own."""

import re
from collections.abc import Iterator

from gsd_git.model import Phase, Project
from gsd_git.planning.dotplanning import documents, names
from gsd_git.planning.dotplanning.grouping import Mention
from gsd_git.planning.dotplanning.renumbering import Renumbering
from gsd_git.planning.dotplanning.requirements import Register
from gsd_git.planning.dotplanning.roadmap import Roadmap
from gsd_git.planning.namesakes import Clash, Namesake, likeness
from gsd_git.planning.requirement_ids import cited_by, requirement_key
from gsd_git.wording import from_markdown


def clashes(roadmap: Roadmap, project: Project, free: int) -> Iterator[Clash]:
    on_disk: dict[str, list[Phase]] = {}
    for phase in project.phases:
        if not phase.shipped:
            on_disk.setdefault(names.key(phase.id), []).append(phase)
    doubled = {names.key(each.id) for each, _ in roadmap.doubled()}
    for key, phases in on_disk.items():
        kinds: dict[str, dict[str, None]] = {}
        for each in roadmap.current(key):
            if each.name and not each.table:
                kinds.setdefault(each.kind, {})[from_markdown(each.name)] = None
        titles = max([[], *map(list, kinds.values())], key=len)
        folders = {phase.folder: phase.name for phase in phases if phase.folder}
        if len(folders) < 2 and (key not in doubled or len(titles) < 2):
            continue
        id, found = phases[0].id, []
        pairs = (
            (likeness(title, folders[path]), title, path) for title in titles for path in folders
        )
        for _, title, path in sorted(pairs, reverse=True):
            if title in titles and path in folders:
                found.append(Namesake(id, title, path))
                titles.remove(title)
                del folders[path]
        found += [Namesake(id, title) for title in titles]
        found += [Namesake(id, name, path) for path, name in folders.items()]
        yield Clash(sorted(found, key=lambda each: each.name), free)


def mentions_of(roadmap: Roadmap, clash: Clash, phase: Namesake) -> list[Mention]:
    return [each for each in roadmap.current(phase.id) if clash.meant_by(each.name) == phase]


def requirements_of(roadmap: Roadmap, mentions: list[Mention], phase: Phase) -> set[str]:
    listed = (id for each in mentions for id in documents.requirements_under(roadmap, each))
    return {*map(requirement_key, listed), *(id for plan in phase.plans for id in cited_by(plan))}


def with_rows_moved(text: str, keys: set[str], renumbering: Renumbering) -> str:
    """REQUIREMENTS.md, where the other rows with that number are the other phase's."""
    register = Register(text)
    for row in register.rows:
        if "phase" in row.cells and keys.intersection(map(requirement_key, row.ids)):
            cell = renumbering.cell("phase", row.cells["phase"])
            register.document.set_cell(row.table, row.line, list(row.cells).index("phase"), cell)
    return register.document.text()


def with_title_left(text: str, clash: Clash, moved: Namesake) -> str:
    """STATE.md may be at that number, which now means the other phase."""
    title = next(each.title for each in clash.phases if each != moved)
    field = r"(?im)^[ *|-]*(?:current[ _])?(?:phase|focus)(?:[ _]name)?\** ?[:|].*"
    return re.sub(field, lambda line: line[0].replace(moved.title, title), text)
