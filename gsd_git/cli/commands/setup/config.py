import json

import click

from gsd_git.cli import completers, options, output
from gsd_git.cli.permissions import read_only
from gsd_git.cli.render.tables import say_table
from gsd_git.config import PERSONAL
from gsd_git.host import Host
from gsd_git.workflow import settings


@click.group()
def config() -> None:
    """Show and change settings."""


def _shown(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return json.dumps(value, ensure_ascii=False)


@read_only
@config.command("list")
@options.workstream
@options.as_json
def list_(ws: str | None, as_json: bool) -> None:
    """Show every setting, and where its value comes from."""
    found = settings.list_settings(options.open_discovery(ws))
    if as_json:
        output.say_json({key: {"value": value, "source": source} for key, value, source in found})
    else:
        rows = [(key, source, _shown(value)) for key, value, source in found]
        say_table(("KEY", "FROM", "VALUE"), rows)


@read_only
@config.command()
@click.argument("name", metavar="KEY", shell_complete=completers.settings)
@options.workstream
@options.as_json
def get(name: str, ws: str | None, as_json: bool) -> None:
    """Print one setting's value."""
    key, value, source = settings.get_setting(options.open_discovery(ws), name)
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
    key, value = settings.parse_setting(discovery, host, name, text)
    if personal:
        settings.set_personally(discovery.top, key, text)
        output.say(f"{key} = {text}, in your {PERSONAL}")
        return
    patch = settings.set_in_project(discovery, key, value)
    output.say(f"{key} = {_shown(value)}" + "".join(f", in {path}" for path in patch.files))
    output.tell_all(patch.notes)
    if settings.is_set_personally(discovery, key):
        output.warn(f"your {PERSONAL} also sets this, and wins")
