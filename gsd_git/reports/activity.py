"""What each plan of a run is doing now, from the run's events and what the plans have on disk."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gsd_git.agents.runtime import Runtime
from gsd_git.git.repo import BRANCHES
from gsd_git.model import Event
from gsd_git.project.context import Context
from gsd_git.store import logs

_STATES = {
    "plan_started": "preparing",
    "setup_started": "setting up",
    "agent_started": "running",
    "agent_ended": "collecting",
    "plan_finished": "finished",
    "plan_prepared": "prepared",
    "plan_held": "held",
    "waiting": "waiting",
    "plan_landed": "landed",
}
_ACTIVE = ("preparing", "setting up", "running", "collecting", "checking", "prepared")
_CHECK = "check"


@dataclass
class Activity:
    id: str
    state: str = "queued"
    seconds: float | None = None
    # Since it last printed or changed anything.
    idle: float | None = None
    commits: int | None = None
    cost_usd: float | None = None
    last: str = ""

    started: float = 0
    last_change: float = 0
    branch: str | None = None
    log: Path | None = None
    # Where in the log this attempt's agent began, and how much of the log has been seen.
    log_start: int = 0
    log_size: int = 0
    runtime: Runtime | None = None
    looked: float = 0

    @property
    def is_active(self) -> bool:
        return self.state in _ACTIVE


class Activities:
    def __init__(self, contexts: Sequence[Context], runtimes: Mapping[str, Runtime]) -> None:
        """With several contexts, plans go by their full names."""
        self._contexts = {context.place: context for context in contexts}
        self._has_ended = True
        self._runtimes = runtimes
        self._known: dict[str, Activity] = {}
        self._wave: list[str] = []

    def of(self, id: str) -> Activity:
        return self._known.setdefault(id, Activity(id))

    @property
    def wave(self) -> list[Activity]:
        """The plans of the latest wave, then the check if it is running."""
        return [self._known[id] for id in (*self._wave, _CHECK) if id in self._known]

    def update(self, event: Event, when: float) -> None:
        data = event.data
        if event.kind == "wave_started" and isinstance(plans := data["plans"], list):
            self._known |= {plan: Activity(plan) for plan in plans}
            # Each member of a workspace announces its own part of the wave.
            self._wave = [*(() if self._has_ended else self._wave), *plans]
            self._has_ended = False
        elif event.kind == "wave_ended":
            self._has_ended = True
        elif event.kind == "check_started":
            log = Path(str(data["log"]))
            self._known[_CHECK] = Activity(_CHECK, "checking", started=when, log=log)
        elif event.kind == "check_ended":
            self._known.pop(_CHECK, None)
        elif event.kind == "run_started":
            self._known.pop(_CHECK, None)
            self._wave = []
        elif event.kind in _STATES and event.plan:
            self._advance(self.of(event.plan), event, when)

    def _advance(self, row: Activity, event: Event, when: float) -> None:
        data = event.data
        if row.is_active:
            row.seconds, row.idle = when - row.started, None
        # The log is read again, since it may have run ahead of the events.
        row.looked = row.log_size = 0
        row.state = _STATES[event.kind]
        if event.kind == "plan_started":
            row.started = when
            row.log = Path(str(data["log"]))
            row.branch = str(data["branch"])
        elif event.kind == "agent_started":
            row.runtime = self._runtimes.get(str(data["runtime"]))
            row.log_start = int(str(data.get("log_start", 0)))
        elif isinstance(cost := data.get("cost_usd"), int | float):
            row.cost_usd = cost
        elif event.kind in ("plan_held", "waiting"):
            row.last, row.log = event.message, None

    def look(self, row: Activity, now: float) -> None:
        """Bring it up to date. Git and the log are asked at most once a second."""
        if not row.looked or (row.is_active and now - row.looked >= 1):
            row.looked = now
            if row.branch and row.state != "landed":
                context = self._context_of(row)
                target, branch = BRANCHES + context.target, BRANCHES + row.branch
                commits = context.repo.count_commits(target, branch)
                if row.commits not in (None, commits):
                    row.last_change = now
                # Once the target has moved, none is ahead of it.
                row.commits = commits if row.is_active else commits or row.commits or 0
            with suppress(FileNotFoundError):
                self._read_log(row)
        if row.is_active and row.started:
            row.seconds = now - row.started
            row.idle = max(0, now - max(row.started, row.last_change))

    def _context_of(self, row: Activity) -> Context:
        return self._contexts.get(row.id.partition(":")[0]) or next(iter(self._contexts.values()))

    def _read_log(self, row: Activity) -> None:
        if not row.log or (status := row.log.stat()).st_size == row.log_size:
            return
        row.log_size = status.st_size
        row.last_change = max(row.last_change, status.st_mtime)
        lines = reversed(logs.tail(row.log, row.log_start, 1 << 16))
        shown = map(row.runtime.describe if row.runtime else logs.untimed, lines)
        row.last = next((line for line in shown if line and line.strip()), row.last)
        if row.runtime and row.state == "running":
            output = logs.tail(row.log, row.log_start, logs.REPORTED)
            row.cost_usd = row.runtime.report(output).cost_usd
