from collections.abc import Iterator

import click

from gsd_git.agents.registry import Roles, known_roles
from gsd_git.cli import completers, options, output
from gsd_git.cli.permissions import writes_if
from gsd_git.cli.running import new_session
from gsd_git.errors import GsdError, InputError
from gsd_git.host import Host
from gsd_git.landing.last_landing import last_landing
from gsd_git.landing.reversals import Reversal, Reversals, Work, dependents
from gsd_git.landing.squashes import require_whole_squashes
from gsd_git.model import Plan, Progress
from gsd_git.project.loading import load_project, require_finished
from gsd_git.wording import listing


@writes_if(lambda dry_run, **_: not dry_run)
@click.command()
@click.argument("names", metavar="[NAME]...", shell_complete=completers.plans, nargs=-1)
@click.option(
    "--phase",
    "phase_name",
    metavar="PHASE",
    shell_complete=completers.phases,
    help="Every landed plan of this phase.",
)
@click.option("--dry-run", is_flag=True, help="Show what would be undone, and stop.")
@click.option("--whole", is_flag=True, help="Also take back whatever else a squash commit holds.")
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
    """Take back the last landing, some plans, a phase or a role's work, with new commits.

    NAME is a plan, or the id or role of other landed work, such as roadmapper. Plans are reopened,
    and can run again.
    """
    if names and phase_name:
        raise click.UsageError("Name plans or use --phase, not both.")
    context = options.open_context(ws)
    require_finished(context)
    project = load_project(context)
    known = Reversals(context, project)
    wanted = known.reversing(_wanted(known, names, phase_name, known_roles(host)))
    if not wanted:
        raise GsdError("there is no landing to undo")
    require_whole_squashes(known, wanted, whole=whole)
    affected = dependents(project, [each.unit.plan for each in wanted if each.unit.plan])

    show = output.tell if as_json else output.say
    for line in _preview(wanted, affected):
        show(line)
    notes = []
    if not dry_run:
        question = f"Add commits to {context.target} that undo this?"
        has_commits = any(each.landing for each in wanted)
        output.confirm(question if has_commits else "Put those files back as they were?", yes=yes)
        with new_session(context, host, check=not no_check) as session:
            notes = session.undo(wanted)
    if as_json:
        answer = {
            "plans": [
                {"id": each.unit.id, "landing": each.landing, "paths": each.paths}
                for each in wanted
            ],
            "undone": not dry_run,
            "dependents": [plan.id for plan in affected],
            "notes": notes,
        }
        output.say_json(answer)
    elif not dry_run:
        verb = "Reopened" if all(each.unit.plan for each in wanted) else "Undid"
        output.say(f"{verb} {listing((each.unit.id for each in reversed(wanted)), 30)}")
        for note in notes:
            output.say(f"  note: {note}")


def _wanted(
    known: Reversals, names: tuple[str, ...], phase_name: str | None, roles: Roles
) -> list[Work]:
    layout, project = known.context.layout, known.project
    if phase_name is not None:
        phase = layout.find_phase(project, phase_name)
        return known.of_plans([plan for plan in phase.plans if plan.progress is Progress.DONE])
    if not names:
        return last_landing(known)
    by_name = {name: known.of_role(name) for name in names}
    if missing := [name for name in names if name in roles.names and not by_name[name]]:
        raise InputError(
            f"git gsd has no landing of {listing(missing)} to undo",
            "If it was squashed under a bare title, take the work back by hand.",
        )
    plans = [layout.find_plan(project, name) for name in names if not by_name[name]]
    return [*(work for found in by_name.values() for work in found), *known.of_plans(plans)]


def _preview(wanted: list[Reversal], affected: list[Plan]) -> Iterator[str]:
    for reversal in wanted:
        yield f"Undo {reversal.unit.id} {reversal.unit.title}".rstrip()
        kind = "the squash " if reversal.work.squash else ""
        where = f"in {kind}{reversal.landing[:9]}" if reversal.landing else "outside git"
        yield f"  landed {where}, and changed {listing(reversal.paths)}"
    if landed := [plan.id for plan in affected if plan.finished]:
        yield f"Plans that depend on this have landed, and stay: {listing(landed, 30)}"
    if waiting := [plan.id for plan in affected if not plan.finished]:
        yield f"Plans that depend on this will have to wait: {listing(waiting, 30)}"
