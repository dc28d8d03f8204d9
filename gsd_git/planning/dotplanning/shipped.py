"""The milestones that have shipped, wherever their phases are kept."""

import re
from collections.abc import Callable, Iterator

from gsd_git.model import Milestone, Phase, Project
from gsd_git.paths import PathSet, lineage
from gsd_git.planning.archives import archives
from gsd_git.planning.dotplanning.documents import roadmap_to_read
from gsd_git.planning.dotplanning.titles import SHIPPED, milestone_title, version_key
from gsd_git.planning.files import Files, find, join, path_of
from gsd_git.planning.layout import Shipped
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.moved_folders import load_moved
from gsd_git.wording import from_markdown

# Folders of these names do not say which milestone they hold.
_UNNAMED = ("phases", "milestones", "archive", "archives")


def shipped(
    files: Files, root: str, project: Project, load: Callable[[Files], Project]
) -> list[Shipped]:
    found: dict[str, Shipped] = {}

    def named(id: str, name: str = "") -> list[Phase]:
        key = version_key(id)
        known, phases = found.get(key) or (Milestone(id, "", "complete"), [])
        found[key] = Shipped(known._replace(name=known.name or from_markdown(name)), phases)
        return phases

    # These come first, since commands know a milestone by the name of its archive.
    for archive in archives(files, root):
        found[version_key(archive.version)] = Shipped(
            Milestone(archive.version, "", "complete"), []
        )
    roadmap = roadmap_to_read(files, root)
    for each in roadmap.milestones:
        if each.state == SHIPPED and each.version:
            named(each.version, each.name)
    for version, name in _in_ledger(files, root):
        named(version, name)
    for phase in project.phases:
        if not phase.in_milestone and not phase.backlog:
            own = roadmap.milestone_of(phase.id)
            named(own.label if own else "").append(phase)
    for id, phases in _archived_by_hand(files, root, project, load):
        named(id).extend(phases)
    return sorted(found.values(), key=_age, reverse=True)


def _age(each: Shipped) -> tuple[bool, list[int]]:
    return bool(each.milestone.id), list(map(int, re.findall(r"\d{1,9}", each.milestone.id)))


def _in_ledger(files: Files, root: str) -> Iterator[tuple[str, str]]:
    path = find(files, root, "MILESTONES.md")
    content = files.read(path) if path else None
    for heading in Document((content or b"").decode(errors="replace")).headings:
        title = milestone_title(heading.text) if heading.level == 2 else None
        if title and title.version and title.state == SHIPPED:
            yield title.version, title.name


def _archived_by_hand(
    files: Files, root: str, project: Project, load: Callable[[Files], Project]
) -> Iterator[tuple[str, list[Phase]]]:
    """Also folders that stayed in `phases/` when their numbers were used again."""
    usual = PathSet(each.where(join(root, "phases")) for each in archives(files, root))
    place = path_of(files, root, "phases")
    by_parent: dict[str, dict[str, str]] = {}
    folders = [phase.folder for phase in project.history if phase.folder]
    # One that holds other phases is a milestone's.
    outer = {step for folder in folders for step in lineage(folder) if step != folder}
    for folder in folders:
        if folder.startswith(f"{root}/") and folder not in usual and folder not in outer:
            parent, _, name = folder.rpartition("/")
            by_parent.setdefault(parent, {})[folder] = join(place, name)
    for parent, homes in by_parent.items():
        steps = parent.removeprefix(f"{root}/").split("/")
        id = next((step for step in steps if step.lower() not in _UNNAMED), "")
        past = load_moved(load, files, homes, [place, path_of(files, root, "ROADMAP.md")])
        yield id.removesuffix("-phases"), list(past.phases)
