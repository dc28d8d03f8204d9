"""Locks that name their holder. The kernel frees a dead holder's lock, so none is stale."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from gsd_git.errors import GsdError
from gsd_git.liveness import is_running
from gsd_git.storage import read_json, write_json


class Busy(GsdError):
    pass


class Holder(NamedTuple):
    """A note beside the lock, for those who must not touch the lock itself."""

    command: str
    owner: Sequence[float]
    target: str
    state_paths: Sequence[str]
    run: str | None

    def __str__(self) -> str:
        return f"`git gsd {self.command}` (process {int(self.owner[0])})"


class RunLock:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._note = path.with_suffix(".holder")

    def holder(self) -> Holder | None:
        note = read_json(self._note)
        return _decode(note) if note and is_running(note["owner"]) else None

    @contextmanager
    def held_by(self, holder: Holder, what: str) -> Iterator[None]:
        """Raises Busy at once if someone else has it. `what` is the thing that it protects."""
        from filelock import FileLock, Timeout

        self._path.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self._path)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise Busy(
                f"{self.holder() or 'another `git gsd`'} is already running on {what}",
                "`git gsd status` shows what it is doing.",
            ) from None
        try:
            write_json(self._note, _encode(holder))
            yield
        finally:
            self._note.unlink(missing_ok=True)
            lock.release()


def _encode(holder: Holder) -> dict[str, Any]:
    return {
        "command": holder.command,
        "owner": holder.owner,
        "target": holder.target,
        "state_paths": holder.state_paths,
        "run": holder.run,
    }


def _decode(values: dict[str, Any]) -> Holder:
    return Holder(
        command=values["command"],
        owner=values["owner"],
        target=values["target"],
        state_paths=values["state_paths"],
        run=values["run"],
    )
