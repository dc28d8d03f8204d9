"""The repositories that are checked, and land, together."""

from collections.abc import Callable, Iterable
from threading import Lock

from gsd_git.errors import GsdError, InputError
from gsd_git.git.repo import Repo
from gsd_git.planning.discovery import layout_for
from gsd_git.project.context import DETACHED, Context
from gsd_git.project.discovery import Discovery, discover
from gsd_git.project.manifest import Member, Workspace

Warn = Callable[[str], None]
# Each with its HEAD at the time, since a run may move a checkout to another branch.
_opened: dict[tuple[Workspace, Member], tuple[object, Context]] = {}
_opening = Lock()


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


def open_members(workspace: Workspace, warn: Warn = lambda _: None) -> dict[str, Context]:
    """By name, each opened once however often it is asked for. Broken ones are left out."""
    found = {}
    with _opening:
        for member in workspace.members:
            try:
                known = _opened.get((workspace, member))
                if not known or known[0] != _head(known[1].repo):
                    context = member_context(workspace, member)
                    if not context.workspace:
                        raise InputError("it is a link, and not a folder in the workspace")
                    known = _opened[workspace, member] = _head(context.repo), context
                found[member.name] = known[1]
            except (GsdError, OSError) as error:
                warn(f"{member.name} is left out: {error}")
    return found


def _head(repo: Repo) -> object:
    """Only under reftable does git have to be asked."""
    head = (repo.git_dir / "HEAD").read_bytes()
    return repo.branch() if head.endswith(b"/.invalid\n") else head


def other_members(context: Context, warn: Warn = lambda _: None) -> dict[str, Context]:
    members = open_members(context.workspace, warn) if context.workspace else {}
    return {name: member for name, member in members.items() if name != context.place}


def in_lock_order(contexts: Iterable[Context]) -> list[Context]:
    """Whoever locks several takes them in this order, so that no two runs wait for each other."""
    return sorted(contexts, key=lambda each: (each.repo.common_dir, each.repo.path))
