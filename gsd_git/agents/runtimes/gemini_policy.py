"""Gemini CLI's policies: ours, and those of the person, which have to outrank ours."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from gsd_git.agents import access, own_settings
from gsd_git.agents.own_settings import Settings, at, listed, read
from gsd_git.agents.runtime import Launch
from gsd_git.agents.runtimes.common import toml
from gsd_git.model import WEB

_SHELL = "run_shell_command"
_LOWEST, _CONFIRMATION_REQUIRED, _HIGHEST = 0, 350, 999
# It skips a rule whose pattern is much longer.
_LONGEST_PREFIX = 600
_MOST_PATHS = 3


def own_paths(launch: Launch) -> list[Path]:
    """What it would load with no `--policy`."""
    own = map(read, own_settings.gemini(own_settings.project_folders(launch)))
    start = (launch.checkout or launch.worktree) / launch.project_dir
    named = (os.path.expanduser(os.path.expandvars(path)) for path in listed(own, "policyPaths"))
    paths = [own_settings.gemini_home() / "policies", *(start / path for path in named)]
    return [path for path in dict.fromkeys(paths) if path.exists()]


def write_policies(launch: Launch) -> list[Path]:
    """In two files, since it skips the whole of one that has a mistake in it."""
    files = {"gemini-own.toml": _own_refusals(launch), "gemini-policy.toml": _our_rules(launch)}
    return [_write(launch.scratch / name, rules) for name, rules in files.items()]


def without_asking(launch: Launch) -> Settings:
    """Settings with which it denies what the person's rules ask about, with no flag."""
    own = [read(file) for file in own_settings.gemini(own_settings.project_folders(launch))]
    paths = own_paths(launch)
    asking = [*_refusals_in(paths, "ask_user")]
    for tool in listed(own, "tools", "confirmationRequired"):
        asking.append({"toolName": tool, "priority": _CONFIRMATION_REQUIRED})
    # Each has to outrank the rule that it stands for. Above the highest there is only the admin's.
    top = [rule for rule in asking if rule["priority"] not in range(_HIGHEST)]
    raised = [rule | {"priority": rule["priority"] + 1} for rule in asking if rule not in top]
    admin = listed(own, "adminPolicyPaths")
    settings: Settings = {}
    for key, earlier, name, rules in (
        ("policyPaths", paths, "gemini-own.toml", _own_refusals(launch)),
        ("policyPaths", paths, "gemini-asks.toml", raised),
        ("adminPolicyPaths", admin, "gemini-top.toml", top),
    ):
        if denials := [rule | {"decision": "deny"} for rule in rules]:
            file = _write(launch.scratch / name, denials)
            settings[key] = [*settings.get(key, map(str, earlier)), str(file)]
    return settings


def _write(file: Path, rules: Iterable[Settings]) -> Path:
    tables = (
        "[[rule]]\n" + "".join(f"{key} = {toml(value)}\n" for key, value in rule.items())
        for rule in rules
    )
    file.write_text("".join(tables) or "rule = []\n", encoding="utf-8", errors="replace")
    return file


def _own_refusals(launch: Launch) -> Iterator[Settings]:
    """The project's and extensions' policies would rank below ours. They get to allow nothing."""
    folders = [folder / ".gemini/policies" for folder in own_settings.project_folders(launch)]
    folders += sorted(own_settings.gemini_home().glob("extensions/*/policies"))
    return _refusals_in(folders, "deny", "ask_user")


def _refusals_in(paths: Iterable[Path], *decisions: str) -> Iterator[Settings]:
    for path in paths:
        for file in [path] if path.is_file() else sorted(path.glob("*.toml")):
            rules = read(file).get("rule")
            for rule in rules if isinstance(rules, list) else ():
                if at(rule, "decision") in decisions:
                    yield {"priority": _LOWEST} | rule


def _our_rules(launch: Launch) -> Iterator[Settings]:
    allow = {"decision": "allow", "priority": _LOWEST}
    shell = {"toolName": _SHELL, **allow}
    shell |= {"allowRedirection": True, "allowCommandSubstitution": True}
    if not launch.full_access:
        exact = map(_start_of, access.exact_commands(launch))
        yield shell | {"commandPrefix": [*access.open_commands(launch), *exact]}
        for regex, decision in _file_rules(launch) if access.file_commands(launch) else ():
            yield shell | {"commandRegex": regex, "decision": decision}
        for address in access.own_addresses(launch):
            yield shell | {"commandRegex": rf"curl [^\x00]*{_escaped(address)}\b"}
    for server in launch.mcp.servers:
        yield {"toolName": "*", "mcpName": server.name, **allow}
    yield {"toolName": "activate_skill", **allow}
    deny = {"decision": "deny", "priority": _HIGHEST}
    for start in _starts_beside(launch):  # It can write in every folder that it is given to read.
        pattern = f'"file_path":"{start}'
        yield {"toolName": ["write_file", "replace"], "argsPattern": pattern, **deny}
    on_the_web = WEB in launch.tools or launch.full_access
    yield {"toolName": ["google_web_search", "web_fetch"], **(allow if on_the_web else deny)}
    yield {"toolName": _SHELL, "commandPrefix": ["git push"], **deny}
    # Leaving plan mode would switch the session to approving everything.
    yield {"toolName": ["enter_plan_mode", "exit_plan_mode"], **deny}


def _starts_beside(launch: Launch) -> Iterator[str]:
    """Regexes for paths that lead to what is next to its worktree."""
    if launch.readable:
        around, copies = launch.readable
        up = os.path.relpath(around, launch.worktree / launch.project_dir)
        # It has no lookahead, so each way to differ from the worktree's name is spelled out.
        own = f"{launch.worktree.name}/"
        other = "|".join(f"{_in_json(own[:n])}[^{_escaped(own[n])}]" for n in range(len(own)))
        for folder in (around, up, f"./{up}", launch.worktree / ".."):
            yield f"{_in_json(folder)}/(?:{other})"
        yield f"{_in_json(copies)}/"


def _in_json(path: Path | str) -> str:
    return _escaped(json.dumps(str(path), ensure_ascii=False)[1:-1])


def _start_of(command: str) -> str:
    """It matches the whole of a script first, and then each command in it."""
    if len(command) <= _LONGEST_PREFIX:
        return command
    return command[:_LONGEST_PREFIX].rpartition(" ")[0] or command


def _file_rules(launch: Launch) -> Iterator[tuple[str, str]]:
    """A regex, which is matched against the command as JSON, and its decision. The first wins.

    It takes no regex with a repeated group, so a few absolute paths are spelled out.
    """
    command = f"(?:{'|'.join(access.FILE_COMMANDS)})"
    quote = r"""(?:|'|\\")"""
    yield rf"{command} [^;&|>\x00]*(?:[$`]|\.\.(?:[/ ;&|'\\]|\x22))", "deny"
    top = _in_json(launch.worktree)
    path = rf"""{quote}(?:{top}|{top}/[^ ;&|>\x00]*|[^ /~'\\;&|>][^ ;&|>\x00]*){quote}"""
    yield command + rf"(?:| +{path})" * _MOST_PATHS + r' *(?:"\x00|[;&|>])', "allow"
    yield rf"{command}(?:| [^;&|>\x00]*) {quote}[/~]", "deny"
    yield f"{command} ", "allow"


def _escaped(text: str) -> str:
    return re.sub(r"[][\\^$.|?*+(){}]", r"\\\g<0>", text)
