import sys

import click

from gsd_git.cli import options, output
from gsd_git.cli.looping import Invocation
from gsd_git.cli.running import (
    agents_for,
    exit_for,
    run_pipeline,
    with_access_choice,
    with_last_agent,
)
from gsd_git.host import Host
from gsd_git.project.loading import load_project
from gsd_git.run.outcome import command
from gsd_git.run.pipeline import Pipeline
from gsd_git.run.questions import answered
from gsd_git.run.renamed_target import follow_renames
from gsd_git.workflow.facts import read_facts
from gsd_git.workflow.job_steps import job_to_resume, waiting_step
from gsd_git.workflow.loop import Goal
from gsd_git.workflow.rules import RULES


@click.command()
@options.agent_flags
@options.workstream
@options.as_json
@click.pass_obj
def resume(
    host: Host,
    agent: str | None,
    script: str | None,
    acp: str | None,
    timeout: float | None,
    ws: str | None,
    as_json: bool,
) -> None:
    """Go on with a run that was paused, stopped or killed, and with what you have answered.

    It uses the agent and the options that the run had.
    """
    context = options.open_context(ws)
    follow_renames(context)
    run_request = context.store.run_state.run_request
    if context.workspace and run_request and run_request.workspace:
        from gsd_git.cli.commands.timelines.workspace_runs import resume_workspace

        resume_workspace(context.workspace, host, agent, script, acp, timeout, as_json)
        return
    if not run_request and context.store.jobs.all():
        job = job_to_resume(context, host, read_facts(context, host))
        run_request = job[0] if job else None
    if run_request:
        context = context.with_config(run_request.applied_to(context.config))
    context = options.with_agent_flags(context, agent, script, acp, False, timeout)

    check = run_request.check if run_request else True
    goal = Goal.resumed(run_request.goal) if run_request and run_request.goal else None
    if not run_request and context.store.answers:
        others = {rule.name for rule in RULES} - {"resume", "answered", "checkpoint"}
        goal = Goal("resume", ends_at=sorted(others))
        found = answered(context, load_project(context))
        context = with_last_agent(context, [q.record for q, _ in found if q.record])
    if goal:
        call = Invocation(
            host, ws, agent, script, acp, timeout, no_check=not check, as_json=as_json
        )
        call.context = context
        call.finish(goal)
    context = with_access_choice(context, host)
    outcomes = run_pipeline(
        context, host, agents_for(context, host), Pipeline.resume, check=check, as_json=as_json
    )
    has_jobs = not outcomes and context.store.jobs.all()
    if has_jobs and (step := waiting_step(context, host, read_facts(context, host))):
        way_on = command(context.planning.workstream, *step.command)
        output.tell(f"The workflow cannot go on yet: {step.why}. Run `{way_on}`.")
        sys.exit(1)
    if not outcomes:
        output.tell("Nothing is left to resume.")
    exit_for(outcomes)
