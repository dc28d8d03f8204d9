"""Moves of refs that are written down before they are made. landing/transaction.py makes them."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from gsd_git.errors import GsdError
from gsd_git.liveness import is_running
from gsd_git.planning.files import encode
from gsd_git.planning.layout import PlanningRoot
from gsd_git.storage import read_json, write_json
from gsd_git.store.record_file import decode_root, encode_root


class Unsettled(GsdError):
    """A change to several repositories has been neither completed nor taken back."""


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


class Share(NamedTuple):
    """What every repository of a joint change knows of each of them."""

    place: str
    planning: PlanningRoot
    # The name of its own transaction, which alone has its changes to files outside git.
    transaction: str
    move: Move


class Joint(NamedTuple):
    """A change to several repositories. Each has a transaction of its own, with this in it."""

    # In the order in which they move.
    shares: Sequence[Share]
    # The process that is making it, until that gives up, and its run.
    owner: Sequence[float] | None
    run: str | None
    # All have moved, so it can no longer be taken back.
    is_made: bool = False

    @property
    def is_live(self) -> bool:
        return bool(self.owner and is_running(self.owner))


@dataclass(frozen=True, eq=False, repr=False)
class Transaction:
    """It has happened once its move has, or if it is joint, once all of theirs have.

    All the rest then follows, now or in recovery.
    """

    # For the reflog, as in "land 01-01".
    why: str
    move: Move
    # The keys of the records whose work lands, and the paths of the plans that are undone.
    landed: Sequence[str] = ()
    undone: Sequence[str] = ()
    name: str = field(default_factory=lambda: f"{time.time_ns()}-{os.urandom(2).hex()}")
    # The keys of the records of other roles' work that is undone.
    undone_work: Sequence[str] = ()
    joint: Joint | None = None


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
            except (KeyError, TypeError, AttributeError, ValueError) as error:
                raise GsdError(f"{path} is damaged", "Move it away.") from error
        return found


def _encode(transaction: Transaction) -> dict[str, Any]:
    joint = {"joint": _encode_joint(transaction.joint)} if transaction.joint else {}
    return {
        "why": transaction.why,
        "moves": [_encode_move(transaction.move)],
        "landed": transaction.landed,
        "undone": transaction.undone,
        "undone_work": transaction.undone_work,
        **joint,
    }


def _decode(name: str, values: dict[str, Any]) -> Transaction:
    [move] = map(_decode_move, values["moves"])
    work = values.get("undone_work", ())
    joint = _decode_joint(values["joint"]) if "joint" in values else None
    return Transaction(values["why"], move, values["landed"], values["undone"], name, work, joint)


def _encode_move(move: Move) -> dict[str, Any]:
    return {
        "checkout": move.checkout,
        "branch": move.branch,
        "old": move.old,
        "new": move.new,
        "files": [_encode_file(change) for change in move.files],
    }


def _decode_move(values: dict[str, Any]) -> Move:
    files = [_decode_file(change) for change in values["files"]]
    return Move(values["checkout"], values["branch"], values["old"], values["new"], files)


def _encode_joint(joint: Joint) -> dict[str, Any]:
    shares = [
        {
            "place": share.place,
            "planning": encode_root(share.planning),
            "transaction": share.transaction,
            "move": _encode_move(share.move),
        }
        for share in joint.shares
    ]
    return {"shares": shares, "owner": joint.owner, "run": joint.run, "made": joint.is_made}


def _decode_joint(values: dict[str, Any]) -> Joint:
    shares = [
        Share(
            share["place"],
            decode_root(share["planning"]),
            share["transaction"],
            _decode_move(share["move"]),
        )
        for share in values["shares"]
    ]
    return Joint(shares, values["owner"], values["run"], values["made"])


def _encode_file(change: FileChange) -> dict[str, Any]:
    text = None if change.content is None else change.content.decode(errors="surrogateescape")
    return {"path": change.path, "text": text, "rescue": change.rescue, "since_ns": change.since_ns}


def _decode_file(values: dict[str, Any]) -> FileChange:
    content = None if values["text"] is None else encode(values["text"])
    return FileChange(values["path"], content, values["rescue"], values["since_ns"])
