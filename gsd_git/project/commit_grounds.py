"""What the trailers of a person's commit rest on, so that a hook can tell when they still hold."""

import os
from pathlib import Path

from gsd_git.git.repo import Repo
from gsd_git.guards.note import Grounds
from gsd_git.paths import lineage
from gsd_git.planning.dotplanning import pointers, workstreams
from gsd_git.planning.dotplanning.milestone_queue import stated_version
from gsd_git.planning.dotplanning.roadmap import shared_roadmap
from gsd_git.planning.files import DiskFiles, join, path_of
from gsd_git.planning.layout import PlanningRoot
from gsd_git.store.store import Store

# In a roadmap's lines that can name a phase, give it a ticket, or start or hide a section.
_WORDS = ("phase", "ticket", "#", "|", "<", ">", "```", "~~~", "---", "===")


class WatchedFiles:
    """A folder's files, and the paths that were asked for."""

    def __init__(self, top: Path) -> None:
        self.disk = DiskFiles(top)
        self.paths: set[str] = set()

    def names(self, folder: str) -> dict[str, bool]:
        self.paths.add(folder)
        return self.disk.names(folder)

    def read(self, path: str) -> bytes | None:
        self.paths.add(path)
        return self.disk.read(path)

    def stamp(self, folder: str) -> str | None:
        return None  # So that every file is read, and noted.


def _roadmap_without_milestones(files: WatchedFiles, root: str) -> str | None:
    """Its path, if it was read. With milestones, even a tick may give a number to another phase."""
    path = path_of(files.disk, root, "ROADMAP.md")
    if path not in files.paths or (content := files.disk.read(path)) is None:
        return None
    roadmap = shared_roadmap(content.decode(errors="replace"), stated_version(files.disk, root))
    return None if roadmap.milestones else path


def grounds_of(repo: Repo, planning: PlanningRoot, files: WatchedFiles) -> Grounds | None:
    """What was read from `files`, and whatever could make another planning root be meant."""
    top = files.disk.root
    for folder in ("", *lineage(os.environ.get("GIT_PREFIX", "").rstrip("/"))):
        files.names(join(folder, ".planning"))
        files.names(path_of(files, join(folder, ".gsd"), "milestones"))
    if planning.layout == "gsd":
        own = Path.home() / ".gsd"  # The person's own preferences.
        preferences = own.glob("[Pp]*.[Mm][Dd]")
        return Grounds([own, *preferences, *(top / path for path in files.paths)])

    base = join(planning.home, os.environ.get("GSD_PROJECT", ""))
    files.names(base)
    roadmap = _roadmap_without_milestones(files, planning.root)
    in_part = (top / roadmap, _WORDS) if roadmap else None
    if not workstreams.live(files, base) + workstreams.archived(files, base):
        paths = [top / base / pointers.SHARED, *(top / path for path in files.paths)]
        return Grounds(paths, in_part=in_part)
    workstreams.root_is_in_use(files, base)
    # A plan that works in the checkout brings its own workstream.
    store = Store(repo.common_dir)
    if any(record.worktree.in_place for record in store.all_records()):
        return None
    paths, variables, pointer, needs_terminal = pointers.sources(top / base)
    paths += [store.records_folder, *(top / path for path in files.paths)]
    return Grounds(paths, variables, pointer, needs_terminal, in_part)
