"""Moving a branch from the commit that was expected, without overwriting anyone's work."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from gsd_git.errors import GsdError
from gsd_git.git import ignored, linked_worktrees
from gsd_git.git.repo import BRANCHES, Repo, ref_of
from gsd_git.git.run import GitError, git
from gsd_git.git.snapshot import snapshot_tree
from gsd_git.liveness import is_git_working_in
from gsd_git.paths import PathSet, lineage
from gsd_git.storage import read_json, write_json
from gsd_git.wording import listing

if TYPE_CHECKING:
    from gsd_git.git.objects import Change, Entry, Objects


class InTheWay(GsdError):
    """The branch did not move, and nothing else changed."""


class BeingRebased(InTheWay):
    def __init__(self, branch: str) -> None:
        super().__init__(f"{branch} is being rebased", "Finish the rebase first, or abort it.")


def advance(repo: Repo, branch: str, old: str, new: str, why: str, marker: Path) -> bool:
    """False if the branch is no longer at `old`. `marker` exists while files are being changed."""

    def tip() -> str:
        return repo.resolve(ref_of(branch)) or old

    if not _is_at(repo, branch, old):
        return False
    checkout = _checkout_of(repo, branch)
    try:
        if checkout:
            _fast_forward(checkout, branch, old, new, why, marker)
        else:
            repo.update_ref(ref_of(branch), new, old, why)
    except GitError as error:
        now = tip()
        if not repo.is_ancestor(new, now):
            if now != old:
                return False
            raise InTheWay(f"git would not move {branch}", error.stderr) from error
    if not repo.is_ancestor(new, tip()):
        raise InTheWay(f"git reported success, but {branch} did not move")
    return True


def can_advance(repo: Repo, branch: str, old: str, new: str) -> bool:
    """What `advance` would give or raise, as far as that can be seen without changing anything."""
    if not _is_at(repo, branch, old) or not repo.resolve(ref_of(branch)):
        return False
    if new != old:
        checkout = _checkout_of(repo, branch)
        _require_unlocked(repo, branch, checkout)
        if checkout:
            _require_no_operation(checkout)
            _require_none(checkout, _edits_in_the_way(checkout, old, new))
    return True


def retreat(repo: Repo, branch: str, old: str, new: str, why: str, marker: Path) -> list[str]:
    """Put a branch that is at `new` back at `old`. Raises GitError if it has moved on.

    Files that the person has edited since stay as they are. Gives those.
    """
    if not _is_at(repo, branch, new):
        raise InTheWay(f"{branch} has moved")
    checkout = _checkout_of(repo, branch)
    _require_unlocked(repo, branch, checkout)
    if not checkout:
        repo.update_ref(ref_of(branch), old, new, why)
        return []
    _require_no_operation(checkout)
    edited = _edits_in_the_way(checkout, new, old)
    _require_none(checkout, sorted(_staged(checkout).intersection(edited)))
    write_json(marker, {"checkout": str(checkout.path), "old": old, "new": new, "edited": edited})
    try:
        # The ref goes first. The checkout is then as a fast-forward that was cut off leaves it.
        checkout.update_ref(ref_of(branch), old, new, why)
    except GitError:
        marker.unlink()
        raise
    _roll_back(checkout, old, new, edited)
    marker.unlink()
    return edited


def _is_at(repo: Repo, branch: str, commit: str) -> bool:
    if linked_worktrees.being_rebased(repo, branch):
        raise BeingRebased(branch)
    return repo.resolve(ref_of(branch)) in (commit, None)


def _checkout_of(repo: Repo, branch: str) -> Repo | None:
    if branch in ("HEAD", repo.branch()):
        return repo
    path = linked_worktrees.checked_out_at(repo, branch)
    return Repo.open(path) if path else None


def _locks(repo: Repo, branch: str, checkout: Repo | None) -> list[Path]:
    names = ("index", "HEAD", "ORIG_HEAD")
    own = [checkout.git_dir / f"{name}.lock" for name in names] if checkout else []
    return [*own, repo.common_dir / f"{BRANCHES}{branch}.lock"]


def _require_unlocked(repo: Repo, branch: str, checkout: Repo | None) -> None:
    if lock := next(filter(os.path.exists, _locks(repo, branch, checkout)), None):
        raise InTheWay(f"git has left the lock {lock}", "If no git is at work there, delete it.")


def _require_no_operation(checkout: Repo) -> None:
    if operation := checkout.operation():
        raise InTheWay(f"a {operation} is under way in {checkout.path}")


def _require_none(checkout: Repo, edited: Sequence[str]) -> None:
    if edited:
        raise InTheWay(
            f"it would overwrite your uncommitted changes to {listing(edited)}",
            f"Commit them, or move them away, in {checkout.path}.",
        )


def _edits_in_the_way(checkout: Repo, old: str, new: str) -> list[str]:
    changes = checkout.objects.changes(old, new)
    incoming = PathSet(change.path for change in changes)
    folders = {folder for change in changes for folder in lineage(change.path)}
    root = checkout.path
    near = {path for path in folders if (root / path).is_symlink() or not (root / path).is_dir()}
    status = checkout.status(ignored=True, within=near | {change.path for change in changes})
    found = [p for p in (*status.uncommitted, *status.ignored) if p in incoming or p in folders]
    ignored_folders = PathSet(path for path in status.ignored if path.endswith("/"))
    added = (each.path for each in changes if not each.old and each.path in ignored_folders)
    found += [path for path in added if os.path.lexists(checkout.path / path)]
    # Only the index says which commit a submodule has here. Its own files are not touched.
    if links := {change.path for change in changes if _is_link(change)}.intersection(found):
        links -= _staged(checkout)
    return [path for path in found if path not in links]


def _is_link(change: "Change") -> bool:
    return all(side and side.is_submodule for side in (change.old, change.new))


def _staged(checkout: Repo) -> set[str]:
    args = ("diff-index", "--cached", "--name-only", "-z", "--ignore-submodules=none", "HEAD", "--")
    return set(git(checkout.path, *args).fields)


def _fast_forward(checkout: Repo, branch: str, old: str, new: str, why: str, marker: Path) -> None:
    _require_no_operation(checkout)
    # Git would refuse most of these itself, but it restores a file that the user has deleted.
    _require_none(checkout, _edits_in_the_way(checkout, old, new))
    # A default such as `-s ours` would turn this into nothing. `-c` cannot name a key with `=`.
    defaults = {} if "=" in branch else {f"branch.{branch}.mergeOptions": ""}
    write_json(marker, {"checkout": str(checkout.path), "old": old, "new": new})
    try:
        git(
            checkout.path,
            "merge",
            "-q",
            "--ff-only",
            "--no-overwrite-ignore",
            "--no-autostash",
            "--no-squash",
            "--no-verify-signatures",
            new,
            config={"pull.twohead": "ort", **defaults},
            env={"GIT_REFLOG_ACTION": f"gsd: {why}"},
            hooks=True,
        )
    except GitError:
        # A full disk or a failing filter stops git halfway.
        _roll_back(checkout, old, new)
        marker.unlink()
        raise
    marker.unlink()


def repair(repo: Repo, branch: str, marker: Path) -> None:
    """After git itself was killed while updating the checkout, put that back as it was."""
    move = read_json(marker)
    if move:
        # The folder may have been moved since.
        path = Path(move["checkout"])
        if checkout := Repo.open(path) if path.is_dir() else _checkout_of(repo, branch):
            if not is_git_working_in(checkout.path):
                for lock in _locks(repo, branch, checkout):
                    with suppress(FileNotFoundError, NotADirectoryError):
                        lock.unlink()
            _roll_back(checkout, move["old"], move["new"], move.get("edited", ()))
    marker.unlink(missing_ok=True)


def _roll_back(checkout: Repo, old: str, new: str, edited: Sequence[str] = ()) -> None:
    """Only what git had written. A file that the person has edited since stays."""
    if checkout.head() != old:
        return
    objects = checkout.objects
    dirty = set(checkout.status().uncommitted)
    changes = {change.path: change for change in objects.changes(old, new) if change.path in dirty}
    if not changes:
        return
    on_disk = snapshot_tree(checkout, PathSet(dirty - changes.keys())).tree
    theirs, folders = PathSet(edited), {folder for path in edited for folder in lineage(path)}
    ours = [
        path
        for path, change in changes.items()
        if not (_is_link(change) or path in theirs or path in folders)
        and _is_written_by_git(objects, change, objects.entry(on_disk, path))
    ]
    added = [path for path in ours if changes[path].old is None]
    ignored.delete(checkout.path, [path for path in added if not (checkout.path / path).is_dir()])
    checkout.with_paths("reset", "-q", old, paths=changes)
    # Not those outside a sparse checkout, which `restore` would refuse.
    checkout.with_paths("restore", paths=set(checkout.status().tracked).intersection(ours))


def _is_written_by_git(objects: "Objects", change: "Change", now: "Entry | None") -> bool:
    """Whether a checkout that was cut off during `change` could have left `now` on disk."""
    if now is None or now.is_folder or now in (change.old, change.new):
        return True
    if now.is_file and change.new and change.new.is_file:
        # The file that git was writing has only its beginning.
        return objects.blob(change.new.id).startswith(objects.blob(now.id))
    return False


def write_commit(
    repo: Repo,
    tree: str,
    parents: Sequence[str],
    message: str,
    env: Mapping[str, str] | None = None,
) -> str:
    """Signs if `commit.gpgSign` says so, which `commit-tree` itself ignores."""
    sign = ["-S"] if repo.signs_commits else []
    links = [word for parent in parents for word in ("-p", parent)]
    args = ("commit-tree", *sign, *links, tree)
    made = git(repo.path, *args, stdin=message, config=repo.identity, env=env, terminal=bool(sign))
    return made.line
