"""Timing the commands that we run, for `next --debug`."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple


class Timing(NamedTuple):
    argv: Sequence[str]
    folder: Path
    # None while it is still running.
    seconds: float | None = None
    code: int | None = None


# Not a context variable, since every thread's commands count.
_watchers: list[Callable[[Timing], None]] = []


@contextmanager
def watching(watcher: Callable[[Timing], None]) -> Iterator[None]:
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.remove(watcher)


def is_watched() -> bool:
    return bool(_watchers)


def start(argv: Sequence[str], folder: Path, *, is_brief: bool = False) -> Callable[[int], None]:
    """Call the result with its exit code. A brief command is reported only then."""
    began = time.monotonic()

    def report(timing: Timing) -> None:
        for watcher in _watchers:
            watcher(timing)

    if not is_brief:
        report(Timing(argv, folder))
    return lambda code: report(Timing(argv, folder, time.monotonic() - began, code))
