"""A workflow's step that says `tests: unchanged` may not add, change or delete a test."""

from collections.abc import Iterator

from gsd_git.checks.test_files import is_test
from gsd_git.landing.submission import Submission
from gsd_git.model import TestRule
from gsd_git.store.holds import Reason


def changed_tests(work: Submission) -> Iterator[Reason]:
    if work.unit.test_rule is not TestRule.UNCHANGED:
        return
    # Some languages keep tests in the files that they test.
    paths = {*filter(is_test, work.paths), *(test.path for test in work.weakened_tests)}
    if paths:
        lead = "its workflow says that the tests stay unchanged, and it changes"
        yield Reason.about(lead, sorted(paths))
