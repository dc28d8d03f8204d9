"""The one list of what is open."""

from collections.abc import Iterator

from gsd_git.config import Config
from gsd_git.model import OpenItem, Phase, Project
from gsd_git.paths import PathSet
from gsd_git.planning.accepted import not_accepted
from gsd_git.planning.archives import archives
from gsd_git.planning.files import Files
from gsd_git.planning.layout import Layout
from gsd_git.planning.todos import open_notes


def open_items(layout: Layout, files: Files, config: Config, project: Project) -> list[OpenItem]:
    """What blocks comes first, and what was shipped comes last."""
    planning = layout.planning
    found = [*_with_shipped_marked(project), *_archived(layout, files, config)]
    items = [*not_accepted(files, planning, project, found), *open_notes(files, planning)]
    return sorted(dict.fromkeys(items), key=lambda item: (item.is_shipped, not item.is_blocking))


def open_in_milestone(layout: Layout, files: Files, project: Project) -> list[OpenItem]:
    """The part of the list that belongs to the milestone in hand."""
    others = PathSet(m.folder for m in project.milestones if m.folder and m.status != "active")
    found = [item for phase in project.phases if phase.in_scope for item in phase.open]
    found += [item for item in project.open if item.path not in others]
    return not_accepted(files, layout.planning, project, list(dict.fromkeys(found)))


def is_shipped(phase: Phase) -> bool:
    return phase.shipped or not (phase.in_milestone or phase.backlog or phase.planned_for)


def _with_shipped_marked(project: Project) -> Iterator[OpenItem]:
    for phase in project.phases:
        yield from (item._replace(is_shipped=is_shipped(phase)) for item in phase.open)
    closed = PathSet(m.folder for m in project.milestones if m.folder and m.status == "complete")
    yield from (item._replace(is_shipped=item.path in closed) for item in project.open)


def _archived(layout: Layout, files: Files, config: Config) -> Iterator[OpenItem]:
    for archive in archives(files, layout.planning.root):
        for phase in layout.load(archive, config).phases:
            # The next milestone may use the id again.
            id = f"{archive.version}/{phase.id}"
            for item in phase.open:
                yield item._replace(phase=id, path=archive.where(item.path), is_shipped=True)
