"""What a landed plan brought to the project's children."""

from gsd_git.git.log import Commit, read_log
from gsd_git.guards.commit_messages import CHANGE, PLAN_FILE
from gsd_git.model import Plan
from gsd_git.project.children import Child, descendants
from gsd_git.project.context import Context


def merges_in_children(context: Context, plan: Plan, landed_as: str) -> dict[Child, Commit]:
    """Those of the same joint change as the project's commit `landed_as`."""
    if not (context.config.sub_repos or (context.repo.path / ".gitmodules").exists()):
        return {}
    ids = read_log(context.repo, "-1", landed_as)[0].values(CHANGE)
    search = ["--fixed-strings", *(f"--grep={CHANGE}: {id}" for id in ids)]
    return {
        child: commit
        for child in (descendants(context) if ids else ())
        for commit in read_log(child.repo, *search, child.tip())
        if plan.path in commit.values(PLAN_FILE)
    }
