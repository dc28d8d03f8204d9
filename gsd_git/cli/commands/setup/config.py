import json
import re
from pathlib import Path

import click

from gsd_git.agents.choice import known_runtimes
from gsd_git.checks.check import find_check
from gsd_git.cli import completers, options, output
from gsd_git.cli.permissions import read_only
from gsd_git.cli.render.tables import say_table
from gsd_git.config import KEYS, PERSONAL, Config, known_key, resolve
from gsd_git.config.keys import find_key, parse_value, written
from gsd_git.errors import InputError
from gsd_git.git.run import git
from gsd_git.guards import commit_messages
from gsd_git.guards.commit_messages import Trailers
from gsd_git.host import Host
from gsd_git.planning.files import DiskFiles
from gsd_git.project.context import Context
from gsd_git.project.discovery import Discovery
from gsd_git.project.edits import edit_planning
from gsd_git.wording import listing

# Upstream keeps keys for search services in its config.
_SECRET = re.compile(r"(?i)_search$|firecrawl|perplexity|jina|key|token|secret|password")
# Other spellings of keys that are listed.
_ALIASES = ("planning.commit_docs", "parallelization.enabled")


@click.group()
def config() -> None:
    """Show and change settings."""


def _settings(discovery: Discovery) -> dict[str, tuple[object, str]]:
    """Each key's value, and the layer that it came from."""
    files = DiskFiles(discovery.top)
    layers = discovery.layout.config_layers(files)
    values, sources = resolve(layers, discovery.personal_settings())
    found = {key: (getattr(values, f), sources.get(f, "default")) for key, (f, _) in KEYS.items()}
    commands = find_check(files, discovery.layout.planning.project_dir, values)
    for key, command in (
        ("workflow.setup_command", commands.setup),
        ("workflow.test_command", commands.test),
    ):
        if command and not found[key][0]:
            found[key] = (command, "detected")
    return found | {key: pair for key, pair in written(layers).items() if key not in found}


def _shown(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return (
        value
        if isinstance(value, str)
        else ""
        if value is None
        else json.dumps(value, ensure_ascii=False)
    )


@read_only
@config.command("list")
@options.workstream
@options.as_json
def list_(ws: str | None, as_json: bool) -> None:
    """Show every setting, and where its value comes from."""
    found = {
        k: pair for k, pair in _settings(options.open_discovery(ws)).items() if k not in _ALIASES
    }
    for key in (
        k for k, (value, _) in found.items() if isinstance(value, str) and _SECRET.search(k)
    ):
        found[key] = ("(hidden)", found[key][1])
    if as_json:
        output.say_json(
            {key: {"value": value, "source": source} for key, (value, source) in found.items()}
        )
    else:
        rows = [(key, source, _shown(value)) for key, (value, source) in found.items()]
        say_table(("KEY", "FROM", "VALUE"), rows)


@read_only
@config.command()
@click.argument("name", metavar="KEY", shell_complete=completers.settings)
@options.workstream
@options.as_json
def get(name: str, ws: str | None, as_json: bool) -> None:
    """Print one setting's value."""
    found = _settings(options.open_discovery(ws))
    key = find_key(name, found)
    value, source = found.get(key, (None, "default"))
    if as_json:
        output.say_json({"key": key, "value": value, "source": source})
    else:
        output.say(_shown(value))
        output.tell(f"from: {source}")


@config.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("name", metavar="KEY", shell_complete=completers.settings)
@click.argument("text", metavar="VALUE")
@click.option("--personal", is_flag=True, help="Keep it in your git config, not in the project.")
@options.workstream
@click.pass_obj
def set_(host: Host, name: str, text: str, personal: bool, ws: str | None) -> None:
    """Change one setting. An empty VALUE takes it out, so that a lower layer applies.

    It goes in the current workstream's config if there is one, or else the project's.
    """
    discovery = options.open_discovery(ws)
    layout = discovery.layout
    in_files = written(layout.config_layers(DiskFiles(discovery.top)))
    key = find_key(name, in_files)
    value = parse_value(key, text, in_files.get(key, (None, ""))[0])
    if key == "workflow.agent" and value and str(value).lower() not in known_runtimes(host):
        raise InputError(f"there is no agent named {value}; known: {listing(known_runtimes(host))}")
    if personal:
        _set_personal(discovery.top, key, text)
        return
    try:
        before = discovery.config()
    except InputError:
        before = Config()  # This may be the very value that is being fixed.
    context = Context.at(discovery, before)
    trailers = Trailers(str(value) if key == "project_code" and value else before.project_code)
    message = commit_messages.message(before, "chore", "config", f"set {key}", [trailers])
    patch = edit_planning(
        context, "config", lambda files: (layout.set_config(files, key, value), message)
    )
    output.say(f"{key} = {_shown(value)}" + "".join(f", in {path}" for path in patch.files))
    for note in patch.notes:
        output.tell(note)
    if key in map(known_key, discovery.personal_settings()):
        output.warn(f"your {PERSONAL} also sets this, and wins")


def _set_personal(top: Path, key: str, text: str) -> None:
    if key not in KEYS:
        raise InputError(f"{key} is read from the project's config only")
    # Git allows no underscore in a name.
    name = "gsd." + key.removeprefix("workflow.").replace("_", "")
    change = ("--replace-all", name, text) if text else ("--unset-all", name)
    git(top, "config", "--local", *change, ok=(0, 5))
    output.say(f"{key} = {text}, in your {PERSONAL}")
