"""Our own commands, runtimes and roles, registered as any plugin's are."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from gsd_git.cli import catalogue
from gsd_git.cli.hookspecs import Hooks
from gsd_git.host import Host, hookimpl
from gsd_git.model import Event

if TYPE_CHECKING:
    from gsd_git.agents.role import Role
    from gsd_git.agents.runtime import Runtime


def new_host(warn: Callable[[str], None]) -> Host:
    """With only this module registered so far."""
    return Host(Hooks, sys.modules[__name__], warn)


@hookimpl
def gsd_commands() -> dict[str, str]:
    return catalogue.sources()


@hookimpl
def gsd_runtimes() -> "list[Runtime]":
    from gsd_git.agents.runtimes import claude, codex, gemini, opencode, qwen

    return [claude.Claude(), codex.Codex(), gemini.Gemini(), opencode.OpenCode(), qwen.Qwen()]


@hookimpl
def gsd_roles() -> "list[Role]":
    from gsd_git.agents.roles import ROLES

    return list(ROLES.values())


@hookimpl
def gsd_event(event: Event) -> None:
    if event.kind == "wave_ended":
        from gsd_git.workspaces.projects import update_manifest

        update_manifest(Path(str(event.data["checkout"])))
