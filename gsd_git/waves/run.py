"""One orchestrator at work: its lock, its stop signal, and the events that it sends out."""

import os
import signal
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from gsd_git.errors import Interrupted
from gsd_git.guards.trailers import Thread
from gsd_git.model import Event, Plan, Project
from gsd_git.waves import journal
from gsd_git.waves.records import Hold, Record, State
from gsd_git.waves.run_lock import owning_checkout, owning_root
from gsd_git.waves.site import Site

if TYPE_CHECKING:
    from gsd_git.host import Host


class Run:
    def __init__(self, site: Site, host: "Host", listener: Callable[[Event], None]) -> None:
        self.site = site
        self.host = host
        self.id = os.urandom(6).hex()
        self.stop = threading.Event()
        # Paths in stashes that vanished. An agent that popped one may have committed its changes.
        self.stashed_paths: set[str] = set()
        self._listener = listener
        self._journal: Path | None = site.store.folder / "journal.db"
        self._sending = threading.RLock()

    def emit(self, kind: str, plan: str | None = None, message: str = "", **data: object) -> None:
        event = Event(kind, plan, message, data)
        with self._sending:
            self._listener(event)
            self.host.announce(event)
            if path := self._journal:
                try:
                    journal.append(path, self.id, event)
                except sqlite3.Error as error:
                    self._journal = None
                    self.warn(f"this run is left out of the history in {path}: {error}")

    def warn(self, message: str) -> None:
        self.emit("warning", message=message)

    def hold(self, record: Record, hold: Hold) -> None:
        record.state, record.landing = State.HELD, None
        record.reason, record.remedy, record.evidence = hold.reason, hold.remedy, hold.evidence
        self.site.store.save(record)
        self.emit("plan_held", record.plan_id, hold.reason, ref=record.ref)

    def thread(self, project: Project, plan: Plan) -> Thread:
        return self.site.threads(self.host).of_plan(project, plan)

    @contextmanager
    def turn_to_land(self) -> Iterator[None]:
        """Runs in one repository take turns to check and land, so they share one slot."""
        lock = FileLock(self.site.store.lock_path("landing"))
        while True:
            try:
                lock.acquire(timeout=0.2)
                break
            except Timeout:
                if self.stop.is_set():
                    raise Interrupted from None
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def in_charge(self, command: str) -> Iterator[None]:
        """Hold the run lock, and turn Ctrl-C into a request to stop."""
        site = self.site
        with ExitStack() as stack:
            stack.enter_context(owning_root(site, command))
            if not site.config.use_worktrees:
                stack.enter_context(owning_checkout(site, command))
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
                    before = signal.signal(number, lambda *_: self.stop.set())
                    stack.callback(signal.signal, number, before)
            yield
