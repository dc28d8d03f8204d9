"""Noticing that a program only waits for its provider, which some do for hours or for ever."""

import time
from collections.abc import Callable
from pathlib import Path

from gsd_git.agents.outages import NO_CREDIT, outage_in
from gsd_git.agents.resets import stated_reset
from gsd_git.store import logs

_MOST_READ = 1 << 16


class Retries:
    def __init__(self, log: Path, patience: float, after: Callable[[str, str], str]) -> None:
        """`after` is a runtime's `retrying_after`."""
        self._log, self._patience, self._after = log, patience, after
        self._read = log.stat().st_size
        self._are_in_vain = False
        self._looked = self._since = time.time()
        # What the program is trying again after, if anything, and when it means to.
        self.error = ""
        self.until: float | None = None

    def are_in_vain(self) -> bool:
        """Short waits are left to the program, which keeps its conversation that way."""
        now = time.time()
        if self._are_in_vain or abs(now - self._looked) < 1:
            return self._are_in_vain
        self._looked = now
        self._read_on(now)
        if self.error:
            is_too_long = max(now, self.until or 0) - self._since > self._patience
            self._are_in_vain = is_too_long or outage_in(self.error) == NO_CREDIT
        return self._are_in_vain

    def _read_on(self, now: float) -> None:
        start, self._read = self._read, self._log.stat().st_size
        if self._read - start > _MOST_READ:
            self.error = ""
        for line in logs.tail(self._log, start, _MOST_READ):
            error = self._after(line, self.error)
            if error and not self.error:
                self._since = now
            if error != self.error:
                self.error, self.until = error, stated_reset(error, now)
