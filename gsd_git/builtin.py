"""Our own commands and runtimes, registered as any plugin's are."""

from gsd_git.agents.runtime import Runtime
from gsd_git.hookspecs import hookimpl

_COMMANDS = (
    *("demo", "land", "logs", "path", "retry", "status", "wave"),
    *("guard", "hook", "hooks", "ticket", "trace"),
)


@hookimpl
def gsd_commands() -> dict[str, str]:
    commands = {name: f"gsd_git.commands.{name}:{name}" for name in _COMMANDS}
    return {**commands, "progress": commands["status"]}


@hookimpl
def gsd_runtimes() -> list[Runtime]:
    from gsd_git.agents.claude import Claude

    return [Claude()]
