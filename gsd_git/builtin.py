"""Our own commands and runtimes, registered as any plugin's are."""

from pathlib import Path

from gsd_git.agents.runtime import Runtime
from gsd_git.hookspecs import hookimpl
from gsd_git.model import Event

_COMMANDS = (
    *("demo", "land", "logs", "path", "retry", "status", "wave"),
    *("guard", "hook", "hooks", "ticket", "trace"),
    *("cleanup", "doctor", "history", "pause", "resume", "stop", "undo"),
    *("config", "init", "phase", "workstreams"),
    *("list-workspaces", "new-workspace", "remove-workspace", "workspace"),
)


@hookimpl
def gsd_commands() -> dict[str, str]:
    modules = {name: name.replace("-", "_") for name in _COMMANDS}
    commands = {name: f"gsd_git.commands.{module}:{module}" for name, module in modules.items()}
    return {**commands, "progress": commands["status"]}


@hookimpl
def gsd_runtimes() -> list[Runtime]:
    from gsd_git.agents.claude import Claude

    return [Claude()]


@hookimpl
def gsd_event(event: Event) -> None:
    if event.kind == "wave_ended":
        from gsd_git.flow.members import update_manifest

        update_manifest(Path(str(event.data["checkout"])))
