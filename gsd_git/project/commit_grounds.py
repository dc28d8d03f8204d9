"""What the trailers of a person's commit rest on, so that a hook can tell when they still hold."""

import os
from contextlib import suppress
from pathlib import Path

from gsd_git.errors import InputError
from gsd_git.git.repo import Repo
from gsd_git.guards.note import Grounds
from gsd_git.paths import lineage
from gsd_git.patterns import regex
from gsd_git.planning.dotplanning import names, pointers, workstreams
from gsd_git.planning.files import DiskFiles, find, join, path_of
from gsd_git.planning.layout import PlanningRoot
from gsd_git.store.store import Store

# A roadmap with one of these may give a phase its ticket, or its number to another phase.
_WORDS = ("ticket", "shipped")
# With a digit or a code in another place, the roadmap says how much of the name is the number.
_PLAIN_FOLDER = regex(rf"({names.NUMBER})(?:-\D.*)?")


class WatchedFiles:
    """A folder's files, and the paths that were asked for."""

    def __init__(self, top: Path) -> None:
        self.disk = DiskFiles(top)
        self.paths: set[str] = set()
        # A roadmap that reads as absent.
        self.passed_over: str | None = None

    def names(self, folder: str) -> dict[str, bool]:
        self.paths.add(folder)
        return self.disk.names(folder)

    def read(self, path: str) -> bytes | None:
        if path == self.passed_over:
            return None
        self.paths.add(path)
        return self.disk.read(path)

    def stamp(self, folder: str) -> str | None:
        return None  # So that every file is read, and noted.


def needless_roadmap(files: WatchedFiles, planning: PlanningRoot) -> str | None:
    """Its path, if the phases' folders alone say which plan a name means, and its ticket."""
    root = planning.root
    if planning.layout == "gsd" or files.names(join(root, "milestones")):
        return None
    entries = files.names(path_of(files, root, "phases"))
    folders = [_PLAIN_FOLDER.fullmatch(name) for name in entries if entries[name]]
    numbers = {names.key(folder[1]) for folder in folders if folder}
    path = find(files, root, "ROADMAP.md")
    if path and len(numbers) == len(folders):
        with suppress(InputError):
            content = (files.disk.read(path) or b"").lower()
            return None if any(word.encode() in content for word in _WORDS) else path
    return None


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
    lacks = (top / files.passed_over, _WORDS) if files.passed_over else None
    if not workstreams.live(files, base) + workstreams.archived(files, base):
        paths = [top / base / pointers.SHARED, *(top / path for path in files.paths)]
        return Grounds(paths, lacks=lacks)
    workstreams.root_is_in_use(files, base)
    # A plan that works in the checkout brings its own workstream.
    store = Store(repo.common_dir)
    if any(record.worktree.in_place for record in store.all_records()):
        return None
    paths, variables, pointer, needs_terminal = pointers.sources(top / base)
    paths += [store.records_folder, *(top / path for path in files.paths)]
    return Grounds(paths, variables, pointer, needs_terminal, lacks)
