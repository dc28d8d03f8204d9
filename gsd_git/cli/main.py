"""Finds the command, and turns failures into exit codes."""

import errno
import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

import click

from gsd_git.cli import builtin, catalogue, output
from gsd_git.cli.permissions import guarded
from gsd_git.errors import GsdError, InputError, Interrupted
from gsd_git.host import PLUGIN_FAILURES, describe_failure
from gsd_git.wording import one_line

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(ctx.obj.commands)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        source = ctx.obj.commands.get(cmd_name)
        if source is None:
            return None
        try:
            module, _, name = source.partition(":")
            command = getattr(import_module(module), name)
            if not isinstance(command, click.Command):
                raise TypeError("it is not a click command")
        except PLUGIN_FAILURES as error:
            output.warn(f"command {cmd_name} ({source}) failed to load: {describe_failure(error)}")
            return None
        if cmd_name in catalogue.sources():
            command = guarded(command)
        if examples := catalogue.EXAMPLES.get(cmd_name):
            lines = "".join(f"\n  git gsd {cmd_name} {example}" for example in examples)
            command.epilog = f"\b\nExamples:{lines}"
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, known = args[0], ctx.obj.commands.keys() - set(catalogue.HIDDEN)
        if name not in ctx.obj.commands and not name.startswith("-") and not ctx.resilient_parsing:
            import difflib

            close = catalogue.UPSTREAMS.get(name) or " or ".join(
                difflib.get_close_matches(name, known, 2, 0.65)
            )
            hint = f"Did you mean {close}?" if close else "`git gsd -h` lists the commands."
            raise InputError(f"there is no command {one_line(name, 60)}", hint)
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, catalogue.SUMMARIES))
        for title, names in {**catalogue.GROUPS, "From plugins": self._others(ctx)}.items():
            if rows := [(name.ljust(width), self._summary(ctx, name)) for name in names]:
                with formatter.section(title):
                    formatter.write_dl(rows)

    def _others(self, ctx: click.Context) -> list[str]:
        names = ctx.obj.commands.keys() - {*catalogue.SUMMARIES, *catalogue.HIDDEN}
        return [
            name for name in sorted(names) if (c := self.get_command(ctx, name)) and not c.hidden
        ]

    def _summary(self, ctx: click.Context, name: str) -> str:
        command = None if name in catalogue.SUMMARIES else self.get_command(ctx, name)
        return command.get_short_help_str() if command else catalogue.SUMMARIES[name]

    def shell_complete(self, ctx: click.Context, incomplete: str) -> "list[CompletionItem]":
        from click.shell_completion import CompletionItem

        names = (n for n in (*catalogue.SUMMARIES, *self._others(ctx)) if n.startswith(incomplete))
        found = [CompletionItem(name, help=self._summary(ctx, name)) for name in names]
        return found + click.Command.shell_complete(self, ctx, incomplete)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (KeyboardInterrupt, click.Abort):
            failure: GsdError = Interrupted()
        except BrokenPipeError:
            raise  # Click ends quietly when the reader has gone.
        except OSError as error:
            is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
            hint = "Work stays where it was. Free some space, then run `git gsd resume`."
            failure = GsdError(str(error), hint if is_full else None)
        except GsdError as error:
            failure = error
        output.fail(failure)
        sys.exit(failure.exit_code)


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="gsd-git", prog_name="git gsd")
@click.pass_context
def gsd(ctx: click.Context) -> None:
    """Run GSD plans in parallel worktrees, and land them safely.

    With no command, it runs the next unit of work and offers what can follow.
    New here? Try `git gsd demo`, then `git gsd status` in your project.
    """
    if ctx.invoked_subcommand is None:
        from gsd_git.cli.commands.loop.wizard import wizard

        ctx.invoke(guarded(wizard))


def main() -> None:
    host = builtin.new_host(output.warn)
    host.load_installed()
    gsd(prog_name="git gsd", obj=host)
