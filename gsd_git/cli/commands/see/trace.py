from collections.abc import Sequence
from pathlib import Path

import click

from gsd_git.cli import completers, options, output
from gsd_git.cli.permissions import read_only
from gsd_git.cli.render.trace import say_traces, traces_json
from gsd_git.cli.workspace_root import members_at_root
from gsd_git.host import Host
from gsd_git.project.context import Context
from gsd_git.project.loading import about_unsettled
from gsd_git.reports.trace_across import trace_at_root, trace_from


@read_only
@click.command()
@click.argument("name", metavar="REV|TICKET|PLAN|CHANGE|PATH", shell_complete=completers.plans)
@options.workstream
@options.as_json
@click.pass_obj
def trace(host: Host, name: str, ws: str | None, as_json: bool) -> None:
    """Show how commits, plans and tickets are linked.

    Give a commit or a file to find its plan and ticket. Give a plan or a ticket to find its
    commits. Work that landed at the same time in other repositories is shown too. CHANGE is the id
    of such a change to several repositories.
    """
    members = members_at_root(ws, on_fault=output.warn)
    if members is None:
        context = options.open_context(ws, to_read=True)
        _warn_if_cut_off([context])
        traces = trace_from(context, host, name, Path.cwd(), output.warn)
    else:
        _warn_if_cut_off(members)
        traces = trace_at_root(members, host, name, Path.cwd())
    if as_json:
        output.say_json(traces_json(traces))
    else:
        say_traces(traces)


def _warn_if_cut_off(contexts: Sequence[Context]) -> None:
    found = (about_unsettled(each.repo, each.target) for each in contexts)
    if about := next(filter(None, found), None):
        output.warn(f"{about}, so only part of it may have landed")
