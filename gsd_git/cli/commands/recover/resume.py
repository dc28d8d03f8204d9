import click

from gsd_git.cli import options, output
from gsd_git.cli.looping import Invocation
from gsd_git.cli.running import agents_for, exit_for, run_pipeline
from gsd_git.host import Host
from gsd_git.run import preflight
from gsd_git.run.pipeline import Pipeline
from gsd_git.store.run_state import RunState
from gsd_git.workflow.loop import Goal


@click.command()
@options.agent
@options.script
@options.timeout
@options.workstream
@options.as_json
@click.pass_obj
def resume(
    host: Host,
    agent: str | None,
    script: str | None,
    timeout: float | None,
    ws: str | None,
    as_json: bool,
) -> None:
    """Go on with a run that was paused, stopped or killed.

    It uses the agent and the options that the run had.
    """
    preflight.refuse_agents()
    site = options.open_site(ws)
    intent = RunState(site).intent
    config = intent.applied_to(site.config) if intent else site.config
    site.config = options.with_agent_flags(config, agent, script, False, timeout)

    check = intent.check if intent else True
    if intent and intent.goal:
        call = Invocation(host, ws, no_check=not check, as_json=as_json)
        call.site = site
        call.finish(Goal.resumed(intent.goal))
    outcomes = run_pipeline(
        site, host, agents_for(site, host), Pipeline.resume, check=check, as_json=as_json
    )
    if not outcomes:
        output.tell("Nothing is left to resume.")
    exit_for(outcomes)
