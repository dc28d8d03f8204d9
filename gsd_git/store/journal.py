"""A history of runs. Nothing is decided from it, so deleting it loses only that history."""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from gsd_git.errors import GsdError
from gsd_git.model import Event
from gsd_git.storage import make_private
from gsd_git.wording import printable

VERSION = 1
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS events (
    run TEXT NOT NULL,
    time REAL NOT NULL,
    kind TEXT NOT NULL,
    plan TEXT,
    message TEXT NOT NULL,
    data TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS by_kind ON events (kind);
PRAGMA user_version = {VERSION};
COMMIT;
"""


class Damaged(GsdError):
    pass


@contextmanager
def _opened(path: Path) -> Iterator[tuple[sqlite3.Connection, int]]:
    try:
        with closing(sqlite3.connect(path, timeout=10)) as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > VERSION:
                raise GsdError(
                    f"{path} has format {version}; this release reads {VERSION}", "Upgrade."
                )
            yield database, version
    except sqlite3.Error as error:
        if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            hint = (
                "Only history is lost. `git gsd doctor --fix`, or the next run, starts a new one."
            )
            raise Damaged(f"{path} is damaged ({error})", hint) from error
        raise GsdError(f"{path}: {error}") from error


def append(path: Path, run: str, event: Event) -> None:
    make_private(path)
    with _opened(path) as (database, version):
        database.execute("PRAGMA synchronous = OFF")
        if not version:
            database.executescript(_SCHEMA)
        texts = (event.plan and printable(event.plan), printable(event.message))
        row = (run, time.time(), event.kind, *texts, json.dumps(event.data))
        with database:
            database.execute("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)", row)


def read(path: Path, runs: int, after: float = 0) -> Iterator[tuple[str, float, Event]]:
    """The events since the last so many runs began, each with its run and time."""
    if not path.exists():
        return
    starts = "SELECT rowid FROM events WHERE kind = 'run_started' ORDER BY rowid DESC LIMIT ?"
    first = f"SELECT min(rowid) FROM ({starts})"
    query = f"SELECT * FROM events WHERE rowid >= ({first}) AND time > ? ORDER BY rowid"
    with _opened(path) as (database, version):
        # All at once, so that a slow reader never keeps a run from writing.
        rows = database.execute(query, [runs, after]).fetchall() if version else []
    for run, when, kind, plan, message, data in rows:
        yield run, when, Event(kind, plan, message, json.loads(data))


def set_aside(path: Path) -> Path:
    return path.replace(path.with_suffix(".damaged"))
