from pathlib import Path

import click

from gsd_git.cli import completers, options, output
from gsd_git.cli.permissions import read_only
from gsd_git.cli.render.trace import say_trace, trace_json
from gsd_git.git.repo import Repo
from gsd_git.host import Host
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.reports.trace import Tracer


@read_only
@click.command()
@click.argument("name", metavar="REV|TICKET|PLAN", shell_complete=completers.plans)
@options.workstream
@options.as_json
@click.pass_obj
def trace(host: Host, name: str, ws: str | None, as_json: bool) -> None:
    """Go from a commit to its plan and ticket, or from those to the commits."""
    context = options.open_context(ws, to_read=True)
    found = Tracer(context, TicketResolver.of(context, host)).trace(name, Repo.open(Path.cwd()))
    if as_json:
        output.say_json(trace_json(found))
    else:
        say_trace(found)
