from collections.abc import Iterator

import click

from gsd_git.cli import completers, options, output
from gsd_git.cli.permissions import writes_if
from gsd_git.cli.running import new_session
from gsd_git.errors import GsdError
from gsd_git.host import Host
from gsd_git.landing.reversals import Reversal, dependents, reversals
from gsd_git.model import Plan, Progress, Project
from gsd_git.project.context import Context
from gsd_git.project.loading import load_project, require_finished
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
    require_finished(context)
    project = load_project(context)
    wanted = reversals(context, project, _plans(context, project, names, phase_name))
    if not wanted:
        raise GsdError("there is no landing to undo")
    affected = dependents(project, [reversal.plan for reversal in wanted])

    show = output.tell if as_json else output.say
    for line in _preview(wanted, affected):
        show(line)
    notes = []
    if not dry_run:
        output.confirm(f"Add commits to {context.target} that undo this?", yes=yes)
        with new_session(context, host, check=not no_check) as session:
            notes = session.undo(wanted)
    if as_json:
        answer = {
            "plans": [
                {"id": each.plan.id, "landing": each.landing.id, "paths": each.paths}
                for each in wanted
            ],
            "undone": not dry_run,
            "dependents": [plan.id for plan in affected],
            "notes": notes,
        }
        output.say_json(answer)
    elif not dry_run:
        output.say(f"Reopened {listing((each.plan.id for each in reversed(wanted)), 30)}")
        for note in notes:
            output.say(f"  note: {note}")


def _plans(
    context: Context, project: Project, names: tuple[str, ...], phase_name: str | None
) -> list[Plan] | None:
    """None stands for the last wave."""
    if phase_name is not None:
        phase = context.layout.find_phase(project, phase_name)
        return [plan for plan in phase.plans if plan.progress is Progress.DONE]
    return [context.layout.find_plan(project, name) for name in names] or None


def _preview(wanted: list[Reversal], affected: list[Plan]) -> Iterator[str]:
    for reversal in wanted:
        yield f"Undo {reversal.plan.id} {reversal.plan.title}".rstrip()
        yield f"  landed in {reversal.landing.id[:9]}, and changed {listing(reversal.paths)}"
    if landed := [plan.id for plan in affected if plan.finished]:
        yield f"Plans that depend on this have landed, and stay: {listing(landed, 30)}"
    if waiting := [plan.id for plan in affected if not plan.finished]:
        yield f"Plans that depend on this will have to wait: {listing(waiting, 30)}"
