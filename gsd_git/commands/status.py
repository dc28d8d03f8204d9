from dataclasses import dataclass, field
from pathlib import Path

import click

from gsd_git.commands import options, output
from gsd_git.config import Config
from gsd_git.errors import InputError
from gsd_git.flow.position import current_phase, next_step, passed_over
from gsd_git.guards.ownership import Ownership
from gsd_git.model import Phase, Project
from gsd_git.planning.files import DiskFiles
from gsd_git.planning.layout import WorkstreamNeeded
from gsd_git.waves import preflight
from gsd_git.waves.outcome import command, of_standing
from gsd_git.waves.records import Record, State, Store
from gsd_git.waves.schedule import Scheduler
from gsd_git.waves.site import Location, Site, locate
from gsd_git.waves.standing import Standing, standings
from gsd_git.wording import counted, listing, one_line

_MOST_COMPLETE = 5


@dataclass
class _Survey:
    layout: str
    workstream: str | None = None
    site: Site | None = None
    phases: list[tuple[Phase, list[Standing]]] = field(default_factory=list)
    current: Phase | None = None
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    next: str | None = None


@click.command()
@options.workstream
@options.as_json
def status(ws: str | None, as_json: bool) -> None:
    """Show where the project is, what is held and why, and what to run next."""
    try:
        survey = _survey(locate(Path.cwd(), ws, need_repo=False))
    except WorkstreamNeeded as error:
        survey = _Survey("planning", problems=[f"{error.message}. {error.hint or ''}".strip()])
    if as_json:
        output.say_json(_as_json(survey))
    else:
        _show(survey)


def _survey(location: Location) -> _Survey:
    layout = location.layout
    survey = _Survey(layout.place.layout, layout.place.workstream, notes=list(location.notes))
    try:
        config = location.config()
    except InputError as error:
        config = Config()
        survey.problems.append(error.message)
    try:
        survey.site = Site.at(location, config)
    except InputError as error:
        survey.problems.append(error.message)
    site = survey.site
    files = site.files() if site else DiskFiles(location.top)
    project = site.project() if site else layout.load(files, config)
    records = site.records() if site else {}
    scheduler = Scheduler(project, Ownership(layout.owned_patterns()).forbids)
    survey.phases = [(phase, standings(phase, scheduler, records)) for phase in project.phases]
    survey.current = current_phase(project, records)
    faults = preflight.faults(layout, files, scheduler, list(project.plans))
    survey.problems += dict.fromkeys([*project.problems, *faults])
    if skipped := [phase.id for phase in passed_over(project) if phase is not survey.current]:
        survey.notes.append(
            f"closed phases have plans with no summary: {listing(skipped)}. "
            "They run only when named, as in `git gsd wave PHASE`."
        )
    if location.repo:
        survey.notes += _other_work(location, project, Store(location.repo.common_dir).all())
    found = next((found for phase, found in survey.phases if phase is survey.current), [])
    is_sound = survey.current and not preflight.faults(
        layout, files, scheduler, survey.current.plans
    )
    if site and is_sound and (step := next_step(found)):
        survey.next = command(survey.workstream, *step)
    return survey


def _other_work(location: Location, project: Project, records: list[Record]) -> list[str]:
    """Unlanded work that no row of this listing shows."""
    listed = {plan.path for plan in project.plans}
    notes = []
    for record in (record for record in records if record.state is not State.LANDED):
        if record.target != location.target:
            notes.append(f"{record.plan_id} is {record.state} for the branch {record.target}")
        elif record.place.root == location.layout.place.root and record.plan_path not in listed:
            notes.append(f"{record.plan_path} is gone, but its work is kept in {record.ref}")
    return notes


def _as_json(survey: _Survey) -> dict[str, object]:
    def plan(standing: Standing) -> dict[str, object]:
        record = standing.record
        return {
            "id": standing.plan.id,
            "path": standing.plan.path,
            "title": standing.plan.title,
            "status": standing.status,
            "wave": standing.wave,
            "depends_on": standing.plan.depends_on,
            "reason": standing.reason,
            "worktree": record and record.worktree,
            "ref": record and record.ref,
        }

    def phase(phase: Phase, found: list[Standing]) -> dict[str, object]:
        by_path = {standing.plan.path: standing for standing in found}
        facts = {"id": phase.id, "name": phase.name, "status": phase.status, "ticket": phase.ticket}
        return {**facts, "plans": [plan(by_path[each.path]) for each in phase.plans]}

    return {
        "layout": survey.layout,
        "workstream": survey.workstream,
        "target": survey.site and survey.site.target,
        "current_phase": survey.current and survey.current.id,
        "phases": [phase(*pair) for pair in survey.phases],
        "notes": survey.notes,
        "problems": survey.problems,
        "next": survey.next,
    }


def _show(survey: _Survey) -> None:
    if survey.workstream:
        output.say(f"Workstream {survey.workstream}")
    if survey.phases:
        done, total = (sum(phase.counts[side] for phase, _ in survey.phases) for side in (0, 1))
        branch = f"On {survey.site.target}: " if survey.site else ""
        output.say(f"{branch}{done} of {counted(total, 'plan')} done\n")
    complete = [phase for phase, _ in survey.phases if phase.status == "complete"]
    folded = complete if len(complete) > _MOST_COMPLETE else []
    if folded:
        output.say(f"{len(folded)} phases are complete")
    for phase, found in survey.phases:
        if not (folded and phase.status == "complete"):
            _show_phase(survey, phase, found)
    if survey.phases:
        output.say()
    for note in survey.notes:
        output.say(f"note: {note}")
    for problem in survey.problems:
        output.say(f"problem: {problem}")
    if survey.next:
        output.say(f"Next: {survey.next}")
    elif not survey.current and not survey.problems:
        unplanned = [phase for phase, _ in survey.phases if phase.status == "unplanned"]
        ahead = [phase.id for phase in unplanned if phase.in_milestone and not phase.backlog]
        advice = f" Next, plan phase {ahead[0]} with GSD." if ahead else ""
        output.say(f"No plans are left to run.{advice}")


def _show_phase(survey: _Survey, phase: Phase, found: list[Standing]) -> None:
    done, total = phase.counts
    facts = [phase.status.replace("_", " "), total and f"{done}/{total}", phase.ticket]
    output.say(f"Phase {phase.id} {phase.name}: {', '.join(str(fact) for fact in facts if fact)}")
    width = max((len(standing.plan.id) for standing in found), default=0)
    for standing in (s for s in found if phase is survey.current or s.record):
        wave = "" if standing.wave is None else f"wave {standing.wave}"
        row = f"  {standing.plan.id:<{width}}  {standing.status:<7}  {wave:<7} "
        output.say(
            row + (standing.reason or one_line(standing.plan.title, max(20, 79 - len(row)))),
            standing.status,
        )
        if survey.site and standing.record and (standing.is_stuck or standing.is_prepared):
            output.say_details(of_standing(survey.site, standing), "    ", evidence=False)
