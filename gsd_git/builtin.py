"""Our own commands and runtimes, registered as any plugin's are."""

from pathlib import Path

from gsd_git.agents.runtime import Runtime
from gsd_git.hookspecs import hookimpl
from gsd_git.model import Event

_COMMANDS = (
    *("demo", "land", "logs", "path", "retry", "status", "wave"),
    *("guard", "hook", "hooks", "ticket", "trace"),
    *("cleanup", "doctor", "history", "pause", "resume", "stop", "undo"),
    *("config", "init", "migrate", "phase", "workstreams"),
    *("list-workspaces", "new-workspace", "remove-workspace", "workspace"),
)
_GROUPED = {
    "steps": ("auto", "dispatch", "next", "prompt"),
    "steering": ("capture", "park", "queue", "skip", "steer", "triage", "unpark"),
    "memory": ("decide", "knowledge"),
    "milestones": ("complete-milestone", "new-milestone", "new-project"),
    "phase_work": (
        *("discuss-phase", "research-phase", "plan-phase", "execute-phase", "verify-work"),
        *("code-review", "secure-phase", "ui-phase", "ui-review", "map-codebase", "quick", "debug"),
    ),
}


@hookimpl
def gsd_commands() -> dict[str, str]:
    homes = {name: name.replace("-", "_") for name in _COMMANDS}
    homes |= {name: module for module, names in _GROUPED.items() for name in names}
    found = {
        name: f"gsd_git.commands.{home}:{name.replace('-', '_')}" for name, home in homes.items()
    }
    return {**found, "progress": found["status"], "next": found["next"] + "_"}


@hookimpl
def gsd_runtimes() -> list[Runtime]:
    from gsd_git.agents.runtimes import claude, codex, gemini, opencode, qwen

    return [claude.Claude(), codex.Codex(), gemini.Gemini(), opencode.OpenCode(), qwen.Qwen()]


@hookimpl
def gsd_event(event: Event) -> None:
    if event.kind == "wave_ended":
        from gsd_git.flow.members import update_manifest

        update_manifest(Path(str(event.data["checkout"])))
