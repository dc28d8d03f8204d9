"""Which agent a run uses."""

import shutil
from collections.abc import Mapping

from gsd_git.agents.runtime import Runtime, ShellCommand
from gsd_git.config import Config
from gsd_git.errors import InputError
from gsd_git.wording import listing

_OTHER_WAYS = "Use --exec CMD for any other program, or --manual to do the work yourself."


def choose_runtime(config: Config, known: Mapping[str, Runtime]) -> Runtime:
    if config.agent_command:
        return ShellCommand(config.agent_command)
    if config.agent:
        runtime = known.get(config.agent.lower())
        if runtime is None:
            message = f"there is no agent named {config.agent}; known: {listing(known)}"
            raise InputError(message, _OTHER_WAYS)
        if not shutil.which(runtime.program):
            raise InputError(f"agent {runtime.name}: {runtime.program} is not on PATH", _OTHER_WAYS)
        return runtime
    for runtime in known.values():
        if shutil.which(runtime.program):
            return runtime
    raise InputError(f"no agent is on PATH (looked for {listing(known)})", _OTHER_WAYS)
