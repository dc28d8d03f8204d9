"""OpenCode's permissions: ours, and then the person's, since the last rule that matches wins."""

import os
from collections.abc import Container, Iterator, Sequence
from fnmatch import fnmatchcase

from gsd_git.agents import access, own_settings
from gsd_git.agents.own_settings import Settings, merged, table
from gsd_git.agents.runtime import Launch
from gsd_git.model import WEB
from gsd_git.project.mcp.servers import safe_name

# A pattern, and "allow", "ask" or "deny".
Rule = tuple[str, str]
# All the rules have to fit in one environment variable.
_LONGEST_COMMAND = 2000


def own_permissions(config: Settings) -> Settings:
    given = config.get("permission")
    return {"*": given} if isinstance(given, str) else table(given)


def _own(launch: Launch) -> Settings:
    layers = own_settings.opencode_layers(own_settings.project_folders(launch))
    switches = merged(table(layer, "tools") for layer in layers)
    off = {tool: "deny" for tool, is_on in switches.items() if not is_on}
    return merged([off, *map(own_permissions, layers)])


def refuses_shell(launch: Launch) -> bool:
    """Whether the person's rules leave only the commands that they name."""
    return any(_is_for_all(pattern) for pattern, _ in _own_rules(_own(launch), "bash"))


def without_asking(launch: Launch) -> Settings:
    """A config with the person's rules, in which those that ask deny."""
    layers = own_settings.opencode_layers(own_settings.project_folders(launch))
    agents = merged(table(layer, "agent") for layer in layers)
    by_agent = {name: own_permissions(table(agents, name)) for name in agents}
    return {
        "permission": _denying(_own(launch)),
        "agent": {name: {"permission": _denying(own)} for name, own in by_agent.items() if own},
    }


def _denying(rules: Settings) -> Settings:
    return {
        key: _denying(value) if isinstance(value, dict) else "deny" if value == "ask" else value
        for key, value in rules.items()
        if value
    }


def permissions(launch: Launch, asks_for: Sequence[str] = ()) -> Settings:
    """With `asks_for`, it asks before it uses those tools, in place of following our rules."""
    own = _denying(_own(launch)) if asks_for else _own(launch)
    result: Settings = {}
    asking = {tool: [("*", "ask")] for tool in asks_for}
    for tool, ours in (asking or _our_rules(launch)).items():
        rules = [*ours, *_own_rules(own, tool)]
        if tool == "bash":
            rules.append(("git push*", "deny"))
        result[tool] = _value(rules, table(own, tool))
    return result


def _our_rules(launch: Launch) -> dict[str, list[Rule]]:
    """Left to itself it allows everything."""
    default = "allow" if launch.full_access else "deny"
    exact = [each for each in access.exact_commands(launch) if len(each) <= _LONGEST_COMMAND]
    commands = (*access.command_patterns(launch), *exact)
    # It asks about the folder that a path is in.
    temporary = ["/tmp/*"] if access.temporary_paths(launch) else []
    folders = (f"{launch.scratch}/*", *temporary, *(f"{each}/*" for each in launch.readable))
    web = "allow" if WEB in launch.tools else default
    rules = {
        "bash": [("*", default), *((pattern, "allow") for pattern in commands)],
        "external_directory": [("*", default), *((pattern, "allow") for pattern in folders)],
        "webfetch": [("*", web)],
        "websearch": [("*", web)],
    }
    if launch.readable and not launch.full_access:
        # It can write in every folder that it is given to read. Edits are named from the top.
        rules["edit"] = [("*", "allow"), ("../*", "deny")]
        rules["bash"] += [*_not_beside(launch), *((pattern, "allow") for pattern in exact)]
    for server in launch.mcp.servers:
        tools = dict.fromkeys(map(safe_name, server.not_tools), "deny")
        if server.only_tools:
            tools = {"*": "deny"} | dict.fromkeys(map(safe_name, server.only_tools), "allow")
        rules |= {f"{server.name}_{tool}": [("*", action)] for tool, action in tools.items()}
    return rules


def _not_beside(launch: Launch) -> Iterator[Rule]:
    """They are few however many the members are, since it lists them all in each refusal."""
    around, copies = launch.readable
    up = os.path.relpath(around, launch.worktree / launch.project_dir)
    for command in access.file_commands(launch):
        yield f"{command} *{around}/*", "deny"
        yield f"{command} *{launch.worktree}*", "allow"
        yield f"{command} *{copies}*", "deny"
        if command == "cd":  # Going from one of its own folders to the next is common.
            yield from ((f"cd {up}/{name}*", "deny") for name in sorted(os.listdir(copies)))
        else:
            yield f"{command} *{up}/*", "deny"


def _own_rules(own: Settings, tool: str) -> list[Rule]:
    """One that allows everything is only its default, and does not lift our limits."""
    rules: list[Rule] = []
    for name, value in own.items():
        if fnmatchcase(tool, name):
            for pattern, action in (table(value) or {"*": value}).items():
                if action == "allow" and _is_for_all(pattern):
                    rules = []
                elif action in ("allow", "ask", "deny"):
                    rules.append((pattern, action))
    return rules


def _value(rules: list[Rule], taken: Container[str]) -> str | dict[str, str]:
    """What comes before the last rule for everything has no effect."""
    start = max(number for number, (pattern, _) in enumerate(rules) if _is_for_all(pattern))
    if start == len(rules) - 1:
        return rules[-1][1]
    value: dict[str, str] = {}
    for pattern, action in rules[start:]:
        for key in _spellings(pattern, taken):
            value.pop(key, None)
            value[key] = action
    return value


def _is_for_all(pattern: str) -> bool:
    return not pattern.strip("*")


def _spellings(pattern: str, taken: Container[str]) -> Iterator[str]:
    """When it merges configs, a key that the person has keeps its place, ahead of all ours.

    So such a pattern is spelled another way.
    """
    if pattern not in taken:
        yield pattern
        return
    if pattern.endswith(" *"):  # That also matches the command by itself.
        yield from _spellings(pattern[:-2], taken)
        again = pattern + "*"
    elif "*" in pattern:
        again = pattern.replace("*", "**", 1)
    else:
        again = pattern + "*" if pattern.endswith("?") else pattern[:-1] + "?"
    yield from _spellings(again, taken)
