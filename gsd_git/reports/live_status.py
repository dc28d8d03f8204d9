"""A run as seen from outside it, again and again. Nothing here writes to the repository."""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from gsd_git.agents.runtime import Runtime
from gsd_git.errors import GsdError
from gsd_git.host import Host
from gsd_git.project.context import Context
from gsd_git.reports.activity import Activities, Activity
from gsd_git.reports.forecast import Conflict, Forecaster
from gsd_git.reports.logs import log_of_record
from gsd_git.reports.project_status import ProjectStatus, read_status
from gsd_git.store import journal
from gsd_git.store.records import State, WorkRecord

# Far enough back to see when work that is done by hand was prepared.
_RUNS = 20


@dataclass
class LiveStatus:
    project_status: ProjectStatus
    rows: list[Activity] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)
    # Other workstreams that are being worked on.
    elsewhere: list[str] = field(default_factory=list)
    # Of the whole run so far, as far as its agents report it.
    cost_usd: float | None = None

    @property
    def is_over(self) -> bool:
        return self.project_status.run != "live" and not self.rows


class Watcher:
    def __init__(self, context: Context, host: Host, runtimes: Mapping[str, Runtime]) -> None:
        self._host = host
        self._context = context
        self._activities = Activities([context], runtimes)
        self._forecaster = Forecaster(context)
        self._run: str | None = None
        self._read_until = 0.0
        self._spent: list[float] = []

    def look(self) -> LiveStatus:
        context = self._context
        project_status = read_status(context.as_discovery(), self._host)
        with suppress(GsdError):  # Without the journal, only times and costs are missing.
            self._catch_up()
        is_live = project_status.run == "live"
        own, others = self._live_records(project_status)
        rows = {row.id: row for row in self._activities.wave if is_live}
        rows |= {id: self._row(record) for id, record in own.items()}
        works, conflicts = self._forecaster.look(own | others)
        for id, row in rows.items():
            row.last_change = max(row.last_change, works[id].last_change if id in works else 0)
            self._activities.look(row, time.time())
        running = (row.cost_usd for row in rows.values() if row.state == "running")
        spent = [*self._spent, *filter(None, running)] if is_live else []
        elsewhere = sorted({record.planning.workstream or "" for record in others.values()} - {""})
        return LiveStatus(
            project_status, list(rows.values()), conflicts, elsewhere, sum(spent) if spent else None
        )

    def _live_records(
        self, project_status: ProjectStatus
    ) -> tuple[dict[str, WorkRecord], dict[str, WorkRecord]]:
        """Those of this planning root, and those of others that will land on the same target."""
        context = self._context
        own, others = {}, {}
        for record in context.store.all_records():
            if record.target != context.target:
                continue
            planning = record.planning
            is_live = record.state in (State.RUNNING, State.PREPARED) and not record.is_abandoned
            if planning.root != context.planning.root:
                if is_live:
                    others[f"{planning.workstream or planning.root}/{record.unit_id}"] = record
            elif is_live or record.unit_id in project_status.orphans:
                own[record.unit_id] = record
        return own, others

    def _catch_up(self) -> None:
        context = self._context
        for run, when, event in journal.read(context.store.journal, _RUNS, after=self._read_until):
            self._read_until = when
            here = (context.target, context.planning.root)
            if event.kind == "run_started" and (event.data["target"], event.data["root"]) == here:
                self._run, self._spent = run, []
            if run == self._run:
                self._activities.update(event, when)
                if isinstance(cost := event.data.get("cost_usd"), int | float):
                    self._spent.append(cost)

    def _row(self, record: WorkRecord) -> Activity:
        row = self._activities.of(record.unit_id)
        if row.branch != record.branch:
            row.state = "finished" if record.attempt.finished else record.state
            row.branch, row.log = record.branch, log_of_record(self._context, record)
        return row
