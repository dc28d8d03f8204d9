"""Sorts the lines of a gate's output by workspace and by runner."""

from collections.abc import Iterable, Sequence

from gsd_git.checks.runners import commands
from gsd_git.checks.runners.reader import MOST_FAILURES, Reader, keep, require
from gsd_git.checks.runners.wrappers import Run, Wrappers
from gsd_git.patterns import regex

_MOST_WORKSPACES = 2000
_COLOUR = regex(r"\x1b\[[0-?]*[@-~]")
# How pnpm and turbo announce the prefix that they will put before a workspace's lines.
_PREFIX = regex(r"(\S+ \S+)\$ (.*)|(\S+): cache (?:miss|hit|bypass)\b.*")
_PNPM_BANNER = regex(r"> (@?[^@\s]+)@\S* \S+ /.*")
_MAY_BE_COMMAND = regex(r"&&| -")
_OTHER_CHECK_FAILED = regex(
    r"Found [1-9]\d* errors?\b|✖ \d+ problems? \([1-9]|\S+(?: -)? error TS\d|\S*sh: .*not found$"
)


class Output:
    """The runs in a whole output."""

    def __init__(self, readers: Sequence[type[Reader]], command: str) -> None:
        self._readers = readers
        self._top = _Stream(readers, "")
        self._top.read_command(command)
        self._prefixed: dict[str, _Stream] = {}
        self._kept = 0

    def read(self, lines: Iterable[str]) -> list[Run]:
        for line in lines:
            self._feed(_clean(line))
        streams = [self._top, *self._prefixed.values()]
        runs = [run for stream in streams for run in stream.runs]
        failed_parts = len({run.part for run in runs if run.failures})
        for stream in streams:
            stream.finish(runs if stream is self._top else stream.runs)
            require(stream.wrappers.failed_parts <= failed_parts)
        return runs

    def _feed(self, line: str) -> None:
        stream = self._top
        prefix, _, rest = line.partition(": ")
        if prefix in self._prefixed:
            stream, line = self._prefixed[prefix], rest
        elif not stream.reading and (match := _PREFIX.fullmatch(line)):
            require(len(self._prefixed) < _MOST_WORKSPACES)
            prefix = match[1] or match[3]
            stream = self._prefixed.setdefault(prefix, _Stream(self._readers, prefix))
            line = match[2] or ""
        if line and (run := stream.feed(line)):
            self._kept += len(run.failed)
            require(self._kept <= MOST_FAILURES)


def _clean(line: str) -> str:
    if "\x1b" in line:
        line = _COLOUR.sub("", line)
    # What matters in a very long line is at its ends.
    if len(line) > 2000:
        line = line[:1500] + line[-500:]
    return line.rstrip().rpartition("\r")[2].removeprefix("\ufeff")


class _Stream:
    """The lines of one workspace, in which runs come one after another."""

    def __init__(self, readers: Sequence[type[Reader]], part: str) -> None:
        self.runs: list[Run] = []
        self.wrappers = Wrappers(self.runs)
        self.reading: Reader | None = None
        self._waiting = [reader() for reader in readers]
        self._part = part
        self._is_prefixed = bool(part)
        self._previous = ""
        self._runs_needed = 0
        self._continues = False

    def read_command(self, command: str) -> None:
        require(not commands.stops_at_a_failure(command))
        self._continues |= " --continue" in command
        if "&&" in command:
            self._runs_needed = max(self._runs_needed, commands.runs_needed(command))

    def feed(self, line: str) -> Run | None:
        """The run that this line ends, if any."""
        if self.wrappers.any_rule.fullmatch(line):
            self.wrappers.feed(line)
        previous, self._previous = self._previous, line
        for reader in (self.reading,) if self.reading else self._waiting:
            if reader.any_rule.fullmatch(line):
                reader.previous = previous
                reader.feed(line)
                if reader.has_begun:
                    self.reading = reader
                    return self._end(reader) if reader.has_ended else None
        if not self.reading:
            self._between_runs(line)
        return None

    def finish(self, runs: list[Run]) -> None:
        require(not self.reading)
        require(self._continues or not self.wrappers.has_stopped_gradle)
        # A single step may have written only XML.
        require(self._runs_needed <= max(_commands_in(runs), 1))

    def _between_runs(self, line: str) -> None:
        require(not _OTHER_CHECK_FAILED.match(line))
        if not self._is_prefixed and (banner := _PNPM_BANNER.fullmatch(line)):
            self._part = banner[1]
        elif _MAY_BE_COMMAND.search(line):
            # make and the package managers print what they run.
            self.read_command(line)

    def _end(self, reader: Reader) -> Run:
        runner = "" if reader.has_run_per_package else type(reader).__name__
        run = Run(runner, self._part, reader.failed, reader.failures, reader.passed)
        keep(self.runs, run)
        self.reading = None
        self._waiting = [type(waiting)() for waiting in self._waiting]
        return run


def _commands_in(runs: list[Run]) -> int:
    return sum(bool(run.runner) for run in runs) + any(not run.runner for run in runs)
