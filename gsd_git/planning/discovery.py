"""Finding the planning tree that a command means."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from gsd_git.errors import InputError
from gsd_git.planning.dotgsd.paths import MILESTONE
from gsd_git.planning.dotplanning import workstreams
from gsd_git.planning.files import DiskFiles, join, path_of
from gsd_git.planning.layout import Layout, PlanningRoot
from gsd_git.wording import listing

NO_WORKSTREAMS = ".gsd/ has no workstreams: `git gsd queue` keeps several milestones"
_HOMES = {"gsd": ".gsd", "planning": ".planning"}
_SIGNS_OF_GSD = {"milestones", "gsd.db", "preferences.md", "project.md"}


class NoProject(InputError):
    pass


def layout_in(folder: Path) -> str | None:
    """`.gsd/` wins. But GSD 1 keeps scratch files under that name, and so does the home folder."""
    files = DiskFiles(folder)
    found = {} if folder == Path.home().resolve() else files.names(".gsd")
    names = {name.lower() for name in found}
    milestones = files.names(path_of(files, ".gsd", "milestones"))
    if any(re.fullmatch(MILESTONE, name, re.I) for name in milestones):
        return "gsd"
    has_no_milestones = milestones.keys() <= {"_archived", ".gitkeep"}
    if names & _SIGNS_OF_GSD and "phases" not in names and has_no_milestones:
        return "gsd"
    has_planning = (folder / ".planning").is_dir()
    if "phases" in names or (names and not has_planning):
        shown = listing(sorted(f"{name}/" if found[name] else name for name in found))
        raise InputError(
            f"{folder / '.gsd'} has a layout that this release does not know: found {shown}",
            "It reads .gsd/milestones/M001/slices/, and .planning/phases/.",
        )
    return "planning" if has_planning else None


def project_folder(start: Path, top: Path | None) -> Path:
    """The nearest folder with planning files, from `start` up to the top of the repository."""
    for folder in (start, *start.parents):
        if (top is None or folder.is_relative_to(top)) and layout_in(folder):
            return folder
    raise NoProject(
        f"no .planning/ or .gsd/ folder in {top or start}",
        "`git gsd init` makes one; `git gsd demo` shows the idea.",
    )


def find_planning_root(
    top: Path, project: Path, workstream: str | None
) -> tuple[PlanningRoot, list[str]]:
    """The planning root, and notes on how it was chosen."""
    planning = root_layout(top, project).planning
    if planning.layout == "gsd":
        if workstream:
            raise InputError(NO_WORKSTREAMS)
        if (project / ".planning").is_dir():
            return planning, [".gsd/ is in use, and .planning/ beside it is not read"]
        return planning, []
    return find_planning(top, planning.project_dir, workstream)


def find_planning(
    top: Path, project_dir: str, workstream: str | None
) -> tuple[PlanningRoot, list[str]]:
    home = base = join(project_dir, ".planning")
    files = DiskFiles(top)
    if name := os.environ.get("GSD_PROJECT"):
        if not files.names(home).get(name):
            raise InputError(f"GSD_PROJECT is {name}, but {home}/ has no such folder")
        base = join(home, name)
    chosen, notes = workstreams.choose(files, base, workstream)
    if chosen:
        return _root_of(project_dir, chosen), notes
    return PlanningRoot("planning", project_dir, home, base), notes


def _root_of(project_dir: str, workstream: workstreams.Workstream) -> PlanningRoot:
    home = join(project_dir, ".planning")
    return PlanningRoot(
        "planning", project_dir, home, workstream.root, workstream.name, workstream.archived
    )


def timelines(top: Path, project: Path, *, archived: bool = False) -> list[Layout]:
    """Every workstream, after the root if that has plans of its own or is all that there is."""
    root = root_layout(top, project)
    files = DiskFiles(top)
    home = root.planning.home
    found = workstreams.live(files, home)
    if archived:
        found += workstreams.archived(files, home)
    layouts = [layout_at(_root_of(root.planning.project_dir, workstream)) for workstream in found]
    return [root, *layouts] if not found or workstreams.root_is_in_use(files, home) else layouts


def layout_at(planning: PlanningRoot) -> Layout:
    if planning.layout == "gsd":
        from gsd_git.planning.dotgsd.layout import DotGsd

        return DotGsd(planning)
    from gsd_git.planning.dotplanning.layout import DotPlanning

    return DotPlanning(planning)


def root_layout(top: Path, project: Path, default: str = "planning") -> Layout:
    return layout_for(layout_in(project) or default, join(*project.relative_to(top).parts))


def layout_for(kind: str, project_dir: str, workstream: str | None = None) -> Layout:
    home = join(project_dir, _HOMES[kind])
    root = join(home, "workstreams", workstream) if workstream else home
    return layout_at(PlanningRoot(kind, project_dir, home, root, workstream))


def layouts_holding(paths: Iterable[str]) -> list[Layout]:
    """The planning trees that these paths are in."""
    form = re.compile(r"(?:(.*?)/)?\.(planning|gsd)/(?:workstreams/([^/]+)/)?")
    found = dict.fromkeys((m[2], m[1] or "", m[3]) for m in map(form.match, paths) if m)
    return [layout_for(kind, project_dir, workstream) for kind, project_dir, workstream in found]
