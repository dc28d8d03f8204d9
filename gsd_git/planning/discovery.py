"""Finding the planning tree that a command means."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from gsd_git.errors import InputError
from gsd_git.planning.dotplanning import workstreams
from gsd_git.planning.dotplanning.layout import DotPlanning
from gsd_git.planning.files import DiskFiles, join
from gsd_git.planning.layout import Layout, Place


def project_folder(start: Path, top: Path | None) -> Path:
    """The nearest folder with planning files, from `start` up to the top of the repository."""
    folders = [f for f in (start, *start.parents) if top is None or f.is_relative_to(top)]
    for folder in folders:
        if (folder / ".planning").is_dir():
            return folder
    if top and any((folder / ".gsd").is_dir() for folder in folders):
        raise InputError("found .gsd/ but no .planning/; this release reads only .planning/")
    raise InputError(
        f"no .planning/ folder in {top or start}",
        "`git gsd init` makes one; `git gsd demo` shows the idea.",
    )


def find_place(top: Path, project: Path, workstream: str | None) -> tuple[Place, list[str]]:
    """The place, and notes on how it was chosen."""
    project_dir = join(*project.relative_to(top).parts)
    home = base = join(project_dir, ".planning")
    files = DiskFiles(top)
    if name := os.environ.get("GSD_PROJECT"):
        if not files.names(home).get(name):
            raise InputError(f"GSD_PROJECT is {name}, but {home}/ has no such folder")
        base = join(home, name)
    chosen, notes = workstreams.choose(files, base, workstream)
    return _place(project_dir, chosen) if chosen else Place(
        "planning", project_dir, home, base
    ), notes


def _place(project_dir: str, workstream: workstreams.Workstream) -> Place:
    home = join(project_dir, ".planning")
    return Place(
        "planning", project_dir, home, workstream.root, workstream.name, workstream.archived
    )


def timelines(top: Path, project: Path, *, archived: bool = False) -> list[Layout]:
    """Every workstream, after the root if that has plans of its own or is all that there is."""
    root, files = root_layout(join(*project.relative_to(top).parts)), DiskFiles(top)
    home = root.place.home
    found = workstreams.live(files, home) + (workstreams.archived(files, home) if archived else [])
    layouts = [layout_at(_place(root.place.project_dir, workstream)) for workstream in found]
    return [root, *layouts] if not found or workstreams.root_is_in_use(files, home) else layouts


def layout_at(place: Place) -> Layout:
    return DotPlanning(place)


def root_layout(project_dir: str, workstream: str | None = None) -> Layout:
    home = join(project_dir, ".planning")
    root = join(home, "workstreams", workstream) if workstream else home
    return layout_at(Place("planning", project_dir, home, root, workstream))


def layouts_holding(paths: Iterable[str]) -> list[Layout]:
    """The planning trees that these paths are in."""
    found = (re.match(r"(?:(.*?)/)?\.planning/(?:workstreams/([^/]+)/)?", path) for path in paths)
    return [root_layout(*key) for key in dict.fromkeys((m[1] or "", m[2]) for m in found if m)]
