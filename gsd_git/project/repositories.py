"""The repositories that are checked, and land, together."""

from collections.abc import Callable, Container, Iterable

from gsd_git.errors import GsdError, InputError
from gsd_git.git.repo import Repo
from gsd_git.planning.discovery import layout_for
from gsd_git.project.context import DETACHED, Context
from gsd_git.project.discovery import Discovery, discover
from gsd_git.project.manifest import Member, Workspace


def member_context(workspace: Workspace, member: Member) -> Context:
    """As a command that is run there finds it. One that is on no branch can only be read."""
    folder = workspace.folder(member).resolve()
    if not (folder / ".git").exists():
        raise InputError(
            f"{folder} is not a git repository", "`git gsd workspace status` says more."
        )
    try:
        found = discover(folder, None)
    except InputError:
        # It may have no plans, or several workstreams and none picked. It still has gates.
        repo = Repo.open(folder)
        found = Discovery(folder, repo, repo.branch(), layout_for("planning", ""))
    found.target = found.target or DETACHED
    return Context.at(found, found.config())


def siblings(
    context: Context, warn: Callable[[str], None], *, but: Container[str] = ()
) -> list[Context]:
    """The other members of its workspace, as far as they can be opened."""
    workspace, found = context.workspace, []
    for member in workspace.members if workspace else ():
        if workspace and member.name != context.place and member.name not in but:
            try:
                found.append(member_context(workspace, member))
            except GsdError as error:
                warn(f"{member.name} is left out: {error.message}")
    return found


def in_lock_order(contexts: Iterable[Context]) -> list[Context]:
    """Whoever locks several takes them in this order, so that no two runs wait for each other."""
    return sorted(contexts, key=lambda each: (each.repo.common_dir, each.repo.path))
