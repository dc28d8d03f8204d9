"""Saving what is on disk in a working tree, without touching the tree or its index."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from gsd_git.git.repo import GitStatus, Repo
from gsd_git.git.run import git, nul_separated
from gsd_git.git.submodules import has_unpushed
from gsd_git.paths import PathSet, lineage
from gsd_git.patterns import regex

# Each of these can make git take a changed file for unchanged, or refuse to add one.
LOOK_AT_THE_DISK = {
    "core.checkStat": "default",
    "core.fsmonitor": "false",
    "core.ignoreStat": "false",
    "core.safecrlf": "false",
    "core.splitIndex": "false",
    "core.trustctime": "true",
    "core.untrackedCache": "false",
}
# The paths of some entries of `ls-files -v`: a tag, a space, then the path.
_ANY = regex(r"\0. ([^\0]*)")
_FLAGGED = regex(r"\0[a-zS] ([^\0]*)")
_SUBMODULE = regex(r"\x00160000 ([^\0]*)")
_MODES = "--format=%(objectmode) %(path)"
_STATUS = (
    *("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"),
    *("--ignored=matching", "--ignore-submodules=dirty"),
)


@dataclass(frozen=True)
class Snapshot:
    tree: str
    # Paths whose content exists only on disk: nested repositories and unreadable files.
    unsaved: list[str]
    # Whether the disk had anything that the index has not.
    has_unstaged: bool


class _Index:
    def __init__(self, worktree: Repo, file: Path) -> None:
        self._path = worktree.path
        self._env = {"GIT_INDEX_FILE": str(file), "GIT_OPTIONAL_LOCKS": "0", **worktree.object_env}
        self._config = dict(LOOK_AT_THE_DISK)
        if worktree.scratch:
            self._config |= {
                "core.looseCompression": "0",
                "lfs.storage": str(worktree.scratch / "lfs"),
            }

    def run(self, *args: str, stdin: str = "") -> str:
        return git(self._path, *args, stdin=stdin, env=self._env, config=self._config).out

    def update(self, *options: str, paths: Iterable[str]) -> None:
        if listed := nul_separated(paths):
            self.run("update-index", *options, "-z", "--stdin", stdin=listed)


class Look:
    """One pass over a working tree, for all that need to know what is in it."""

    def __init__(self, worktree: Repo, index: _Index, never_commit: PathSet) -> None:
        self._worktree, self._index, self._never_commit = worktree, index, never_commit
        # Asked apart, since `--stage` is three times as long, in every plan's thread at once.
        self._submodules = _SUBMODULE.findall("\0" + index.run("ls-files", "-z", _MODES))
        _drop_flags_and_files(worktree.path, index, never_commit)
        entries = index.run(*_STATUS).split("\0")[:-1]
        # The first letter compares the index with HEAD, and the second the disk with the index.
        self._differing = dict.fromkeys(each[3:] for each in entries if each[1] not in " !")
        self._is_staged = any(each[0] not in " ?!" for each in entries)
        self.status = GitStatus.of([*entries, *_ignored_in_place_of_files(worktree.path, entries)])

    def snapshot(self, pass_over: Callable[[str], bool] = lambda _: False) -> Snapshot:
        """Every tracked or unignored file. Paths to `pass_over` stay as the index has them."""
        root, index, never_commit = self._worktree.path, self._index, self._never_commit
        differing, submodules = self._differing, self._submodules
        # Git lists a folder, with `/`, only when it is a repository of its own.
        nested = [path.rstrip("/") for path in differing if path.endswith("/")]
        unsaved = [path for path in nested if path not in never_commit]
        moved = [path for path in submodules if path in differing and (root / path).is_dir()]
        unsaved += [path for path in submodules if path in moved or _has_own_work(root / path)]

        skipped = {*nested, *submodules}
        paths = [
            path
            for path in differing
            if path not in never_commit and path.rstrip("/") not in skipped and not pass_over(path)
        ]
        if not (paths or self._is_staged) and (head := self._worktree.resolve("HEAD")):
            return Snapshot(self._worktree.objects.tree_id(head), unsaved, bool(differing))
        present = {path for path in paths if _is_file_or_link(root, path)}
        readable = {path for path in present if _is_readable(root / path)}
        index.update("--force-remove", paths=(path for path in paths if path not in present))
        index.update("--add", "--replace", paths=readable)
        tree = index.run("write-tree").strip()
        return Snapshot(tree, unsaved + sorted(present - readable), bool(differing))


@contextmanager
def looking_at(worktree: Repo, never_commit: PathSet) -> Iterator[Look]:
    """Paths in `never_commit` count as untracked. They are never read, and are in no snapshot."""
    with TemporaryDirectory(
        dir=worktree.scratch or worktree.git_dir, prefix="gsd-snapshot-"
    ) as folder:
        index = _Index(worktree, Path(folder, "index"))
        if (worktree.git_dir / "index").exists():
            # Its cached file times spare us hashing the whole tree. Git judges them by the
            # index's own time, so that is copied too.
            shutil.copy2(worktree.git_dir / "index", folder)
        else:
            index.run("read-tree", "HEAD")
        yield Look(worktree, index, never_commit)


def snapshot_tree(
    worktree: Repo, never_commit: PathSet, pass_over: Callable[[str], bool] = lambda _: False
) -> Snapshot:
    with looking_at(worktree, never_commit) as look:
        return look.snapshot(pass_over)


def _drop_flags_and_files(root: Path, index: _Index, never_commit: PathSet) -> None:
    entries = "\0" + index.run("ls-files", "-z", "-v")
    flagged = _FLAGGED.findall(entries)
    index.update("--no-assume-unchanged", paths=flagged)
    # A flagged file that is absent lies outside a sparse checkout; it was not deleted.
    in_checkout = [path for path in flagged if os.path.lexists(root / path)]
    index.update("--no-skip-worktree", paths=in_checkout)
    if never_commit:
        left_out = [path for path in _ANY.findall(entries) if path in never_commit]
        index.update("--force-remove", paths=left_out)


def _ignored_in_place_of_files(root: Path, entries: list[str]) -> Iterator[str]:
    """Git's status has no entry for an ignored folder that has taken a tracked file's place."""
    gone = [each[3:] for each in entries if each[1] == "D" and os.path.isdir(root / each[3:])]
    listed = {step for each in entries if gone and each[0] in "?!" for step in lineage(each[3:])}
    for path in gone:
        if path not in listed and not any((root / step).is_symlink() for step in lineage(path)):
            yield f"!! {path}/"


def _is_file_or_link(root: Path, path: str) -> bool:
    _, *folders = lineage(path)
    if any((root / folder).is_symlink() for folder in folders):
        return False
    return (root / path).is_symlink() or (root / path).is_file()


def _is_readable(file: Path) -> bool:
    return file.is_symlink() or os.access(file, os.R_OK)


def _has_own_work(submodule: Path) -> bool:
    if not (submodule / ".git").exists():
        return submodule.is_dir() and any(submodule.iterdir())
    status = git(submodule, "status", "--porcelain", "--untracked-files=all", ok=None)
    return bool(status.code or status.out) or has_unpushed(submodule / ".git")
