from pathlib import Path

import click

from gsd_git.cli import completers, options, output
from gsd_git.cli.permissions import read_only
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
    plans = [
        {
            "id": origin.plan.id,
            "title": origin.plan.title,
            "path": origin.plan.path,
            "phase": origin.phase.id,
            "ticket": origin.ticket,
            "summary": origin.summary,
        }
        for origin in found.origins
    ]
    if as_json:
        commits = [{"id": commit.id, "subject": commit.subject} for commit in found.commits]
        facts = {"kind": found.kind, "project": found.project, "tickets": found.tickets}
        output.say_json({**facts, "plans": plans, "commits": commits})
        return
    if found.project:
        output.say(f"Project  {found.project}")
    output.say(f"Ticket   {', '.join(found.tickets) or 'none'}")
    for origin in found.origins:
        output.say(f"Plan     {origin.plan.id} {origin.plan.title}".rstrip())
        output.say(f"  phase    {origin.phase.id} {origin.phase.name}")
        output.say(f"  file     {origin.plan.path}")
        output.say(f"  summary  {origin.summary or 'none yet'}")
    if not found.origins and found.kind == "commit":
        output.say("Plan     none")
    output.say()
    for commit in found.commits:
        output.say(f"{commit.id[:9]} {commit.subject}")
    if not found.commits:
        output.say("No commits yet.")
