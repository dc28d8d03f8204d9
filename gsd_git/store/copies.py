"""Where safety copies are kept, and for how long."""

import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gsd_git.storage import REFS, read_json, write_json

DAYS_KEPT = 30
_INDEX = "copy.json"
_OF_RUN = "run-"


@dataclass
class Contents:
    checkout: str
    # The checkout's commit at the time.
    head: str
    taken: float
    # For each kind of thing, what each one was, by its name.
    parts: dict[str, dict[str, Any]]


class StoredCopy:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.name = folder.name
        # The checkout's files, as far as they are not in git.
        self.files = folder / "files"
        # Under it are refs that keep the copy's git objects from `git gc`.
        self.pins = f"{REFS}copy/{self.name}/"

    def start(self) -> None:
        """Only its owner can read it, since ignored files and settings may hold secrets."""
        self.remove()
        self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.mkdir(mode=0o700)

    def read(self) -> Contents | None:
        """None unless it is whole."""
        found = read_json(self.folder / _INDEX)
        if not found:
            return None
        return Contents(found["checkout"], found["head"], found["taken"], found["parts"])

    def write(self, contents: Contents) -> None:
        values = {"checkout": contents.checkout, "head": contents.head, "taken": contents.taken}
        write_json(self.folder / _INDEX, {**values, "parts": contents.parts})

    def remove(self) -> None:
        import shutil

        (self.folder / _INDEX).unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)

    @property
    def expires(self) -> float:
        return self.folder.stat().st_mtime + DAYS_KEPT * 86_400

    @property
    def has_expired(self) -> bool:
        return time.time() > self.expires


class Copies:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def of_run(self, scope: str) -> StoredCopy:
        """The one that a run takes, until it has been compared."""
        return StoredCopy(self.folder / f"{_OF_RUN}{scope}")

    def new(self) -> StoredCopy:
        return StoredCopy(self.folder / os.urandom(4).hex())

    def all(self) -> list[StoredCopy]:
        return [StoredCopy(folder) for folder in self.folder.glob("*/")]

    def kept(self) -> list[StoredCopy]:
        """Those in which something differed. Oldest first."""
        found = [each for each in self.all() if not each.name.startswith(_OF_RUN)]
        return sorted(found, key=lambda each: each.expires)
