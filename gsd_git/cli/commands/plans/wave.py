from dataclasses import replace

import click

from gsd_git.cli import completers, options, output
from gsd_git.cli.permissions import writes_if
from gsd_git.cli.render.preview import preview
from gsd_git.cli.running import agents_for, exit_for, run_pipeline, with_access_choice
from gsd_git.errors import GsdError
from gsd_git.host import Host
from gsd_git.project.loading import load_project
from gsd_git.run import preflight
from gsd_git.run.branching import branch_for, on_branch
from gsd_git.wording import listing
from gsd_git.workflow.position import current_phases, passed_over


@writes_if(lambda dry_run, **_: not dry_run)
@click.command()
@click.argument("phase_name", metavar="[PHASE]", shell_complete=completers.phases, required=False)
@click.option("--all", "to_the_end", is_flag=True, help="Go on to the end of the phase.")
@click.option("--dry-run", is_flag=True, help="Show the schedule and the commands; run nothing.")
@options.manual
@click.option("--jobs", "-j", type=click.IntRange(1), metavar="N", help="Agents at a time.")
@options.agent
@options.script
@options.timeout
@options.no_check
@options.workstream
@options.as_json
@click.pass_obj
def wave(
    host: Host,
    phase_name: str | None,
    to_the_end: bool,
    dry_run: bool,
    manual: bool,
    jobs: int | None,
    agent: str | None,
    script: str | None,
    timeout: float | None,
    no_check: bool,
    ws: str | None,
    as_json: bool,
) -> None:
    """Run the next wave of plans, check it, and land it."""
    if manual and to_the_end:
        raise click.UsageError("--manual prepares one wave at a time, so it cannot take --all.")
    context = options.open_context(ws)
    context = options.with_agent_flags(context, agent, script, manual, timeout)
    if jobs:
        context = context.with_config(replace(context.config, parallel=True, max_agents=jobs))

    project = load_project(context)
    if phase_name is not None:
        phases = [context.layout.find_phase(project, phase_name)]
    else:
        phases = current_phases(project, context.config, context.store.unlanded())
        if skipped := [p.id for p in passed_over(project) if p not in phases]:
            output.tell(
                f"note: passing over plans in closed phases {listing(skipped)}; name one to run it"
            )
    if not phases or not (phase := phases[0]).unfinished:
        where = f"phase {phases[0].id}" if phases else "the project"
        output.tell(f"Nothing to run: {where} has no unfinished plans.")
        if as_json:
            output.say_json({"waves" if dry_run else "plans": []})
        return
    if phase.on_hold:
        raise GsdError(f"{phase.id} cannot start: {phase.on_hold}", "See `git gsd queue`.")
    preflight.require_sound(context, project, phases)
    for unreviewed in (p for p in phases if p.plan_review in ("pending", "issues_found")):
        output.warn(f"the plans of phase {unreviewed.id} have not passed their review")
    if dry_run:
        preview(context, host, project, phases, manual=manual, check=not no_check, as_json=as_json)
        return
    if not manual:
        context = with_access_choice(context, host)
    agents = None if manual else agents_for(context, host)
    if agents:
        agents("executor")  # A missing agent stops it now.
    if (branch := branch_for(context, phase)) != context.target:
        context = on_branch(context, branch)
        output.tell(f"Switched to {branch}, as git.branching_strategy asks")
    outcomes = run_pipeline(
        context,
        host,
        agents,
        lambda pipeline: pipeline.wave(phases, to_the_end=to_the_end),
        check=not no_check,
        as_json=as_json,
    )
    exit_for(outcomes)
