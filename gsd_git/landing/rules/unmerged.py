"""Changes that conflicted when the work was carried over, and that a merge was to bring in."""

from collections.abc import Iterator

from gsd_git.git.log import read_log
from gsd_git.git.repo import BRANCHES, Repo
from gsd_git.git.run import git
from gsd_git.landing.submission import Submission
from gsd_git.store.holds import HoldKind, Reason
from gsd_git.store.records import WorkRecord


def merge_given_up(work: Submission) -> Iterator[Reason]:
    if paths := still_unmerged(work.context.repo, work.record, work.tip):
        lead = "the merge with the rewritten target was given up, so it has lost its changes to"
        advice = f"Make them again. `git log -p {work.record.ref} -- FILE` shows what they were."
        yield Reason.about(lead, paths, HoldKind.RETRY, advice)


def still_unmerged(repo: Repo, record: WorkRecord, tip: str) -> dict[str, str]:
    """Unless that merge was concluded, or the path was changed in some other way."""

    def is_settled(path: str, merged: str) -> bool:
        commits = (BRANCHES + record.branch, f"^{merged}", f"^{tip}")
        if any(merged in each.parents[1:] for each in read_log(repo, "--merges", *commits)):
            return True
        options = ("-1", "--no-merges", "--full-history")
        return bool(git(repo.path, "rev-list", *options, *commits, "--", f":(literal){path}").out)

    return {path: id for path, id in record.unmerged.items() if not is_settled(path, id)}
