import click

from gsd_git.cli import completers, options, output
from gsd_git.cli.permissions import writes_if
from gsd_git.cli.running import new_session
from gsd_git.errors import GsdError
from gsd_git.host import Host
from gsd_git.landing import reversals as undoing
from gsd_git.model import Plan, Progress
from gsd_git.project.loading import load_project
from gsd_git.wording import listing


@writes_if(lambda dry_run, **_: not dry_run)
@click.command()
@click.argument("names", metavar="[PLAN]...", shell_complete=completers.plans, nargs=-1)
@click.option(
    "--phase",
    "phase_name",
    metavar="PHASE",
    shell_complete=completers.phases,
    help="Every landed plan of this phase.",
)
@click.option("--dry-run", is_flag=True, help="Show what would be undone, and stop.")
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
    yes: bool,
    no_check: bool,
    ws: str | None,
    as_json: bool,
) -> None:
    """Take back the last wave, some plans or a phase, with new commits.

    The plans are reopened, and can run again.
    """
    if names and phase_name:
        raise click.UsageError("Name plans or use --phase, not both.")
    context = options.open_context(ws)
    project = load_project(context)
    plans: list[Plan] | None = [context.layout.find_plan(project, name) for name in names] or None
    if phase_name is not None:
        phase = context.layout.find_phase(project, phase_name)
        plans = [plan for plan in phase.plans if plan.progress is Progress.DONE]
    wanted = undoing.reversals(context, project, plans)
    if not wanted:
        raise GsdError("there is no landing to undo")
    dependents = undoing.dependents(project, [reversal.plan for reversal in wanted])

    show = output.tell if as_json else output.say
    for reversal in wanted:
        show(f"Undo {reversal.plan.id} {reversal.plan.title}".rstrip())
        show(f"  landed in {reversal.landing.id[:9]}, and changed {listing(reversal.paths)}")
    for finished, fate in ((True, "have landed, and stay"), (False, "will have to wait")):
        if ids := [plan.id for plan in dependents if plan.finished == finished]:
            show(f"Plans that depend on this {fate}: {listing(ids, 30)}")
    notes = []
    if not dry_run:
        output.confirm(f"Add commits to {context.target} that undo this?", yes=yes)
        with new_session(context, host, check=not no_check) as session:
            notes = session.undo(wanted)
    if as_json:
        undone = [{"id": r.plan.id, "landing": r.landing.id, "paths": r.paths} for r in wanted]
        facts = {"undone": not dry_run, "dependents": [plan.id for plan in dependents]}
        output.say_json({"plans": undone, **facts, "notes": notes})
    elif not dry_run:
        output.say(
            "\n".join(
                [
                    f"Reopened {listing((r.plan.id for r in wanted[::-1]), 30)}",
                    *(f"  note: {n}" for n in notes),
                ]
            )
        )
