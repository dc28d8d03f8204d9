"""One orchestrator at work: its lock, its stop signal, and the events that it sends out."""

import errno
import math
import os
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from gsd_git.agents.runtime import Report
from gsd_git.errors import GsdError
from gsd_git.git.run import current_run
from gsd_git.git.scanning import Scanner
from gsd_git.guards.commit_messages import Trailers
from gsd_git.host import Host
from gsd_git.model import Event, Project, Unit
from gsd_git.project.children import sub_repos
from gsd_git.project.context import Context
from gsd_git.project.events import Events, Listener
from gsd_git.project.locks import owning_checkout, owning_root
from gsd_git.project.mcp.servers import ServerFile
from gsd_git.project.secrets import load_secrets, load_with_siblings
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.redaction import Secrets, redacted
from gsd_git.run.account import Account
from gsd_git.run.discarded import clear_ref, discarded_refs
from gsd_git.store import logs, privacy
from gsd_git.store.holds import Hold, HoldKind, Reason
from gsd_git.store.records import WorkRecord
from gsd_git.wording import listing

_NEARLY_FULL = 256 << 20


class Run:
    def __init__(
        self,
        context: Context,
        host: Host,
        listener: Listener,
        stop: threading.Event,
        account: Account | None = None,
        id: str | None = None,
    ) -> None:
        """Whoever owns the process sets `stop`, on Ctrl-C or for any other reason.

        The runs of one command in several members share an `id`, which marks all that they start.
        """
        self.context = context
        self.host = host
        # A command that moves between branches has several runs, and one account.
        self.account = account or Account()

        def listen(event: Event) -> None:
            self.account.add(event)
            listener(event)

        self.events = Events(context.store.journal, host, listen, id)
        self.id = self.events.run_id
        self.stop = stop
        # Paths in stashes that vanished. An agent that popped one may have committed its changes.
        self.stashed_paths: set[str] = set()
        self.state = context.store.run_state
        # Read once, so that no agent can change it for the next.
        self.mcp = ServerFile(context.mcp_file)
        load_with_siblings(context)
        self._paused = False
        # Those of agents whose provider failed, since the run last went on.
        self.outages: list[Report] = []
        self.is_on_fallback = False
        # Dollars, as far as the agents report them. Only the loop sets a budget.
        self.spent = 0.0
        self.budget = math.inf
        self._spending = threading.Lock()

    @property
    def secrets(self) -> Secrets:
        return load_secrets(self.context)

    @property
    def is_paused(self) -> bool:
        return self._paused or self.state.is_asked_to_pause(self.id)

    @property
    def may_go_on(self) -> bool:
        """Whether more work may start."""
        return not self.stop.is_set() and not self.is_paused and self.spent < self.budget

    def pause(self) -> None:
        self._paused = True

    def go_on(self) -> None:
        """After a pause of its own. One that a person asked for stays."""
        self._paused, self.outages = False, []

    def spend(self, dollars: float | None) -> None:
        with self._spending:
            self.spent += dollars or 0

    def hold(self, record: WorkRecord, hold: Hold) -> None:
        hold = self._with_cause(record, hold)
        if hold.kind is HoldKind.RESUME:
            # What stopped this unit would stop the next one too.
            if record.attempt.owner[0] == os.getpid():
                self.pause()
            if not record.attempt.finished:
                self.context.store.attempts.add(record.unit_key, -1)  # It was not its failure.
        if hold.kind in (HoldKind.REVIEW, HoldKind.PROPOSAL):
            self.context.store.attempts.forget(record.unit_key)  # It has succeeded.
        # Whatever it is held for, since `.env` may have changed by the time that it is judged.
        with suppress(GsdError, OSError):
            if saved := self.context.repo.resolve(record.ref):
                scanner = Scanner(self.context.repo, self.secrets, self.context.tip())
                record.add_secret_places(scanner.places(saved))
        reasons = [
            Reason(redacted(each.text), each.kind, redacted(each.evidence)) for each in hold.reasons
        ]
        # `status` shows these, and does not take the time to look for secrets.
        record.notes[:] = map(redacted, record.notes)
        record.put_on_hold(Hold(*reasons))
        kind = "waiting" if record.is_waiting else "plan_held"
        log_end = logs.size(self.context.store.log(record))
        self.events.emit(kind, record.unit_id, hold.text, ref=record.ref, log_end=log_end)

    def _with_cause(self, record: WorkRecord, hold: Hold) -> Hold:
        """Adds what may lie behind it."""
        if self._is_for_a_full_disk(record, hold):
            return Hold.because(f"the disk is full; {hold.text}", HoldKind.RESUME, hold.evidence)
        if hold.kind not in (HoldKind.RETRY, HoldKind.ACCEPT):
            return hold
        if record.attempt.tool_errors:
            cause = f"a tool failed: {listing(record.attempt.tool_errors, 2)}"
        elif record.attempt.refused:
            cause = f"the agent was refused {listing(record.attempt.refused, 2)}"
        else:
            return hold
        *earlier, last = hold.reasons
        return Hold(*earlier, last._replace(text=f"{last.text}, after {cause}"))

    def _is_for_a_full_disk(self, record: WorkRecord, hold: Hold) -> bool:
        if os.strerror(errno.ENOSPC) not in hold.text + hold.evidence:
            return False
        # A test may print those words too, so the disk is asked.
        repo = self.context.repo
        folders = (repo.common_dir, Path(record.worktree.path or repo.path))
        return any(
            shutil.disk_usage(folder).free < _NEARLY_FULL for folder in folders if folder.is_dir()
        )

    def trailers(self, project: Project, unit: Unit, record: WorkRecord) -> Trailers:
        return TicketResolver.of(self.context, self.host).of_unit(project, unit, record.key)

    @contextmanager
    def in_charge(self, command: str) -> Iterator[None]:
        """Hold the run lock, and mark every process that is started meanwhile."""
        context = self.context
        with ExitStack() as stack:
            stack.enter_context(owning_root(context, command, self.id))
            if not context.config.use_worktrees:
                stack.enter_context(owning_checkout(context, command))
            stack.callback(current_run.reset, current_run.set(self.id))
            stack.enter_context(self._leaving_no_secrets())
            yield

    @contextmanager
    def _leaving_no_secrets(self) -> Iterator[None]:
        """Sees to what this run leaves, and to what a killed one or an older release left."""
        context, began = self.context, time.time()
        is_overdue = privacy.close_folders(context.store) or bool(self.state.open_run)
        settled: dict[str, str] = {}
        with suppress(GsdError):  # One damaged branch must not stop every command.
            settled = {} if is_overdue else discarded_refs(context)
        try:
            yield
        finally:
            try:
                privacy.mask_logs(context.store, since=0 if is_overdue else began - 1)
                for ref, _ in sorted(discarded_refs(context).items() - settled.items()):
                    if note := clear_ref(context, ref):
                        self.events.warn(note)
                for child in sub_repos(context):
                    for ref in discarded_refs(child):
                        if note := clear_ref(child, ref):
                            self.events.warn(note)
            except (GsdError, OSError) as error:
                self.events.warn(f"could not look for secrets in what is left: {error}")
