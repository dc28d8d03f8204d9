"""A plan's log: the output of its setups, agents and failed checks, one after another."""

import os
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, NamedTuple

from gsd_git.patterns import regex
from gsd_git.redaction import add_secrets
from gsd_git.redaction.known import known_secrets
from gsd_git.redaction.mask import pieces
from gsd_git.storage import make_private
from gsd_git.wording import one_line, printable

# How much of an agent's output its runtime gets to read for its report.
REPORTED = 8 << 20
_LONGEST_LINE = 1 << 20
# Gives a line as a person should see it, or None to hide it.
Describe = Callable[[str], str | None]
_SECTION = regex(r"==> \S+ \S+ (\S+):")
_HEADING = regex(rb"==> \d{4}-\d\d-\d\d \d\d:\d\d:\d\d (\S{1,80}): (.{0,800})\n")
# How much of a section's end is read, and how much more is searched for the start of a key.
_END, _BEFORE_END = 256 << 10, 16 << 10


class Section(NamedTuple):
    source: str
    title: str
    # Where its output is in the log.
    start: int
    end: int


def begin(log: Path, source: str, title: str) -> int:
    """Start a section, and say where its output will begin. `source` may name a runtime."""
    make_private(log)
    with log.open("ab") as file:
        gap = "\n" if file.tell() else ""
        file.write(f"{gap}==> {datetime.now():%F %T} {source}: {one_line(title)}\n".encode())
        return file.tell()


def size(log: Path) -> int:
    return log.stat().st_size if log.exists() else 0


def sections(log: Path) -> list[Section]:
    found: list[Section] = []
    if not log.exists():
        return found
    with log.open("rb") as file:
        for piece in pieces(file):
            offset = file.tell() - len(piece)
            for match in _HEADING.finditer(piece):
                at = offset + match.start()
                starts_line = not at or piece[match.start() - 1 : match.start()] == b"\n"
                if starts_line and not (found and at < found[-1].start):  # Pieces overlap.
                    found[-1:] = [each._replace(end=at) for each in found[-1:]]
                    source, title = (each.decode(errors="replace") for each in match.groups())
                    found.append(Section(source, title, offset + match.end(), 0))
        return found[:-1] + [each._replace(end=file.tell()) for each in found[-1:]]


def end_of(log: Path, section: Section, by_runtime: Mapping[str, Describe]) -> str:
    """As its runtime shows it. The first line may lack its beginning."""
    with log.open("rb") as file:
        start = file.seek(max(section.start, section.end - _END - _BEFORE_END))
        content = file.read(max(0, section.end - start))
    add_secrets(text.decode() for _, text in known_secrets(content))
    reader = Reader(BytesIO(content[-_END:]), {}, by_runtime.get(section.source))
    return "\n".join(reader.lines(wait_for_more=False))


def tail(log: Path, start: int = 0, most: int = _LONGEST_LINE) -> list[str]:
    with log.open("rb") as file:
        file.seek(max(start, file.seek(0, os.SEEK_END) - most))
        return file.read(most).decode(errors="replace").removesuffix("\n").split("\n")


def lines_from(log: Path, start: int) -> Iterator[str]:
    with log.open("rb") as file:
        file.seek(start)
        while line := file.readline(_LONGEST_LINE):
            yield line.decode(errors="replace").removesuffix("\n")


def untimed(line: str) -> str:
    """A section's first line without its time, and any other as it is."""
    return _SECTION.sub(r"\1:", line, 1) if line.startswith("==>") else line


def excerpt(log: Path, start: int, describe: Describe | None = None) -> str:
    """The end of a section, short enough for a prompt."""
    lines = tail(log, start)[-80:]
    shown = filter(None, map(describe, lines)) if describe else lines
    return printable("\n".join(shown)[-8000:]).strip("\n")


class Reader:
    """Reads on from where it last stopped, showing each agent's output as its runtime does."""

    def __init__(
        self, file: BinaryIO, by_runtime: Mapping[str, Describe], describe: Describe | None = None
    ) -> None:
        """`describe` is for a file that begins within a section."""
        self._file = file
        self._by_runtime = by_runtime
        self._describe = describe

    def lines(self, *, wait_for_more: bool) -> Iterator[str]:
        # Nobody may have masked this part yet, and no single line of a private key looks like one.
        start = self._file.tell()
        for piece in pieces(self._file):
            add_secrets(text.decode() for _, text in known_secrets(piece))
        self._file.seek(start)
        while chunk := self._file.readline(_LONGEST_LINE):
            if wait_for_more and not chunk.endswith(b"\n") and len(chunk) < _LONGEST_LINE:
                self._file.seek(-len(chunk), os.SEEK_CUR)
                return
            line = chunk.decode(errors="replace").rstrip("\r\n")
            shown: str | None = line
            if section := _SECTION.match(line):
                self._describe = self._by_runtime.get(section[1])
            elif self._describe:
                shown = self._describe(line)
            if shown is not None:
                yield from shown.split("\n")
