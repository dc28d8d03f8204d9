"""A person's own changes to a phase: adding, removing and approving it, and setting its ticket."""

import re
from datetime import datetime
from typing import TYPE_CHECKING

from gsd_git.errors import GsdError, InputError
from gsd_git.guards import commit_messages
from gsd_git.guards.commit_messages import Trailers
from gsd_git.model import Phase
from gsd_git.planning.files import Files
from gsd_git.planning.layout import Patch
from gsd_git.project.context import Context
from gsd_git.project.edits import edit_planning
from gsd_git.project.loading import load_project
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.wording import listing, one_line

if TYPE_CHECKING:
    from gsd_git.host import Host

# It has to stay plain text in Markdown, in YAML and in a trailer.
_TICKET = re.compile(r"[\w#][\w#./:?=&%+@~-]{0,199}")


def add_phase(
    context: Context, host: "Host", name: str, goal: str | None, after: str | None
) -> tuple[Phase, list[str]]:
    """The new phase, and notes."""
    if not name.strip() or len(name) > 200 or len(goal or "") > 400:
        raise InputError("a phase needs a name of up to 200 characters, and a goal may have 400")
    new_id = ""

    def change(files: Files) -> tuple[Patch, str]:
        nonlocal new_id
        previous = None if after is None else _phase_in(context, files, after)
        new_id, patch = context.layout.add_phase(files, context.config, name, goal, previous)
        resolver = TicketResolver.of(context, host)
        return patch, resolver.message(f"phase-{new_id}", "add the phase", one_line(name, 100))

    notes = edit_planning(context, "phase", change).notes
    return context.layout.find_phase(load_project(context), new_id), notes


def removable_phase(context: Context, name: str) -> Phase:
    project = load_project(context)
    phase = context.layout.find_phase(project, name)
    unlanded = context.store.unlanded()
    has_unlanded_work = any(plan.path in unlanded for plan in phase.plans)
    if phase.has_summaries or phase.closed_in_roadmap or has_unlanded_work:
        raise GsdError(f"phase {phase.id} has been worked on, so it stays as a record")
    ids = {plan.id for plan in phase.plans}
    others = (plan for plan in project.plans if plan not in phase.plans)
    dependents = [
        plan.id
        for plan in others
        if ids.intersection(plan.depends_on) or phase.id in plan.unplanned_phases
    ]
    if dependents:
        raise GsdError(
            f"plans depend on phase {phase.id}: {listing(dependents)}", "Change them first."
        )
    return phase


def remove_phase(context: Context, host: "Host", name: str) -> list[str]:
    """Gives notes."""

    def change(files: Files) -> tuple[Patch, str]:
        phase = removable_phase(context, name)
        message = TicketResolver.of(context, host).message(phase, "remove the phase")
        return context.layout.remove_phase(files, phase), message

    return edit_planning(context, "phase", change).notes


def approve_phase(context: Context, host: "Host", phase: Phase) -> list[str]:
    """Gives notes."""
    message = TicketResolver.of(context, host).message(phase, "approve the phase")
    now = datetime.now().astimezone()

    def change(files: Files) -> tuple[Patch, str]:
        return context.layout.approve(files, context.config, phase, now), message

    return edit_planning(context, "verify-work", change).notes


def require_ticket(ticket: str) -> None:
    if not _TICKET.fullmatch(ticket):
        hint = "Give one id or URL, such as PAY-1734 or '#12'."
        raise InputError(f"{one_line(ticket, 40)!r} is not a ticket", hint)


def set_ticket(context: Context, name: str, ticket: str) -> list[str]:
    """Gives notes."""
    require_ticket(ticket)
    config = context.config
    scope = f"phase-{context.layout.find_phase(load_project(context), name).id}"
    trailers = Trailers(config.project_code, None, ticket)
    message = commit_messages.message(config, "docs", scope, "set the ticket", [trailers])

    def change(files: Files) -> tuple[Patch, str]:
        phase = _phase_in(context, files, name)
        return context.layout.set_ticket(files, config, phase, ticket), message

    return edit_planning(context, "ticket", change).notes


def _phase_in(context: Context, files: Files, name: str) -> Phase:
    return context.layout.find_phase(context.layout.load(files, context.config), name)
