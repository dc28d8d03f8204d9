from pathlib import Path

import click

from gsd_git.cli import options, output
from gsd_git.cli.permissions import read_only
from gsd_git.host import Host
from gsd_git.model import Milestone, Phase
from gsd_git.planning.layout import WorkstreamNeeded
from gsd_git.project.discovery import discover
from gsd_git.reports.project_status import ProjectStatus, read_status
from gsd_git.run.outcome import of_plan_status, of_record
from gsd_git.run.plan_status import PlanStatus
from gsd_git.wording import counted, one_line

_MOST_COMPLETE = 5
_RUNS = {
    "live": "A run is under way.",
    "recoverable": "A run was paused, stopped or killed before its end. Its work is kept.",
    "stale": "A run was killed with nothing left to do. The next one tidies up after it.",
}


@read_only
@click.command()
@click.option("--watch", "-w", is_flag=True, help="Follow running plans, and warn of conflicts.")
@options.workstream
@options.as_json
@click.pass_obj
def status(host: Host, watch: bool, ws: str | None, as_json: bool) -> None:
    """Show where the project is, what is held and why, and what to run next."""
    if watch:
        from gsd_git.cli.render.watch import follow

        follow(options.open_context(ws, to_read=True), host, as_json=as_json)
        return
    try:
        project_status = read_status(discover(Path.cwd(), ws, need_repo=False))
    except WorkstreamNeeded as error:
        project_status = ProjectStatus(
            "planning", problems=[f"{error.message}. {error.hint or ''}".strip()]
        )
    if as_json:
        output.say_json(_as_json(project_status))
    else:
        _show(project_status)


def _as_json(project_status: ProjectStatus) -> dict[str, object]:
    def plan(plan_status: PlanStatus) -> dict[str, object]:
        record = plan_status.record
        return {
            "id": plan_status.plan.id,
            "path": plan_status.plan.path,
            "title": plan_status.plan.title,
            "status": plan_status.status,
            "wave": plan_status.wave,
            "depends_on": plan_status.plan.depends_on,
            "reason": plan_status.reason,
            "worktree": record
            and project_status.context
            and record.folder(project_status.context.repo),
            "ref": record and record.ref,
        }

    def phase(phase: Phase, found: list[PlanStatus]) -> dict[str, object]:
        by_path = {plan_status.plan.path: plan_status for plan_status in found}
        facts = {"id": phase.id, "name": phase.name, "status": phase.status, "ticket": phase.ticket}
        return {**facts, "plans": [plan(by_path[each.path]) for each in phase.plans]}

    return {
        "layout": project_status.layout,
        "workstream": project_status.workstream,
        "archived": project_status.archived,
        "target": project_status.context and project_status.context.target,
        "current_phase": project_status.current and project_status.current.id,
        "phases": [phase(*pair) for pair in project_status.phases],
        "milestones": [milestone_as_json(milestone) for milestone in project_status.milestones],
        "run": project_status.run,
        "units": [
            {"id": r.unit_id, "status": r.state, "reason": r.reason}
            for r in project_status.other_units
        ],
        "notes": project_status.notes,
        "problems": project_status.problems,
        "next": project_status.next,
    }


def milestone_as_json(milestone: Milestone) -> dict[str, object]:
    return {name: getattr(milestone, name) for name in ("id", "name", "status", "reason")}


def _show(project_status: ProjectStatus) -> None:
    if project_status.workstream:
        archived = " (archived, read-only)" if project_status.archived else ""
        output.say(f"Workstream {project_status.workstream}{archived}")
    if project_status.phases:
        done, total = project_status.counts
        branch = f"On {project_status.context.target}: " if project_status.context else ""
        output.say(f"{branch}{done} of {counted(total, 'plan')} done\n")
    is_plain = project_status.layout == "planning" and [
        m.status for m in project_status.milestones
    ] == ["active"]
    shown = [
        each for each in project_status.milestones if each.status != "complete" and not is_plain
    ]
    for each in shown:
        output.say(f"Milestone {each.id} {each.name}".strip() + f": {each.reason or each.status}")
    if not project_status.phases and not project_status.problems:
        output.say("There are no phases yet.")
    elif shown:
        output.say()
    complete = [phase for phase, _ in project_status.phases if phase.status == "complete"]
    folded = complete if len(complete) > _MOST_COMPLETE else []
    if folded:
        output.say(f"{len(folded)} phases are complete")
    for phase, found in project_status.phases:
        if not (folded and phase.status == "complete"):
            _show_phase(project_status, phase, found)
    for record in project_status.other_units if project_status.context else ():
        output.say(
            ": ".join(filter(None, (f"{record.unit_id} {record.state}", record.reason))),
            record.state,
        )
        if project_status.context and record.state == "held":
            output.say_details(of_record(project_status.context, record), "    ", evidence=False)
    if project_status.phases:
        output.say()
    if project_status.run:
        output.say(_RUNS[project_status.run])
    for note in project_status.notes:
        output.say(f"note: {note}")
    for problem in project_status.problems:
        output.say(f"problem: {problem}")
    if project_status.next:
        output.say(f"Next: {project_status.next}")


def _show_phase(project_status: ProjectStatus, phase: Phase, found: list[PlanStatus]) -> None:
    output.say(phase.heading)
    width = max((len(plan_status.plan.id) for plan_status in found), default=0)
    for plan_status in (s for s in found if phase in project_status.in_hand or s.record):
        wave = "" if plan_status.wave is None else f"wave {plan_status.wave}"
        row = f"  {plan_status.plan.id:<{width}}  {plan_status.status:<7}  {wave:<7} "
        titled = output.fitted(row + one_line(plan_status.plan.title), max(79, len(row) + 20))
        output.say(row + plan_status.reason if plan_status.reason else titled, plan_status.status)
        if (
            project_status.context
            and plan_status.record
            and (plan_status.is_stuck or plan_status.is_prepared)
        ):
            output.say_details(
                of_plan_status(project_status.context, plan_status), "    ", evidence=False
            )
