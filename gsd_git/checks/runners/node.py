"""Node's own runner, with the `tap` or the `spec` reporter."""

import re
from collections import Counter, deque
from pathlib import PurePosixPath

from gsd_git.checks.runners.namesakes import Namesakes
from gsd_git.checks.runners.reader import Reader, keep, on, require

_DURATION = r" \([\d.]+ms\)"


class Node(Reader):
    def __init__(self) -> None:
        super().__init__()
        # The suites and tests that have begun and not ended, with their indents.
        self._parents: list[tuple[int, str]] = []
        self._namesakes = Namesakes()
        self._results = 0
        self._counts: Counter[str] = Counter()
        # By title, the places in `failed` of those whose file `spec` has yet to name.
        self._without_file: dict[str, deque[int]] = {}
        self._tap_needs_file = False

    @on(r"TAP version 13")
    def _start(self) -> None:
        self.begin()

    @on(r"( {0,80})(?:# Subtest:|▶) (.*)")
    def _parent(self, indent: str, title: str) -> None:
        self._leave(len(indent))
        self._parents.append((len(indent), _unescaped(title)))

    @on(r"( *)(ok|not ok) \d+ - (.*?)( # (?:SKIP|TODO|EXPECTED FAILURE).*)?")
    def _tap_result(self, indent: str, outcome: str, title: str, excuse: str) -> None:
        if self.has_begun:
            self._tap_needs_file = outcome == "not ok" and not excuse
            self._result(len(indent), title, self._tap_needs_file)

    @on(r" +location: '(.+):\d+:\d+'")
    def _tap_location(self, path: str) -> None:
        if self._tap_needs_file:
            self._add_file(-1, path)
        self._tap_needs_file = False

    @on(r"✖ failing tests:")
    def _repeat(self) -> None:
        """Not a test."""

    @on(rf"( *)([✔✖﹣⚠]) (.*?)(?:({_DURATION})( # .*)?)?")
    def _spec_result(self, indent: str, mark: str, title: str, duration: str, excuse: str) -> None:
        if self.previous.startswith("test at "):
            self._spec_location(title, self.previous.removeprefix("test at ").rsplit(":", 2)[0])
        # A cancelled test has no duration. Other such lines are from the code under test.
        elif duration or (mark == "✖" and self.has_begun):
            self.has_begun = True
            has_failed = mark == "✖" and not excuse
            if has_failed and (len(indent), _unescaped(title)) not in self._parents[-2:]:
                self._without_file.setdefault(title, deque()).append(len(self.failed))
            self._result(len(indent), title, has_failed)

    @on(r"[#ℹ] (tests|suites|pass|fail|cancelled|duration_ms) (\d{1,9})(?:\.\d+)?")
    def _total(self, kind: str, number: str) -> None:
        if kind == "tests":
            self._counts.clear()
        self._counts[kind] = int(number)
        self._end_if_complete()

    def _leave(self, indent: int) -> None:
        while self._parents and self._parents[-1][0] >= indent:
            self._parents.pop()

    def _result(self, indent: int, title: str, has_failed: bool) -> None:
        self._leave(indent)
        self._results += 1
        parents = [parent[:200] for _, parent in self._parents]
        name = self._namesakes.next(" > ".join([*parents, _unescaped(title)]))
        if has_failed:
            keep(self.failed, name)

    def _spec_location(self, title: str, path: str) -> None:
        if places := self._without_file.get(title):
            self._add_file(places.popleft(), path)
            if not places:
                del self._without_file[title]
            self._end_if_complete()

    def _add_file(self, place: int, path: str) -> None:
        # Paths may be absolute, and a file that fails to load is a test named by its path.
        file, name = PurePosixPath(path).name, self.failed[place]
        is_file = f"/{name}".endswith(f"/{file}")
        self.failed[place] = file if is_file else f"{file} > {name}"

    def _end_if_complete(self) -> None:
        counts = self._counts
        if "duration_ms" not in counts or self._without_file or not self.has_begun:
            return
        require(self._results == counts["tests"] + counts["suites"])
        # Suites fail too, but are not counted.
        require(0 <= len(self.failed) - counts["fail"] - counts["cancelled"] <= counts["suites"])
        self.end(len(self.failed), counts["pass"])


def _unescaped(title: str) -> str:
    return re.sub(r"\\([\\#])", r"\1", title)
