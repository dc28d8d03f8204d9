"""Writing files so that a crash leaves the old one or the new one, and locking them."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import Any

from gsd_git.errors import GsdError, Interrupted

# Stamped on the JSON files that we keep under the git dir, and part of our refs' names.
FORMAT = 1
REFS = f"refs/gsd/v{FORMAT}/"
_DRAFT = ".gsd-draft"
# The checkouts whose plans or work this process has changed. A workspace's manifest follows them.
changed_checkouts: set[Path] = set()


def replace_file(path: Path, content: bytes) -> None:
    path = path.resolve()  # Write through a symlink instead of replacing it.
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}{_DRAFT}")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def make_private(file: Path) -> None:
    """For its owner alone. It is created if it is not there."""
    file.parent.mkdir(parents=True, exist_ok=True)
    if not file.exists():
        file.touch(0o600)
    elif file.stat().st_mode & 0o077:
        file.chmod(0o600)


def unused_name(file: Path) -> Path:
    while os.path.lexists(file):
        file = file.with_name(file.name + "~")
    return file


def is_draft(path: Path) -> bool:
    return path.name.endswith(_DRAFT)


def remove_drafts(folder: Path) -> None:
    """Those that a killed `replace_file` left. The caller keeps other writers out."""
    for draft in folder.rglob(f".*{_DRAFT}"):
        draft.unlink(missing_ok=True)


def write_json(path: Path, values: dict[str, Any]) -> None:
    # With `indent`, json would take ten times as long.
    replace_file(path, json.dumps({"format": FORMAT, **values}, separators=(",\n", ": ")).encode())


def read_json(path: Path) -> dict[str, Any] | None:
    try:
        values: dict[str, Any] = json.loads(path.read_bytes())
        version = values.pop("format")
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise GsdError(
            f"{path} is damaged", "Move it away. Work itself is kept under refs/gsd/."
        ) from error
    if version != FORMAT:
        raise GsdError(f"{path} has format {version}; this release reads {FORMAT}", "Upgrade.")
    return values


@contextmanager
def locked(path: Path, stop: Event | None = None) -> Iterator[None]:
    """Wait for a turn, or until `stop` is set. The kernel frees the lock of a process that dies."""
    from filelock import FileLock, Timeout

    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path)
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.2, poll_interval=0.05 if stop else 0.005)
        except Timeout:
            if stop and stop.is_set():
                raise Interrupted from None
    try:
        yield
    finally:
        lock.release()


def data_folder() -> Path:
    """For what belongs to the person and to no one repository."""
    import platformdirs

    return platformdirs.user_data_path("gsd-git")


def digest(*parts: str) -> str:
    return hashlib.sha256(os.fsencode("\0".join(parts))).hexdigest()[:16]
