"""jest's default reporter, with or without `--verbose`."""

from gsd_git.checks.runners.namesakes import Checklist
from gsd_git.checks.runners.reader import MOST_TESTS, Reader, counts_in, keep, on, require


class Jest(Reader):
    def __init__(self) -> None:
        super().__init__()
        # The file whose failures are being printed.
        self._file = ""
        self._files = {"PASS": set[int](), "FAIL": set[int]()}
        self._broken_files: list[str] = []
        self._headings: list[str] = []
        self._checklist = Checklist()
        # The `describe` blocks around a line of the checklist, or None once that is over.
        self._groups: list[str] | None = None
        self._is_repeating = False
        self._tests = counts_in("")

    @on(r" ?(PASS|FAIL) {1,3}(\S.*\.\w+)(?: \([\d.]+ ?(?:m?s|MB)[^()]*\))?")
    def _next_file(self, outcome: str, file: str) -> None:
        self.has_begun = True
        file = " ".join(file.split()).removeprefix("./")
        require(len(self._files[outcome]) < MOST_TESTS)
        # A second time means that a run ended with no totals, and another began.
        require(self._is_repeating or hash(file) not in self._files[outcome])
        self._files[outcome].add(hash(file))
        self._file = file if outcome == "FAIL" and not self._is_repeating else ""
        self._groups = [] if self._file else None

    @on(r"Summary of all failing tests")
    def _repeat(self) -> None:
        self._is_repeating = True

    @on(r"  ● (\S.*)")
    def _heading(self, title: str) -> None:
        self._groups = None
        if self._file and title == "Test suite failed to run":
            keep(self._broken_files, self._file)
        elif self._file and title != "Console":
            keep(self._headings, f"{self._file} > {title.replace(' › ', ' > ')}")

    @on(r"((?:  ){1,20})(?:([✓✕]) )?(\S.*?)(?: \(\d+ m?s\))?")
    def _checklist_line(self, indent: str, mark: str, title: str) -> None:
        if self._groups is not None:
            self._groups[len(indent) // 2 - 1 :] = [title]
            if mark:
                self._checklist.add(" > ".join([self._file, *self._groups]), mark == "✕")

    @on(r"Test Suites: (.+)")
    def _file_totals(self, summary: str) -> None:
        counts = counts_in(summary)
        # After `--bail`, fewer files ran than there are.
        require(counts["failed"] + counts["passed"] + counts["skipped"] == counts["total"])
        require(counts["failed"] == len(self._files["FAIL"]))
        require(counts["passed"] >= len(self._files["PASS"]))
        self.has_begun = True

    @on(r"Tests: +(\d.* total)")
    def _test_totals(self, summary: str) -> None:
        self._tests = counts_in(summary)

    @on(r"Snapshots: +(\d.* total)")
    def _snapshot_totals(self, summary: str) -> None:
        require("obsolete" not in summary and self.previous.startswith("Tests:"))
        broken = list(dict.fromkeys(self._broken_files))
        self.failed = broken + self._checklist.name_failures(self._headings, self._tests["failed"])
        files = {name.partition(" > ")[0] for name in self.failed}
        require(len(files) == len(self._files["FAIL"]))
        self.end(len(broken) + self._tests["failed"], self._tests["passed"])
