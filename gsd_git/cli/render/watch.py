"""`status --watch`."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import suppress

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


def follow(context: Context, host: Host, *, as_json: bool) -> None:
    watcher = Watcher(context, host, known_runtimes(host))
    console = Console(highlight=False)
    if not as_json and output.is_terminal() and os.environ.get("TERM") != "dumb":
        _redraw_until_interrupted(watcher, console)
    else:
        _print_changes_until_over(watcher, console, as_json=as_json)


def _redraw_until_interrupted(watcher: Watcher, console: Console) -> None:
    screen = Live(console=console, auto_refresh=False, screen=True)
    with suppress(KeyboardInterrupt), screen:
        for live in _statuses(watcher):
            screen.update(_frame(live, console, console.height), refresh=True)


def _print_changes_until_over(watcher: Watcher, console: Console, *, as_json: bool) -> None:
    shown = None
    for number, live in enumerate(_statuses(watcher)):
        if live.is_over and not shown and number < 2:
            continue  # A run that was started at the same moment has not taken its lock yet.
        rows = [(row.id, row.state, row.commits, row.last) for row in live.rows]
        latest = (rows, live.conflicts, live.is_over, live.project_status.provider_wait)
        if latest == shown:
            continue
        if as_json:
            output.say_json(_as_json(live), on_one_line=True)
        else:
            if shown:
                console.line()
            console.print(_frame(live, console, sys.maxsize))
        shown = latest
        if live.is_over:
            return


def _statuses(watcher: Watcher) -> Iterator[LiveStatus]:
    while True:
        start = time.monotonic()
        yield watcher.look()
        # However large the project is, most of the machine stays the agents'.
        time.sleep(max(0.7, 3 * (time.monotonic() - start)))


def _frame(live: LiveStatus, console: Console, height: int) -> Group:
    above = [Text(one_line(_title(live)), "bold")]
    above += [Text(one_line(f"warning: {line}", 400), "yellow") for line in _warnings(live)]
    below = [Text(one_line(line, 400)) for line in _remarks(live)]
    if not live.rows:
        return Group(*above, *below)
    taken = sum(len(text.wrap(console, console.width)) for text in above + below)
    # What is below gives way before the table does.
    room = max(height - taken, height // 2)
    return Group(*above, table_of(live.rows, console.width, room), *below)


def _title(live: LiveStatus) -> str:
    status = live.project_status
    done, total = status.counts
    start = f"Workstream {status.workstream}, on" if status.workstream else "On"
    target = status.context.target if status.context else None
    cost = "" if live.cost_usd is None else f", {dollars(live.cost_usd)} in this run"
    return f"{start} {target}: {done} of {counted(total, 'plan')} done{cost}"


def _warnings(live: LiveStatus) -> Iterator[str]:
    if orphans := live.project_status.about_orphans:
        yield orphans
    by_paths: dict[str, list[str]] = {}
    for conflict in live.conflicts:
        by_paths.setdefault(listing(conflict.paths, 3), []).extend(conflict.between)
    for paths, names in list(by_paths.items())[:_MOST_WARNINGS]:
        *others, last = dict.fromkeys(names)
        yield f"{', '.join(others)} and {last} will conflict in {paths}"
    if len(by_paths) > _MOST_WARNINGS:
        yield f"and {len(by_paths) - _MOST_WARNINGS} more; --json has them all"


def _remarks(live: LiveStatus) -> Iterator[str]:
    status = live.project_status
    if status.provider_wait:
        yield str(status.provider_wait)
    if live.is_over:
        where = " here" if live.elsewhere else ""
        advice = f" Next: {status.next}" if status.next else ""
        yield f"Nothing is running{where}.{advice}"
    if live.elsewhere:
        yield f"Also at work: {listing(f'--ws {name}' for name in live.elsewhere)}"
    shown = {row.id for row in live.rows}
    for blocked in status.blocked:
        if blocked.plan.id not in shown:
            yield f"{blocked.plan.id} {blocked.status}: {blocked.reason}"
    for problem in status.problems[:3]:
        yield f"problem: {problem}"


def _as_json(live: LiveStatus) -> dict[str, object]:
    wait = live.project_status.provider_wait
    return {
        "run": live.project_status.run,
        "provider_wait": wait._asdict() if wait else None,
        "cost_usd": live.cost_usd,
        "plans": [
            {
                "id": row.id,
                "state": row.state,
                "seconds": row.seconds,
                "idle": row.idle,
                "commits": row.commits,
                "cost_usd": row.cost_usd,
                "last": row.last,
            }
            for row in live.rows
        ],
        "conflicts": [{"between": each.between, "paths": each.paths} for each in live.conflicts],
        "blocked": [
            {"id": each.plan.id, "status": each.status, "reason": each.reason}
            for each in live.project_status.blocked
        ],
    }
