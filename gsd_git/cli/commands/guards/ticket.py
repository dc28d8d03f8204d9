import click

from gsd_git.cli import completers, options, output
from gsd_git.cli.permissions import writes_if
from gsd_git.host import Host
from gsd_git.project.loading import load_project
from gsd_git.project.phases import require_ticket, set_ticket
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.reports.tickets import PhaseTickets, read_tickets
from gsd_git.run.branching import on_branch


@writes_if(lambda new, **_: new is not None)
@click.command()
@click.argument("phase_name", metavar="[PHASE]", shell_complete=completers.phases, required=False)
@click.argument("new", metavar="[TICKET]", required=False)
@options.workstream
@options.as_json
@click.pass_obj
def ticket(
    host: Host, phase_name: str | None, new: str | None, ws: str | None, as_json: bool
) -> None:
    """Show each phase's ticket, or set the ticket of one phase.

    A ticket is an id from your issue tracker, such as PAY-1734. It is added to the phase's commits
    as a trailer.
    """
    context = options.open_context(ws, to_read=new is None)
    if phase_name is not None and new is not None:
        require_ticket(new)
        phase = context.layout.find_phase(load_project(context), phase_name)
        context = on_branch(context, phase, output.tell)
        output.tell_all(set_ticket(context, phase_name, new))
    found = read_tickets(context, TicketResolver.of(context, host), phase_name)
    if as_json:
        output.say_json({"phases": [_as_json(each) for each in found]})
        return
    for phase, ticket, source, exceptions in found:
        inherited = "" if source in (None, "phase") else f" (from the {source}'s name)"
        output.say(f"Phase {phase.id} {phase.name}: {ticket or 'no ticket'}{inherited}")
        for id, own in exceptions.items():
            output.say(f"  {id}: {own}")


def _as_json(tickets: PhaseTickets) -> dict[str, object]:
    return {
        "id": tickets.phase.id,
        "ticket": tickets.ticket,
        "source": tickets.source,
        "plans": tickets.exceptions,
    }
