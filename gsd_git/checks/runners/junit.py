"""JUnit XML, which nearly every runner can write."""

import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.parsers import expat

from gsd_git.checks.runners.namesakes import Namesakes
from gsd_git.checks.runners.reader import Unsure, keep, require
from gsd_git.patterns import regex

# For all the reports of one gate together.
MOST_BYTES = 64 * 2**20
_MOST_DEPTH = 100
_LONGEST_NAME = 1000
# Files are stamped by a clock that lags the system's by up to one tick.
_TICK_NS = 10_000_000
_NOT_WALKED = {
    *("node_modules", "venv", "site-packages", "vendor", "__pycache__", "incremental"),
    *(".git", ".venv", ".tox", ".nox", ".pixi", ".gradle", ".m2", ".cache", ".next", ".yarn"),
    *(".pnpm-store", ".mypy_cache", ".ruff_cache", ".hypothesis", ".fingerprint"),
}
_FIRST_TAG = regex(rb"<(?:!DOCTYPE\s+)?([A-Za-z][\w:-]*)")


def junit_files(folder: Path, candidates: Iterable[str], since_ns: int) -> list[Path]:
    """The JUnit XML that a gate wrote, among the untracked and ignored paths in `folder`."""
    paths = {path for candidate in candidates for path in _xml_files(folder, candidate)}
    return sorted(path for path in paths if _is_new_report(path, since_ns))


def _xml_files(folder: Path, candidate: str) -> Iterator[Path]:
    top = folder / candidate
    if _NOT_WALKED.intersection(Path(candidate).parts) or os.path.islink(top):
        return
    if candidate.lower().endswith(".xml"):
        yield top
    for parent, folders, files in os.walk(top):
        is_environment = "pyvenv.cfg" in files or "conda-meta" in folders
        folders[:] = [] if is_environment else [name for name in folders if name not in _NOT_WALKED]
        yield from (Path(parent, name) for name in files if name.lower().endswith(".xml"))


def _is_new_report(path: Path, since_ns: int) -> bool:
    try:
        status = path.lstat()
        if not stat.S_ISREG(status.st_mode) or status.st_mtime_ns < since_ns - _TICK_NS:
            return False
        with path.open("rb") as file:
            # Without its zero bytes, UTF-16 reads as ASCII.
            tag = _FIRST_TAG.search(file.read(8192).replace(b"\0", b""))
    except OSError:
        return False
    return tag is not None and tag[1] in (b"testsuite", b"testsuites")


class Reports:
    """The sum of some reports."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self.failed: list[str] = []
        self.passed = 0
        self._namesakes = Namesakes()
        self._problems = 0
        # For each open element: its tag, its name, and the problems to have seen by its end.
        self._open: list[tuple[str, str, int]] = []
        self._outcomes: set[str] = set()
        size = 0
        try:
            for path in sorted(set(paths)):
                size += path.stat().st_size
                require(size <= MOST_BYTES)
                self._parse(path.read_bytes())
        except (OSError, ValueError, LookupError, expat.ExpatError) as error:
            raise Unsure from error

    def _parse(self, xml: bytes) -> None:
        parser = expat.ParserCreate()
        # Entities can be declared only there.
        parser.StartDoctypeDeclHandler = lambda *_: require(False)
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.Parse(xml, True)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        require(len(self._open) < _MOST_DEPTH)
        parent = self._open[-1][0] if self._open else ""
        name, declared = attributes.get("name", "")[:_LONGEST_NAME], 0
        if tag in ("testsuite", "testsuites"):
            declared = sum(int(attributes.get(key) or 0) for key in ("failures", "errors"))
        elif tag == "testcase":
            self._outcomes.clear()
            name = self._full_name(attributes)
        elif tag in ("failure", "error"):
            require(parent == "testcase")
            self._problems += 1
        if parent == "testcase":
            self._outcomes.add(tag)
        self._open.append((tag, name, self._problems + declared))

    def _full_name(self, attributes: dict[str, str]) -> str:
        suite = self._open[-1][1] if self._open and self._open[-1][0] == "testsuite" else ""
        groups = [attributes.get("file", ""), suite, attributes.get("classname", "")]
        # Some runners give a file's whole path.
        groups = [os.path.basename(group) if os.path.isabs(group) else group for group in groups]
        parts = dict.fromkeys(
            part[:_LONGEST_NAME] for part in (*groups, attributes.get("name", ""))
        )
        return self._namesakes.next(" > ".join(filter(None, parts)))

    def _end(self, tag: str) -> None:
        _, name, expected = self._open.pop()
        require(self._problems >= expected)
        if tag == "testcase" and self._outcomes & {"failure", "error"}:
            keep(self.failed, name)
        elif tag == "testcase" and "skipped" not in self._outcomes:
            self.passed += 1
