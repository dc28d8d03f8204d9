"""Runs and their units, read back from the journal."""

from dataclasses import dataclass, field
from datetime import datetime

from gsd_git.model import Event
from gsd_git.store import journal
from gsd_git.store.store import Store

_OUTCOMES = {
    "plan_landed": "landed",
    "plan_held": "held",
    "plan_prepared": "prepared",
    "plan_undone": "undone",
    "waiting": "waiting",
}


@dataclass
class UnitHistory:
    id: str
    # Seconds from the start of its run.
    after: float
    attempt: int | None = None
    seconds: float | None = None
    outcome: str = "unfinished"
    reason: str | None = None
    cost_usd: float | None = None
    tokens: int | None = None
    # How long its log was when it was held.
    log_end: int | None = None


@dataclass
class RunHistory:
    id: str
    command: str
    target: str
    root: str
    started: str
    seconds: float = 0
    # Or done, interrupted, paused or running.
    outcome: str = "killed"
    cost_usd: float | None = None
    units: list[UnitHistory] = field(default_factory=list)
    # Its warnings, its waits for a provider, and why it stopped.
    notes: list[str] = field(default_factory=list)


def read_history(store: Store, most: int = -1) -> list[RunHistory]:
    """The last so many runs, or else all, oldest first."""
    live = {holder.run for holder in store.holders()}
    readers: dict[str, _RunReader] = {}
    for id, time, event in journal.read(store.journal, most):
        if event.kind == "run_started":
            readers[id] = _RunReader(id, time, event, is_live=id in live)
        if id in readers:
            readers[id].add(time, event)
    return [reader.run for reader in readers.values()]


class _RunReader:
    def __init__(self, id: str, time: float, start: Event, *, is_live: bool) -> None:
        when = datetime.fromtimestamp(time).astimezone().isoformat(timespec="seconds")
        self.run = RunHistory(
            id, start.message, str(start.data["target"]), str(start.data["root"]), when
        )
        self.run.outcome = "running" if is_live else "killed"
        self._began = time
        # Each unit's latest attempt, and when that began.
        self._units: dict[str, tuple[UnitHistory, float]] = {}

    def add(self, time: float, event: Event) -> None:
        run = self.run
        run.seconds = round(time - self._began, 1)
        if event.kind == "run_ended":
            endings = [word for word in ("interrupted", "paused") if event.data[word]]
            run.outcome = endings[0] if endings else "done"
        if event.plan is None and event.kind in ("warning", "provider_wait", "waiting"):
            run.notes.append(event.message)
        # A plan that only waits for a person was no part of this run.
        if event.plan is None or (event.kind == "waiting" and event.plan not in self._units):
            return
        if event.kind == "plan_started" or event.plan not in self._units:
            run.units.append(UnitHistory(event.plan, run.seconds))
            self._units[event.plan] = (run.units[-1], time)
        self._add_to_unit(*self._units[event.plan], time, event)

    def _add_to_unit(self, unit: UnitHistory, began: float, time: float, event: Event) -> None:
        run = self.run
        if isinstance(attempt := event.data.get("attempt"), int):
            unit.attempt = attempt
        if event.kind == "agent_ended":
            unit.seconds = round(time - began, 1)
        if isinstance(tokens := event.data.get("tokens"), int):
            unit.tokens = tokens
        if isinstance(cost := event.data.get("cost_usd"), int | float):
            unit.cost_usd = cost
            run.cost_usd = (run.cost_usd or 0) + cost
        if isinstance(log_end := event.data.get("log_end"), int):
            unit.log_end = log_end
        if event.kind in _OUTCOMES:
            unit.outcome = _OUTCOMES[event.kind]
            unit.reason = event.message or None
