"""The live table: each plan's state, time, commits, cost and last output."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from operator import itemgetter
from typing import Self

from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from gsd_git.cli.output import COLOURS
from gsd_git.model import Event
from gsd_git.reports.activity import Activities, Activity
from gsd_git.store.run_state import ProviderWait
from gsd_git.wording import clock, dollars, one_line, printable

# By the width below which each is left out.
_COLUMNS = {"PLAN": 0, "STATE": 0, "TIME": 0, "IDLE": 50, "COMMITS": 70, "COST": 60, "ACTIVITY": 0}


def table_of(rows: Sequence[Activity], width: int, height: int) -> Group:
    """If they do not all fit, those at work come first, and the rest are counted."""
    rest: list[Activity] = []
    if len(rows) >= height:
        ranked = sorted(rows, key=lambda row: (not row.is_active, row.state != "held"))
        room = max(1, height - 2)
        rows, rest = ranked[:room], ranked[room:]
    names = [name for name, least in _COLUMNS.items() if width >= least]
    if all(row.cost_usd is None for row in rows):
        names = [name for name in names if name != "COST"]
    table = Table(box=None, pad_edge=False, expand=True, header_style="dim", show_header=bool(rows))
    for name in names:
        table.add_column(
            name,
            no_wrap=True,
            justify="left" if name in ("PLAN", "STATE", "ACTIVITY") else "right",
            min_width=10 if name == "STATE" else None,
            ratio=1 if name == "ACTIVITY" else None,
        )
    for cells in map(_cells, rows):
        table.add_row(*(cells[name] for name in names))
    if not rest:
        return Group(table)
    counts = Counter(row.state for row in rest)
    more = ", ".join(f"{count} {state}" for state, count in counts.items())
    return Group(table, Text(f"and {more}", "dim"))


def _cells(row: Activity) -> dict[str, Text | str]:
    return {
        "PLAN": Text(one_line(row.id, 32)),
        "STATE": Text(row.state, COLOURS.get(row.state, "")),
        "TIME": clock(row.seconds),
        "IDLE": clock(row.idle),
        "COMMITS": "" if row.commits is None else str(row.commits),
        "COST": dollars(row.cost_usd),
        "ACTIVITY": Text(one_line(row.last.rstrip().rpartition("\r")[2]), "dim"),
    }


class Board:
    """For the terminal that the run itself is on."""

    def __init__(self, activities: Activities, narrate: Callable[[Event], str | None]) -> None:
        self._activities = activities
        self._narrate = narrate
        self._wait: ProviderWait | None = None
        self._console = Console(stderr=True)
        self._live = Live(
            console=self._console,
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
        if event.kind == "provider_wait":
            self._wait = ProviderWait(*itemgetter(*ProviderWait._fields)(event.data))
        elif line := self._narrate(event):
            style = "yellow" if event.kind == "warning" else ""
            with suppress(OSError):
                self._console.print(Text(printable(line), style), soft_wrap=True)
        self._activities.update(event, time.time())

    def _table(self) -> Group:
        rows = self._activities.wave
        for row in rows:
            self._activities.look(row, time.time())
        width, height = self._console.width, self._console.height - 1
        if not self._wait or self._wait.until < time.time():
            return table_of(rows, width, height)
        countdown = Text(one_line(str(self._wait), width), "yellow")
        return Group(table_of(rows, width, height - 1), countdown)
