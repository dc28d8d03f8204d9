"""Upstream GSD's two lock files. It steals any lock that does not look like its own."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from gsd_git.errors import GsdError
from gsd_git.liveness import is_alive

PATIENCE = 10.0
# A lock is made and filled in two steps, so a fresh one without a pid may still be live.
_TIME_TO_FILL = 1.0


@contextmanager
def upstream_locks(folder: Path) -> Iterator[None]:
    """Take `.lock`, then `STATE.md.lock`. Callers hold ours too, so only upstream competes."""
    if not folder.is_dir():
        yield
        return
    pid = os.getpid()
    body = {"pid": pid, "cwd": str(folder), "acquired": datetime.now(UTC).isoformat()}
    with _held(folder / ".lock", json.dumps(body)), _held(folder / "STATE.md.lock", str(pid)):
        yield


def dead_locks(folder: Path) -> list[Path]:
    dead = []
    for file in (folder / ".lock", folder / "STATE.md.lock"):
        if file.is_file():
            holder = _holder(file.read_text(errors="replace"))
            if not holder or not is_alive(holder):
                dead.append(file)
    return dead


@contextmanager
def _held(path: Path, body: str) -> Iterator[None]:
    deadline = time.monotonic() + PATIENCE
    while not _create(path, body):
        with suppress(FileNotFoundError):
            seen = path.stat()
            holder = _holder(path.read_text(errors="replace"))
            age = time.time() - seen.st_mtime
            abandoned = not is_alive(holder) if holder else age > _TIME_TO_FILL
            if abandoned and path.stat().st_mtime_ns == seen.st_mtime_ns:
                path.unlink()
                continue
            if time.monotonic() > deadline:
                raise GsdError(f"{path} is held by process {holder}, which is still running")
        time.sleep(0.05)
    try:
        yield
    finally:
        with suppress(FileNotFoundError):
            if path.read_text(errors="replace") == body:
                path.unlink()


def _create(path: Path, body: str) -> bool:
    try:
        with path.open("x") as file:
            file.write(body)
    except FileExistsError:
        return False
    return True


def _holder(body: str) -> int | None:
    try:
        value = json.loads(body[:4096])
    except (ValueError, RecursionError):
        return None
    pid = value.get("pid") if isinstance(value, dict) else value
    return pid if isinstance(pid, int) and 0 < pid < 2**31 else None
