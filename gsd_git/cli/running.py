"""What the commands that start a run have in common: its agents, its progress and its outcomes."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import cache

import click

from gsd_git.agents.acp.runtime import AcpAgent
from gsd_git.agents.choice import choose_runtime, known_runtimes, require_acp, with_choice
from gsd_git.agents.registry import known_roles
from gsd_git.agents.runtime import Runtime
from gsd_git.cli import output
from gsd_git.cli.render.outcomes import outcome_json, say_outcomes
from gsd_git.cli.render.progress import plain, progress
from gsd_git.cli.signals import stop_on_signals
from gsd_git.errors import InputError, Interrupted
from gsd_git.git.run import git
from gsd_git.host import Host
from gsd_git.project.context import Context
from gsd_git.run.outcome import Outcome, command
from gsd_git.run.pipeline import Pipeline
from gsd_git.run.run import Run
from gsd_git.run.session import Agents, Session
from gsd_git.store.records import WorkRecord
from gsd_git.wording import one_line


def agents_for(context: Context, host: Host) -> Agents:
    """Each agent is named before it first starts."""
    if context.config.acp_command:
        require_acp()

    def choose(role: str) -> Runtime:
        runtime = choose_runtime(context.config, known_runtimes(host), role)
        if isinstance(runtime, AcpAgent) and known_roles(host)[role].interviews:
            raise InputError(
                "an ACP agent cannot hold an interview",
                "Use --agent NAME for it, or give TEXT or --brief FILE instead.",
            )
        _name_once(runtime.label())
        return runtime

    return choose


@cache
def _name_once(agent: str) -> None:
    # Click would write past the live table, and leave a copy of it on the screen.
    print(f"Agent: {one_line(agent)}", file=sys.stderr)


def ready_agents(context: Context, host: Host, *roles: str) -> tuple[Context, Agents]:
    """For a run that is sure to need these roles, so a missing agent stops it before it starts."""
    context = with_access_choice(context, host)
    agents = agents_for(context, host)
    for role in roles:
        agents(role)
    return context, agents


def with_last_agent(context: Context, records: Sequence[WorkRecord]) -> Context:
    """Unless one is named, work goes on with the agent that it had, and not another vendor's."""
    config = context.config
    last = next((each.attempt.agent for each in records if any(each.attempt.agent)), None)
    if not last or config.agent or config.agent_command or config.acp_command:
        return context
    return context.with_config(with_choice(config, *last))


def with_access_choice(context: Context, host: Host) -> Context:
    """Asks once. The answer is kept in the person's git config, so no repository can give it."""
    if (
        (context.config.agent_command and not context.config.acp_command)
        or not output.can_ask()
        or context.repo.settings(r"^gsd\.access$")
    ):
        return context
    choose_runtime(context.config, known_runtimes(host))
    output.tell(
        "Agents may edit their worktree, and run git and the project's and plan's own commands."
    )
    is_full = click.confirm(
        "Let them run any command, with your permissions, in this repository?", err=True
    )
    git(context.repo.path, "config", "--local", "gsd.access", "full" if is_full else "limited")
    output.tell("To change that: git config gsd.access full|limited")
    return context.with_config(replace(context.config, full_access=is_full))


@contextmanager
def new_session(
    context: Context, host: Host, *, check: bool = True, accept: bool = False, live: bool = True
) -> Iterator[Session]:
    """It shows its progress, with `live` as a table, and stops on Ctrl-C."""
    shown = progress([context], host) if live else nullcontext(plain)
    with shown as listener, stop_on_signals() as stop:
        yield Session(Run(context, host, listener, stop), check=check, accept=accept)


def run_pipeline(
    context: Context,
    host: Host,
    agents: Agents | None,
    job: Callable[[Pipeline], list[Outcome]],
    *,
    check: bool,
    as_json: bool,
    accept: bool = False,
) -> list[Outcome]:
    with new_session(context, host, check=check, accept=accept) as session:
        outcomes = job(Pipeline(session, agents))
    if as_json:
        output.say_json({"plans": [outcome_json(outcome) for outcome in outcomes]})
    else:
        say_outcomes(outcomes)
        if session.run.account.agent_runs:
            # The lines above say what waits.
            output.tell_all(session.run.account.lines(()))
    if session.run.stop.is_set():
        raise Interrupted
    if session.run.state.run_request and agents:
        output.tell("The run is not finished. `git gsd resume` goes on.")
    elif any(each.has_next_step for each in outcomes):
        resume = command(context.planning.workstream, "resume")
        output.tell(f"The workflow has more steps. `{resume}` goes on.")
    return outcomes


def exit_for(outcomes: list[Outcome]) -> None:
    if any(outcome.outcome in ("held", "waiting") for outcome in outcomes):
        sys.exit(1)
