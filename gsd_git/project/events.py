"""What a run says as it goes: to the terminal, to plugins and to the journal."""

import os
import threading
from collections.abc import Callable
from pathlib import Path

from gsd_git.errors import GsdError
from gsd_git.host import Host
from gsd_git.model import Event
from gsd_git.redaction import redacted
from gsd_git.store import journal

Listener = Callable[[Event], None]


class Events:
    """Any thread may send one. They arrive one at a time."""

    def __init__(
        self, journal_file: Path, host: Host, listener: Listener, run_id: str | None = None
    ) -> None:
        self.run_id = run_id or os.urandom(6).hex()
        self._journal: Path | None = journal_file
        self._host = host
        self._listener = listener
        self._warned: set[str] = set()
        self._sending = threading.RLock()

    def emit(self, kind: str, plan: str | None = None, message: str = "", **data: object) -> None:
        data = {name: _redacted(value) for name, value in data.items()}
        event = Event(kind, plan, redacted(message), data)
        with self._sending:
            self._listener(event)
            self._host.announce(event)
            if self._journal:
                try:
                    self._append(self._journal, event)
                except (GsdError, OSError) as error:
                    self._journal = None
                    self.warn(f"the rest of this run is left out of the history: {error}")

    def warn(self, message: str, **data: object) -> None:
        """Once for each message."""
        if message not in self._warned:
            self._warned.add(message)
            self.emit("warning", None, message, **data)

    def leave_out_of_history(self) -> None:
        self._journal = None

    def _append(self, path: Path, event: Event) -> None:
        try:
            journal.append(path, self.run_id, event)
        except journal.Damaged as error:
            kept = journal.set_aside(path)
            journal.append(path, self.run_id, event)
            self.warn(f"{error.message}, so history starts afresh. The old file is {kept}")


def _redacted(value: object) -> object:
    if isinstance(value, list):
        return [_redacted(item) for item in value]
    return redacted(value) if isinstance(value, str) else value
