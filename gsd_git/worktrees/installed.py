"""The dependencies that a worktree keeps between uses, and the proof that they are untouched.

Each file's size, change time and inode are noted before any of the project's code runs. No
program can write to a file and leave its change time as it was.
"""

import os
import shutil
import stat
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from gsd_git.errors import GsdError
from gsd_git.git import ignored
from gsd_git.git.repo import Repo
from gsd_git.paths import PathSet
from gsd_git.storage import read_json, write_json

# For each file, link and folder, by its path. A folder comes before what is in it.
Stamps = dict[str, str]
_CARGO_CACHE = (".cargo-lock", ".fingerprint", "build", "deps", "incremental")


class Installed(NamedTuple):
    # The paths that one install made.
    folders: list[str]
    stamps: Stamps


def staying(tree: Repo, ignored_paths: Iterable[str]) -> list[str]:
    """Those that may stay in a worktree that has been filled again. Setup has to come next."""
    noted = folders_of(tree)
    own = {key: each for key, each in noted.items() if all(is_free(tree, f) for f in each)}
    forget(tree, noted.keys() - own.keys())
    kept = PathSet(folder for each in own.values() for folder in each)
    paths = []
    for path in ignored_paths:
        if path.rstrip("/") in kept:
            paths.append(path)
        elif path.endswith("/") and (tree.path / path / ".rustc_info.json").exists():
            _leave_only_cargos_cache(tree.path / path)
            paths.append(path)
    return paths


def _leave_only_cargos_cache(folder: Path) -> None:
    """Cargo knows when that is stale. It never removes a former program, or what a test wrote."""
    is_profile = (folder / ".cargo-lock").exists()
    for path in list(folder.iterdir()):
        if path.name in (_CARGO_CACHE if is_profile else (".rustc_info.json", "CACHEDIR.TAG")):
            continue
        if path.is_symlink() or not path.is_dir():
            path.unlink()
        else:
            _leave_only_cargos_cache(path)
            with suppress(OSError):
                path.rmdir()


def is_free(tree: Repo, folder: str) -> bool:
    """Whether it may be replaced: git has nothing there, and no link leads to it."""
    parent = os.path.dirname(folder)
    is_inside = ignored.real_path(tree.path.resolve(), parent) == parent
    return is_inside and not tree.objects.entry(tree.head(), folder)


def folders_of(tree: Repo) -> dict[str, list[str]]:
    """By the key of each install that it has."""
    files = _notes(tree).glob("*.folders")
    return {file.stem: list(_read(file).get("folders", ())) for file in files}


def recall(tree: Repo, key: str) -> Installed | None:
    folders = folders_of(tree).get(key)
    stamps = _read(_notes(tree) / f"{key}.stamps").get("stamps")
    return Installed(folders, dict(stamps)) if folders and stamps else None


def remember(tree: Repo, key: str, folders: Collection[str]) -> None:
    write_json(_notes(tree) / f"{key}.folders", {"folders": list(folders)})
    write_json(_notes(tree) / f"{key}.stamps", {"stamps": stamps_of(tree.path, folders)})
    ignored.file_time_after_now(tree)  # So that the very next write shows.


def forget(tree: Repo, keys: Iterable[str]) -> None:
    for key in keys:
        for kind in ("stamps", "folders"):
            (_notes(tree) / f"{key}.{kind}").unlink(missing_ok=True)


def discard(tree: Repo, but: Collection[str] = ()) -> list[str]:
    """Removes every install whose key is not given. Returns their folders."""
    unwanted = {key: each for key, each in folders_of(tree).items() if key not in but}
    folders = [folder for each in unwanted.values() for folder in each if is_free(tree, folder)]
    remove(tree.path, folders)
    forget(tree, unwanted)
    return folders


def stamps_of(root: Path, paths: Iterable[str]) -> Stamps:
    """No link is followed."""
    stamps, pending, top = Stamps(), list(paths), f"{root}/"
    while pending:
        path = pending.pop()
        try:
            found = os.lstat(top + path)
        except (FileNotFoundError, NotADirectoryError):
            continue
        if stat.S_ISDIR(found.st_mode):
            # Its own times change whenever a tool puts a cache in it.
            stamps[path] = f"{found.st_mode}"
            pending += [f"{path}/{name}" for name in os.listdir(top + path)]
        else:
            stamps[path] = f"{found.st_size} {found.st_ctime_ns} {found.st_ino}"
    return stamps


def remove_changes(root: Path, installed: Installed) -> bool:
    """Removes all that was added or changed, tools' caches too. Says whether the rest is whole."""
    now = stamps_of(root, installed.folders)
    remove(root, [path for path, stamp in now.items() if installed.stamps.get(path) != stamp])
    return installed.stamps.items() <= now.items()


def remove(root: Path, paths: Iterable[str]) -> None:
    """Unlike `ignored.delete`, it leaves the folders above them."""
    for path in paths:
        with suppress(FileNotFoundError, NotADirectoryError):
            if stat.S_ISDIR((root / path).lstat().st_mode):
                shutil.rmtree(root / path)
            else:
                (root / path).unlink()


def _notes(tree: Repo) -> Path:
    return tree.git_dir / "gsd-installed"


def _read(file: Path) -> Mapping[str, Any]:
    with suppress(GsdError):
        return read_json(file) or {}
    return {}
