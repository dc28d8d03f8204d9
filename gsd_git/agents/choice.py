"""Which agent each role uses."""

import shutil
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from importlib.util import find_spec

from gsd_git.agents.acp.runtime import AcpAgent
from gsd_git.agents.role_settings import setting_for
from gsd_git.agents.runtime import Runtime, ShellCommand
from gsd_git.config import Config
from gsd_git.errors import InputError
from gsd_git.host import Host
from gsd_git.wording import listing

_OTHER_WAYS = (
    "For any other program, use --acp CMD or --exec CMD, or set workflow.agent_command. "
    "`wave --manual` lets you do the work yourself."
)


@cache
def known_runtimes(host: Host) -> dict[str, Runtime]:
    def by_name(runtimes: Iterable[Runtime]) -> dict[str, Runtime]:
        return {runtime.name: runtime for runtime in runtimes}

    return host.gather_by_name("gsd_runtimes", "runtime", by_name)


def require_acp() -> None:
    if not find_spec("acp"):
        raise InputError(
            "an ACP agent needs the Agent Client Protocol SDK",
            "Install `gsd-git[acp]`, or run `pipx inject gsd-git agent-client-protocol`.",
        )


def choice_of(runtime: Runtime) -> tuple[str | None, str | None]:
    """The name and the command by which `with_choice` picks it again."""
    if isinstance(runtime, ShellCommand):
        return None, runtime.script
    return runtime.name, runtime.script if isinstance(runtime, AcpAgent) else None


def with_choice(config: Config, name: str | None, command: str | None) -> Config:
    if name == AcpAgent.name and command:
        return replace(config, acp_command=command)
    return replace(config, agent=name, agent_command=command)


def choose_runtime(config: Config, known: Mapping[str, Runtime], role: str = "executor") -> Runtime:
    name = setting_for(role, config.role_agents)
    if config.acp_command and not name:
        require_acp()
        return AcpAgent(config.acp_command)
    if config.agent_command and not name:
        return ShellCommand(config.agent_command)
    # Upstream's key also names editors, which are no programs that we could start.
    theirs = (config.runtime or "").lower().removesuffix("-code").removesuffix("-cli")
    if name := name or config.agent or (theirs if theirs in known else None):
        runtime = known.get(name.lower())
        if runtime is None:
            raise InputError(
                f"there is no agent named {name}; known: {listing(known)}", _OTHER_WAYS
            )
        if not shutil.which(runtime.program):
            raise InputError(f"agent {runtime.name}: {runtime.program} is not on PATH", _OTHER_WAYS)
        return runtime
    for runtime in known.values():
        if shutil.which(runtime.program):
            return runtime
    raise InputError(f"no agent is on PATH (looked for {listing(known)})", _OTHER_WAYS)
