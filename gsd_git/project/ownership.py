"""Which paths a unit of work may write in this project."""

from gsd_git.globs import literal
from gsd_git.guards.ownership import Ownership
from gsd_git.model import Plan
from gsd_git.planning.layout import PlanningRoot
from gsd_git.planning.owned import owned_patterns


def ownership_in(planning: PlanningRoot, plan: Plan | None = None) -> Ownership:
    owned = owned_patterns(planning.project_dir)
    if plan and (role_work := plan.role_work):
        # Only a role's own documents are its to write among the planning files.
        owned.append(f"{literal(planning.home)}/*")
        return Ownership(owned, role_work.writes, role_work.documents, role_work.protected)
    return Ownership(owned, own=[plan.summary_path] if plan else [])
