"""A mark of what a plan asks for, by which a rewrite is told from bookkeeping."""

import re

from gsd_git.config import Config
from gsd_git.model import Plan
from gsd_git.planning.files import Files
from gsd_git.planning.layout import Layout
from gsd_git.planning.markdown.document import Document
from gsd_git.planning.markdown.frontmatter import Frontmatter
from gsd_git.planning.tickets import TICKET_LINE
from gsd_git.storage import digest


def plan_digest(layout: Layout, files: Files, plan: Plan, config: Config) -> str:
    """Ticks, tickets, line endings and whitespace do not change it."""
    document = Document(layout.brief(files, plan).text)
    ticket = Frontmatter(document, plan.path).lines_of(config.ticket_field)
    lines = [
        re.sub(r"^([-*+]|\d+\.)\[[xX]\]", r"\1[]", "".join(line.split()))
        for number, line in enumerate(document.lines)
        if number not in ticket and not _is_ticket(line) and line.strip() != "---"
    ]
    return digest("".join(lines))


def _is_ticket(line: str) -> bool:
    """A sentence that begins with "Ticket:" may be part of the task."""
    match = TICKET_LINE.match(line)
    return bool(match and len(match["value"].split()) <= 1)
