"""Moving the target: once, from the commit that was expected, and over nobody's work."""

from gsd_git.git import worktrees
from gsd_git.git.repo import BRANCHES, Repo
from gsd_git.git.run import GitError, git
from gsd_git.model import PathSet
from gsd_git.waves.records import Hold, Remedy
from gsd_git.waves.site import Site
from gsd_git.wording import listing


def move_target(site: Site, old: str, new: str, why: str) -> bool:
    """False if the target is no longer at `old`. Raises Hold if something is in the way."""
    repo, target = site.repo, site.target
    if worktrees.being_rebased(repo, target):
        raise Hold(f"{target} is being rebased", Remedy.LAND)
    if site.tip() != old:
        return False
    path = worktrees.checked_out_at(repo, target)
    try:
        if path is None:
            repo.update_ref(BRANCHES + target, new, old, why)
        else:
            _fast_forward(Repo.open(path), target, old, new, why)
    except GitError as error:
        if not repo.is_ancestor(new, tip := site.tip()):
            if tip != old:
                return False
            raise Hold(f"git would not move {target}", Remedy.LAND, error.stderr) from error
    if not repo.is_ancestor(new, site.tip()):
        raise Hold(f"git reported success, but {target} did not move", Remedy.LAND)
    return True


def _fast_forward(checkout: Repo, target: str, old: str, new: str, why: str) -> None:
    if operation := checkout.operation():
        raise Hold(f"a {operation} is under way in {checkout.path}", Remedy.LAND)
    # Git would refuse most of these itself, but it restores a file that the user has deleted.
    incoming = PathSet(change.path for change in checkout.objects.changes(old, new))
    if overlap := [path for path in checkout.dirt().uncommitted if path in incoming]:
        raise Hold(
            f"landing would overwrite your uncommitted changes to {listing(overlap)}",
            Remedy.LAND,
            f"Commit them, or move them away, in {checkout.path}.",
        )
    git(
        checkout.path,
        *("merge", "-q", "--ff-only", "--no-overwrite-ignore", "--no-autostash", "--no-squash"),
        *("--no-verify-signatures", new),
        # A default such as `-s ours` would turn this into nothing.
        config={"pull.twohead": "ort"}
        | ({} if "=" in target else {f"branch.{target}.mergeOptions": ""}),
        env={"GIT_REFLOG_ACTION": f"gsd: {why}"},
        hooks=True,
    )
