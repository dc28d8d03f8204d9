"""A history of runs. Nothing is decided from it, so deleting it loses only that history."""

import json
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from gsd_git.model import Event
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
PRAGMA user_version = {VERSION};
COMMIT;
"""


def append(path: Path, run: str, event: Event) -> None:
    """Raises sqlite3.Error if the journal cannot be written."""
    with closing(sqlite3.connect(path, timeout=10)) as database:
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > VERSION:
            raise sqlite3.DatabaseError(f"it has format {version}; this release writes {VERSION}")
        if not version:
            database.executescript(_SCHEMA)
        database.execute("PRAGMA synchronous = OFF")
        texts = (event.plan and printable(event.plan), printable(event.message))
        row = (run, time.time(), event.kind, *texts, json.dumps(event.data))
        with database:
            database.execute("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)", row)
