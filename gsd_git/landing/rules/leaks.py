"""What is the person's, or secret, must not be in any of its commits."""

from collections.abc import Iterator

from gsd_git.landing.submission import Submission
from gsd_git.model import PathSet
from gsd_git.redaction import MARK
from gsd_git.store.holds import HoldKind, Reason
from gsd_git.wording import listing, one_line


def files_that_stay_out_of_git(work: Submission) -> Iterator[Reason]:
    never_commit = PathSet(work.record.worktree.never_commit)
    if not never_commit:
        return
    added = work.context.repo.paths_added(work.tip, work.head)
    if leaked := sorted(p for p in added if p in never_commit and p not in work.outside_git):
        text = f"it committed files that must stay out of git: {listing(leaked)}"
        yield Reason(
            text, HoldKind.FRESH, "They are in its history, even if it removed them later."
        )


def secrets(work: Submission) -> Iterator[Reason]:
    if not work.secrets.values:
        return
    for commit, text in work.context.repo.added_text(work.tip, work.head):
        shown = work.secrets.redact(text)
        if shown != text:
            lines = (line for line in shown.split("\n") if MARK in line)
            near = "\n".join(one_line(line[max(0, line.index(MARK) - 60) :], 160) for line in lines)
            evidence = f"{near}\nIf that is no secret, `git gsd land --accept` lands it."
            yield Reason(
                f"its commit {commit[:12]} holds a secret from .mcp.json", HoldKind.FRESH, evidence
            )


def stashed_changes(work: Submission) -> Iterator[Reason]:
    if taken := sorted(set(work.paths).intersection(work.record.stashed_paths)):
        yield Reason.about("it may have taken a stash of yours, since both change", taken)
