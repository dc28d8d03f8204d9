"""Upstream's `gsd.db`. Only a copy is ever opened: opening it writes side files."""

import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from gsd_git.errors import GsdError

NAME = "gsd.db"
_TABLES = ("milestones", "slices", "tasks", "requirements", "decisions", "memories", "artifacts")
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
