"""Commits that a unit's branch had from the target, and that a rewrite has taken off the target."""

from collections.abc import Iterable

from gsd_git.git.filtering import Original, Rewrite
from gsd_git.git.reflog import moves_of
from gsd_git.git.repo import BRANCHES
from gsd_git.git.run import git
from gsd_git.guards.commit_messages import PLAN
from gsd_git.project.context import Context
from gsd_git.store.records import WorkRecord


def dropped_commits(context: Context, record: WorkRecord, tip: str, head: str) -> list[str]:
    """Parents first. Merging the branch as it is would bring them back."""
    repo = context.repo
    commits = Rewrite(repo, tip, head).commits
    before = () if repo.is_ancestor(record.base, tip) else Rewrite(repo, tip, record.base).commits
    dropped = {commit.id for commit in before}
    rest = [commit for commit in commits if commit.id not in dropped]
    if unknown := not_its_own(context, record, rest):
        # It may have merged the target, or been rebased onto it, since its base was noted.
        earlier = "".join(f"{move.new}\n" for move in moves_of(repo, BRANCHES + context.target))
        once = set(git(repo.path, "rev-list", "--stdin", stdin=f"{earlier}^{tip}\n").out.split())
        dropped |= {commit.id for commit in unknown if commit.id in once}
    if dropped.isdisjoint(commit.id for commit in commits):
        # A plain `git rebase` onto the new history makes copies, which may have gained trailers.
        marks = {_mark(commit) for commit in not_its_own(context, record, before)}
        copies = {commit.id for commit in rest if _mark(commit) in marks}
        dropped |= copies and copies - _made_on_branch(context, record)
    return [commit.id for commit in commits if commit.id in dropped]


def not_its_own(
    context: Context, record: WorkRecord, commits: Iterable[Original]
) -> list[Original]:
    """Those that neither name the unit nor were made on its branch."""
    trailer = f"{PLAN}: {record.unit_id}"
    unnamed = [commit for commit in commits if trailer not in commit.message.splitlines()]
    made = _made_on_branch(context, record) if unnamed else ()
    return [commit for commit in unnamed if commit.id not in made]


def start_of(context: Context, record: WorkRecord, tip: str, head: str) -> str:
    """The commit or tree that the unit's own changes are measured from."""
    repo = context.repo
    shared = repo.merge_base(tip, head)
    dropped = dropped_commits(context, record, tip, head) if repo.resolve(head) else []
    if not dropped:
        return shared or record.base
    if shared and not repo.is_ancestor(shared, dropped[-1]) and repo.merge_base(tip, dropped[-1]):
        return repo.merge_trees(shared, dropped[-1])[0]  # It has merged the new history too.
    return dropped[-1]


def _made_on_branch(context: Context, record: WorkRecord) -> set[str]:
    moves = moves_of(context.repo, BRANCHES + record.branch)
    return {move.new for move in moves if move.why.startswith("commit")}


def _mark(commit: Original) -> tuple[str, ...]:
    return (*commit.people[:3], commit.message.partition("\n")[0])
