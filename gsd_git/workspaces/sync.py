"""Bringing a member up to date with its source branch, and with what that tracks.

A merge is whole before anything moves.
"""

from collections.abc import Callable

from gsd_git.errors import GsdError
from gsd_git.git.branches import advance, write_commit
from gsd_git.git.repo import BRANCHES, Repo
from gsd_git.git.run import git
from gsd_git.git.urls import without_credentials
from gsd_git.landing.branch_merge import clashes, plain_merge, settled
from gsd_git.planning.files import TreeFiles
from gsd_git.project.manifest import Member
from gsd_git.run.outcome import command
from gsd_git.store.store import Store
from gsd_git.wording import counted, listing
from gsd_git.workspaces.members import (
    SOURCE_KEY,
    Upstream,
    is_clone,
    short,
    source_ref,
    upstream_of,
)

# A clone calls its source `origin`, so it needs a name of its own for what the source tracks.
_OF_SOURCE = "refs/remotes/source/upstream"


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
    tips, warning = {short(source): theirs}, ""
    if upstream := upstream_of(repo, member, source):
        warning = _fetch(repo, upstream)
        if commit := upstream.commit:
            name = _OF_SOURCE if is_clone(repo) else upstream.ref
            # First, so that a source branch which only lags behind it needs no merge of its own.
            tips = {short(name): commit} | tips
    ours = new = repo.head()
    took = []
    for name, commit in tips.items():
        if behind := repo.count_commits(new, commit):
            took.append(f"{counted(behind, 'commit')} from {name}")
            new = _merged(repo, new, commit, name, member.branch, describe)
    if not took:
        return f"up to date with {short(source)}{warning}"
    marker = Store(repo.common_dir).move_marker(member.branch)
    if not advance(repo, member.branch, ours, new, "workspace sync", marker):
        raise GsdError("it gained a commit just now", "Run this again.")
    return f"took {' and '.join(took)}{warning}"


def _fetch(repo: Repo, upstream: Upstream) -> str:
    """Gives a warning if the remote is out of reach. What was fetched before is still of use."""
    args = ("fetch", "--quiet", "--", upstream.remote)
    has_failed = git(upstream.folder, *args, ok=None, terminal=True).code
    if is_clone(repo) and upstream.commit:
        git(repo.path, "fetch", "--quiet", "origin", f"+{upstream.ref}:{_OF_SOURCE}", terminal=True)
    return f"; {without_credentials(upstream.remote)} could not be fetched" if has_failed else ""


def _merged(
    repo: Repo, ours: str, theirs: str, name: str, branch: str, describe: Callable[[str], str]
) -> str:
    if repo.is_ancestor(ours, theirs):
        return theirs
    if not repo.merge_base(ours, theirs):
        raise GsdError(f"{name} shares no history with it; nothing was merged")
    merge = plain_merge(repo, ours, theirs)
    if clash := next(clashes(repo, merge), None):
        way_on = command(clash.workstream, clash.arguments)
        raise GsdError(f"{clash.text}; nothing was merged", f"Run there: {way_on}")
    if merge.conflicts is not None:
        raise GsdError(
            f"{name} conflicts with it in {listing(merge.conflicts)}; nothing was merged",
            f"To resolve that by hand, run there: git merge {name}",
        )
    message = describe(f"Merge branch '{name}' into {branch}")
    for path, content in settled(repo, merge, TreeFiles(repo.objects, merge.tree)).files.items():
        merge.write(repo.objects, path, content)
    return write_commit(repo, merge.tree, [ours, theirs], message)
