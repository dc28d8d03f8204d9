from dataclasses import replace

import click

from gsd_git.cli import completers, options
from gsd_git.cli.running import exit_for, ready_agents, run_pipeline
from gsd_git.host import Host
from gsd_git.project.loading import find_unit


@click.command()
@click.argument("name", metavar="PLAN", shell_complete=completers.plans)
@click.option("--fresh", is_flag=True, help="Start again; the earlier work stays under its ref.")
@options.manual
@options.agent
@options.script
@options.timeout
@options.no_check
@options.workstream
@options.as_json
@click.pass_obj
def retry(
    host: Host,
    name: str,
    fresh: bool,
    manual: bool,
    agent: str | None,
    script: str | None,
    timeout: float | None,
    no_check: bool,
    ws: str | None,
    as_json: bool,
) -> None:
    """Have the agent go on with a held plan.

    It gets its earlier work, the latest target, and the conflict or the failing output.
    """
    context = options.open_context(ws)
    context = options.with_agent_flags(context, agent, script, manual, timeout)
    unit = find_unit(context, name)
    record = context.store.unlanded().get(unit.key)
    if record and not (context.config.agent or context.config.agent_command):
        earlier = record.attempt.agent
        config = replace(context.config, agent=earlier.name, agent_command=earlier.command)
        context = context.with_config(config)
    agents = None
    if not manual:
        context, agents = ready_agents(context, host, unit.role)
    outcomes = run_pipeline(
        context,
        host,
        agents,
        lambda pipeline: pipeline.retry(unit, fresh=fresh),
        check=not no_check,
        as_json=as_json,
    )
    exit_for(outcomes)
