"""A unit's commits as they land.

A rebase or a cherry-pick takes them without our merge. So each must carry the trailers itself, and
none may hold a change that landing drops.
"""

from collections.abc import Sequence

from gsd_git.git.filtering import Original, Rewrite
from gsd_git.git.repo import Repo
from gsd_git.git.run import GitError, git
from gsd_git.guards.commit_messages import Trailers, missing_from, with_trailers
from gsd_git.landing.submission import Submission
from gsd_git.store.holds import Hold, HoldKind
from gsd_git.store.records import PLAN_BRANCHES


def head_to_land(work: Submission, trailers: Trailers) -> str:
    """Its own head, unless a commit needs changing. Raises Hold."""
    rewrite = Rewrite(work.context.repo, work.tip, work.head)
    paths = [path for path in rewrite.changed_paths() if work.drops(path)]
    messages = _new_messages(work, rewrite.commits, trailers)
    if not paths and not messages:
        return work.head
    try:
        return rewrite.without(paths, messages)
    except GitError as error:
        reason = f"git could not make or sign a copy of the commits of {work.unit.id}"
        raise Hold.because(reason, HoldKind.LAND, error.stderr) from error


def _new_messages(
    work: Submission, commits: Sequence[Original], trailers: Trailers
) -> dict[str, str]:
    lacking = [commit for commit in commits if missing_from(commit.message, trailers)]
    own = on_no_other_branch(work.context.repo, work.tip, work.head) if lacking else set()
    return {
        commit.id: message
        for commit in lacking
        if commit.id in own
        and (message := with_trailers(commit.message, trailers)) != commit.message
    }


def on_no_other_branch(repo: Repo, tip: str, head: str) -> set[str]:
    """The commits of `tip..head`, but not those of another branch that it merged."""
    ours = f"{PLAN_BRANCHES}*"
    others = (f"--exclude={ours}", "--branches", f"--exclude=*/{ours}", "--remotes", "--tags")
    listed = git(repo.path, "rev-list", head, "--not", tip, *others, "--")
    return set(listed.out.split())
