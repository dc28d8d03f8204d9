import re

import click

from gsd_git.cli import completers, options, output
from gsd_git.cli.permissions import writes_if
from gsd_git.errors import InputError
from gsd_git.guards import commit_messages
from gsd_git.guards.commit_messages import Trailers
from gsd_git.host import Host
from gsd_git.planning.files import Files
from gsd_git.planning.layout import Patch
from gsd_git.project.context import Context
from gsd_git.project.edits import edit_planning
from gsd_git.project.loading import load_project
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.wording import one_line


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
    """Show the phases' tickets, or set one phase's."""
    context = options.open_context(ws, to_read=new is None)
    if phase_name is not None and new is not None:
        _set(context, phase_name, new)
    project, resolver = load_project(context), TicketResolver.of(context, host)
    phases = (
        project.phases if phase_name is None else [context.layout.find_phase(project, phase_name)]
    )
    rows = []
    for phase in phases:
        found, source = resolver.ticket(phase)
        own = {plan.id: resolver.of_plan(project, plan).ticket for plan in phase.plans}
        plans = {id: ticket for id, ticket in own.items() if ticket != found}
        rows.append({"id": phase.id, "ticket": found, "source": source, "plans": plans})
        if not as_json:
            inherited = f" (from the {source}'s name)" if source not in (None, "phase") else ""
            output.say(f"Phase {phase.id} {phase.name}: {found or 'no ticket'}{inherited}")
            for id, ticket in plans.items():
                output.say(f"  {id}: {ticket}")
    if as_json:
        output.say_json({"phases": rows})


def _set(context: Context, phase_name: str, new: str) -> None:
    # It has to stay plain text in Markdown, in YAML and in a trailer.
    if not re.fullmatch(r"[\w#][\w#./:?=&%+@~-]{0,199}", new):
        shown = one_line(new, 40)
        raise InputError(
            f"{shown!r} is not a ticket", "Give one id or URL, such as PAY-1734 or '#12'."
        )
    layout, config = context.layout, context.config
    id = layout.find_phase(load_project(context), phase_name).id

    def change(files: Files) -> Patch:
        phase = layout.find_phase(layout.load(files, config), phase_name)
        return layout.set_ticket(files, config, phase, new)

    trailers = Trailers(config.project_code, None, new)
    message = commit_messages.message(config, "docs", f"phase-{id}", "set the ticket", [trailers])
    for note in edit_planning(context, "ticket", lambda files: (change(files), message)).notes:
        output.tell(note)
