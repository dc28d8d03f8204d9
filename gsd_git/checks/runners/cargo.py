"""`cargo test`. After a failure, only `--no-fail-fast` prints the line that ends the run."""

from gsd_git.checks.runners.namesakes import Namesakes
from gsd_git.checks.runners.reader import MOST_FAILURES, Reader, counts_in, keep, on, require
from gsd_git.patterns import regex

_DOC_TEST = regex(r"(.*) \(line (\d{1,9})\).*")


class Cargo(Reader):
    has_run_per_package = True

    def __init__(self) -> None:
        super().__init__()
        # How many tests the program that is running has.
        self._running: int | None = None
        self._listed: list[str] | None = None
        # Of the target that is running, which is named only after it has failed.
        self._target_failures: list[str] = []
        self._doc_tests: set[tuple[str, int]] = set()
        self._failed_targets = 0

    @on(r"running (\d{1,9}) tests?")
    def _start(self, count: str) -> None:
        require(self._running is None)
        self.has_begun, self._running, self._listed = True, int(count), None

    @on(r"test (.+ \(line \d{1,9}\))(?: - [a-z ]+)? \.\.\. \w+")
    def _doc_test(self, name: str) -> None:
        require(len(self._doc_tests) < MOST_FAILURES)
        self._doc_tests.add(_split(name))

    @on(r"failures:")
    def _list(self) -> None:
        self._listed = []

    @on(r"    (\S.*)")
    def _name(self, name: str) -> None:
        # What the tests printed stands between the first "failures:" and the second.
        if self._listed is not None and self.previous.startswith(("failures:", "    ")):
            keep(self._listed, name)

    @on(r"test result: (?:ok|FAILED)\. (.+)")
    def _totals(self, summary: str) -> None:
        counts, names = counts_in(summary), self._listed or []
        require(
            self._running == sum(counts[k] for k in ("passed", "failed", "ignored", "measured"))
        )
        require(len(names) == counts["failed"])
        for name in names:
            keep(self._target_failures, name)
        self._running = self._listed = None
        self.passed = (self.passed or 0) + counts["passed"]
        if not self.failed and not self._target_failures:
            self.end(0, self.passed)

    @on(r"error: (?:doc)?test failed, to rerun pass `(.+)`")
    def _target_failed(self, target: str) -> None:
        require(self._running is None and self._target_failures)
        namesakes = Namesakes()
        places = {test: namesakes.next(test[0]) for test in sorted(self._doc_tests)}
        for test in map(_split, self._target_failures):
            keep(self.failed, f"{target} > {places.get(test, test[0])}")
        self._target_failures.clear()
        self._doc_tests.clear()
        self._failed_targets += 1

    @on(r"error: (\d{1,9}) targets? failed:")
    def _last_line(self, count: str) -> None:
        require(int(count) == self._failed_targets and not self._target_failures)
        self.end(len(self.failed), self.passed)


def _split(name: str) -> tuple[str, int]:
    """A doc test is named by its item and its line."""
    match = _DOC_TEST.fullmatch(name)
    return (match[1], int(match[2])) if match else (name, 0)
