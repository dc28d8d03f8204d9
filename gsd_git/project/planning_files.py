"""A project's planning files, of which some are in git and some are only in the checkout."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from gsd_git.git.repo import GitStatus, Repo
from gsd_git.paths import PathSet, lineage
from gsd_git.planning.files import DiskFiles, EditedFiles, Files, TreeFiles
from gsd_git.planning.layout import Layout, Patch


class PlanningFiles:
    """A file is outside git if git ignores it, `commit_docs` is false, or its folder is a link."""

    def __init__(
        self, repo: Repo, layout: Layout, target: str, tip: Callable[[], str], *, commit_docs: bool
    ) -> None:
        self._repo = repo
        self._layout = layout
        self._target = target
        self._tip = tip
        self._commit_docs = commit_docs
        self._ignored_paths: list[str] | None = None
        self._is_ignored: dict[str, bool] = {}
        self.disk = DiskFiles(repo.path)

    def refresh(self) -> None:
        """Forget what git ignores. It is asked often, and changes only when files land."""
        self._ignored_paths = None
        self._is_ignored.clear()

    @property
    def _all_outside_git(self) -> bool:
        return not self._commit_docs or (self._repo.path / self._layout.planning.home).is_symlink()

    def is_outside_git(self, path: str) -> bool:
        self.look_up([path])
        return self._is_ignored[path]

    def look_up(self, paths: Iterable[str]) -> None:
        """Git is asked once, however many they are."""
        if new := [path for path in paths if path not in self._is_ignored]:
            ignored = set(new) if self._all_outside_git else self._repo.ignored_among(new)
            self._is_ignored |= {path: path in ignored for path in new}

    def paths_outside_git(self) -> list[str]:
        """Files and folders that exist now."""
        home = self._layout.planning.home
        if self._all_outside_git:
            return [home]
        if self._ignored_paths is None:
            ignored = self._repo.status(ignored=True, within=home).ignored
            found = (path.rstrip("/") for path in ignored)
            # When the project's own folder is ignored, git names that and not ours.
            self._ignored_paths = [path if path.startswith(home) else home for path in found]
        return self._ignored_paths

    def documents_outside_git(self) -> list[str]:
        """The same, file by file, and without upstream's own working data."""
        from gsd_git.git import ignored

        paths = self.paths_outside_git()
        return list(ignored.documents(self._repo, paths, self._layout.is_scratch))

    def at(self, tree: str, changes: Mapping[str, bytes | None] | None = None) -> Files:
        """As they would be if the target were at this tree, after these changes outside git."""
        in_git = TreeFiles(self._repo.objects, tree)
        files = _TreeAndDisk(in_git, self.disk, self.paths_outside_git())
        return EditedFiles(files, changes) if changes else files

    def current(self) -> Files:
        """As the person sees them, unless the checkout has left the target."""
        return self.disk if self._repo.branch() == self._target else self.at(self._tip())

    def is_on_target(self, path: str) -> bool:
        return self._repo.objects.entry(self._tip(), path) is not None

    def edits_to_commit(self, status: GitStatus) -> list[str]:
        """Changes to tracked files, other than planning files that we are not to commit."""
        outside_git = PathSet(self.paths_outside_git())
        return [path for path in status.tracked if path not in outside_git]

    def tree_with(self, tree: str, patch: Patch) -> str:
        """The tree with the part of the patch that belongs in git."""
        objects = self._repo.objects
        entries = {}
        self.look_up(patch.files)
        for path, content in patch.files.items():
            if not self.is_outside_git(path):
                new, old = objects.write_file(content), objects.entry(tree, path)
                entries[path] = new._replace(mode=old.mode) if old and old.is_file else new
        return objects.edit(tree, entries)

    def part_outside_git(self, patch: Patch) -> dict[str, bytes]:
        """The other part of the patch."""
        return {path: text for path, text in patch.files.items() if self.is_outside_git(path)}


class _TreeAndDisk:
    """A tree, except that some paths and all that is in them are read from disk."""

    def __init__(self, tree: Files, disk: Files, on_disk: Sequence[str]) -> None:
        self._tree = tree
        self._disk = disk
        self._on_disk = PathSet(on_disk)
        self._added: dict[str, dict[str, bool]] = {}
        for path in on_disk:
            for step in lineage(path):
                folder, _, name = step.rpartition("/")
                is_folder = step != path or disk.read(path) is None
                self._added.setdefault(folder, {})[name] = is_folder

    def _source(self, path: str) -> Files:
        return self._disk if path in self._on_disk else self._tree

    def names(self, folder: str) -> dict[str, bool]:
        return self._source(folder).names(folder) | self._added.get(folder, {})

    def read(self, path: str) -> bytes | None:
        return self._source(path).read(path)

    def stamp(self, folder: str) -> str | None:
        return None if folder in self._added else self._source(folder).stamp(folder)
