"""vitest's default, verbose and dot reporters."""

from gsd_git.checks.runners.namesakes import Checklist
from gsd_git.checks.runners.reader import Reader, Unsure, counts_in, keep, on, require


class Vitest(Reader):
    def __init__(self) -> None:
        super().__init__()
        # The file whose tests are being listed. `--reporter=verbose` names it on each line.
        self._file = ""
        self._checklist = Checklist()
        self._section = ""
        self._headings: dict[str, list[str]] = {"Suites": [], "Tests": []}
        self._failed_suites = 0

    @on(r" RUN  v\d+\.\d+\S* .*")
    def _start(self) -> None:
        self.begin()

    @on(r"No test files found, exiting with code 0")
    def _no_tests(self) -> None:
        self.end(0, 0)

    @on(r" [❯✓↓] (.+) \(\d+ tests?(?: \| \d+ \w+)*\)[ \w.]*")
    def _next_file(self, file: str) -> None:
        self._file = _tidy(file)

    @on(r"( +)([✓×]) (.+?)(?: \d+ms)?(?: \(retry x\d+\))?")
    def _checklist_line(self, indent: str, mark: str, title: str) -> None:
        if self.has_begun and not self._section:
            name = title if indent == " " else f"{self._file} > {title}"
            self._checklist.add(_tidy(name), mark == "×")

    @on(r"⎯+ Failed (Suites|Tests) (\d{1,9}) ⎯+")
    def _next_section(self, kind: str, count: str) -> None:
        require(not self._headings[kind])
        self._section = kind
        if kind == "Suites":
            self._failed_suites = int(count)

    @on(r" FAIL  (.+)")
    def _heading(self, name: str) -> None:
        if self._section:
            keep(self._headings[self._section], _tidy(name))

    @on(r"⎯+ (?:Unhandled|Startup) .*| +Errors  \d+ errors?| +(?:Snapshots  )?\d+ obsolete")
    def _failure_of_no_test(self) -> None:
        raise Unsure

    @on(r" +(Test Files|Tests)  (?:(\d.*) \((\d{1,9})\)|no tests)")
    def _totals(self, kind: str, summary: str, total: str) -> None:
        counts = counts_in(summary)
        # After `--bail`, some have no outcome.
        require(counts.total() == int(total or 0))
        suites = [name.partition(" [ ")[0] for name in dict.fromkeys(self._headings["Suites"])]
        tests = self._headings["Tests"]
        if kind == "Test Files":
            require(len({name.partition(" > ")[0] for name in suites + tests}) == counts["failed"])
        else:
            self.failed = suites + self._checklist.name_failures(tests, counts["failed"])
            self.end(max(self._failed_suites, len(suites)) + counts["failed"], counts["passed"])


def _tidy(name: str) -> str:
    """In colour, a project's name is padded with spaces."""
    return " ".join(name.split())
