"""Requirements and tickets, each with the plans that serve it."""

from collections.abc import Sequence

from gsd_git.cli.render.report.markup import Child, chip, ids, meter, prose, table, tag
from gsd_git.model import Plan, Requirement
from gsd_git.reports.overview import PhaseView, plans_in
from gsd_git.wording import counted


def requirements(listed: Sequence[Requirement], phases: Sequence[PhaseView]) -> list[Child]:
    if not listed:
        return []
    citing: dict[str, list[str]] = {}
    for plan, _, _ in plans_in(phases):
        for id in plan.requirements:
            citing.setdefault(id.lower(), []).append(plan.id)
    rows = (
        (
            tag("span.id", each.id),
            prose(each.text),
            chip("met") if each.is_met else chip("neutral", "not met"),
            each.phase and tag("span.id", each.phase),
            ids(id for name in sorted(each.names) for id in citing.get(name, ())),
        )
        for each in listed
    )
    met = sum(each.is_met for each in listed)
    return [
        tag("p", f"{met} of {counted(len(listed), 'requirement')} met."),
        table(("Id", "Requirement", "Status", "Phase", "Plans"), rows, wide="Requirement"),
    ]


def tickets(phases: Sequence[PhaseView]) -> list[Child]:
    by_ticket: dict[str, list[Plan]] = {v.phase.ticket: [] for v in phases if v.phase.ticket}
    for plan, ticket, _ in plans_in(phases):
        if ticket:
            by_ticket.setdefault(ticket, []).append(plan)
    rows = [
        (
            tag("span.id", ticket),
            ids(plan.id for plan in plans),
            meter(sum(plan.finished for plan in plans), len(plans)) if plans else None,
        )
        for ticket, plans in by_ticket.items()
    ]
    return [table(("Ticket", "Plans", "Done"), rows, wide="Plans")] if rows else []
