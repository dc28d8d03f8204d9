"""The target has to stay fit to check out where the file system ignores case."""

from collections.abc import Iterator

from gsd_git.landing.name_clashes import new_clashes
from gsd_git.landing.submission import Submission
from gsd_git.store.holds import HoldKind, Reason


def clashing_names(work: Submission) -> Iterator[Reason]:
    added = [change.path for change in work.changes if change.old is None]
    objects = work.context.repo.objects
    if clashes := new_clashes(objects, work.names_with_target, added, [work.tip]):
        yield Reason.about(
            "it adds names that differ only in case:",
            map(" and ".join, clashes),
            HoldKind.RETRY,
            "They cannot both exist on macOS or Windows.\n"
            "If that does not matter, `git gsd land --accept` lands it.",
        )
