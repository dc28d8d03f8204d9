"""The project, plan and ticket that a commit carries."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from gsd_git.config import Config
from gsd_git.wording import one_line

PROJECT, PLAN, TICKET = "GSD-Project", "GSD-Plan", "Ticket"


@dataclass(frozen=True)
class Thread:
    project: str | None = None
    plan: str | None = None
    ticket: str | None = None

    @property
    def trailers(self) -> list[str]:
        pairs = ((PROJECT, self.project), (PLAN, self.plan), (TICKET, self.ticket))
        return [f"{key}: {one_line(value)}" for key, value in pairs if value]


def ticket_in_name(name: str | None, config: Config) -> str | None:
    """The ticket in a branch's or workstream's name. Nothing that only looks like one counts."""
    if not name:
        return None
    if config.ticket_pattern and (match := re.search(config.ticket_pattern, name)) and match[0]:
        return match[0]
    if code := config.project_code:
        # A padded number, as in PAY-01, is a phase.
        match = re.search(rf"(?i)(?<![^\W_]){re.escape(code)}-([1-9]\d*)(?![^\W_]|\.\d)", name)
        return f"{code}-{match[1]}" if match else None
    return None


def message(subject: str, body: str, threads: Iterable[Thread]) -> str:
    lines = dict.fromkeys(line for thread in threads for line in thread.trailers)
    trailers = sorted(lines, key=lambda line: (PROJECT, PLAN, TICKET).index(line.split(":")[0]))
    return "\n\n".join(filter(None, (one_line(subject), body, "\n".join(trailers)))) + "\n"
