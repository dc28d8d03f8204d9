from typing import TYPE_CHECKING

import click

from gsd_git.cli import output, upstream_names
from gsd_git.cli.permissions import read_only
from gsd_git.cli.unknown import no_such_command
from gsd_git.errors import InputError
from gsd_git.wording import listing, one_line

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem


def _inside(outer: click.Context, name: str) -> click.Context | None:
    group = outer.command
    command = group.get_command(outer, name) if isinstance(group, click.Group) else None
    if command is None:
        return None
    return command.context_class(command, outer, info_name=name, **command.context_settings)


def _complete(ctx: click.Context, _: click.Parameter, start: str) -> "list[CompletionItem]":
    inner: click.Context | None = ctx.find_root()
    for name in ctx.params.get("words") or ():
        inner = inner and _inside(inner, name)
    return inner.command.shell_complete(inner, start) if inner else []


@read_only
@click.command("help")
@click.argument("words", metavar="[COMMAND]...", nargs=-1, shell_complete=_complete)
@click.pass_context
def help_(ctx: click.Context, words: tuple[str, ...]) -> None:
    """List the commands, or explain one command.

    COMMAND can have a subcommand, and can come from a plugin. It can also be the name of a command
    of GSD 1 or GSD 2, and then you are told what to use here.
    """
    shown = ctx.find_root()
    names = upstream_names.without_prefix(words)
    if advice := upstream_names.advice_on(names, ctx.obj.commands):
        output.say(output.wrapped(advice.sentence))
        if not advice.command:
            return
        output.say()
        names = [word for word in advice.command.split() if word[0].islower()]
    for name in names:
        inner = _inside(shown, name)
        if inner is None:
            raise _not_found(shown, name)
        shown = inner
    output.say(shown.get_help())


def _not_found(outer: click.Context, name: str) -> InputError:
    if outer.parent is None:
        if name in outer.obj.commands:
            return InputError(f"the command {name} could not be loaded")
        return no_such_command([name], outer.obj.commands)
    hint = f"Run `git gsd help {outer.command_path.removeprefix('git gsd ')}`."
    if isinstance(outer.command, click.Group):
        hint = f"Its subcommands are {listing(outer.command.list_commands(outer), 20)}."
    return InputError(f"`{outer.command_path}` has no subcommand {one_line(name, 60)}", hint)
