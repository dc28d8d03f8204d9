"""Work that would not land, because it is not in any commit."""

from collections.abc import Iterator
from pathlib import Path

from gsd_git.git.caches import Caches
from gsd_git.landing.submission import Submission
from gsd_git.store.holds import HoldKind, Reason
from gsd_git.worktrees.instructions import LOCAL_SETTINGS


def ignored_work(work: Submission) -> Iterator[Reason]:
    """A plan that lists `.venv/` means to install things there, so that is only rescued."""
    caches, named = Caches(_folder(work)), set(work.unit.files)
    paths = [
        path
        for path in work.record.uncommitted.ignored
        if not LOCAL_SETTINGS.search(path) and (path in named or path not in caches)
    ]
    copies = work.record.worktree.instructions
    if yours := [path for path in paths if path in copies]:
        lead = "it changed its copies of files of yours that git does not have:"
        yield Reason.about(lead, yours, evidence="If they belong in git, commit yours and retry.")
    if paths := [path for path in paths if path not in copies]:
        lead = "git ignores files that it wrote for the plan:"
        yield Reason.about(lead, paths, evidence="If they belong in git, fix the ignore rule.")


def dropped_settings(work: Submission) -> Iterator[Reason]:
    """An earlier attempt had our settings in a file that its plan has come to list."""
    replaced = work.record.worktree.replaced_settings
    if paths := work.unit.declared(path for path in replaced if path in work.dropped):
        lead = "its changes cannot be told from the settings that its agent was given in"
        yield Reason.about(lead, paths, HoldKind.FRESH)


def uncommitted_work(work: Submission) -> Iterator[Reason]:
    """A plan lists its files, so for a plan the rest is only noted."""
    if work.unit.plan:
        return
    caches = Caches(_folder(work), work.unit)
    left = [
        path
        for path in work.record.uncommitted.in_snapshot
        if path not in caches
        and not work.ownership.forbids(path)
        and path not in work.record.worktree.replaced_settings
    ]
    if left:
        yield Reason.about("it left changes uncommitted:", left)


def _folder(work: Submission) -> Path:
    return Path(work.record.worktree.path or work.record.checkout)
