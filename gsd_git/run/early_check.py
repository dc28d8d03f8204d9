"""When the gates of finished plans start early, and when they are stopped again."""

import time
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, wait
from threading import Event

from gsd_git.agents.registry import known_roles
from gsd_git.guards.stashes import Pins
from gsd_git.landing.early import check_early
from gsd_git.process import threads
from gsd_git.run.session import Session
from gsd_git.store.records import WorkRecord

# Agents that end within this many seconds of each other leave no time for a check.
_PATIENCE = 3

Finished = Mapping[Session, Sequence[WorkRecord]]


class EarlyCheck:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._finished: Finished = {}
        self._since = time.monotonic()
        self._stop = Event()
        self._pool = threads(1)
        self._future: Future[None] | None = None

    def look(self, finished: Finished, *, has_room: bool) -> None:
        """Often, while agents run. A check of other work than `finished` is of no more use."""
        run = self._session.run
        if finished != self._finished or run.stop.is_set():
            self.stop()
            self._finished, self._since = finished, time.monotonic()
        is_due = time.monotonic() - self._since > _PATIENCE
        if finished and has_room and is_due and not self._future:
            self._since = time.monotonic()
            if all(map(_may_start, finished)):
                self._start()

    def _start(self) -> None:
        first = self._session
        offer = {s.as_member(None, accept=False): own for s, own in self._finished.items()}
        self._stop, roles = Event(), known_roles(first.run.host)
        self._future = self._pool.submit(check_early, first.checker, roles, offer, self._stop)

    def finish(self, finished: Finished) -> None:
        """It goes on only if the others were all held, so that it has the very code to land."""
        self.look(finished, has_room=False)
        while self._future and wait([self._future], timeout=0.1).not_done:
            self.look(finished, has_room=False)

    def stop(self) -> None:
        self._stop.set()
        if future := self._future:
            self._future = None
            future.result()


def _may_start(session: Session) -> bool:
    store = session.context.store
    # The hold rules learn only at landing that some work may have taken a stash.
    if session.run.stashed_paths or Pins(session.context.repo, store.scope).is_one_gone():
        return False
    # Another run would have to wait for its turn to land.
    return len(store.holders()) <= 1
