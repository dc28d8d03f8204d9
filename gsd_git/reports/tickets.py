"""Each phase's ticket, and the plans that have another."""

from typing import NamedTuple

from gsd_git.model import Phase
from gsd_git.project.claims import tickets_of
from gsd_git.project.context import Context
from gsd_git.project.periods import Period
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
    period = Period(context)
    project = period.project
    phases = project.phases if name is None else [context.layout.find_phase(project, name)]
    found = []
    for phase in phases:
        ticket, source = resolver.ticket(phase)
        had = tickets_of(period, resolver, phase.plans)
        by_plan = {
            plan.id: had.get(plan.path) if plan.finished else resolver.of_plan(project, plan).ticket
            for plan in phase.plans
        }
        if source == "branch" and by_plan and ticket not in by_plan.values():
            ticket = source = None
        exceptions = {id: own for id, own in by_plan.items() if own != ticket}
        found.append(PhaseTickets(phase, ticket, source, exceptions))
    return found
