"""Asking the person, on a terminal, what to do with work that waits for review."""

import shutil

from gsd_git.agents.roles.roadmapper import ROADMAPPER
from gsd_git.cli import menu, output
from gsd_git.cli.render.change import page_change
from gsd_git.cli.render.roadmap import roadmap_lines
from gsd_git.host import Host
from gsd_git.model import Unit
from gsd_git.project.context import Context
from gsd_git.reports.change import change_of
from gsd_git.workflow.steps import Kind, Step

_CHOICES = "\n  1. Land it   2. Ask for changes   3. Read all of it   q. Leave it waiting"
# The choices, the prompt and the blank lines.
_LINES_TO_ASK = 4


def ask_about(context: Context, host: Host, unit: Unit) -> Step | None:
    """The step that they choose, or None if they leave it waiting."""
    with change_of(context, host, unit) as change:
        if unit.role == ROADMAPPER.name:
            width, height = shutil.get_terminal_size()
            output.tell("")
            output.tell_all(roadmap_lines(context, change.files, width - 1, height - _LINES_TO_ASK))
        else:
            page_change(change)
        while True:
            output.tell(_CHOICES)
            # There is no default, since Enter may have been pressed while the agent ran.
            key = menu.read_line("Choose")
            if key in (None, "q", "Q"):
                return None
            if key == "1":
                return Step("you have reviewed it", kind=Kind.LAND, units=[unit])
            if key not in ("2", "3"):
                output.tell("Type one of the numbers, or q.")
            elif key == "3":
                page_change(change)
            elif message := ask_for_changes():
                values = {"message": message}
                return Step("you asked for changes", kind=Kind.RETRY, units=[unit], values=values)


def ask_for_changes() -> str:
    output.tell("What should change? End with an empty line.")
    lines = []
    while line := menu.read_line("", "> "):
        lines.append(line)
    return "\n".join(lines)
