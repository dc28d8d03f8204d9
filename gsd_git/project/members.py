"""A workspace's members, each opened once, however many plans ask for all of them."""

from threading import Lock

from gsd_git.errors import GsdError
from gsd_git.git.repo import Repo
from gsd_git.project.context import Context
from gsd_git.project.manifest import Member, Workspace
from gsd_git.project.repositories import member_context

# Each with its HEAD at the time, since a run may move a checkout to another branch.
_opened: dict[tuple[Workspace, Member], tuple[object, Context]] = {}
_opening = Lock()


def open_members(workspace: Workspace) -> dict[str, Context]:
    """By name. Those that cannot be opened are left out."""
    found = {}
    with _opening:
        for member in workspace.members:
            try:
                known = _opened.get((workspace, member))
                if not known or known[0] != _head(known[1].repo):
                    context = member_context(workspace, member)
                    known = _opened[workspace, member] = _head(context.repo), context
                found[member.name] = known[1]
            except (GsdError, OSError):
                continue
    return found


def _head(repo: Repo) -> object:
    """Only under reftable does git have to be asked."""
    head = (repo.git_dir / "HEAD").read_bytes()
    return repo.branch() if head.endswith(b"/.invalid\n") else head


def other_members(context: Context) -> dict[str, Context]:
    members = open_members(context.workspace) if context.workspace else {}
    return {name: member for name, member in members.items() if name != context.place}
