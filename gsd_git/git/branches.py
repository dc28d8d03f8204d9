"""Moving a branch from the commit that was expected, without overwriting anyone's work."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from gsd_git.errors import GsdError
from gsd_git.git import ignored, linked_worktrees
from gsd_git.git.repo import BRANCHES, Repo
from gsd_git.git.run import GitError, git
from gsd_git.git.snapshot import snapshot_tree
from gsd_git.liveness import is_git_working_in
from gsd_git.paths import PathSet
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
        return repo.resolve(BRANCHES + branch) or old

    if linked_worktrees.being_rebased(repo, branch):
        raise BeingRebased(branch)
    if tip() != old:
        return False
    path = linked_worktrees.checked_out_at(repo, branch)
    try:
        if path is None:
            repo.update_ref(BRANCHES + branch, new, old, why)
        else:
            checkout = repo if path == repo.path else Repo.open(path)
            _fast_forward(checkout, branch, old, new, why, marker)
    except GitError as error:
        now = tip()
        if not repo.is_ancestor(new, now):
            if now != old:
                return False
            raise InTheWay(f"git would not move {branch}", error.stderr) from error
    if not repo.is_ancestor(new, tip()):
        raise InTheWay(f"git reported success, but {branch} did not move")
    return True


def _fast_forward(checkout: Repo, branch: str, old: str, new: str, why: str, marker: Path) -> None:
    if operation := checkout.operation():
        raise InTheWay(f"a {operation} is under way in {checkout.path}")
    # Git would refuse most of these itself, but it restores a file that the user has deleted.
    incoming = PathSet(change.path for change in checkout.objects.changes(old, new))
    if overlap := [path for path in checkout.status().uncommitted if path in incoming]:
        raise InTheWay(
            f"it would overwrite your uncommitted changes to {listing(overlap)}",
            f"Commit them, or move them away, in {checkout.path}.",
        )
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
    if move and Path(move["checkout"]).is_dir():
        checkout = Repo.open(Path(move["checkout"]))
        if not is_git_working_in(checkout.path):
            own = (checkout.git_dir / f"{name}.lock" for name in ("index", "HEAD", "ORIG_HEAD"))
            for lock in (*own, repo.common_dir / f"{BRANCHES}{branch}.lock"):
                with suppress(FileNotFoundError, NotADirectoryError):
                    lock.unlink()
        _roll_back(checkout, move["old"], move["new"])
    marker.unlink(missing_ok=True)


def _roll_back(checkout: Repo, old: str, new: str) -> None:
    """Only what git had written. A file that the person has edited since stays."""
    if checkout.head() != old:
        return
    objects = checkout.objects
    dirty = set(checkout.status().uncommitted)
    changes = {change.path: change for change in objects.changes(old, new) if change.path in dirty}
    if not changes:
        return
    on_disk = snapshot_tree(checkout, PathSet(dirty - changes.keys())).tree
    ours = [
        path
        for path, change in changes.items()
        if _is_written_by_git(objects, change, objects.entry(on_disk, path))
    ]
    checkout.with_paths("reset", "-q", old, paths=changes)
    added = [path for path in ours if changes[path].old is None]
    ignored.delete(checkout.path, [path for path in added if not (checkout.path / path).is_dir()])
    checkout.with_paths("restore", paths=[path for path in ours if changes[path].old])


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
