"""It may delete only what its plan, or the request, mentions."""

from collections.abc import Iterator

from gsd_git.landing.name_clashes import folded
from gsd_git.landing.submission import Submission
from gsd_git.store.holds import Reason


def unmentioned_deletions(work: Submission) -> Iterator[Reason]:
    deleted = {c.path: c.old.id for c in work.changes if c.old and c.new is None}
    stray = _unmentioned(work, list(deleted))
    if not stray:
        return
    # A file that moved whole to a path that the plan names is not lost, nor one that changed case.
    added = {c.path: c.new.id for c in work.changes if c.new and c.old is None}
    moved = {added[path] for path in added.keys() - _unmentioned(work, list(added))}
    respelt = {folded(path) for path in added}
    if lost := sorted(p for p in stray if deleted[p] not in moved and folded(p) not in respelt):
        yield Reason.about("it deletes files that the plan does not mention:", lost)


def _unmentioned(work: Submission, paths: list[str]) -> set[str]:
    unlisted = set(paths) - set(work.unit.declared(paths))
    return unlisted - work.named_in_plan(unlisted)
