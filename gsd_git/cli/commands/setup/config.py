import json
from collections.abc import Iterable

import click

from gsd_git.cli import completers, options, output
from gsd_git.cli.permissions import read_only
from gsd_git.cli.render.tables import say_table
from gsd_git.config import PERSONAL
from gsd_git.config.unused import Unused
from gsd_git.host import Host
from gsd_git.project.discovery import Discovery
from gsd_git.wording import one_line
from gsd_git.workflow import settings
from gsd_git.workflow.settings import Setting

personal_option = click.option(
    "--personal",
    is_flag=True,
    help="Save it in this repository's git config, for you alone, instead of in the project.",
)


@click.group()
def config() -> None:
    """Show and change the project's settings."""


def _shown(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return json.dumps(value, ensure_ascii=False)


def _as_json(setting: Setting) -> dict[str, object]:
    found = {"value": setting.value, "source": setting.source}
    unused = [{"key": each.key, "source": each.source, "why": each.why} for each in setting.unused]
    return found | {"no_effect": unused} if unused else found


def _warn(unused: Iterable[Unused]) -> None:
    for each in unused:
        output.warn(one_line(f"{each.key} in {each.source} has {each.note}", 400))


@read_only
@config.command("list")
@options.workstream
@options.as_json
@click.pass_obj
def list_(host: Host, ws: str | None, as_json: bool) -> None:
    """List every setting, with its value and its source.

    Keys in your files that have no effect are listed at the end.
    """
    found = settings.list_settings(options.open_discovery(ws), host)
    if as_json:
        output.say_json({setting.key: _as_json(setting) for setting in found})
        return
    rows = [
        (key, source, _shown(value))
        for key, value, source, unused in found
        if not any((each.source, each.value) == (source, value) for each in unused)
    ]
    rows += [
        (each.key, each.source, f"{one_line(_shown(each.value), 40)} ({each.note})")
        for setting in found
        for each in setting.unused
    ]
    say_table(("KEY", "FROM", "VALUE"), rows)


@read_only
@config.command()
@click.argument("name", metavar="KEY", shell_complete=completers.settings)
@options.workstream
@options.as_json
@click.pass_obj
def get(host: Host, name: str, ws: str | None, as_json: bool) -> None:
    """Print the value of one setting."""
    setting = settings.get_setting(options.open_discovery(ws), host, name)
    if as_json:
        output.say_json({"key": setting.key, **_as_json(setting)})
    else:
        output.say(_shown(setting.value))
        output.tell(f"from: {setting.source}")
        _warn(setting.unused)


@config.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("name", metavar="KEY", shell_complete=completers.settings)
@click.argument("text", metavar="VALUE")
@personal_option
@options.workstream
@options.as_json
@click.pass_obj
def set_(host: Host, name: str, text: str, personal: bool, ws: str | None, as_json: bool) -> None:
    """Change one setting.

    The change is saved in the current workstream's config file, or in the project's if there is no
    workstream. An empty VALUE removes the setting from that file, so that the inherited value or
    the default applies.
    """
    setting, said = change(options.open_discovery(ws), host, name, text, personal=personal)
    if as_json:
        output.say_json({"key": setting.key, **_as_json(setting)})
    else:
        output.say(said)
        _warn(setting.unused)


def change(
    discovery: Discovery, host: Host, name: str, text: str, *, personal: bool
) -> tuple[Setting, str]:
    """The setting as it was written, and a line that says so."""
    key, value = settings.parse_setting(discovery, host, name, text)
    if personal:
        settings.set_personally(discovery.top, key, text)
        source, said = PERSONAL, f"{key} = {text}, in your {PERSONAL}"
    else:
        patch = settings.set_in_project(discovery, key, value)
        output.tell_all(patch.notes)
        source, value = settings.last_file(discovery), settings.hidden(key, value)
        said = f"{key} = {_shown(value)}" + "".join(f", in {path}" for path in patch.files)
    unused = [
        each
        for each in settings.unused_settings(discovery, host)
        if each.source == source and f"{each.key}.".startswith(f"{key}.")
    ]
    return Setting(key, value, source, unused), said
