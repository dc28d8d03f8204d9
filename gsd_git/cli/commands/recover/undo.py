import click

from gsd_git.agents.registry import known_roles
from gsd_git.cli import completers, options, undoing
from gsd_git.cli.permissions import writes_if
from gsd_git.host import Host
from gsd_git.landing.last_landing import last_landing
from gsd_git.model import Progress
from gsd_git.project.loading import require_finished
from gsd_git.project.repositories import other_members
from gsd_git.workspaces.landed_work import LandedWork


@writes_if(lambda dry_run, **_: not dry_run)
@click.command()
@click.argument("names", metavar="[NAME]...", shell_complete=completers.plans, nargs=-1)
@click.option(
    "--phase",
    "phase_name",
    metavar="PHASE",
    shell_complete=completers.phases,
    help="Undo every landed plan of this phase.",
)
@undoing.dry_run
@undoing.whole
@options.yes
@options.no_check
@options.workstream
@options.as_json
@click.pass_obj
def undo(
    host: Host,
    names: tuple[str, ...],
    phase_name: str | None,
    dry_run: bool,
    whole: bool,
    yes: bool,
    no_check: bool,
    ws: str | None,
    as_json: bool,
) -> None:
    """Revert work that has landed, by adding new commits.

    With no NAME, it reverts the last landing. NAME is a plan, or the id or role of other landed
    work, such as roadmapper. A plan that is undone counts as unfinished, so it can run again.
    """
    if names and phase_name:
        raise click.UsageError("Name plans or use --phase, not both.")
    context = options.open_context(ws)
    require_finished(context)
    landed = LandedWork([context, *other_members(context).values()])
    known = landed.of(context.place)
    if phase_name is not None:
        phase = context.layout.find_phase(known.project, phase_name)
        works = known.of_plans([plan for plan in phase.plans if plan.progress is Progress.DONE])
    elif names:
        works = known.named(names, known_roles(host).names)
    else:
        works = last_landing(known)
        landed.require_one_member(context.place, works)
    landed.require_whole_groups(context.place, works)
    undoing.run_undo(
        host,
        landed,
        {context.place: works},
        seen_from=context.place,
        dry_run=dry_run,
        whole=whole,
        yes=yes,
        check=not no_check,
        workspace_check=context.workspace.check if context.workspace else None,
        as_json=as_json,
    )
