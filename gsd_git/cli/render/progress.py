"""Showing a run as it goes: a live row per plan on a terminal, and plain lines elsewhere."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from gsd_git import timing
from gsd_git.cli import output
from gsd_git.host import Host
from gsd_git.model import Event
from gsd_git.project.context import Context
from gsd_git.wording import listing, one_line


def narrate(event: Event) -> str | None:
    """The line for an event that is about the whole run."""
    data = event.data
    match event.kind:
        case "warning":
            return f"warning: {event.message}"
        case "request_applied" | "switched" | "provider_wait":
            return event.message
        case "answer_wait":
            return event.message
        case "answered":
            return f"{event.plan} is answered: {one_line(event.message)}"
        case "step_started":
            return f"> {event.message}"
        case "wave_started" if data["wave"] is not None:
            plans = data["plans"]
            assert isinstance(plans, list)
            return f"Phase {data['phase']}, wave {data['wave']}: {listing(plans, 20)}"
        case "check_ended":
            return f"Check: {event.message} {_verdict(event)}"
        case "target_moved" if data["old"] != data["new"]:
            return f"Moved {event.message}: {str(data['old'])[:7]}..{str(data['new'])[:7]}"
    return None


def _verdict(event: Event) -> str:
    if event.data["failure"]:
        return "fails"
    return "passes" if event.data["checked"] else "has no tests"


def plain(event: Event) -> None:
    steps = {
        "setup_started": "setting up",
        "agent_started": "running",
        "agent_ended": "agent ended",
    }
    line = f"{event.plan}: {steps[event.kind]}" if event.kind in steps else narrate(event)
    # A closed pipe or terminal must not stop a landing halfway.
    with suppress(OSError):
        if line:
            output.tell(line)


def in_member(context: Context, event: Event) -> Event:
    """As a command that works in several members shows it."""
    data, message = dict(event.data), event.message
    if isinstance(plans := data.get("plans"), list):
        data["plans"] = [context.full_name(plan) for plan in plans]
    if event.kind == "target_moved":
        message = f"{message} in {context.place}"
    elif event.kind in ("warning", "request_applied") and not data.get("of_all"):
        message = f"{context.place}: {message}"
    return Event(event.kind, event.plan and context.full_name(event.plan), message, data)


@contextmanager
def progress(contexts: Sequence[Context], host: Host) -> Iterator[Callable[[Event], None]]:
    if not sys.stderr.isatty() or os.environ.get("TERM") == "dumb" or timing.is_watched():
        yield plain
        return
    from gsd_git.agents.choice import known_runtimes
    from gsd_git.cli.render.board import Board
    from gsd_git.reports.activity import Activities

    with Board(Activities(contexts, known_runtimes(host)), narrate) as board:
        yield board.update
