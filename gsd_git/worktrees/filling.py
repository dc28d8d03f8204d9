"""Making a worktree hold one commit, as a new one would, while writing only what differs.

Git goes by the index to tell which files it can leave, so it is given back the index that our
last checkout wrote. Any file that has been touched since is then written again, whatever its
flags or its times say.
"""

import os
import shutil
from collections.abc import Collection
from pathlib import Path

from gsd_git.git import ignored
from gsd_git.git.repo import Repo
from gsd_git.git.run import git
from gsd_git.git.snapshot import LOOK_AT_THE_DISK
from gsd_git.paths import lineage
from gsd_git.patterns import regex
from gsd_git.worktrees import folders

# In the git dir: copies of its files as we left them, and the commit that it was filled with.
SAVED = "gsd-filled"
_CONFIG = LOOK_AT_THE_DISK | {"core.sparseCheckout": "false"}
# All else in a worktree's git dir is from whoever worked there. A filter's keys are links.
_LASTING = regex(r"HEAD|commondir|gitdir|locked|modules|reftable|gsd.*")
# Given more paths than this, git is quicker at looking everywhere.
_MOST_NAMED = 100


def fill(
    worktree: Repo, commit: str, branch: str | None = None, inner: Collection[str] = ()
) -> list[str]:
    """Make a spare worktree hold exactly this commit. Returns the ignored paths, which stay.

    The working trees at the paths `inner` are left alone.
    """
    before = filled_with(worktree)
    was_used = before or (worktree.git_dir / "index").exists()
    if before:
        _restore_git_dir(worktree)
        _restore_folders(worktree, before)
    if was_used and (not before or _attributes_differ(worktree, before, commit)):
        git(worktree.path, "read-tree", "HEAD", config=_CONFIG)  # So that all is written again.
    _check_out(worktree, commit, branch)
    left = _clear(worktree, commit, branch, inner) if was_used else []
    _save_git_dir(worktree, commit)
    return left


def filled_with(worktree: Repo) -> str | None:
    file = worktree.git_dir / SAVED / "commit"
    return file.read_text() if file.exists() else None


def _check_out(worktree: Repo, commit: str, branch: str | None) -> None:
    head = ["-B", branch] if branch else ["--detach"]
    options = ("-q", "--force", "--no-recurse-submodules")
    git(worktree.path, "checkout", *options, *head, commit, "--", config=_CONFIG)


def _clear(worktree: Repo, commit: str, branch: str | None, inner: Collection[str]) -> list[str]:
    root, others = worktree.path, unknown_paths(worktree, commit)
    tracked = folders.folders_of(worktree.common_dir, commit).plain
    if misleading := [path for path in others if path in tracked or _is_attributes(path)]:
        # Git has followed a link that took a folder's place, or rules that are in no commit.
        ignored.delete(root, misleading)
        git(root, "read-tree", "HEAD", config=_CONFIG)
        _check_out(worktree, commit, branch)
        others = unknown_paths(worktree, commit)
    git(root, "reflog", "expire", "--expire=all", "HEAD", ok=None)
    repositories = {path for path in others if path.endswith("/.git")}
    ignored.delete(root, [path for path in repositories if os.path.dirname(path) not in inner])
    if not (others := [path for path in others if path not in repositories]):
        return []
    status = worktree.status(ignored=True, within=others)
    spared = {f"{folder}/" for path in inner for folder in lineage(path)}
    in_use = {folder for path in (*status.ignored, *inner) for folder in lineage(path.rstrip("/"))}
    # The status leaves out empty folders.
    unused = [path for path in others if path.rstrip("/") not in in_use]
    # Python trusts bytecode whose source has the same size and second, and ours may.
    bytecode = [path for path in status.ignored if path.endswith(("__pycache__/", ".pyc"))]
    ignored.delete(root, [p for p in (*status.untracked, *bytecode, *unused) if p not in spared])
    return [path for path in status.ignored if path not in spared]


def unknown_paths(worktree: Repo, commit: str) -> list[str]:
    """What the commit and the index lack, ignored or not. A folder is listed once, with `/`."""
    if not (strays := folders.strays(worktree, commit)):
        return []
    specs = [f":(literal){path}" for path in strays] if len(strays) <= _MOST_NAMED else []
    options = ("-z", "--others", "--directory", "--", *specs)
    # Git lists no repository that has been made in a tracked folder.
    inner = {f"{above}/.git" for path in strays if (above := os.path.dirname(path))}
    repositories = [path for path in sorted(inner) if os.path.lexists(worktree.path / path)]
    return git(worktree.path, "ls-files", *options, config=_CONFIG).fields + repositories


def changed_paths(worktree: Repo) -> list[str]:
    return git(worktree.path, "ls-files", "-z", "--modified", config=_CONFIG).fields


def _attributes_differ(worktree: Repo, old: str, new: str) -> bool:
    """Then a blob that has not changed may need another file, as with other line endings."""
    return any(_is_attributes(change.path) for change in worktree.objects.changes(old, new))


def _is_attributes(path: str) -> bool:
    return os.path.basename(path).lower() == ".gitattributes"


def _save_git_dir(worktree: Repo, commit: str) -> None:
    saved = worktree.git_dir / SAVED
    saved.mkdir(exist_ok=True)
    (saved / "commit").unlink(missing_ok=True)
    for name in ("index", "config.worktree"):
        if (worktree.git_dir / name).exists():
            # With its time, by which git knows which entries are too recent to be trusted.
            shutil.copy2(worktree.git_dir / name, saved)
    (saved / "commit").write_text(commit)


def _restore_git_dir(worktree: Repo) -> None:
    git_dir = worktree.git_dir
    if git_dir != worktree.common_dir:
        stubs = ["refs"] if (git_dir / "reftable").exists() else []
        found = (path for path in git_dir.iterdir() if not _LASTING.fullmatch(path.name))
        names = [path.name for path in found if path.name not in stubs and not _has_links(path)]
        ignored.delete(git_dir, names)
    for file in (git_dir / SAVED).iterdir():
        if file.name != "commit":
            shutil.copy2(file, git_dir)


def _restore_folders(worktree: Repo, commit: str) -> None:
    """Git sees neither their permissions nor a socket or a pipe that a test has left in one."""
    root, usual = str(worktree.path), (worktree.git_dir / SAVED).stat().st_mode & 0o777
    clean = folders.clean_stamps(worktree)
    for folder in folders.on_disk(worktree, commit):
        path, mode = f"{root}/{folder.path}", folder.status.st_mode
        if mode & 0o777 != usual:
            os.chmod(path, mode & ~0o777 | usual)
        for entry in [] if folder.stamp in clean else list(os.scandir(path)):
            if not (entry.is_symlink() or entry.is_file() or entry.is_dir()):
                os.unlink(entry)


def _has_links(path: Path) -> bool:
    return any(each.is_symlink() for each in (path, *path.rglob("*")))
