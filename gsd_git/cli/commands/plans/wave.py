import click

from gsd_git.cli import completers, options, output
from gsd_git.cli.permissions import writes_if
from gsd_git.cli.render.preview import preview_json, say_preview
from gsd_git.cli.running import exit_for, ready_agents, run_pipeline
from gsd_git.cli.waves import phases_to_run, require_ready, where_work_stands
from gsd_git.host import Host
from gsd_git.project.context import Context
from gsd_git.project.fetched import Fetched
from gsd_git.project.loading import load_project
from gsd_git.reports.schedule import Preview, preview_wave
from gsd_git.run import preflight
from gsd_git.run.branching import on_branch, switch_for


@writes_if(lambda dry_run, **_: not dry_run)
@click.command()
@click.argument("phase_name", metavar="[PHASE]", shell_complete=completers.phases, required=False)
@click.option("--all", "to_the_end", is_flag=True, help="Run all of the phase's remaining waves.")
@options.preview_waves
@click.option(
    "--review/--no-review",
    default=None,
    help="Hold work that passes until you run `git gsd land`. This overrides workflow.review.",
)
@click.option(
    "--again", is_flag=True, help="Also run plans that are already finished on another branch."
)
@options.manual
@options.jobs
@options.agent_flags
@options.no_check
@options.workstream
@options.as_json
@click.pass_obj
def wave(
    host: Host,
    phase_name: str | None,
    to_the_end: bool,
    dry_run: bool,
    review: bool | None,
    again: bool,
    manual: bool,
    jobs: int | None,
    agent: str | None,
    script: str | None,
    acp: str | None,
    timeout: float | None,
    no_check: bool,
    ws: str | None,
    as_json: bool,
) -> None:
    """Run the next wave of plans, check the result, and land it.

    A wave is a set of plans that can run at the same time. Each plan gets its own agent and its own
    worktree. Plans that pass the gates are merged into your branch. A plan that fails is held: its
    work is kept, but not merged. With no PHASE, the first phase that has unfinished plans is used.
    """
    if manual and to_the_end:
        raise click.UsageError("--manual prepares one wave at a time, so it cannot take --all.")
    context = options.open_context(ws)
    context = options.with_agent_flags(context, agent, script, acp, manual, timeout)
    context = options.with_wave_flags(context, review, jobs)

    if not dry_run:
        context = where_work_stands(context, phase_name)
    project, fetched = load_project(context), Fetched(context)
    output.tell_all(f"note: {note}" for note in preflight.notes_on_being_behind(context, fetched))
    phases = phases_to_run(context, project, phase_name)
    if not phases or not phases[0].unfinished:
        where = f"phase {phases[0].id}" if phases else "the project"
        output.tell(f"Nothing to run: {where} has no unfinished plans.")
        if as_json:
            output.say_json({"waves" if dry_run else "plans": []})
        return
    require_ready(context, project, phases)
    preflight.require_sound_across_members(context, project, phases)
    if dry_run:
        project = project if again else preflight.with_other_branches(context, project, fetched)
        phases = project.phases_of(phase.plans[0] for phase in phases)
        preview = preview_wave(context, host, project, phases, manual=manual, check=not no_check)
        if (switch := switch_for(context, phases[0])) and not switch.start:
            output.warn(switch.why)
        _show(preview, context, as_json)
        return
    agents = None
    if not manual:
        context, agents = ready_agents(context, host, "executor")
    context = on_branch(context, phases[0], output.tell)
    outcomes = run_pipeline(
        context,
        host,
        agents,
        lambda pipeline: pipeline.wave(phases, to_the_end=to_the_end, again=again),
        check=not no_check,
        as_json=as_json,
    )
    exit_for(outcomes)


def _show(preview: Preview, context: Context, as_json: bool) -> None:
    for warning in preview.warnings:
        output.warn(warning)
    if as_json:
        output.say_json(preview_json(preview))
    else:
        say_preview(preview, context.config)
