"""Fetching, and finding the branches that `sync` brings in."""

from gsd_git.errors import GsdError, InputError
from gsd_git.git.repo import BRANCHES
from gsd_git.git.run import git
from gsd_git.git.urls import without_credentials
from gsd_git.landing.sync import Incoming
from gsd_git.project.context import Context
from gsd_git.project.fetched import REMOTES, Branch, Fetched
from gsd_git.wording import one_line


def remotes_for(context: Context, revision: str | None) -> list[str]:
    """The one that the revision names, or else those of the target's upstream and its base."""
    remotes = git(context.repo.path, "remote").out.split()
    if revision is not None:
        name = revision.removeprefix(REMOTES)
        if "@{" in name:  # Such as `@{upstream}`.
            name = _full_name(context, revision).removeprefix(REMOTES)
        return [each for each in remotes if f"{name}/".startswith(f"{each}/")]
    target = Fetched(context).target
    own = target.remote if target else ""
    return [own] if own in remotes else [each for each in remotes if each == "origin"]


def fetch(context: Context, remote: str) -> None:
    fetched = git(context.repo.path, "fetch", "-q", "--", remote, ok=None, terminal=True)
    if fetched.code:
        raise GsdError(
            f"git could not fetch {remote}: {without_credentials(fetched.err.strip())}",
            "Nothing was changed. With --no-fetch, it uses what was fetched before.",
        )


def incoming(context: Context, revision: str | None) -> list[Incoming]:
    """With no revision, the upstream and then the base, so that a push and a merge both work."""
    if revision is not None:
        args = ("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        found = git(context.repo.path, *args, ok=None)
        if found.code:
            raise InputError(f"there is no branch or commit {one_line(revision, 80)}")
        ref = _full_name(context, revision)
        _require_not_forced(context, ref)
        name = ref.removeprefix(REMOTES).removeprefix(BRANCHES)
        return [Incoming(name or found.line[:12], found.line)]
    fetched = Fetched(context)
    branches = dict.fromkeys(filter(None, (fetched.upstream, fetched.base)))
    if not branches:
        raise InputError(
            f"{context.target} has no upstream, and no base branch to bring in",
            "Name a branch, as in `git gsd sync origin/main`.",
        )
    for each in branches:
        _require_not_forced(context, each.ref)
    if fetched.upstream and fetched.upstream != fetched.base:
        _require_not_rewritten(context, fetched.upstream)
    return [Incoming(each.name, each.commit) for each in branches]


def _require_not_forced(context: Context, ref: str) -> None:
    """A merge would bring back what a forced push has taken out, such as a secret."""
    if ref.startswith(REMOTES) and (old := _dropped(context, ref, context.tip())):
        name = ref.removeprefix(REMOTES)
        raise GsdError(
            f"{name} was rewritten, and {context.target} still has commits that it has dropped",
            f"Nothing was changed. Move your own over with `git rebase --onto {name} {old[:12]}`.",
        )


def _require_not_rewritten(context: Context, upstream: Branch) -> None:
    tip, name = context.tip(), upstream.name
    is_behind = context.repo.is_ancestor(tip, upstream.commit)
    if not is_behind and _dropped(context, BRANCHES + context.target, upstream.commit):
        raise GsdError(
            f"you have rewritten {context.target}, and {name} would bring the old commits back",
            f"Run `git push --force-with-lease` first, or if you want them, `git gsd sync {name}`.",
        )


def _dropped(context: Context, ref: str, other: str) -> str | None:
    """The newest commit that the ref once had and has no longer, if `other` descends from it."""
    old = git(context.repo.path, "merge-base", "--fork-point", ref, other, ok=None).line
    now = context.repo.resolve(ref)
    return old if old and now and not context.repo.is_ancestor(old, now) else None


def _full_name(context: Context, revision: str) -> str:
    args = ("rev-parse", "-q", "--verify", "--symbolic-full-name", "--end-of-options", revision)
    return git(context.repo.path, *args, ok=None).line
