"""Files that git does not keep: copying them into a worktree, and rescuing them from it."""

import os
import shutil
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from gsd_git.git.caches import Caches
from gsd_git.git.copying import copy_on_write
from gsd_git.git.repo import GitStatus, Repo
from gsd_git.git.run import git
from gsd_git.git.submodules import all_ignored
from gsd_git.paths import lineage
from gsd_git.storage import unused_name

INCLUDE_FILE = ".worktreeinclude"
_DEPENDENCIES = ("node_modules", ".venv", "venv", ".pixi", ".tox", ".nox", ".gradle", ".bundle")
_CACHES = ("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".cache")
_TOOL_OUTPUT = (".next", ".nuxt", ".turbo", ".parcel-cache", ".svelte-kit", ".nyc_output", ".build")
_REGENERATED = frozenset(
    (*_DEPENDENCIES, *_CACHES, *_TOOL_OUTPUT, "_build", ".DS_Store", ".coverage")
)


def has_cache_name(path: str) -> bool:
    """A guess from names, for what is not worth reading. Only `Caches` may say what can go."""
    return any(name in _REGENERATED or name.endswith(".egg-info") for name in path.split("/"))


def included(checkout: Repo, more: Iterable[str] = ()) -> list[str]:
    """The untracked files that `.worktreeinclude` lists, or that `more` patterns match."""
    patterns = [f"--exclude={pattern}" for pattern in more]
    if (checkout.path / INCLUDE_FILE).is_file():
        patterns.append(f"--exclude-from={INCLUDE_FILE}")
    if not patterns:
        return []
    listed = git(checkout.path, "ls-files", "-z", "--others", "--ignored", *patterns).fields
    # A name that ends in `/` is another repository, or one of our own worktrees.
    return [path for path in listed if not path.endswith("/")]


def as_folders(checkout: Repo, paths: Collection[str]) -> list[str]:
    """The same paths, with all those in an ignored folder given as that folder."""
    if not paths:
        return []
    ignored = {path.rstrip("/") for path in checkout.status(ignored=True).ignored}

    def ignored_folder_or_itself(path: str) -> str:
        return next((step for step in lineage(path) if step in ignored), path)

    return sorted({ignored_folder_or_itself(path) for path in paths})


def documents(
    checkout: Repo, outside_git: Iterable[str], skip: Callable[[str], bool]
) -> Iterator[str]:
    """The files at or below these planning paths, which may themselves be links."""
    for path in outside_git:
        if skip(path):
            continue
        if (checkout.path / path).is_file():
            yield path
        for folder, folders, names in os.walk(checkout.path / path):
            here = Path(folder).relative_to(checkout.path)
            wanted = (name for name in folders if not skip(f"{here}/{name}"))
            folders[:] = [name for name in wanted if not Path(folder, name, ".git").exists()]
            files = (f"{here}/{name}" for name in names if Path(folder, name).is_file())
            yield from (file for file in files if not skip(file))


def copy_in(checkout: Repo, worktree: Repo, paths: Iterable[str]) -> None:
    """A link to a file outside the copied ones would dangle or be shared, so it is copied whole."""
    paths = dict.fromkeys(paths)
    for path in paths:
        source, copy = checkout.path / path, worktree.path / path
        # Writing through a link in the worktree could change a file outside it.
        for step in reversed(list(lineage(path))):
            if (worktree.path / step).is_symlink():
                (worktree.path / step).unlink()
        # Another run may have just replaced a state file, or let go of its lock.
        with suppress(FileNotFoundError):
            if copy.is_file() and _stamp(copy) == _stamp(source):
                continue
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.unlink(missing_ok=True)
            among_copies = os.path.relpath(source.resolve(), checkout.path) in paths
            if source.is_symlink() and (among_copies or not source.is_file()):
                copy.symlink_to(source.readlink())
            else:
                copy_on_write(source, copy)


def real_path(root: Path, path: str) -> str:
    """With its links followed. It starts with `../` if they lead out of `root`."""
    real = os.path.relpath(os.path.realpath(root / path), root)
    return {".": "", "..": "../"}.get(real, real)


def _stamp(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_size, status.st_mtime_ns


def file_time_after_now(worktree: Repo) -> int:
    """A file time later than that of anything written so far. File clocks tick coarsely."""
    probe = worktree.git_dir / "gsd-clock"
    probe.touch()
    before = probe.stat().st_ctime_ns
    while (now := probe.stat().st_ctime_ns) == before:
        time.sleep(0.001)
        probe.touch()
    return now


def written_since(
    worktree: Repo, never_commit: Iterable[str], time_ns: int, status: GitStatus | None = None
) -> list[str]:
    """New or changed files that are ignored or never committed, outside caches.

    `status` is one that has just been taken, with the ignored files.
    """
    paths = [*all_ignored(worktree, status), *never_commit]
    return newer(worktree.path, Caches(worktree.path).files_outside(paths), time_ns)


def newer(root: Path, paths: Iterable[str], time_ns: int) -> list[str]:
    present = (path for path in set(paths) if os.path.lexists(root / path))
    return sorted(path for path in present if (root / path).lstat().st_ctime_ns >= time_ns)


def move_out(root: Path, paths: Iterable[str], folder: Path) -> None:
    """Nothing that was rescued earlier is overwritten."""
    for path in paths:
        destination = unused_name(folder / path)
        destination.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        shutil.move(root / path, destination)


def delete(root: Path, paths: list[str]) -> None:
    """Remove these, and folders that are then empty. Our own `git clean` would be refused."""
    for given in paths:
        path = given.rstrip("/")
        if (root / path).is_dir() and not (root / path).is_symlink():
            shutil.rmtree(root / path)
        else:
            (root / path).unlink(missing_ok=True)
        with suppress(OSError):
            for folder in list(lineage(path))[1:]:
                (root / folder).rmdir()
