"""Listing and changing a project's settings."""

import re
from pathlib import Path
from typing import NamedTuple

from gsd_git.agents.choice import known_runtimes
from gsd_git.checks.check import find_check
from gsd_git.checks.gates.commands import as_one
from gsd_git.config import KEYS, Config, known_key, resolve
from gsd_git.config.keys import OLDER_KEYS, find_key, parse_value, written
from gsd_git.errors import InputError
from gsd_git.git.run import git
from gsd_git.guards import commit_messages
from gsd_git.guards.commit_messages import Trailers
from gsd_git.host import Host
from gsd_git.planning.files import DiskFiles
from gsd_git.planning.layout import Patch
from gsd_git.project.context import Context
from gsd_git.project.discovery import Discovery
from gsd_git.project.edits import edit_planning
from gsd_git.wording import listing

# Upstream keeps keys for search services in its config.
_SECRET = re.compile(r"(?i)_search$|firecrawl|perplexity|jina|key|token|secret|password")
# Other spellings of keys that are listed.
_ALIASES = ("planning.commit_docs", "parallelization.enabled", *OLDER_KEYS)


class Setting(NamedTuple):
    key: str
    value: object
    # The layer that the value came from.
    source: str


def list_settings(discovery: Discovery) -> list[Setting]:
    """With secrets hidden."""
    found = []
    for setting in _read(discovery).values():
        if isinstance(setting.value, str) and _SECRET.search(setting.key):
            setting = setting._replace(value="(hidden)")
        if setting.key not in _ALIASES:
            found.append(setting)
    return found


def get_setting(discovery: Discovery, name: str) -> Setting:
    found = _read(discovery)
    key = find_key(name, found)
    return found.get(key, Setting(key, None, "default"))


def _read(discovery: Discovery) -> dict[str, Setting]:
    files = DiskFiles(discovery.top)
    layers = discovery.layout.config_layers(files)
    config, sources = resolve(layers, discovery.personal_settings())
    found = {
        key: Setting(key, getattr(config, field), sources.get(field, "default"))
        for key, (field, _) in KEYS.items()
    }
    check = find_check(files, discovery.layout.planning.project_dir, config)
    detected = {"workflow.setup_command": check.setup}
    if not config.test_command:
        for name in {gate.name for gate in check.gates}:
            detected[f"workflow.{name}_command"] = check.command_for(name)
    elif not isinstance(config.test_command, str):
        listed = found["workflow.test_command"]
        found[listed.key] = listed._replace(value=as_one(config.test_command))
    for key, command in detected.items():
        if command and not found[key].value:
            found[key] = Setting(key, command, "detected")
    for key, (value, source) in written(layers).items():
        found.setdefault(key, Setting(key, value, source))
    return found


def parse_setting(discovery: Discovery, host: Host, name: str, text: str) -> tuple[str, object]:
    """The key and the value that a person means by these words."""
    in_files = written(discovery.layout.config_layers(DiskFiles(discovery.top)))
    key = find_key(name, in_files)
    old, _ = in_files.get(key, (None, ""))
    value = parse_value(key, text, old)
    if key == "workflow.agent" and value and str(value).lower() not in known_runtimes(host):
        raise InputError(f"there is no agent named {value}; known: {listing(known_runtimes(host))}")
    return key, value


def set_in_project(discovery: Discovery, key: str, value: object) -> Patch:
    try:
        before = discovery.config()
    except InputError:
        before = Config()  # This may be the very value that is being fixed.
    context = Context.at(discovery, before)
    code = str(value) if key == "project_code" and value else before.project_code
    message = commit_messages.message(before, "chore", "config", f"set {key}", [Trailers(code)])
    return edit_planning(
        context, "config", lambda files: (context.layout.set_config(files, key, value), message)
    )


def set_personally(top: Path, key: str, text: str) -> None:
    if key not in KEYS:
        raise InputError(f"{key} is read from the project's config only")
    # Git allows no underscore in a name.
    name = "gsd." + key.removeprefix("workflow.").replace("_", "")
    change = ("--replace-all", name, text) if text else ("--unset-all", name)
    git(top, "config", "--local", *change, ok=(0, 5))


def is_set_personally(discovery: Discovery, key: str) -> bool:
    return any(known_key(name) == key for name in discovery.personal_settings())
