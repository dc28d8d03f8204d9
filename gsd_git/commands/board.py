"""The live table: each plan's state, time, commits and last output."""

import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from gsd_git.agents.runtime import Runtime
from gsd_git.commands.output import COLOURS
from gsd_git.git.repo import BRANCHES, Repo
from gsd_git.model import Event
from gsd_git.waves import logs
from gsd_git.wording import counted, one_line, printable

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
_ACTIVE = ("preparing", "setting up", "running", "collecting", "checking")
_CHECK = "check"


@dataclass
class _Row:
    state: str = "queued"
    started: float = 0
    seconds: float = 0
    branch: str | None = None
    commits: int | None = None
    log: Path | None = None
    runtime: Runtime | None = None
    last: str = ""
    looked: float = 0


class Board:
    def __init__(
        self,
        repo: Repo,
        target: str,
        runtimes: Mapping[str, Runtime],
        narrate: Callable[[Event], str | None],
    ) -> None:
        self._repo = repo
        self._target = target
        self._runtimes = runtimes
        self._narrate = narrate
        self._rows: dict[str, _Row] = {}
        self._live = Live(
            console=Console(stderr=True),
            get_renderable=self._table,
            refresh_per_second=4,
            transient=True,
            redirect_stdout=False,
        )

    def __enter__(self) -> Self:
        self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):
            self._live.stop()

    def update(self, event: Event) -> None:
        data, now = event.data, time.monotonic()
        if line := self._narrate(event):
            style = "yellow" if event.kind == "warning" else ""
            with suppress(OSError):
                self._live.console.print(Text(printable(line), style), soft_wrap=True)
        if event.kind == "wave_started" and isinstance(plans := data["plans"], list):
            self._rows = {plan: _Row() for plan in plans}
        elif event.kind == "check_started":
            self._rows[_CHECK] = _Row("checking", now, log=Path(str(data["log"])))
        elif event.kind == "check_ended":
            self._rows.pop(_CHECK, None)
        elif event.kind in _STATES and (row := self._rows.get(event.plan or "")):
            if event.kind == "plan_started":
                row.started, row.log, row.branch = now, Path(str(data["log"])), str(data["branch"])
            elif event.kind == "agent_started":
                row.runtime = self._runtimes.get(str(data["runtime"]))
            elif event.kind == "agent_ended":
                self._look(row, now)
            row.state = _STATES[event.kind]
            row.last = event.message if event.kind == "plan_held" else row.last

    def _look(self, row: _Row, now: float) -> None:
        row.looked = now
        if row.branch:
            row.commits = self._repo.count_commits(BRANCHES + self._target, BRANCHES + row.branch)
        with suppress(FileNotFoundError):
            lines = reversed(logs.tail(row.log, most=1 << 16)) if row.log else iter(())
            shown = map(row.runtime.describe, lines) if row.runtime else lines
            row.last = next((line for line in shown if line and line.strip()), row.last)

    def _table(self) -> Table:
        table = Table.grid(padding=(0, 2), expand=True)
        for width in (None, 10, 5, 10):
            table.add_column(no_wrap=True, min_width=width)
        table.add_column(no_wrap=True, overflow="ellipsis", ratio=1)
        now = time.monotonic()
        for name, row in list(self._rows.items()):
            if row.state in _ACTIVE:
                row.seconds = now - row.started
                if now - row.looked >= 1:
                    self._look(row, now)
            minutes, seconds = divmod(int(row.seconds), 60)
            table.add_row(
                Text(one_line(name, 30)),
                Text(row.state, COLOURS.get(row.state, "")),
                f"{minutes}:{seconds:02}" if row.started else "",
                "" if row.commits is None else counted(row.commits, "commit"),
                Text(one_line(row.last.rpartition("\r")[2]), "dim"),
            )
        return table
