"""One writer for each planning root. The kernel frees a dead holder's lock, so none is stale."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from gsd_git.errors import GsdError, InputError
from gsd_git.liveness import is_running, this_process
from gsd_git.project import upstream
from gsd_git.project.context import Context
from gsd_git.storage import digest, read_json, write_json
from gsd_git.store.records import Store

ADOPTING = "migrate --adopt"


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


def holders(store: Store) -> list[Holder]:
    notes = map(read_json, (store.folder / "locks").glob("run-*.holder"))
    return [_decode(note) for note in notes if note and is_running(note["owner"])]


def holder_of(context: Context) -> Holder | None:
    note = read_json(context.store.folder / "locks" / f"run-{context.scope}.holder")
    return _decode(note) if note and is_running(note["owner"]) else None


@contextmanager
def owning_root(context: Context, command: str, run: str | None = None) -> Iterator[None]:
    if context.layout.planning.archived:
        raise InputError(
            f"workstream {context.layout.planning.workstream} is archived, and so is read-only",
            "Pick another with `git gsd workstreams switch`.",
        )
    context.repo.require_recent_git()
    upstream.require_stopped(context)
    if command != ADOPTING:
        upstream.require_adopted(context)
    where = f"{context.layout.planning.root} on {context.target}"
    with _exclusive(context, context.store.lock_path(f"run-{context.scope}"), command, where, run):
        yield


@contextmanager
def owning_checkout(context: Context, command: str) -> Iterator[None]:
    path = context.store.lock_path(f"checkout-{digest(os.fspath(context.repo.path))}")
    with _exclusive(context, path, command, "this checkout", None):
        yield


@contextmanager
def _exclusive(
    context: Context, path: Path, command: str, what: str, run: str | None
) -> Iterator[None]:
    from filelock import FileLock, Timeout

    note = path.with_suffix(".holder")
    holder = Holder(
        command,
        this_process(),
        context.target,
        context.layout.state_paths(context.files.disk, []),
        run,
    )
    lock = FileLock(path)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        who = read_json(note)
        raise Busy(
            f"{_decode(who) if who else 'another `git gsd`'} is already running on {what}",
            "`git gsd status` shows what it is doing.",
        ) from None
    try:
        write_json(note, _encode(holder))
        yield
    finally:
        note.unlink(missing_ok=True)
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
