"""One orchestrator at work: its lock, its stop signal, and the events that it sends out."""

import errno
import math
import os
import shutil
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from gsd_git.guards.commit_messages import Trailers
from gsd_git.model import Event, Project, Unit
from gsd_git.process import RUN_MARK
from gsd_git.project.context import Context
from gsd_git.project.events import Events
from gsd_git.project.locks import owning_checkout, owning_root
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.redaction import redacted
from gsd_git.store.records import Hold, Remedy, State, WorkRecord
from gsd_git.wording import listing

if TYPE_CHECKING:
    from gsd_git.host import Host

_NEARLY_FULL = 256 << 20


class Run:
    def __init__(self, context: Context, host: "Host", listener: Callable[[Event], None]) -> None:
        self.context = context
        self.host = host
        self.events = Events(context.store.journal, host, listener)
        self.id = self.events.run_id
        self.stop = threading.Event()
        # Paths in stashes that vanished. An agent that popped one may have committed its changes.
        self.stashed_paths: set[str] = set()
        self.state = context.store.run_state
        self._paused = False
        # Dollars, as far as the agents report them. Only the loop sets a budget.
        self.spent, self.budget = 0.0, math.inf
        self._spending = threading.Lock()

    @property
    def is_paused(self) -> bool:
        return self._paused or self.state.is_asked_to_pause(self.id)

    @property
    def may_go_on(self) -> bool:
        """Whether more work may start."""
        return not self.stop.is_set() and not self.is_paused and self.spent < self.budget

    def spend(self, dollars: float | None) -> None:
        with self._spending:
            self.spent += dollars or 0

    def hold(self, record: WorkRecord, hold: Hold) -> None:
        if self._is_for_a_full_disk(record, hold):
            hold = Hold(f"the disk is full; {hold.reason}", Remedy.RESUME, hold.evidence)
        # What stopped this plan would stop the next one too.
        self._paused |= hold.remedy is Remedy.RESUME and record.owner[0] == os.getpid()
        if hold.remedy is Remedy.RESUME and not record.finished:
            self.context.store.attempts.add(record.unit_key, -1)  # It was not the plan's failure.
        elif record.tool_errors and hold.remedy in (Remedy.RETRY, Remedy.ACCEPT):
            reason = f"{hold.reason}, after a tool failed: {listing(record.tool_errors, 2)}"
            hold = Hold(reason, hold.remedy, hold.evidence)
        elif record.refused and hold.remedy in (Remedy.RETRY, Remedy.ACCEPT):
            reason = f"{hold.reason}, after the agent was refused {listing(record.refused, 2)}"
            hold = Hold(reason, hold.remedy, hold.evidence)
        record.state, record.landing = State.HELD, None
        record.reason, record.evidence = redacted(hold.reason), redacted(hold.evidence)
        record.remedy = hold.remedy
        self.context.store.save(record)
        kind = "waiting" if hold.remedy is Remedy.ANSWER else "plan_held"
        self.events.emit(kind, record.unit_id, hold.reason, ref=record.ref)

    def _is_for_a_full_disk(self, record: WorkRecord, hold: Hold) -> bool:
        words = os.strerror(errno.ENOSPC)
        # A test may print those words too, so the disk is asked.
        folders = (self.context.repo.common_dir, Path(record.worktree or self.context.repo.path))
        return words in hold.reason + hold.evidence and any(
            shutil.disk_usage(folder).free < _NEARLY_FULL for folder in folders if folder.is_dir()
        )

    def trailers(self, project: Project, unit: Unit) -> Trailers:
        return TicketResolver.of(self.context, self.host).of_unit(project, unit)

    def turn_to_land(self) -> AbstractContextManager[None]:
        """Runs in one repository take turns to check and land, so they share one slot."""
        return self.context.store.locked("landing", self.stop)

    @contextmanager
    def in_charge(self, command: str) -> Iterator[None]:
        """Hold the run lock, and turn Ctrl-C into a request to stop."""
        context = self.context
        with ExitStack() as stack:
            stack.enter_context(owning_root(context, command, self.id))
            if not context.config.use_worktrees:
                stack.enter_context(owning_checkout(context, command))
            os.environ[RUN_MARK] = self.id
            stack.callback(os.environ.pop, RUN_MARK)
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
                    before = signal.signal(number, lambda *_: self.stop.set())
                    stack.callback(signal.signal, number, before)
            yield
