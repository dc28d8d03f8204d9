"""`workspace wave`, `land` and `resume`."""

from collections.abc import Sequence

import click

from gsd_git.agents.registry import known_roles
from gsd_git.cli import completers, options, output
from gsd_git.cli.joint_running import open_projects, run_joint
from gsd_git.cli.permissions import writes_if
from gsd_git.cli.render.preview import preview_json, say_preview
from gsd_git.cli.running import agents_for, exit_for, ready_agents, with_access_choice
from gsd_git.cli.waves import phases_to_run, require_ready, where_work_stands
from gsd_git.errors import InputError
from gsd_git.host import Host
from gsd_git.landing.settling import settle_workspace
from gsd_git.model import Phase, Unit
from gsd_git.project.context import Context
from gsd_git.project.fetched import Fetched
from gsd_git.project.loading import find_unit, load_project
from gsd_git.project.manifest import Workspace
from gsd_git.project.workspace_plans import WorkspacePlans
from gsd_git.reports.schedule import preview_wave
from gsd_git.run import preflight
from gsd_git.run.branching import on_branch
from gsd_git.run.renamed_target import follow_renames
from gsd_git.store.run_state import WorkspaceRequest
from gsd_git.wording import listing
from gsd_git.workspaces import registry
from gsd_git.workspaces.joint import JointPipeline, naming

_NAME = click.argument("name", shell_complete=completers.workspaces, required=False)
check_option = click.option(
    "--check",
    "command",
    metavar="CMD",
    help="Use this command as the workspace's check, instead of the one in WORKSPACE.md.",
)


@writes_if(lambda dry_run, **_: not dry_run)
@click.command()
@_NAME
@click.option(
    "--all", "to_the_end", is_flag=True, help="Run all the remaining waves of each member's phase."
)
@check_option
@options.preview_waves
@click.option(
    "--review/--no-review",
    default=None,
    help="Hold work that passes until you run `git gsd workspace land`. This overrides "
    "workflow.review.",
)
@options.manual
@options.jobs
@options.agent_flags
@options.no_check
@options.as_json
@click.pass_obj
def wave(
    host: Host,
    name: str | None,
    to_the_end: bool,
    command: str | None,
    dry_run: bool,
    review: bool | None,
    manual: bool,
    jobs: int | None,
    agent: str | None,
    script: str | None,
    acp: str | None,
    timeout: float | None,
    no_check: bool,
    as_json: bool,
) -> None:
    """Run the next wave in every member.

    The members' work is checked together, and lands as one change.
    """
    if manual and to_the_end:
        raise click.UsageError("--manual prepares one wave at a time, so it cannot take --all.")
    request, workspace = request_for(command, no_check), registry.find_from_here(name)
    members = []
    for context in open_projects(workspace):
        context = options.with_agent_flags(context, agent, script, acp, manual, timeout)
        context = options.with_wave_flags(context, review, jobs)
        with naming(context.place):
            members.append(context if dry_run else where_work_stands(context, None))
    phases = _phases(members, will_run=not dry_run)
    members = [context for context in members if context.place in phases]
    if not members:
        output.tell("Nothing to run: no member has plans that can start.")
    if dry_run:
        _preview(members, host, phases, command or workspace.check, manual, not no_check, as_json)
        return
    contexts, agents = [], {}
    for context in members:
        with naming(context.place):
            if not manual:
                context, agents[context.place] = ready_agents(context, host, "executor")
            contexts.append(on_branch(context, phases[context.place][0], output.tell))
    outcomes = run_joint(
        contexts,
        host,
        agents,
        lambda pipeline: pipeline.wave(phases, to_the_end=to_the_end),
        request,
        check=not no_check,
        as_json=as_json,
    )
    exit_for(outcomes)


def request_for(command: str | None, no_check: bool) -> WorkspaceRequest:
    if command is not None and (no_check or not command.strip()):
        raise click.UsageError("--check needs a command, and cannot go with --no-check.")
    return WorkspaceRequest(command)


def _phases(contexts: Sequence[Context], *, will_run: bool) -> dict[str, list[Phase]]:
    """By member, for those that have plans to run. What is known to fail is refused first."""
    plans, found = WorkspacePlans.of(contexts), {}
    if faults := plans.faults():
        raise InputError("\n".join(faults), "Nothing was started.")
    for context in contexts:
        project = plans.project(context.place)
        with naming(context.place):
            phases = phases_to_run(context, project, None, refuse_stuck=False)
            if phases and phases[0].unfinished:
                require_ready(context, project, phases)
                units = [Unit.of(plan) for phase in phases for plan in phase.unfinished]
                preflight.require_committed(context, project, units if will_run else [])
                found[context.place] = phases
        notes = preflight.notes_on_being_behind(context, Fetched(context))
        output.tell_all(f"note: in {context.place}, {note}" for note in notes)
    return found


def _preview(
    contexts: Sequence[Context],
    host: Host,
    phases: dict[str, list[Phase]],
    command: str | None,
    manual: bool,
    check: bool,
    as_json: bool,
) -> None:
    members = []
    for context in contexts:
        project, own = load_project(context), phases[context.place]
        preview = preview_wave(context, host, project, own, manual=manual, check=check)
        for warning in preview.warnings:
            output.warn(f"{context.place}: {warning}")
        members.append({"name": context.place, **preview_json(preview)})
        if not as_json:
            output.say(f"In {context.place}")
            say_preview(preview, context.config)
            output.say("")
    command = command if check else None
    if as_json:
        output.say_json({"members": members, "check": command})
    elif command:
        output.say(f"The workspace's check: {command}")


@click.command()
@click.argument("names", metavar="[MEMBER:PLAN]...", nargs=-1)
@options.workspace_name
@check_option
@click.option(
    "--accept",
    is_flag=True,
    help="Allow the changes that the work was held for, if you intend them.",
)
@options.no_check
@options.as_json
@click.pass_obj
def land(
    host: Host,
    names: tuple[str, ...],
    name: str | None,
    command: str | None,
    accept: bool,
    no_check: bool,
    as_json: bool,
) -> None:
    """Check the members' finished work, and land it.

    All work that is waiting, held or prepared is checked together, and lands as one change. If you
    name plans, it takes only those, and any work that was waiting for another member's.
    """
    request, contexts = request_for(command, no_check), open_projects(registry.find_from_here(name))
    units: dict[str, list[Unit]] = {}
    for full_name in names:
        context, id = member_of(contexts, full_name)
        with naming(context.place):
            units.setdefault(context.place, []).append(find_unit(context, id))
    outcomes = run_joint(
        [context for context in contexts if context.store.unlanded() or context.place in units],
        host,
        {},
        lambda pipeline: pipeline.land(units),
        request,
        check=not no_check,
        accept=accept,
        as_json=as_json,
    )
    if not outcomes:
        output.tell("Nothing to land: no plan is prepared or held.")
    exit_for(outcomes)


def member_of(contexts: Sequence[Context], full_name: str) -> tuple[Context, str]:
    member, _, id = full_name.partition(":")
    for context in contexts:
        if id and context.place.lower() == member.lower():
            return context, id
    known = listing((context.place for context in contexts), 20)
    raise InputError(f"{full_name} is not MEMBER:PLAN", f"The members with plans are {known}.")


@click.command()
@_NAME
@options.agent_flags
@options.as_json
@click.pass_obj
def resume(
    host: Host,
    name: str | None,
    agent: str | None,
    script: str | None,
    acp: str | None,
    timeout: float | None,
    as_json: bool,
) -> None:
    """Continue a run that was paused, stopped or killed.

    If a landing or an undo was interrupted, it is first either completed in every member or
    reversed in every member.
    """
    resume_workspace(registry.find_from_here(name), host, agent, script, acp, timeout, as_json)


def resume_workspace(
    workspace: Workspace,
    host: Host,
    agent: str | None,
    script: str | None,
    acp: str | None,
    timeout: float | None,
    as_json: bool,
) -> None:
    output.tell_all(settled := list(settle_workspace(workspace, known_roles(host))))
    contexts, agents, asked = [], {}, []
    for context in open_projects(workspace):
        follow_renames(context)
        store, request = context.store, context.store.run_state.run_request
        if not (
            request or store.run_state.open_run or store.records() or store.transactions.read()
        ):
            continue
        if request and not request.workspace and not store.transactions.read():
            output.tell(
                f"note: {context.place} has a run of its own; `git gsd resume` goes on there"
            )
            continue
        if request:
            asked.append(request)
            context = context.with_config(request.applied_to(context.config))
        context = options.with_agent_flags(context, agent, script, acp, False, timeout)
        contexts.append(context := with_access_choice(context, host))
        agents[context.place] = agents_for(context, host)
    outcomes = run_joint(
        contexts,
        host,
        agents,
        JointPipeline.resume,
        next((each.workspace for each in asked if each.workspace), WorkspaceRequest()),
        check=any(each.check for each in asked) or not asked,
        as_json=as_json,
    )
    if not outcomes and not settled:
        output.tell("Nothing is left to resume.")
    exit_for(outcomes)
