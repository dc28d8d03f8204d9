"""The milestones that are complete, and those that have been moved to `_archived/`."""

from collections.abc import Callable

from gsd_git.model import Milestone, Project
from gsd_git.planning.dotgsd import paths
from gsd_git.planning.files import Files, join
from gsd_git.planning.layout import Shipped
from gsd_git.planning.moved_folders import load_moved


def shipped(
    files: Files, root: str, project: Project, load: Callable[[Files], Project]
) -> list[Shipped]:
    parent = paths.milestones_folder(files, root)
    present = {each.id for each in project.milestones}
    folders = paths.milestone_folders(files, join(parent, "_archived"))
    homes = {each.path: join(parent, each.id) for each in folders if each.id not in present}
    past = load_moved(load, files, homes, [parent]) if homes else Project()
    found = [_with_slices(each, past) for each in past.milestones]
    found += [_with_slices(m, project) for m in project.milestones if m.status == "complete"]
    return found[::-1]


def _with_slices(milestone: Milestone, project: Project) -> Shipped:
    slices = [phase for phase in project.phases if phase.milestone == milestone.id]
    return Shipped(milestone._replace(status="complete", reason=None), slices)
