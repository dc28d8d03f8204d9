"""Moving a branch: once, from the commit that was expected, and over nobody's work."""

from collections.abc import Sequence

from gsd_git.errors import GsdError
from gsd_git.git import worktrees
from gsd_git.git.repo import BRANCHES, Repo
from gsd_git.git.run import GitError, git
from gsd_git.model import PathSet
from gsd_git.wording import listing


class InTheWay(GsdError):
    """The branch did not move, and nothing else changed."""


def advance(repo: Repo, branch: str, old: str, new: str, why: str) -> bool:
    """False if the branch is no longer at `old`."""

    def tip() -> str:
        return repo.resolve(BRANCHES + branch) or old

    if worktrees.being_rebased(repo, branch):
        raise InTheWay(f"{branch} is being rebased")
    if tip() != old:
        return False
    path = worktrees.checked_out_at(repo, branch)
    try:
        if path is None:
            repo.update_ref(BRANCHES + branch, new, old, why)
        else:
            _fast_forward(Repo.open(path), branch, old, new, why)
    except GitError as error:
        if not repo.is_ancestor(new, now := tip()):
            if now != old:
                return False
            raise InTheWay(f"git would not move {branch}", error.stderr) from error
    if not repo.is_ancestor(new, tip()):
        raise InTheWay(f"git reported success, but {branch} did not move")
    return True


def _fast_forward(checkout: Repo, branch: str, old: str, new: str, why: str) -> None:
    if operation := checkout.operation():
        raise InTheWay(f"a {operation} is under way in {checkout.path}")
    # Git would refuse most of these itself, but it restores a file that the user has deleted.
    incoming = PathSet(change.path for change in checkout.objects.changes(old, new))
    if overlap := [path for path in checkout.dirt().uncommitted if path in incoming]:
        raise InTheWay(
            f"it would overwrite your uncommitted changes to {listing(overlap)}",
            f"Commit them, or move them away, in {checkout.path}.",
        )
    # A default such as `-s ours` would turn this into nothing. `-c` cannot name a key with `=`.
    defaults = {} if "=" in branch else {f"branch.{branch}.mergeOptions": ""}
    git(
        checkout.path,
        *("merge", "-q", "--ff-only", "--no-overwrite-ignore", "--no-autostash", "--no-squash"),
        *("--no-verify-signatures", new),
        config={"pull.twohead": "ort", **defaults},
        env={"GIT_REFLOG_ACTION": f"gsd: {why}"},
        hooks=True,
    )


def write_commit(repo: Repo, tree: str, parents: Sequence[str], message: str) -> str:
    """`commit-tree` pays no heed to `commit.gpgSign`, so we do."""
    sign = ["-S"] if repo.flag("commit.gpgSign") else []
    links = [word for parent in parents for word in ("-p", parent)]
    args = ("commit-tree", *sign, *links, tree)
    return git(repo.path, *args, stdin=message, terminal=bool(sign)).line
