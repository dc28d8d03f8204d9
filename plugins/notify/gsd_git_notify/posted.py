"""Which message asked which question, so that a later run finds the replies to it."""

import os
import subprocess
import time
from contextlib import suppress
from pathlib import Path

_KEPT = 90 * 24 * 3600


class Posted:
    """A file for each question, so that runs side by side need no lock."""

    def __init__(self, checkout: Path, channel: str) -> None:
        found = subprocess.check_output(["git", "rev-parse", "--git-common-dir"], cwd=checkout)
        self._folder = checkout / os.fsdecode(found).removesuffix("\n") / "gsd-notify"
        self._channel = channel

    def message(self, key: str) -> str:
        """Empty if the question has not been posted."""
        with suppress(FileNotFoundError):
            os.utime(self._file(key))  # It is still wanted.
            found = self._file(key).read_bytes().strip()
            if found.replace(b".", b"").isdigit():
                return found.decode()
        return ""

    def add(self, key: str, message: str) -> None:
        self._folder.mkdir(exist_ok=True)
        draft = self._folder / f"draft-{os.getpid()}"
        draft.write_text(message)
        draft.replace(self._file(key))
        for file in self._folder.iterdir():
            with suppress(FileNotFoundError):
                if file.stat().st_mtime < time.time() - _KEPT:
                    file.unlink()

    def remove(self, key: str) -> None:
        self._file(key).unlink(missing_ok=True)

    def _file(self, key: str) -> Path:
        return self._folder / f"{self._channel}-{key}"
