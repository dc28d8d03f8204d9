"""Our own commands, runtimes and roles, registered as any plugin's are."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from gsd_git.cli import catalogue, output
from gsd_git.cli.hookspecs import Hooks
from gsd_git.errors import GsdError
from gsd_git.host import Host, hookimpl
from gsd_git.model import Event
from gsd_git.storage import changed_checkouts

if TYPE_CHECKING:
    from gsd_git.agents.role import Role
    from gsd_git.agents.runtime import Runtime

_MOMENTS = (
    "run_started",
    "step_started",
    "agent_started",
    "check_started",
    "plan_held",
    "wave_ended",
    "answer_wait",
    "provider_wait",
)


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
    if event.kind in _MOMENTS:
        update_manifests()


def update_manifests() -> None:
    """At the end of every command, and before a run does anything that takes long."""
    changed = list(changed_checkouts)
    changed_checkouts.difference_update(changed)
    if beside_one := [each for each in changed if (each.parent / "WORKSPACE.md").is_file()]:
        from gsd_git.workspaces.status_lines import follow

        try:
            follow(beside_one)
        except (GsdError, OSError) as error:
            output.warn(f"WORKSPACE.md could not be updated: {error}")
