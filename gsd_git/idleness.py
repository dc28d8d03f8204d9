"""Noticing a program that has hung: it prints nothing, uses no CPU, and changes no file."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

# Of one core. A program that only waits still wakes for its timers.
_BUSY = 0.02
_LOOKS, _LONGEST_GAP = 4, 30


class Idleness:
    def __init__(self, limit: float, log: Path, folder: Path, cpu: Callable[[], float]) -> None:
        """`cpu` gives the seconds that the program's processes have used."""
        self._limit, self._log, self._folder, self._cpu = limit, log, folder, cpu
        self._active = self._looked = time.monotonic()
        self._looked_on_disk = time.time()
        self._size, self._used = log.stat().st_size, 0.0
        self.has_passed_limit = False

    def look(self) -> bool:
        """Whether it has been idle for too long. Most calls cost nothing."""
        now = time.monotonic()
        if not self._limit or now - self._looked < min(self._limit / _LOOKS, _LONGEST_GAP):
            return False
        size, used, clock = self._log.stat().st_size, self._cpu(), time.time()
        # The total also falls, when a process that has done work ends.
        is_busy = abs(used - self._used) > _BUSY * (now - self._looked)
        if size != self._size or is_busy:
            self._active, self._looked_on_disk = now, clock
        elif now - self._active >= self._limit:  # Only now is the folder worth walking.
            if newest := _newest_change(self._folder, self._looked_on_disk):
                self._active = now - max(0, clock - newest)
            self._looked_on_disk = clock
        self._size, self._used, self._looked = size, used, now
        self.has_passed_limit = now - self._active >= self._limit
        return self.has_passed_limit


def _newest_change(folder: Path, since: float) -> float | None:
    newest = since
    for parent, _, names in os.walk(folder):
        for name in (".", *names):
            with suppress(OSError):
                newest = max(newest, os.lstat(os.path.join(parent, name)).st_ctime)
    return newest if newest > since else None
