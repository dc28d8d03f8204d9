"""Reading a ticket from a field or a name."""

import re

from gsd_git.config import Config
from gsd_git.patterns import regex
from gsd_git.wording import one_line

TICKET_LINE = regex(r"(?i)[\s*-]*Ticket(?:\*\*:|:\*\*|:) ?(?P<value>.*)")


def ticket_in(value: str | None) -> str | None:
    """`PAY-12` for `[PAY-12](https://…)` too. A placeholder is no ticket."""
    link = re.match(r"\s*\[([^\]]+)\]\(", value or "")
    ticket = one_line(link[1] if link else value or "").strip("`* ")
    return None if ticket.lower() in ("", "-", "—", "none", "n/a", "tbd") else ticket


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
