"""Options that several commands share, and the context that they select."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import click

from gsd_git.cli import completers, output
from gsd_git.errors import InputError
from gsd_git.planning.files import DiskFiles, read_text
from gsd_git.project.context import DETACHED, Context
from gsd_git.project.discovery import Discovery, discover
from gsd_git.wording import printable


class _WithoutRange(click.Option):
    """Its limits only keep absurd values out, and would be noise in the help."""

    def get_help_extra(self, ctx: click.Context) -> "click.types.OptionHelpExtra":
        return {}


workstream = click.option(
    "--ws", metavar="NAME", shell_complete=completers.workstreams, help="Use this workstream."
)
workspace_name = click.option(
    "--name",
    shell_complete=completers.workspaces,
    help="Use this workspace instead of the one that you are in.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
_agent = click.option(
    "--agent",
    metavar="NAME",
    shell_complete=completers.agents,
    help="Use this agent program, such as claude or codex.",
)
_script = click.option(
    "--exec",
    "script",
    metavar="CMD",
    help="Use this shell command as the agent. It reads the prompt on stdin.",
)
_acp = click.option(
    "--acp", metavar="CMD", help="Use this Agent Client Protocol program as the agent."
)
manual = click.option(
    "--manual",
    is_flag=True,
    help="Prepare the worktrees and prompts, but start no agent. You do the work, then land it.",
)
_timeout = click.option(
    "--timeout",
    cls=_WithoutRange,
    type=click.FloatRange(0, 10**9, min_open=True),
    metavar="SECONDS",
    help="Stop an agent after this many seconds.",
)
answer = click.option("--answer", metavar="TEXT", help="Give this answer to the plan's checkpoint.")
failure = click.option(
    "--fail",
    "failure",
    metavar="TEXT",
    help="Record that you tried the phase and it failed. TEXT says what went wrong.",
)
brief = click.option(
    "--brief",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Read the description from this file, and skip the interview.",
)
skip_research = click.option(
    "--skip-research", is_flag=True, help="Plan without doing research first."
)
yes = click.option("--yes", "-y", is_flag=True, help="Go ahead without asking for confirmation.")
no_check = click.option("--no-check", is_flag=True, help="Do not run the tests or any other gate.")
preview_waves = click.option(
    "--dry-run", is_flag=True, help="Show the waves and the commands, without running anything."
)
jobs = click.option(
    "--jobs", "-j", type=click.IntRange(1), metavar="N", help="Run at most N agents at a time."
)

_Function = TypeVar("_Function", bound=Callable[..., None])


def agent_flags(function: _Function) -> _Function:
    """--agent, --exec, --acp and --timeout, which `with_agent_flags` applies."""
    return _agent(_script(_acp(_timeout(function))))


def open_discovery(ws: str | None) -> Discovery:
    discovery = discover(Path.cwd(), ws)
    if name := discovery.layout.planning.workstream:
        output.tell(f"Workstream {name}")
    for note in discovery.notes:
        output.tell(f"note: {note}")
    return discovery


def open_context(ws: str | None, *, to_read: bool = False) -> Context:
    """From now on the project's secrets are hidden, so call this before any text is taken in."""
    from gsd_git.project.secrets import load_secrets

    discovery = open_discovery(ws)
    if to_read:
        discovery.target = discovery.target or DETACHED
    context = Context.at(discovery, discovery.config())
    load_secrets(context)
    return context


def with_agent_flags(
    context: Context,
    agent: str | None,
    script: str | None,
    acp: str | None,
    manual: bool,
    timeout: float | None,
) -> Context:
    if sum((agent is not None, script is not None, acp is not None, manual)) > 1:
        raise click.UsageError("Use only one of --agent, --exec, --acp and --manual.")
    if agent == "" or any(each is not None and not each.strip() for each in (script, acp)):
        raise click.UsageError("--agent, --exec and --acp cannot be empty.")
    config = context.config
    if agent or script or acp:
        config = replace(config, agent=agent, agent_command=script, acp_command=acp, role_agents={})
    return context.with_config(replace(config, plan_timeout=timeout or config.plan_timeout))


def with_wave_flags(context: Context, review: bool | None, jobs: int | None) -> Context:
    config = context.config
    if review is not None:
        config = replace(config, review=review)
    if jobs:
        config = replace(config, parallel=True, max_agents=jobs)
    return context.with_config(config)


def brief_from(path: Path | None, text: str) -> str | None:
    """The file, then the words that were typed. None if there is neither."""
    parts = [read_brief(path) if path else "", f"{printable(text)}\n" if text else ""]
    return "\n".join(filter(None, parts)) or None


def read_brief(path: Path) -> str:
    text = (read_text(DiskFiles(path.parent), path.name) or "").removeprefix("\ufeff").strip()
    if not text:
        raise InputError(f"{path} is empty")
    return printable(text) + "\n"
