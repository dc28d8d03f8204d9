"""The live table: each plan's state, time, commits, cost and last output."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from gsd_git.commands.output import COLOURS
from gsd_git.model import Event
from gsd_git.waves.activity import Activities, Activity
from gsd_git.wording import clock, dollars, one_line, printable


def table_of(rows: Iterable[Activity]) -> Table:
    table = Table(box=None, pad_edge=False, expand=True, header_style="dim")
    table.add_column("PLAN", no_wrap=True)
    table.add_column("STATE", no_wrap=True, min_width=10)
    for name in ("TIME", "IDLE", "COMMITS", "COST"):
        table.add_column(name, no_wrap=True, justify="right")
    table.add_column("ACTIVITY", no_wrap=True, ratio=1)
    for row in rows:
        table.add_row(
            Text(one_line(row.id, 24)),
            Text(row.state, COLOURS.get(row.state, "")),
            clock(row.seconds),
            clock(row.idle),
            "" if row.commits is None else str(row.commits),
            dollars(row.cost_usd),
            Text(one_line(row.last.rstrip().rpartition("\r")[2]), "dim"),
        )
    table.show_header = bool(table.rows)
    return table


class Board:
    """For the terminal that the run itself is on."""

    def __init__(self, activities: Activities, narrate: Callable[[Event], str | None]) -> None:
        self._activities = activities
        self._narrate = narrate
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
        if line := self._narrate(event):
            style = "yellow" if event.kind == "warning" else ""
            with suppress(OSError):
                self._live.console.print(Text(printable(line), style), soft_wrap=True)
        self._activities.update(event, time.time())

    def _table(self) -> Table:
        rows = self._activities.wave
        for row in rows:
            self._activities.look(row, time.time())
        return table_of(rows)
