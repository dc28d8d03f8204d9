"""Each phase's ticket, and the plans that have another."""

from typing import NamedTuple

from gsd_git.model import Phase
from gsd_git.project.context import Context
from gsd_git.project.loading import load_project
from gsd_git.project.ticket_resolver import TicketResolver


class PhaseTickets(NamedTuple):
    phase: Phase
    ticket: str | None
    # phase, workstream or branch
    source: str | None
    # By the plan's id.
    exceptions: dict[str, str | None]


def read_tickets(
    context: Context, resolver: TicketResolver, name: str | None
) -> list[PhaseTickets]:
    """For the phase that is named, or else for all."""
    project = load_project(context)
    phases = project.phases if name is None else [context.layout.find_phase(project, name)]
    found = []
    for phase in phases:
        ticket, source = resolver.ticket(phase)
        by_plan = {plan.id: resolver.of_plan(project, plan).ticket for plan in phase.plans}
        exceptions = {id: own for id, own in by_plan.items() if own != ticket}
        found.append(PhaseTickets(phase, ticket, source, exceptions))
    return found
