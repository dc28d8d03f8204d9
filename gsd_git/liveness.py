"""Telling whether the process that left a note is still there. A pid alone may be reused."""

import os
from collections.abc import Sequence
from pathlib import Path


def this_process() -> tuple[int, float]:
    import psutil

    return os.getpid(), psutil.Process().create_time()


def is_running(owner: Sequence[float]) -> bool:
    import psutil

    try:
        process = psutil.Process(int(owner[0]))
        # Start times shift a little when the system clock is set.
        is_same = abs(process.create_time() - owner[1]) < 5
        return is_same and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def is_alive(pid: int) -> bool:
    """For other programs' notes, which give a pid alone."""
    import psutil

    try:
        return 0 < pid < 2**31 and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def is_git_working_in(folder: Path) -> bool:
    import psutil

    for process in psutil.process_iter(["name", "cwd", "cmdline"]):
        info = process.info
        # `git gsd` is itself a git process, which only waits for us.
        is_git = info["name"] == "git" and "gsd" not in (info["cmdline"] or ())
        if is_git and info["cwd"] and Path(info["cwd"]) == folder:
            return True
    return False
