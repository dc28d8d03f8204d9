"""What a role's landed work found, and where it is."""

from gsd_git.agents.registry import Roles
from gsd_git.agents.role import Output
from gsd_git.agents.roles import ROLES
from gsd_git.errors import InputError
from gsd_git.model import Unit
from gsd_git.project.context import Context
from gsd_git.wording import one_line

_MOST_LINES = 12


def read_result(context: Context, unit: Unit) -> tuple[list[str], bool]:
    """Lines for the person, and whether anything that it found blocks."""
    context.files.refresh()
    output = Output(unit, context.files.current(), context.layout, context.config)
    try:
        lines = Roles(ROLES).of(unit).found(output)
    except InputError as error:
        lines = [error.message]
    items = output.open_items
    # What blocks comes just after the verdict, so that it is never among the lines left out.
    lines[1:1] = [f"blocking {item.kind}: {item.text}" for item in items if item.is_blocking]
    lines += [f"{item.kind}: {item.text}" for item in items if not item.is_blocking]
    lines = [one_line(line, 300) for line in dict.fromkeys(lines) if line]
    if rest := lines[_MOST_LINES:]:
        lines[_MOST_LINES:] = [f"and {len(rest)} more"]
    return lines, any(item.is_blocking for item in items)
