from pathlib import Path

import click

from gsd_git.cli import completers, options, output
from gsd_git.cli.permissions import read_only
from gsd_git.cli.render.graph import flowchart, node_json, say_graph
from gsd_git.errors import InputError
from gsd_git.model import Project
from gsd_git.project.discovery import discover, workspace_root
from gsd_git.reports.graph import nodes_of
from gsd_git.reports.project_status import read_status


@read_only
@click.command()
@click.argument("name", metavar="[PHASE]", shell_complete=completers.phases, required=False)
@click.option("--mermaid", is_flag=True, help="Print the graph as a Mermaid flowchart.")
@options.workstream
@options.as_json
def graph(name: str | None, mermaid: bool, ws: str | None, as_json: bool) -> None:
    """Draw a phase's plans, wave by wave, with their dependencies.

    With no PHASE, it draws the current phase. At the root of a workspace, it draws the plans of all
    members.
    """
    if mermaid and as_json:
        raise click.UsageError("Use --mermaid or --json, not both.")
    if root := workspace_root(Path.cwd()):
        if name is not None:
            raise InputError(f"{root} is a workspace", "Name a phase in one of its members.")
        _at_root(root, ws, mermaid=mermaid, as_json=as_json)
        return
    discovery = discover(Path.cwd(), ws, need_repo=False)
    status = read_status(discovery)
    phases = tuple(phase for phase, _ in status.phases)
    if name is not None:
        phase = discovery.layout.find_phase(Project(phases, (), tuple(status.milestones)), name)
    elif status.current:
        phase = status.current
    elif planned := [phase for phase in phases if phase.plans]:
        phase = planned[-1]
    else:
        raise InputError("no phase has plans yet", "`git gsd next` goes on from here.")
    nodes = nodes_of(next(plans for each, plans in status.phases if each is phase))
    if status.workstream:
        output.tell(f"Workstream {status.workstream}")
    if as_json:
        output.say_json({"phase": phase.id, "plans": [node_json(node) for node in nodes]})
    elif mermaid:
        output.say("\n".join(flowchart(nodes)))
    else:
        output.say(phase.heading)
        say_graph(nodes)


def _at_root(root: Path, ws: str | None, *, mermaid: bool, as_json: bool) -> None:
    from gsd_git.cli.render.workspace_status import links_json, say_groups
    from gsd_git.workspaces.graph import workspace_nodes
    from gsd_git.workspaces.progress import read_workspace

    found = read_workspace(root, None, ws)
    nodes = workspace_nodes(found)
    for member in found.members:
        for problem in member.status.problems:
            output.warn(f"{member.label}: {problem}")
    if as_json:
        plans = [node_json(node) for node in nodes]
        output.say_json({"workspace": found.workspace.name, "plans": plans, **links_json(found)})
    elif mermaid:
        output.say("\n".join(flowchart(nodes)))
    else:
        output.say(f"Workspace {found.workspace.name}" + ": no member has plans yet" * (not nodes))
        say_graph(nodes)
        say_groups(found)
