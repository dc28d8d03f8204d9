"""Listing and changing a project's settings."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gsd_git.agents.choice import known_runtimes
from gsd_git.agents.registry import known_roles
from gsd_git.agents.role_settings import spellings
from gsd_git.agents.roles import ROLES
from gsd_git.agents.workflows import workflows_in
from gsd_git.checks.check import find_check
from gsd_git.checks.gates.commands import as_one
from gsd_git.config import KEYS, Config, Layer, resolve
from gsd_git.config.keys import OLDER_KEYS, find_key, parse_value, written
from gsd_git.config.unused import Unused, find_unused
from gsd_git.errors import InputError
from gsd_git.git.run import git
from gsd_git.guards import commit_messages
from gsd_git.guards.commit_messages import Trailers
from gsd_git.host import Host
from gsd_git.patterns import regex
from gsd_git.planning.files import DiskFiles
from gsd_git.planning.layout import Patch
from gsd_git.project.context import Context
from gsd_git.project.discovery import Discovery
from gsd_git.project.edits import edit_planning
from gsd_git.wording import listing, slugify

# Upstream keeps keys for search services in its config.
_SECRET = regex(
    r"(?i)_search$|firecrawl|perplexity|jina|key|token(?!_profile)|secret|passw"
    r"|credential|authorization|webhook"
)
# Other spellings of keys that are listed.
_ALIASES = ("profile", "depth", "planning.commit_docs", "parallelization.enabled", *OLDER_KEYS)


class Setting(NamedTuple):
    key: str
    value: object
    # The layer that the value came from.
    source: str
    # Each place where it is set to no effect.
    unused: Sequence[Unused] = ()


def list_settings(discovery: Discovery, host: Host) -> list[Setting]:
    found = _with_unused(discovery, host).values()
    return [setting for setting in found if setting.key not in _ALIASES or setting.unused]


def get_setting(discovery: Discovery, host: Host, name: str) -> Setting:
    found = _with_unused(discovery, host)
    for key, (value, source) in written(_layers(discovery)).items():
        if key not in found:  # An object, whose own keys are listed.
            inner = (each for other in found.values() for each in other.unused)
            unused = [each for each in inner if each.key.startswith(f"{key}.")]
            found[key] = Setting(key, hidden(key, value), source, unused)
    key = find_key(name, found)
    return found.get(key, Setting(key, None, "default"))


def unused_settings(discovery: Discovery, host: Host) -> list[Unused]:
    """With secrets hidden. There are none while the settings cannot be read."""
    try:
        hooks = [f"hook-{slugify(hook['name'])}" for hook in discovery.config().post_unit_hooks]
    except InputError:
        return []
    names = [*ROLES, *known_roles(host).names, *hooks, *workflows_in(host, discovery).step_names]
    roles = {spelling for name in names for spelling in spellings(name)}
    found = find_unused(_layers(discovery), discovery.personal_settings(), roles)
    return [each._replace(value=hidden(each.key, each.value)) for each in found]


def last_file(discovery: Discovery) -> str:
    """The one that `set_in_project` has written to."""
    return next((layer.source for layer in reversed(_layers(discovery))), "default")


def hidden(key: str, value: object) -> object:
    """The value, without any secret in it."""
    if isinstance(value, dict):
        return {name: hidden(f"{key}.{name}", inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [hidden(key, item) for item in value]
    return "(hidden)" if value and value is not True and _SECRET.search(key) else value


def _layers(discovery: Discovery) -> list[Layer]:
    return discovery.layout.config_layers(DiskFiles(discovery.top))


def _with_unused(discovery: Discovery, host: Host) -> dict[str, Setting]:
    found = _read(discovery)
    for key, (value, source) in written(_layers(discovery)).items():
        # One role's entry has a line of its own.
        if key.partition(".")[0] in KEYS and not isinstance(value, dict):
            found.setdefault(key, Setting(key, hidden(key, value), source))
    for each in unused_settings(discovery, host):
        setting = found.get(each.key)
        if not setting or (each.key not in KEYS and not each.why):
            earlier = setting.unused if setting else ()
            setting = Setting(each.key, each.value, each.source, earlier)
        found[each.key] = setting._replace(unused=[*setting.unused, each])
    return found


def _read(discovery: Discovery) -> dict[str, Setting]:
    files = DiskFiles(discovery.top)
    config, sources = resolve(_layers(discovery), discovery.personal_settings())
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
    return found


def parse_setting(discovery: Discovery, host: Host, name: str, text: str) -> tuple[str, object]:
    """The key and the value that a person means by these words."""
    in_files = written(_layers(discovery))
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
