"""pytest. Its options decide which of three places name the failures."""

import re

from gsd_git.checks.runners.reader import Reader, Unsure, counts_in, keep, on, require
from gsd_git.patterns import regex

_PROGRESS = r"\[ *\d+(?:%|/\d+)\]"
_BRACKET_OR_DASH = regex(r"[\[\]]| - ")


class Pytest(Reader):
    def __init__(self) -> None:
        super().__init__()
        self._section = ""
        self._in_summary: list[str] = []
        self._in_progress: list[str] = []
        self._in_headings: list[str] = []
        self._heading_needs_file = False

    @on(r"=+ test session starts =+")
    def _start(self) -> None:
        self.begin()

    @on(r"(?:=+ )?((?:\d+ [a-z ]+, )*\d+ [a-z ]+|no tests ran) in [\d.]+s(?: \(.{1,30}\))?(?: =+)?")
    def _totals(self, summary: str) -> None:
        counts = counts_in(summary)
        failures = counts["failed"] + counts["error"] + counts["errors"]
        # Other tools also say "12 files built in 0.3s".
        if self.has_begun or failures or counts["passed"]:
            places = [self._in_summary, self._in_progress, self._in_headings]
            if not self._headings_bear_out_summary():
                del places[0]
            self.failed = next((names for names in places if len(names) == failures), [])
            require(failures or not self._in_summary)
            self.end(failures, counts["passed"])

    @on(r"=+ (FAILURES|ERRORS|PASSES|XFAILURES|warnings summary|short test summary info) =+")
    def _next_section(self, title: str) -> None:
        self.has_begun |= title in ("FAILURES", "ERRORS")
        self._section = title

    # pytest's own banners are as wide as the terminal.
    @on(r"(?=.{40})!+ .+ !+|INTERNALERROR>.*|\[gw\d+\] node down: .*")
    def _stopped(self) -> None:
        if self.has_begun:
            raise Unsure

    @on(rf"[.FEsxXRu,-]+ +{_PROGRESS}")
    def _quiet_progress(self) -> None:
        self.has_begun = True

    @on(r"(?:FAILED|ERROR) ([^:./]*[:./].*)")
    def _summary_line(self, rest: str) -> None:
        if self._section == "short test summary info":
            keep(self._in_summary, _without_message(rest))

    @on(r"SUBFAILED(.*?[\])]) ([^\s:\])]+::.*)")
    def _subtest_summary_line(self, subtest: str, rest: str) -> None:
        if self._section == "short test summary info":
            keep(self._in_summary, f"{_without_message(rest)} {subtest.strip()}")

    @on(rf"\[gw\d+\] {_PROGRESS} (?:FAILED|ERROR) (.+)|(\S.*) (?:FAILED|ERROR) +{_PROGRESS}")
    def _verbose_progress(self, from_xdist: str, name: str) -> None:
        if self.has_begun and not self._section:
            keep(self._in_progress, from_xdist or name)

    # A line of "_ _ _" parts the frames of one traceback.
    @on(r"_+ (?!_ )(.+) _+")
    def _heading(self, title: str) -> None:
        if self._section in ("FAILURES", "ERRORS"):
            keep(self._in_headings, title)
            self._heading_needs_file = not title.startswith("ERROR collecting ")

    @on(r"(\w[^\s:]*\.py):\d+:.*")
    def _frame(self, file: str) -> None:
        if self._heading_needs_file:
            self._in_headings[-1] = f"{file}::{self._in_headings[-1]}"
        self._heading_needs_file = False

    def _headings_bear_out_summary(self) -> bool:
        """With `-rN`, the only summary is one that a test printed."""
        words = {word for title in self._in_headings for word in re.findall(r"\w+", title)}
        functions = (re.search(r"::(test\w*)(?:\[|$)", name) for name in self._in_summary)
        return not words or all(function[1] in words for function in functions if function)


def _without_message(line: str) -> str:
    """The message follows a dash, but a test's parameters may have dashes too."""
    depth = 0
    for mark in _BRACKET_OR_DASH.finditer(line, max(line.find("::"), 0)):
        if mark[0] == " - " and depth == 0:
            return line[: mark.start()]
        depth += (mark[0] == "[") - (mark[0] == "]")
    # A parameter has a bracket with no partner.
    name, bracket, _ = line.partition("] - ")
    return name + bracket[:1]
