"""Moves of refs that are written down before they are made. landing/transaction.py makes them."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from gsd_git.errors import GsdError
from gsd_git.planning.files import encode
from gsd_git.storage import read_json, write_json


class FileChange(NamedTuple):
    """A change to a planning file outside git."""

    path: str
    # None removes the file.
    content: bytes | None
    # Names the folder under `replaced/` for its earlier text, and the one under `rescued/` for a
    # version that is removed or was edited meanwhile.
    rescue: str
    # A version that was written after this file time has been edited meanwhile.
    since_ns: int = 0


class Move(NamedTuple):
    checkout: str
    branch: str
    old: str
    new: str
    files: Sequence[FileChange] = ()


@dataclass(frozen=True, eq=False, repr=False)
class Transaction:
    """It has happened once its first move has. All the rest then follows, now or in recovery."""

    # For the reflog, as in "land 01-01".
    why: str
    moves: Sequence[Move]
    # The keys of the records whose work lands, and the paths of the plans that are undone.
    landed: Sequence[str] = ()
    undone: Sequence[str] = ()
    name: str = field(default_factory=lambda: f"{time.time_ns()}-{os.urandom(2).hex()}")
    # The keys of the records of other roles' work that is undone.
    undone_work: Sequence[str] = ()


class Transactions:
    """Those that have begun and are not finished."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def write(self, transaction: Transaction) -> None:
        write_json(self._folder / f"{transaction.name}.json", _encode(transaction))

    def remove(self, transaction: Transaction) -> None:
        (self._folder / f"{transaction.name}.json").unlink(missing_ok=True)

    def read(self) -> list[Transaction]:
        """Oldest first."""
        found = []
        for path in sorted(self._folder.glob("*.json")):
            try:
                if values := read_json(path):
                    found.append(_decode(path.stem, values))
            except (KeyError, TypeError, AttributeError) as error:
                raise GsdError(f"{path} is damaged", "Move it away.") from error
        return found


def _encode(transaction: Transaction) -> dict[str, Any]:
    moves = [
        {
            "checkout": move.checkout,
            "branch": move.branch,
            "old": move.old,
            "new": move.new,
            "files": [_encode_file(change) for change in move.files],
        }
        for move in transaction.moves
    ]
    return {
        "why": transaction.why,
        "moves": moves,
        "landed": transaction.landed,
        "undone": transaction.undone,
        "undone_work": transaction.undone_work,
    }


def _decode(name: str, values: dict[str, Any]) -> Transaction:
    moves = [
        Move(
            move["checkout"],
            move["branch"],
            move["old"],
            move["new"],
            [_decode_file(change) for change in move["files"]],
        )
        for move in values["moves"]
    ]
    work = values.get("undone_work", ())
    return Transaction(values["why"], moves, values["landed"], values["undone"], name, work)


def _encode_file(change: FileChange) -> dict[str, Any]:
    text = None if change.content is None else change.content.decode(errors="surrogateescape")
    return {"path": change.path, "text": text, "rescue": change.rescue, "since_ns": change.since_ns}


def _decode_file(values: dict[str, Any]) -> FileChange:
    content = None if values["text"] is None else encode(values["text"])
    return FileChange(values["path"], content, values["rescue"], values["since_ns"])
