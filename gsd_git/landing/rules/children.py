"""Work in a child can land only in the person's copy of it, as that was when the work began."""

from collections.abc import Iterator
from pathlib import Path

from gsd_git.git import submodules
from gsd_git.git.repo import BRANCHES
from gsd_git.landing.submission import ChildSubmission, Submission
from gsd_git.project.children import recorded_children
from gsd_git.store.holds import HoldKind, Reason


def no_copy_to_land_in(work: Submission) -> Iterator[Reason]:
    record = work.record
    present = {child.path for child, _ in recorded_children(work.context, record)}
    for path in sorted(record.children.keys() - present):
        yield Reason(f"your copy of {path} is gone", HoldKind.LAND, "Put it back, and land again.")
    if not (record.uncommitted.unsaved and record.worktree.path):
        return
    for path in set(record.uncommitted.unsaved) & {
        *submodules.declared(work.context.repo, work.tip)
    }:
        git_dir = Path(record.worktree.path, path, ".git")
        is_listed = any(file.startswith(f"{path}/") for file in work.unit.files)
        if is_listed or not git_dir.exists() or submodules.has_unpushed(git_dir):
            kind, then = (HoldKind.LAND, "land") if git_dir.exists() else (HoldKind.FRESH, "run")
            advice = f"Run `git submodule update --init -- {path}`, and {then} it again."
            yield Reason(
                f"it changed the submodule {path}, which your checkout lacks", kind, advice
            )


def copy_is_elsewhere(work: Submission) -> Iterator[Reason]:
    if isinstance(work, ChildSubmission) and work.has_work and not work.context.is_submodule:
        target = work.context.target
        if work.context.repo.branch() != target:
            advice = (
                f"Run `git switch {target}` there and land it again, or retry it with `--fresh`."
            )
            yield Reason(f"your copy has left {target}, where it began", HoldKind.LAND, advice)


def unknown_commits(work: Submission) -> Iterator[Reason]:
    for child, own in recorded_children(work.context, work.record):
        link = child.link_in(work.head)
        is_as_it_was = child.repo.resolve(BRANCHES + own.branch) == own.base
        if link and child.is_submodule and is_as_it_was and not child.repo.resolve(link):
            text = f"it points {child.path} at {link[:12]}, a commit that your copy lacks"
            yield Reason(text, evidence="If its remote has that, fetch it there, and land again.")
