"""Keeping each member's line in WORKSPACE.md true."""

from contextlib import suppress
from pathlib import Path

from gsd_git.errors import InputError
from gsd_git.project import manifest
from gsd_git.project.manifest import Workspace
from gsd_git.wording import as_markdown, counted, one_line
from gsd_git.workspaces.projects import MemberView, view

_BUILDS_ON = "builds on "


def follow(checkouts: list[Path]) -> None:
    """Rewrite the lines of those that are members, and of the members that build on them."""
    for folder in {checkout.parent for checkout in checkouts}:
        with suppress(InputError):  # The commands that need the manifest say what is wrong.
            names = {checkout.name for checkout in checkouts if checkout.parent == folder}
            _update(manifest.read(folder), names)


def _update(workspace: Workspace, changed: set[str]) -> None:
    written = set(map(as_markdown, changed))

    def describe(name: str, line: str) -> str | None:
        # The line says whom it concerns, so that no other member has to be opened to find out.
        needed = line.partition(f"; {_BUILDS_ON}")[2].partition("; ")[0].split(", ")
        if name in changed or written.intersection(needed):
            return _line(view(workspace, members[name], planning_only=True))
        return None

    members = {member.name: member for member in workspace.members}
    manifest.set_status(workspace, describe)


def _line(found: MemberView) -> str:
    blockers = [found.problem] if found.problem else found.blockers
    shown = ", ".join(one_line(blocker, 120) for blocker in blockers[:5])
    facts = (
        f"phase {found.phase}" if found.phase else "no phases yet",
        f"{found.done} of {counted(found.total, 'plan')} done",
        _BUILDS_ON + ", ".join(found.builds_on) if found.builds_on else "",
        # A run that is killed cannot say so, so its line must not have claimed that all is well.
        f"at work on {', '.join(found.running)}" if found.running else "",
        f"blocked by {shown}" if blockers else "" if found.running else "no blockers",
    )
    return "; ".join(as_markdown(fact, 4000) for fact in facts if fact)
