"""`status --watch`."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from gsd_git.commands import output
from gsd_git.commands.board import table_of
from gsd_git.flow.watching import Sight, Watcher
from gsd_git.host import Host
from gsd_git.waves.site import Site
from gsd_git.wording import counted, dollars, listing, one_line

_FIELDS = ("id", "state", "seconds", "idle", "commits", "cost_usd", "last")


def follow(site: Site, host: Host, *, as_json: bool) -> None:
    """On a terminal it stays until Ctrl-C. Elsewhere it prints changes until the work ends."""
    watcher, console = Watcher(site, host.runtimes), Console(highlight=False)
    if not as_json and output.is_terminal() and os.environ.get("TERM") != "dumb":
        with suppress(KeyboardInterrupt), Live(console=console, auto_refresh=False) as live:
            for sight in _sights(watcher):
                live.update(_frame(sight), refresh=True)
        return
    shown = None
    for sight in _sights(watcher):
        rows = [(row.id, row.state, row.commits, row.last) for row in sight.rows]
        if shown != (news := (rows, sight.conflicts, sight.is_over)):
            if as_json:
                output.say_json(_as_json(sight), on_one_line=True)
            else:
                console.print(_frame(sight), "" if sight.is_over else "\n", end="")
        shown = news
        if sight.is_over:
            return


def _sights(watcher: Watcher) -> Iterator[Sight]:
    while True:
        start = time.monotonic()
        yield watcher.look()
        # However large the project is, most of the machine stays the agents'.
        time.sleep(max(0.7, 3 * (time.monotonic() - start)))


def _frame(sight: Sight) -> Group:
    survey, (done, total) = sight.survey, sight.survey.counts
    stream = f"Workstream {survey.workstream}, on" if survey.workstream else "On"
    title = (
        f"{stream} {survey.site and survey.site.target}: {done} of {counted(total, 'plan')} done"
    )
    if sight.cost_usd is not None:
        title += f", {dollars(sight.cost_usd)} in this run"
    # Warnings go above the table, which may be taller than the screen.
    above = [(title, "bold")] + [
        (f"warning: {' and '.join(c.between)} will conflict in {listing(c.paths, 3)}", "yellow")
        for c in sight.conflicts
    ]
    shown = {row.id for row in sight.rows}
    below = [
        f"{s.plan.id} {s.status}: {s.reason}" for s in survey.blocked if s.plan.id not in shown
    ]
    below += [f"problem: {problem}" for problem in survey.problems[:3]]
    if sight.is_over:
        below += [f"Nothing is running.{f' Next: {survey.next}' if survey.next else ''}"]
    return Group(
        *(Text(one_line(line, 400), style) for line, style in above),
        *([table_of(sight.rows)] if sight.rows else []),
        *(Text(one_line(line, 400)) for line in below),
    )


def _as_json(sight: Sight) -> dict[str, object]:
    return {
        "run": sight.survey.run,
        "cost_usd": sight.cost_usd,
        "plans": [{name: getattr(row, name) for name in _FIELDS} for row in sight.rows],
        "conflicts": list(map(asdict, sight.conflicts)),
    }
