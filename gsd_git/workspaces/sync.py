"""Bringing a member up to date with its source branch. A merge is whole before anything moves."""

from collections.abc import Callable

from gsd_git.errors import GsdError
from gsd_git.git.branches import advance, write_commit
from gsd_git.git.repo import BRANCHES, Repo
from gsd_git.git.run import git
from gsd_git.store.store import Store
from gsd_git.wording import counted, listing
from gsd_git.workspaces.manifest import Member
from gsd_git.workspaces.members import SOURCE_KEY, is_clone, short, source_ref


def sync(repo: Repo, member: Member, describe: Callable[[str], str]) -> str:
    """Says what it did. `describe` makes a commit message of a subject."""
    if repo.branch() != member.branch:
        raise GsdError(f"it is not on its branch, {member.branch}")
    if is_clone(repo):
        git(repo.path, "fetch", "--quiet", "origin", terminal=True)
    source = source_ref(repo, member)
    theirs = repo.resolve(source) if source else None
    if not source or not theirs:
        named = f", {short(source)}," if source else ""
        raise GsdError(
            f"its source branch{named} cannot be found",
            f"Name one there with: git config branch.{member.branch}.{SOURCE_KEY} {BRANCHES}main",
        )
    ours = repo.head()
    behind = repo.count_commits(ours, theirs)
    if not behind:
        return f"up to date with {short(source)}"
    new = theirs
    if not repo.is_ancestor(ours, theirs):
        tree, conflicts = repo.merge_trees(ours, theirs)
        if conflicts is not None:
            raise GsdError(
                f"{short(source)} conflicts with it in {listing(conflicts)}; nothing was merged",
                f"To resolve that by hand, run there: git merge {short(source)}",
            )
        message = describe(f"Merge branch '{short(source)}' into {member.branch}")
        new = write_commit(repo, tree, [ours, theirs], message)
    marker = Store(repo.common_dir).move_marker(member.branch)
    if not advance(repo, member.branch, ours, new, "workspace sync", marker):
        raise GsdError("it gained a commit just now", "Run this again.")
    return f"took {counted(behind, 'commit')} from {short(source)}"
