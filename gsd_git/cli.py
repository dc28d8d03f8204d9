"""The `git-gsd` entry point: finds the command, and turns failures into exit codes."""

import errno
import pkgutil
import sys
from typing import Any

import click

from gsd_git.commands import output
from gsd_git.errors import GsdError, Interrupted
from gsd_git.host import PLUGIN_FAILURES, Host, describe_failure


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(ctx.obj.commands)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        source = ctx.obj.commands.get(cmd_name)
        if source is None:
            return None
        try:
            command = pkgutil.resolve_name(source)
            if not isinstance(command, click.Command):
                raise TypeError("it is not a click command")
        except PLUGIN_FAILURES as error:
            output.warn(f"command {cmd_name} ({source}) failed to load: {describe_failure(error)}")
            return None
        return command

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
def gsd(context: click.Context) -> None:
    """Run GSD plans in parallel worktrees, and land them safely.

    With no command, it runs the next unit of work and offers what can follow.
    New here? Try `git gsd demo`, then `git gsd status` in your project.
    """
    if context.invoked_subcommand is None:
        from gsd_git.commands.wizard import wizard

        wizard(context, context.obj)


def main() -> None:
    host = Host(output.warn)
    try:
        host.load_installed()
    except KeyboardInterrupt:
        sys.exit(Interrupted.exit_code)
    gsd(prog_name="git gsd", obj=host)
