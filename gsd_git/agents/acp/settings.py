"""Handing the MCP servers, the model and the mode to an agent, as far as it can take them."""

from collections.abc import Callable, Iterator, Mapping

from gsd_git.agents.acp.calls import objects
from gsd_git.agents.acp.programs import Program
from gsd_git.agents.role import TIERS
from gsd_git.agents.runtime import Launch
from gsd_git.agents.streams.events import Json, inner


def servers_for(agent: Json, program: Program) -> tuple[list[Json], list[str]]:
    """From its answer to `initialize`: the servers that it takes, and why it takes no others."""
    taken: list[Json] = []
    left_out = []
    for handed_over in program.mcp.servers:
        server = handed_over.mapped(program.mcp.value)
        if server.limits_tools:
            if not program.takes_limited_servers:
                left_out.append(f"{server.name}: the protocol cannot pass on your list of tools")
            continue
        if server.command:
            command, *args = server.command
            entry: Json = {"command": command, "args": args, "env": _pairs(server.env)}
        elif inner(agent, "agentCapabilities", "mcpCapabilities").get(server.transport):
            entry = {"type": server.transport, "url": server.url, "headers": _pairs(server.headers)}
        else:
            left_out.append(f"{server.name}: this agent takes no {server.transport} server")
            continue
        taken.append({"name": server.name, **entry})
    return taken, left_out


def _pairs(values: Mapping[str, str]) -> list[Json]:
    return [{"name": name, "value": value} for name, value in values.items()]


def requests_for(
    session: Json, launch: Launch, say: Callable[[str], None]
) -> Iterator[tuple[str, Json]]:
    """From its answer to `session/new`: each method to call, with its parameters."""
    modes = inner(session, "modes")
    # It is the mode that asks. Qwen Code starts in one where a model decides.
    has_default = any(mode.get("id") == "default" for mode in objects(modes, "availableModes"))
    if has_default and modes.get("currentModeId") != "default":
        yield "session/set_mode", {"modeId": "default"}
    if not launch.model:
        return
    options = objects(session, "configOptions")
    option = next((each for each in options if each.get("category") == "model"), {})
    groups = objects(option, "options")
    offered = [each for group in groups for each in objects(group, "options") or [group]]
    offered += objects(inner(session, "models"), "availableModels")
    named = [(each.get("value") or each.get("modelId"), each.get("name")) for each in offered]
    model = next((id for id, name in named if launch.model in (id, name)), None)
    if not model and launch.model in TIERS:  # They are Claude's.
        return
    if option:
        value = model or launch.model
        yield "session/set_config_option", {"configId": option.get("id"), "value": value}
    elif offered:  # The protocol's earlier way, which Gemini CLI keeps to.
        yield "session/set_model", {"modelId": model or launch.model}
    else:
        say(f"This agent offers no choice of model, so {launch.model} is not used.")
