"""Where a whole workspace stands, as text and as JSON."""

from gsd_git.cli import output
from gsd_git.cli.render.status import say_all_open, say_status, status_json
from gsd_git.cli.render.workspaces import say_heading, workspace_json
from gsd_git.wording import counted
from gsd_git.workspaces.progress import WorkspaceStatus


def say_workspace(found: WorkspaceStatus, *, only_open: bool) -> None:
    say_heading(found.workspace)
    for member in found.members:
        output.say(f"== {member.label} ==")
        if only_open:
            say_all_open(member.status)
        else:
            say_status(member.status, with_advice=False)
        if only_open or not member.status.phases or member.status.notes or member.status.problems:
            output.say()
    if only_open:
        return
    done, total = found.counts
    output.say(f"In all: {done} of {counted(total, 'plan')} done")
    for plan, other in found.edges:
        output.say(f"{plan.name} depends on {other.name}" + ", which is done" * other.plan.finished)
    say_groups(found)
    if found.held:
        output.say(f"Held: {', '.join(found.held)}", "held")
    command, why = found.next
    output.say(why[:1].upper() + why[1:])
    if command:
        output.say(f"Next: {command}")


def say_groups(found: WorkspaceStatus) -> None:
    for group in found.groups:
        output.say(f"These land together: {', '.join(group)}")
    for fault in found.faults:
        output.say(f"problem: {fault}")


def links_json(found: WorkspaceStatus) -> dict[str, object]:
    edges = [{"plan": plan.name, "depends_on": other.name} for plan, other in found.edges]
    return {"edges": edges, "groups": found.groups, "problems": found.faults}


def workspace_status_json(found: WorkspaceStatus) -> dict[str, object]:
    members = [
        {"name": each.name, **status_json(each.status), "next": each.next} for each in found.members
    ]
    return {
        **workspace_json(found.workspace),
        "members": members,
        **links_json(found),
        "held": found.held,
        "next": found.next.command,
        "why": found.next.why,
    }
