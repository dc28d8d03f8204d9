"""Python's unittest, which Django uses too."""

from gsd_git.checks.runners.reader import Reader, keep, on

_FIXTURES = ("setUpClass ", "tearDownClass ", "setUpModule ", "tearDownModule ")


class Unittest(Reader):
    def __init__(self) -> None:
        super().__init__()
        self._ran: int | None = None

    @on(r"(?:FAIL|ERROR|UNEXPECTED SUCCESS): (.+)")
    def _heading(self, name: str) -> None:
        if self.previous == "=" * 70:
            self.has_begun = True
            keep(self.failed, name)

    @on(r"Ran (\d{1,9}) tests? in [\d.]+s")
    def _count(self, ran: str) -> None:
        self.has_begun, self._ran = True, int(ran)

    @on(r"(?:OK|FAILED|NO TESTS RAN)(?: \(((?:[a-z ]+=\d{1,9}(?:, |(?=\))))+)\))?")
    def _totals(self, summary: str) -> None:
        if self._ran is None:
            return
        pairs = (part.split("=") for part in summary.split(", ") if part)
        counts = {kind: int(number) for kind, number in pairs}
        left_out = counts.pop("skipped", 0) + counts.pop("expected failures", 0)
        # Each subtest is a failure, but only its test is counted as run.
        tests = {name.partition(")")[0] for name in self.failed if not name.startswith(_FIXTURES)}
        self.end(sum(counts.values()), max(self._ran - left_out - len(tests), 0))
