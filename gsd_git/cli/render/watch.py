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

from gsd_git.cli import output
from gsd_git.cli.render.board import table_of
from gsd_git.host import Host
from gsd_git.project.site import Site
from gsd_git.reports.watching import Sight, Watcher
from gsd_git.wording import counted, dollars, listing, one_line

_MOST_WARNINGS = 4
_FIELDS = ("id", "state", "seconds", "idle", "commits", "cost_usd", "last")


def follow(site: Site, host: Host, *, as_json: bool) -> None:
    """On a terminal it stays until Ctrl-C. Elsewhere it prints changes until the work ends."""
    watcher, console = Watcher(site, host.runtimes), Console(highlight=False)
    if not as_json and output.is_terminal() and os.environ.get("TERM") != "dumb":
        screen = Live(console=console, auto_refresh=False, screen=True)
        with suppress(KeyboardInterrupt), screen:
            for sight in _sights(watcher):
                screen.update(_frame(sight, console, console.height), refresh=True)
        return
    shown = None
    for number, sight in enumerate(_sights(watcher)):
        if sight.is_over and not shown and number < 2:
            continue  # A run that was started at the same moment has not taken its lock yet.
        rows = [(row.id, row.state, row.commits, row.last) for row in sight.rows]
        if shown != (news := (rows, sight.conflicts, sight.is_over)):
            if as_json:
                output.say_json(_as_json(sight), on_one_line=True)
            else:
                console.line(bool(shown))
                console.print(_frame(sight, console, sys.maxsize))
        shown = news
        if sight.is_over:
            return


def _sights(watcher: Watcher) -> Iterator[Sight]:
    while True:
        start = time.monotonic()
        yield watcher.look()
        # However large the project is, most of the machine stays the agents'.
        time.sleep(max(0.7, 3 * (time.monotonic() - start)))


def _frame(sight: Sight, console: Console, height: int) -> Group:
    survey, (done, total) = sight.survey, sight.survey.counts
    stream = f"Workstream {survey.workstream}, on" if survey.workstream else "On"
    title = (
        f"{stream} {survey.site and survey.site.target}: {done} of {counted(total, 'plan')} done"
    )
    if sight.cost_usd is not None:
        title += f", {dollars(sight.cost_usd)} in this run"
    above = [Text(one_line(title), "bold")]
    above += [Text(one_line(f"warning: {line}", 400), "yellow") for line in _warnings(sight)]
    below = [Text(one_line(line, 400)) for line in _remarks(sight)]
    taken = sum(len(text.wrap(console, console.width)) for text in above + below)
    # What is below gives way before the table does.
    room = max(height - taken, height // 2)
    return Group(
        *above, *([table_of(sight.rows, console.width, room)] if sight.rows else []), *below
    )


def _warnings(sight: Sight) -> Iterator[str]:
    yield from filter(None, [sight.survey.about_orphans])
    over: dict[str, dict[str, None]] = {}
    for conflict in sight.conflicts:
        over.setdefault(listing(conflict.paths, 3), {}).update(dict.fromkeys(conflict.between))
    for paths, (*names, last) in list(over.items())[:_MOST_WARNINGS]:
        yield f"{', '.join(names)} and {last} will conflict in {paths}"
    if len(over) > _MOST_WARNINGS:
        yield f"and {len(over) - _MOST_WARNINGS} more; --json has them all"


def _remarks(sight: Sight) -> Iterator[str]:
    survey, shown = sight.survey, {row.id for row in sight.rows}
    if sight.is_over:
        where = " here" * bool(sight.elsewhere)
        yield f"Nothing is running{where}.{f' Next: {survey.next}' if survey.next else ''}"
    if sight.elsewhere:
        yield f"Also at work: {listing(f'--ws {name}' for name in sight.elsewhere)}"
    yield from (
        f"{s.plan.id} {s.status}: {s.reason}" for s in survey.blocked if s.plan.id not in shown
    )
    yield from (f"problem: {problem}" for problem in survey.problems[:3])


def _as_json(sight: Sight) -> dict[str, object]:
    blocked = sight.survey.blocked
    return {
        "run": sight.survey.run,
        "cost_usd": sight.cost_usd,
        "plans": [{name: getattr(row, name) for name in _FIELDS} for row in sight.rows],
        "conflicts": list(map(asdict, sight.conflicts)),
        "blocked": [{"id": s.plan.id, "status": s.status, "reason": s.reason} for s in blocked],
    }
