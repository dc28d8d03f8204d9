from pathlib import Path

import click

from gsd_git.cli import options, output
from gsd_git.host import Host
from gsd_git.model import Milestone, Phase
from gsd_git.planning.layout import WorkstreamNeeded
from gsd_git.project.site import locate
from gsd_git.reports.survey import Survey, take_survey
from gsd_git.run.outcome import of_record, of_standing
from gsd_git.run.standing import Standing
from gsd_git.wording import counted, one_line

_MOST_COMPLETE = 5
_RUNS = {
    "live": "A run is under way.",
    "recoverable": "A run was paused, stopped or killed before its end. Its work is kept.",
    "stale": "A run was killed with nothing left to do. The next one tidies up after it.",
}


@click.command()
@click.option("--watch", "-w", is_flag=True, help="Follow running plans, and warn of conflicts.")
@options.workstream
@options.as_json
@click.pass_obj
def status(host: Host, watch: bool, ws: str | None, as_json: bool) -> None:
    """Show where the project is, what is held and why, and what to run next."""
    if watch:
        from gsd_git.cli.render.watch import follow

        follow(options.open_site(ws, to_read=True), host, as_json=as_json)
        return
    try:
        survey = take_survey(locate(Path.cwd(), ws, need_repo=False))
    except WorkstreamNeeded as error:
        survey = Survey("planning", problems=[f"{error.message}. {error.hint or ''}".strip()])
    if as_json:
        output.say_json(_as_json(survey))
    else:
        _show(survey)


def _as_json(survey: Survey) -> dict[str, object]:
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
            "worktree": record and survey.site and survey.site.workplace(record),
            "ref": record and record.ref,
        }

    def phase(phase: Phase, found: list[Standing]) -> dict[str, object]:
        by_path = {standing.plan.path: standing for standing in found}
        facts = {"id": phase.id, "name": phase.name, "status": phase.status, "ticket": phase.ticket}
        return {**facts, "plans": [plan(by_path[each.path]) for each in phase.plans]}

    return {
        "layout": survey.layout,
        "workstream": survey.workstream,
        "archived": survey.archived,
        "target": survey.site and survey.site.target,
        "current_phase": survey.current and survey.current.id,
        "phases": [phase(*pair) for pair in survey.phases],
        "milestones": [milestone_as_json(milestone) for milestone in survey.milestones],
        "run": survey.run,
        "units": [
            {"id": r.plan_id, "status": r.state, "reason": r.reason} for r in survey.other_units
        ],
        "notes": survey.notes,
        "problems": survey.problems,
        "next": survey.next,
    }


def milestone_as_json(milestone: Milestone) -> dict[str, object]:
    return {name: getattr(milestone, name) for name in ("id", "name", "status", "reason")}


def _show(survey: Survey) -> None:
    if survey.workstream:
        output.say(f"Workstream {survey.workstream}{' (archived, read-only)' * survey.archived}")
    if survey.phases:
        done, total = survey.counts
        branch = f"On {survey.site.target}: " if survey.site else ""
        output.say(f"{branch}{done} of {counted(total, 'plan')} done\n")
    is_plain = survey.layout == "planning" and [m.status for m in survey.milestones] == ["active"]
    shown = [each for each in survey.milestones if each.status != "complete" and not is_plain]
    for each in shown:
        output.say(f"Milestone {each.id} {each.name}".strip() + f": {each.reason or each.status}")
    if not survey.phases and not survey.problems:
        output.say("There are no phases yet.")
    elif shown:
        output.say()
    complete = [phase for phase, _ in survey.phases if phase.status == "complete"]
    folded = complete if len(complete) > _MOST_COMPLETE else []
    if folded:
        output.say(f"{len(folded)} phases are complete")
    for phase, found in survey.phases:
        if not (folded and phase.status == "complete"):
            _show_phase(survey, phase, found)
    for record in survey.other_units if survey.site else ():
        output.say(
            ": ".join(filter(None, (f"{record.plan_id} {record.state}", record.reason))),
            record.state,
        )
        if survey.site and record.state == "held":
            output.say_details(of_record(survey.site, record), "    ", evidence=False)
    if survey.phases:
        output.say()
    if survey.run:
        output.say(_RUNS[survey.run])
    for note in survey.notes:
        output.say(f"note: {note}")
    for problem in survey.problems:
        output.say(f"problem: {problem}")
    if survey.next:
        output.say(f"Next: {survey.next}")


def _show_phase(survey: Survey, phase: Phase, found: list[Standing]) -> None:
    output.say(phase.heading)
    width = max((len(standing.plan.id) for standing in found), default=0)
    for standing in (s for s in found if phase in survey.in_hand or s.record):
        wave = "" if standing.wave is None else f"wave {standing.wave}"
        row = f"  {standing.plan.id:<{width}}  {standing.status:<7}  {wave:<7} "
        titled = output.fitted(row + one_line(standing.plan.title), max(79, len(row) + 20))
        output.say(row + standing.reason if standing.reason else titled, standing.status)
        if survey.site and standing.record and (standing.is_stuck or standing.is_prepared):
            output.say_details(of_standing(survey.site, standing), "    ", evidence=False)
