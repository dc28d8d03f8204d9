"""Which paths a unit of work may write in this project."""

from gsd_git.globs import literal
from gsd_git.guards.ownership import Ownership
from gsd_git.model import Unit
from gsd_git.planning.layout import PlanningRoot
from gsd_git.planning.owned import owned_patterns


def ownership_in(planning: PlanningRoot, unit: Unit | None = None) -> Ownership:
    """With no unit, those that no plan may write."""
    owned = owned_patterns(planning.project_dir)
    if unit is None:
        return Ownership(owned)
    if not unit.plan:
        # Only a role's own documents are its to write among the planning files.
        owned.append(f"{literal(planning.home)}/*")
    return Ownership(owned, unit.writes, unit.documents, unit.protected)
