"""All members' plans as one graph."""

from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

from gsd_git.project.member_plans import MemberPlan
from gsd_git.reports.graph import Node, nodes_of
from gsd_git.reports.project_status import ProjectStatus
from gsd_git.run.plan_status import PlanStatus
from gsd_git.workspaces.progress import WorkspaceStatus


def workspace_nodes(found: WorkspaceStatus) -> list[Node]:
    """In wave order. A plan's wave is its own, or later if another member's has to go first."""
    plans, nodes = found.plans, {}
    linked = {each.key for edge in found.edges for each in edge if not each.plan.finished}
    linked |= {each.key for group in plans.groups for each in group if not each.plan.finished}
    given = {each.key for each in plans.given}
    for member in found.members:
        shown = _shown(member.name, member.status, linked)
        for status, node in zip(shown, nodes_of(shown), strict=True):
            own = MemberPlan(member.name, status.plan)
            # Other members can name only the workstream that is picked.
            prefix = member.name if own.key in given else member.label
            needed = [f"{prefix}:{id}" for id in status.plan.depends_on]
            nodes[f"{prefix}:{node.id}"] = node._replace(
                id=f"{prefix}:{node.id}",
                depends_on=needed + [each.name for each in plans.dependencies(own)],
                after=[f"{prefix}:{id}" for id in node.after],
                lands_with=[each.name for each in plans.partners(own)],
            )
    return _in_waves(nodes)


def _shown(name: str, status: ProjectStatus, linked: set[str]) -> list[PlanStatus]:
    """The phases in hand or else the last, and those with plans that concern other members."""
    wanted = status.in_hand or [phase for phase, _ in status.phases if phase.plans][-1:]
    return [
        each
        for phase, plans in status.phases
        if phase in wanted or any(MemberPlan(name, plan).key in linked for plan in phase.plans)
        for each in plans
    ]


def _in_waves(nodes: dict[str, Node]) -> list[Node]:
    def before(node: Node) -> list[str]:
        # What is finished must not be able to close a cycle.
        found = [id for id in node.needs if id in nodes]
        return [id for id in found if node.status != "done" or nodes[id].status == "done"]

    sorter = TopologicalSorter({id: before(node) for id, node in nodes.items()})
    with suppress(CycleError):  # It still gives all that are not in one, or behind one.
        sorter.prepare()
    waves: dict[str, int] = {}
    while ready := sorter.get_ready():
        for id in ready:
            waves[id] = max([nodes[id].wave or 1, *(waves[each] + 1 for each in before(nodes[id]))])
        sorter.done(*ready)
    placed = (node._replace(wave=waves.get(id)) for id, node in nodes.items())
    return sorted(placed, key=lambda node: (node.wave is None, node.wave or 0))
