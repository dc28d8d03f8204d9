"""For a command that acts on every member when it is run at a workspace's root."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from gsd_git.errors import GsdError, InputError
from gsd_git.project import manifest
from gsd_git.project.context import DETACHED, Context
from gsd_git.project.discovery import Discovery, discover, workspace_root
from gsd_git.project.repositories import member_context
from gsd_git.project.secrets import load_secrets


def members_at_root(ws: str | None, on_fault: Callable[[str], None]) -> list[Context] | None:
    """None anywhere else. `ws` is used in the members that have such a workstream."""
    if not (root := workspace_root(Path.cwd())):
        return None
    workspace, found, is_ws_used = manifest.read(root), [], False
    for member in workspace.members:
        try:
            folder = member_context(workspace, member).repo.path
            picked = _in_workstream(folder, ws)
            discovery = picked or discover(folder, None)
            discovery.target = discovery.target or DETACHED
            found.append(Context.at(discovery, discovery.config()))
            load_secrets(found[-1])
            is_ws_used |= bool(picked)
        except GsdError as error:
            on_fault(f"{member.name}: {error.message}")
    if ws and not is_ws_used:
        raise InputError(f"--ws: no member has a workstream named {ws}")
    return found


def _in_workstream(folder: Path, ws: str | None) -> Discovery | None:
    with suppress(InputError):
        return discover(folder, ws) if ws else None
    return None
