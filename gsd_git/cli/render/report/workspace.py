"""A workspace's page: what concerns all members, then each one's own report."""

from collections.abc import Mapping
from xml.etree.ElementTree import Element

from gsd_git.cli.render.report import figures
from gsd_git.cli.render.report.markup import Child, chip, table, tag
from gsd_git.cli.render.report.page import Page, document, meter
from gsd_git.wording import counted
from gsd_git.workspaces.graph import workspace_nodes
from gsd_git.workspaces.progress import MemberStatus, WorkspaceStatus


def workspace_html(found: WorkspaceStatus, pages: Mapping[str, Page]) -> str:
    """`pages` are by the members' labels. One that cannot be opened has none."""
    sections: dict[str, list[Child]] = {
        "Progress": _progress(found),
        "Plans": _plans(found),
        "Members": [_member(label, page) for label, page in pages.items()],
    }
    return document(f"Workspace {found.workspace.name}", f"In {found.workspace.path}, ", sections)


def _progress(found: WorkspaceStatus) -> list[Child]:
    done, total = found.counts
    command, why = found.next
    blockers = [f"{m.label}: {blocker}" for m in found.members for blocker in m.status.blockers]
    check = found.workspace.check
    return [
        tag("p.lead", f"{done} of {counted(total, 'plan')} done"),
        table(
            ("Member", "Phase", "Status", "Plans", "Held"),
            map(_row, found.members),
            empty="It has no members.",
        ),
        tag("ul", *(tag("li", line) for line in (*blockers, *found.faults))),
        tag("p", "Check: ", tag("code.lines", check)) if check else None,
        tag("p", "Next: ", tag("code", command), f", since {why}") if command else tag("p", why),
    ]


def _row(member: MemberStatus) -> list[Child]:
    status, phase = member.status, member.status.position
    where: list[Child] = [f"{phase.id} {phase.name}", chip(phase.status)] if phase else [None, None]
    return [member.label, *where, meter(*status.counts), ", ".join(status.held)]


def _plans(found: WorkspaceStatus) -> list[Child]:
    nodes = workspace_nodes(found)
    lines = [f"{plan.name} depends on {other.name}" for plan, other in found.edges]
    lines += [f"These land together: {', '.join(group)}" for group in found.groups]
    return [
        figures.graph(nodes) if nodes else tag("p.quiet", "There are no plans yet."),
        tag("ul", *(tag("li", line) for line in lines)),
    ]


def _member(label: str, page: Page) -> Element:
    parts = (part for name, own in page.sections().items() for part in (tag("h3", name), *own))
    return tag("details.member", tag("summary", label), *parts)
