"""`status --watch`."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from gsd_git.agents.choice import known_runtimes
from gsd_git.cli import output
from gsd_git.cli.render.board import table_of
from gsd_git.host import Host
from gsd_git.project.context import Context
from gsd_git.reports.live_status import LiveStatus, Watcher
from gsd_git.wording import counted, dollars, listing, one_line

_MOST_WARNINGS = 4
_FIELDS = ("id", "state", "seconds", "idle", "commits", "cost_usd", "last")


def follow(context: Context, host: Host, *, as_json: bool) -> None:
    """On a terminal it stays until Ctrl-C. Elsewhere it prints changes until the work ends."""
    watcher, console = Watcher(context, known_runtimes(host)), Console(highlight=False)
    if not as_json and output.is_terminal() and os.environ.get("TERM") != "dumb":
        screen = Live(console=console, auto_refresh=False, screen=True)
        with suppress(KeyboardInterrupt), screen:
            for live_status in _statuses(watcher):
                screen.update(_frame(live_status, console, console.height), refresh=True)
        return
    shown = None
    for number, live_status in enumerate(_statuses(watcher)):
        if live_status.is_over and not shown and number < 2:
            continue  # A run that was started at the same moment has not taken its lock yet.
        rows = [(row.id, row.state, row.commits, row.last) for row in live_status.rows]
        if shown != (news := (rows, live_status.conflicts, live_status.is_over)):
            if as_json:
                output.say_json(_as_json(live_status), on_one_line=True)
            else:
                console.line(bool(shown))
                console.print(_frame(live_status, console, sys.maxsize))
        shown = news
        if live_status.is_over:
            return


def _statuses(watcher: Watcher) -> Iterator[LiveStatus]:
    while True:
        start = time.monotonic()
        yield watcher.look()
        # However large the project is, most of the machine stays the agents'.
        time.sleep(max(0.7, 3 * (time.monotonic() - start)))


def _frame(live_status: LiveStatus, console: Console, height: int) -> Group:
    project_status, (done, total) = live_status.project_status, live_status.project_status.counts
    stream = f"Workstream {project_status.workstream}, on" if project_status.workstream else "On"
    target = project_status.context and project_status.context.target
    title = f"{stream} {target}: {done} of {counted(total, 'plan')} done"
    if live_status.cost_usd is not None:
        title += f", {dollars(live_status.cost_usd)} in this run"
    above = [Text(one_line(title), "bold")]
    above += [Text(one_line(f"warning: {line}", 400), "yellow") for line in _warnings(live_status)]
    below = [Text(one_line(line, 400)) for line in _remarks(live_status)]
    taken = sum(len(text.wrap(console, console.width)) for text in above + below)
    # What is below gives way before the table does.
    room = max(height - taken, height // 2)
    return Group(
        *above,
        *([table_of(live_status.rows, console.width, room)] if live_status.rows else []),
        *below,
    )


def _warnings(live_status: LiveStatus) -> Iterator[str]:
    yield from filter(None, [live_status.project_status.about_orphans])
    over: dict[str, dict[str, None]] = {}
    for conflict in live_status.conflicts:
        over.setdefault(listing(conflict.paths, 3), {}).update(dict.fromkeys(conflict.between))
    for paths, (*names, last) in list(over.items())[:_MOST_WARNINGS]:
        yield f"{', '.join(names)} and {last} will conflict in {paths}"
    if len(over) > _MOST_WARNINGS:
        yield f"and {len(over) - _MOST_WARNINGS} more; --json has them all"


def _remarks(live_status: LiveStatus) -> Iterator[str]:
    project_status, shown = live_status.project_status, {row.id for row in live_status.rows}
    if live_status.is_over:
        where = " here" * bool(live_status.elsewhere)
        advice = f" Next: {project_status.next}" if project_status.next else ""
        yield f"Nothing is running{where}.{advice}"
    if live_status.elsewhere:
        yield f"Also at work: {listing(f'--ws {name}' for name in live_status.elsewhere)}"
    yield from (
        f"{s.plan.id} {s.status}: {s.reason}"
        for s in project_status.blocked
        if s.plan.id not in shown
    )
    yield from (f"problem: {problem}" for problem in project_status.problems[:3])


def _as_json(live_status: LiveStatus) -> dict[str, object]:
    blocked = live_status.project_status.blocked
    return {
        "run": live_status.project_status.run,
        "cost_usd": live_status.cost_usd,
        "plans": [{name: getattr(row, name) for name in _FIELDS} for row in live_status.rows],
        "conflicts": list(map(asdict, live_status.conflicts)),
        "blocked": [{"id": s.plan.id, "status": s.status, "reason": s.reason} for s in blocked],
    }
