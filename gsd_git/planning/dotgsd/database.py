"""Upstream's `gsd.db` and its locks. Only a copy is ever opened: opening it writes side files."""

import json
import shutil
import sqlite3
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

from gsd_git.errors import GsdError
from gsd_git.liveness import is_alive

NAME = "gsd.db"
_TABLES = ("milestones", "slices", "tasks", "requirements", "decisions", "memories", "artifacts")
_LOCK_LIFETIME = 30 * 60
Row = dict[str, str]


def read_tables(folder: Path) -> dict[str, list[Row]]:
    """Every value as text. Columns come and go between its versions, so none is asked for."""
    with tempfile.TemporaryDirectory(prefix="gsd-db-") as temporary:
        for name in (NAME, f"{NAME}-wal"):
            with suppress(FileNotFoundError):
                shutil.copyfile(folder / name, Path(temporary, name))
        try:
            with closing(sqlite3.connect(Path(temporary, NAME))) as database:
                database.row_factory = sqlite3.Row
                database.text_factory = lambda raw: raw.decode(errors="replace")
                listed = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
                present = {row["name"] for row in listed}
                return {
                    table: _rows(database, table) if table in present else [] for table in _TABLES
                }
        except sqlite3.Error as error:
            raise GsdError(
                f"{folder / NAME} cannot be read ({error})",
                "Fix it with GSD, or move it away yourself if the Markdown is complete.",
            ) from error


def _rows(database: sqlite3.Connection, table: str) -> list[Row]:
    return [
        {name: "" if value is None else str(value) for name, value in dict(row).items()}
        for row in database.execute(f"SELECT * FROM {table}")
    ]


def running_upstream(folder: Path) -> str | None:
    with suppress(OSError, ValueError, TypeError, KeyError, RecursionError):
        pid = int(json.loads((folder / "auto.lock").read_bytes())["pid"])
        return f"GSD is running here (process {pid})" if is_alive(pid) else None
    for path in (folder, folder.resolve()):
        lock = path.with_name(f"{path.name}.lock")
        if lock.is_dir() and time.time() - lock.stat().st_mtime < _LOCK_LIFETIME:
            return f"GSD is running here, or was until just now: it holds {lock}"
    return None
