"""It may delete, empty or skip an existing test only in a file that its plan names."""

from collections.abc import Iterator

from gsd_git.landing.submission import Submission
from gsd_git.store.holds import Reason
from gsd_git.wording import listing


def unnamed_tests(work: Submission) -> Iterator[Reason]:
    named = work.named_in_plan(each.path for each in work.weakened_tests)
    asker = "plan" if work.unit.plan else "request"
    for (path, how), names in _by_file(work).items():
        if path not in named:
            lead = f"it {how} tests in {path}, which the {asker} does not name:"
            yield Reason.about(lead, names)


def remarks(work: Submission) -> Iterator[str]:
    named = work.named_in_plan(each.path for each in work.weakened_tests)
    asker = "plan" if work.unit.plan else "request"
    for (path, how), names in _by_file(work).items():
        if path in named:
            yield f"It {how} tests in {path}, which the {asker} names: {listing(names)}"


def _by_file(work: Submission) -> dict[tuple[str, str], list[str]]:
    found: dict[tuple[str, str], list[str]] = {}
    for path, name, how in work.weakened_tests:
        found.setdefault((path, how), []).append(name)
    return found
