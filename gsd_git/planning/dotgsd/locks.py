"""Upstream's locks, which tell that it is at work on a `.gsd/` tree."""

import json
import time
from contextlib import suppress
from pathlib import Path

from gsd_git.liveness import is_alive

_LOCK_LIFETIME = 30 * 60


def running_upstream(folder: Path) -> str | None:
    with suppress(OSError, ValueError, TypeError, KeyError, RecursionError):
        pid = int(json.loads((folder / "auto.lock").read_bytes())["pid"])
        return f"GSD is running here (process {pid})" if is_alive(pid) else None
    for path in (folder, folder.resolve()):
        lock = path.with_name(f"{path.name}.lock")
        if lock.is_dir() and time.time() - lock.stat().st_mtime < _LOCK_LIFETIME:
            return f"GSD is running here, or was until just now: it holds {lock}"
    return None
