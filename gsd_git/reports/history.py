"""Runs and their units, read back from the journal."""

from dataclasses import dataclass, field
from datetime import datetime

from gsd_git.store import journal
from gsd_git.store.store import Store

_OUTCOMES = {f"plan_{word}": word for word in ("landed", "held", "prepared", "undone")} | {
    "waiting": "waiting"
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


def read_history(store: Store, most: int = -1) -> list[RunHistory]:
    """The last so many runs, or else all, oldest first."""
    live = {holder.run for holder in store.holders()}
    runs: dict[str, RunHistory] = {}
    began: dict[tuple[str, str | None], float] = {}
    units: dict[tuple[str, str], UnitHistory] = {}
    for id, time, event in journal.read(store.journal, most):
        data = event.data
        if event.kind == "run_started":
            when = datetime.fromtimestamp(time).astimezone().isoformat(timespec="seconds")
            runs[id] = RunHistory(id, event.message, str(data["target"]), str(data["root"]), when)
            runs[id].outcome = "running" if id in live else "killed"
            began[id, None] = time
        if (run := runs.get(id)) is None:
            continue
        run.seconds = round(time - began[id, None], 1)
        if event.kind == "run_ended":
            run.outcome = next((word for word in ("interrupted", "paused") if data[word]), "done")
        if event.plan is None or (event.kind == "waiting" and (id, event.plan) not in units):
            continue
        if event.kind == "plan_started" or (id, event.plan) not in units:
            run.units.append(UnitHistory(event.plan, run.seconds))
            units[id, event.plan], began[id, event.plan] = run.units[-1], time
        unit = units[id, event.plan]
        if isinstance(attempt := data.get("attempt"), int):
            unit.attempt = attempt
        if event.kind == "agent_ended":
            unit.seconds = round(time - began[id, event.plan], 1)
        if isinstance(tokens := data.get("tokens"), int):
            unit.tokens = tokens
        if isinstance(cost := data.get("cost_usd"), int | float):
            unit.cost_usd, run.cost_usd = cost, (run.cost_usd or 0) + cost
        if event.kind in _OUTCOMES:
            unit.outcome, unit.reason = _OUTCOMES[event.kind], event.message or None
    return list(runs.values())
