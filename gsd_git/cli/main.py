"""Finds the command, and turns failures into exit codes."""

import errno
import re
import sys
from collections.abc import Collection, Iterator
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gsd_git.cli import builtin, catalogue, output
from gsd_git.cli.permissions import guarded
from gsd_git.errors import GsdError, InputError, Interrupted
from gsd_git.host import PLUGIN_FAILURES, describe_failure

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

# Such as `---`, `->`, `-5`, or a quoted sentence that begins with a dash.
_NO_OPTION = r"-(?!-?$|-?[A-Za-z][\w-]*(=|$))"
_WORK_AT_A_ROOT = (
    *("status", "progress", "graph", "report", "ship", "trace"),
    *("workspace", "new-workspace", "list-workspaces", "remove-workspace"),
    *("demo", "skills", "plugins", "completion", "complete", "hook", "help"),
)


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
        entry = catalogue.ENTRIES.get(cmd_name)
        if entry is None:
            return command  # A plugin's command decides for itself whether an agent may run it.
        command = guarded(command)
        if entry.examples:
            command.epilog = "\n  ".join(["\b\nExamples:", *entry.examples])
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name = args[0]
        if not name.startswith("-") and not ctx.resilient_parsing:
            _require_known(args, ctx.obj.commands)
        found, command, rest = super().resolve_command(ctx, args)
        if not ctx.resilient_parsing and not {"-h", "--help"}.intersection(rest):
            _require_not_at_root(name)
        return found, command, list(_with_dashes_as_text(command, rest)) if command else rest

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, catalogue.ENTRIES))
        daily = [(name, catalogue.ENTRIES[name].summary) for name in catalogue.DAILY]
        for title, summaries in {catalogue.DAILY_TITLE: daily, **self._sections(ctx)}.items():
            if summaries:
                with formatter.section(title):
                    formatter.write_dl([(name.ljust(width), text) for name, text in summaries])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> "list[CompletionItem]":
        from click.shell_completion import CompletionItem

        found = [
            CompletionItem(name, help=text)
            for summaries in self._sections(ctx).values()
            for name, text in summaries
            if name.startswith(incomplete)
        ]
        return found + click.Command.shell_complete(self, ctx, incomplete)

    def _sections(self, ctx: click.Context) -> dict[str, list[tuple[str, str]]]:
        """Names and summaries under each title. Only plugins' commands have to be imported."""
        sections = {
            group.title: [(entry.name, entry.summary) for entry in catalogue.listed(group)]
            for group in catalogue.GROUPS
        }
        from_plugins = []
        for name in sorted(ctx.obj.commands.keys() - catalogue.ENTRIES.keys()):
            command = self.get_command(ctx, name)
            if command and not command.hidden:
                from_plugins.append((name, command.get_short_help_str(120)))
        return {**sections, "From plugins": from_plugins}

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
        finally:
            builtin.update_manifests()
        output.fail(failure)
        sys.exit(failure.exit_code)


def _require_known(args: list[str], commands: Collection[str]) -> None:
    is_ours = args[0] in commands
    if is_ours and len(args) == 1:
        return
    from gsd_git.cli.upstream_names import advice_on

    if not is_ours or advice_on(args, commands):
        from gsd_git.cli.unknown import no_such_command

        raise no_such_command(args, commands)


def _require_not_at_root(name: str) -> None:
    """Or it would fail obscurely, or act on some repository that lies around the workspace."""
    if name not in catalogue.ENTRIES or name in _WORK_AT_A_ROOT:
        return
    from gsd_git.project.discovery import workspace_root

    if root := workspace_root(Path.cwd()):
        from gsd_git.cli.commands.timelines.workspace import workspace

        hint = "Run this in one of its members, or in all of them with `git gsd workspace exec`."
        if name in workspace.commands:
            hint = f"Run `git gsd workspace {name}`, or run this in one of its members."
        raise InputError(f"{root} is a workspace, not a project", hint)


def _with_dashes_as_text(command: click.Command, args: list[str]) -> Iterator[str]:
    """Click takes whatever begins with a dash for an option, unless a space comes first."""
    # Only a command that takes those spaces out again, as `words_argument` does.
    takes_words = any(each.name == "words" and each.callback for each in command.params)
    options = (each for each in command.params if isinstance(each, click.Option))
    take_values = {name for option in options if not option.is_flag for name in option.opts}
    for before, word in zip(("", *args), args, strict=False):
        is_text = takes_words and before not in take_values and re.match(_NO_OPTION, word)
        yield f" {word}" if is_text else word


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="gsd-git", prog_name="git gsd")
@click.pass_context
def gsd(ctx: click.Context) -> None:
    """Run GSD plans with coding agents in parallel worktrees, and land them safely.

    If you are new here, try `git gsd demo`, then run `git gsd status` in your project.
    `git gsd help COMMAND` explains a command. With no command, `git gsd` shows a menu of what you
    can do next.
    """
    if ctx.invoked_subcommand is None:
        from gsd_git.cli.commands.loop.wizard import wizard

        ctx.invoke(guarded(wizard))


def main() -> None:
    host = builtin.new_host(output.warn)
    host.load_installed()
    gsd(prog_name="git gsd", obj=host)
