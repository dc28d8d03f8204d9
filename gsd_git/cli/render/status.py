"""Where the project is, as text and as JSON."""

from collections import Counter
from collections.abc import Mapping, Sequence

from gsd_git.cli import output
from gsd_git.cli.render.outcomes import say_details, with_reason
from gsd_git.cli.render.steps import say_step
from gsd_git.cli.render.tables import fitted
from gsd_git.model import Milestone, OpenItem, Phase
from gsd_git.project.context import Context
from gsd_git.project.fetched import Branch
from gsd_git.reports.project_status import ProjectStatus
from gsd_git.run.outcome import command, of_plan_status, of_record
from gsd_git.run.plan_status import PlanStatus
from gsd_git.store.records import WorkRecord
from gsd_git.wording import counted, listing, one_line

_MOST_COMPLETE = 5
_MOST_OPEN = 6
_RUNS = {
    "live": "A run is under way.",
    "recoverable": "A run was paused, stopped or killed before its end. Its work is kept.",
    "stale": "A run was killed with nothing left to do. The next one tidies up after it.",
}


def say_status(status: ProjectStatus, *, with_advice: bool = True) -> None:
    _say_heading(status)
    _say_milestones(status)
    _say_phases(status)
    _say_other_units(status)
    if status.phases:
        output.say()
    _say_open(status)
    if status.run:
        output.say(_RUNS[status.run])
    if status.provider_wait:
        output.say(str(status.provider_wait))
    for note in status.notes:
        output.say(f"note: {note}")
    for problem in status.problems:
        output.say(f"problem: {problem}")
    if status.advice and with_advice:
        say_step(status.advice.step, status.advice.command)


def _say_heading(status: ProjectStatus) -> None:
    if status.workstream:
        archived = " (archived, read-only)" if status.archived else ""
        output.say(f"Workstream {status.workstream}{archived}")
    if status.phases:
        done, total = status.counts
        branch = f"On {status.context.target}: " if status.context else ""
        output.say(f"{branch}{done} of {counted(total, 'plan')} done\n")


def _say_milestones(status: ProjectStatus) -> None:
    shown = [each for each in status.milestones if each.status != "complete"]
    if status.layout == "planning" and [each.status for each in status.milestones] == ["active"]:
        shown = []  # Such a project may never have heard of milestones.
    for each in shown:
        output.say(f"Milestone {each.id} {each.name}".strip() + f": {each.reason or each.status}")
    if not status.phases and not status.problems:
        output.say("There are no phases yet.")
    elif shown:
        output.say()


def phase_state(phase: Phase, *, is_blocked: bool) -> str:
    """Its status, except that a tick does not hide what a verdict found."""
    if phase.status == "complete":
        return "closed_with_gaps" if is_blocked else phase.status
    # Plans that never ran there are not what is next.
    return "closed" if phase.closed_in_roadmap else phase.status


def phase_states(status: ProjectStatus) -> list[str]:
    blocked = {item.phase for item in status.open if item.is_blocking}
    return [phase_state(phase, is_blocked=phase.id in blocked) for phase, _ in status.phases]


def _say_phases(status: ProjectStatus) -> None:
    states = phase_states(status)
    complete = states.count("complete")
    is_folded = complete > _MOST_COMPLETE
    if is_folded:
        output.say(f"{complete} phases are complete")
    for (phase, plans), state in zip(status.phases, states, strict=True):
        if is_folded and state == "complete":
            continue
        output.say(phase.heading_as(state))
        id_width = max((len(each.plan.id) for each in plans), default=0)
        for each in plans:
            if each.record or phase in status.in_hand:
                _say_plan(status.context, each, id_width)


def _say_plan(context: Context | None, status: PlanStatus, id_width: int) -> None:
    wave = "" if status.wave is None else f"wave {status.wave}"
    start = f"  {status.plan.id:<{id_width}}  {status.status:<7}  {wave:<7} "
    if status.reason:
        row = start + status.reason
    else:
        row = fitted(start + one_line(status.plan.title), max(79, len(start) + 20))
    output.say(row, status.status)
    if context and status.record and (status.is_stuck or status.is_prepared):
        say_details(of_plan_status(context, status), "    ")


def _say_other_units(status: ProjectStatus) -> None:
    if not status.context:
        return
    for record in status.other_units:
        output.say(with_reason(f"{record.unit_id} {record.status}", record.reason), record.status)
        if record.state == "held":
            say_details(of_record(status.context, record), "    ")


def _say_open(status: ProjectStatus) -> None:
    if not status.open:
        return
    present = [item for item in status.open if not item.is_shipped]
    shipped = [item for item in status.open if item.is_shipped]
    if present:
        blocking = sum(item.is_blocking for item in present)
        output.say(
            f"Open: {len(present)}" + (f", of which {blocking} blocking (!)" * bool(blocking))
        )
    for item in present[:_MOST_OPEN]:
        output.say(fitted(_open_row(item), 79))
    if rest := present[_MOST_OPEN:]:
        output.say(fitted(f"  and {len(rest)} more: {_kinds(rest)}", 79))
    if shipped:
        phases = listing(dict.fromkeys(item.phase for item in shipped if item.phase), 3)
        line = f"Open in shipped milestones: {_kinds(shipped)}" + f" ({phases})" * bool(phases)
        output.say(fitted(line, 79))
    if rest or shipped:
        output.say(f"To see it all: {command(status.workstream, 'status --open')}")
    output.say()


def say_all_open(status: ProjectStatus) -> None:
    for item in status.open:
        output.say(f"{_open_row(item)}\n    {one_line(item.path, 1000)}")
    if not status.open:
        output.say("Nothing is open.")
    for problem in status.problems:
        output.say(f"problem: {problem}")


def _open_row(item: OpenItem) -> str:
    return f"{'!' if item.is_blocking and not item.is_shipped else ' '} {item.line}"


def _kinds(items: Sequence[OpenItem]) -> str:
    counts = Counter(item.kind for item in items)
    return ", ".join(f"{kind} {number}" for kind, number in counts.items())


def status_json(status: ProjectStatus) -> dict[str, object]:
    context = status.context
    return {
        "layout": status.layout,
        "workstream": status.workstream,
        "archived": status.archived,
        "target": context.target if context else None,
        "behind": behind_json(status.behind),
        "current_phase": status.current.id if status.current else None,
        "phases": [_phase_json(context, phase, plans) for phase, plans in status.phases],
        "milestones": [milestone_json(milestone) for milestone in status.milestones],
        "open": [_open_json(item) for item in status.open],
        "run": status.run,
        "provider_wait": status.provider_wait._asdict() if status.provider_wait else None,
        "units": [
            {
                "id": record.unit_id,
                "status": record.status,
                "reason": record.reason,
                **_waiting_json(context, record),
            }
            for record in status.other_units
        ],
        "notes": status.notes,
        "problems": status.problems,
        "next": status.next,
        "why": status.advice.step.why if status.advice else None,
    }


def behind_json(behind: Mapping[Branch, int]) -> list[dict[str, object]]:
    return [{"branch": branch.name, "commits": count} for branch, count in behind.items()]


def _open_json(item: OpenItem) -> dict[str, object]:
    return {
        "kind": item.kind,
        "phase": item.phase,
        "path": item.path,
        "text": item.text,
        "blocking": item.is_blocking and not item.is_shipped,
        "shipped": item.is_shipped,
    }


def _phase_json(
    context: Context | None, phase: Phase, plans: list[PlanStatus]
) -> dict[str, object]:
    by_path = {each.plan.path: each for each in plans}
    return {
        "id": phase.id,
        "name": phase.name,
        "status": phase.status,
        "ticket": phase.ticket,
        "plans": [_plan_json(context, by_path[plan.path]) for plan in phase.plans],
    }


def _plan_json(context: Context | None, status: PlanStatus) -> dict[str, object]:
    plan, record = status.plan, status.record
    return {
        "id": plan.id,
        "path": plan.path,
        "title": plan.title,
        "status": status.status,
        "wave": status.wave,
        "depends_on": [*plan.depends_on, *map(str, plan.member_dependencies)],
        "lands_with": list(map(str, plan.lands_with)),
        "reason": status.reason,
        "finished_on": plan.finished_on,
        "worktree": record.folder(context.repo) if record and context else None,
        "ref": record.ref if record else None,
        **_waiting_json(context, record),
    }


def _waiting_json(context: Context | None, record: WorkRecord | None) -> dict[str, object]:
    if not (context and record and record.is_waiting):
        return {"waits_for": None, "question": None, "next": []}
    outcome = of_record(context, record)
    return {"waits_for": outcome.waits_for, "question": outcome.question, "next": outcome.next}


def milestone_json(milestone: Milestone) -> dict[str, object]:
    return {
        "id": milestone.id,
        "name": milestone.name,
        "status": milestone.status,
        "reason": milestone.reason,
    }
