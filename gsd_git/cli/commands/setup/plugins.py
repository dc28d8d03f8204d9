from pathlib import Path

import click

from gsd_git.cli import completers, options, output
from gsd_git.cli.permissions import read_only
from gsd_git.cli.render.tables import say_table
from gsd_git.errors import InputError
from gsd_git.git.run import git
from gsd_git.host import SWITCH, Host, switched_off
from gsd_git.wording import listing

_NAME = click.argument("name", metavar="PLUGIN", shell_complete=completers.plugins)
_LOCAL = click.option("--local", is_flag=True, help="Do this only in the current repository.")


@read_only
@click.group(invoke_without_command=True)
@options.as_json
@click.pass_context
def plugins(ctx: click.Context, as_json: bool) -> None:
    """List the installed plugins, or turn one off or on."""
    if not ctx.invoked_subcommand:
        ctx.invoke(list_, as_json=as_json)


@read_only
@plugins.command("list")
@options.as_json
@click.pass_obj
def list_(host: Host, as_json: bool) -> None:
    """List the installed plugins and where they come from."""
    if as_json:
        found = [
            {"name": each.name, "state": each.state, "source": each.source, "path": each.path}
            for each in host.plugins
        ]
        output.say_json({"plugins": found})
    else:
        rows = [(each.name, each.state, each.source, each.path or "") for each in host.plugins]
        say_table(("NAME", "STATE", "FROM", "PATH"), rows)


def _switch(host: Host, name: str, local: bool, *, on: bool) -> None:
    known = [plugin.name for plugin in host.plugins[1:]]
    if name not in known:
        raise InputError(
            f"no plugin named {name} is installed", f"Installed: {listing(known) or 'none'}."
        )
    scope = "--local" if local else "--global"
    git(Path.cwd(), "config", scope, SWITCH.format(name), str(on).lower())
    where = " in this repository" if local else ""
    output.say(f"{name} is {'on' if on else 'off'}{where}")
    if (name in switched_off()) == on:
        output.warn("here it stays as it was: add --local, or see GSD_DISABLE_PLUGINS")


@plugins.command()
@_NAME
@_LOCAL
@click.pass_obj
def disable(host: Host, name: str, local: bool) -> None:
    """Turn a plugin off, so that it is not loaded."""
    _switch(host, name, local, on=False)


@plugins.command()
@_NAME
@_LOCAL
@click.pass_obj
def enable(host: Host, name: str, local: bool) -> None:
    """Turn a plugin back on."""
    _switch(host, name, local, on=True)
