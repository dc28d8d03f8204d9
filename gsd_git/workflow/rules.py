"""Which unit comes next: an ordered table of rules, where the first answer wins.

Nothing here touches a file. All that a rule may know is in `Facts`.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from gsd_git.errors import InputError
from gsd_git.model import OpenItem, Phase, Unit
from gsd_git.planning.verdicts.kinds import AUDITS
from gsd_git.run.outcome import ways_on
from gsd_git.run.preflight import by_other_branch
from gsd_git.store.records import WorkRecord
from gsd_git.wording import listing
from gsd_git.workflow.facts import Facts
from gsd_git.workflow.position import next_for_plans, waiting
from gsd_git.workflow.steps import MOST_ROUNDS, Kind, Step, wait

if TYPE_CHECKING:
    from gsd_git.agents.role import Role

_JUDGED_BY = {
    "gap": "verify-work",
    "uat": "uat",
    "finding": "code-review --fix",
    "threat": "secure-phase",
}
_REVISE = "The plan review found issues. Read it, and change the plans so that each one is gone."
_REMEDIATE = "The milestone failed its validation. Read it, and add slices that fix what it found."
_STEERED = "The person has changed course, as the project's memory below says."


@dataclass(frozen=True, eq=False, repr=False)
class Rule:
    """It gives the step that is due, or None to leave that to later rules."""

    name: str
    decide: Callable[[Facts], Step | None]
    # For a plugin's rule: the built-in one that it goes before.
    before: str = "done"


class _BuiltInRoles:
    """`status` asks the rules too, so the roles are imported only for a step that has one."""

    def __getitem__(self, name: str) -> "Role":
        from gsd_git.agents import roles

        return roles.ROLES[name]


ROLES = _BuiltInRoles()


def _resume(facts: Facts) -> Step | None:
    ids = [unit.id for unit, record in facts.unlanded if record.was_cut_short]
    return Step(f"{listing(ids)} did not get to the end", kind=Kind.RESUME) if ids else None


def _answered(facts: Facts) -> Step | None:
    ids = [unit.id for unit in facts.answered]
    return Step(f"you have answered {listing(ids)}", kind=Kind.RESUME) if ids else None


def _repair(facts: Facts) -> Step | None:
    for unit, record in facts.unlanded:
        if is_to_repair(facts, unit, record):
            return Step(f"it is held: {record.reason}", kind=Kind.RETRY, units=[unit])
    return None


def is_to_repair(facts: Facts, unit: Unit, record: WorkRecord) -> bool:
    if unit.plan and unit.plan.finished_on:
        return False
    is_unanswered = unit.plan and unit.plan.needs_person and not record.answers
    has_attempts = facts.attempts.get(unit.key, 0) < facts.config.max_attempts
    is_for_agent = record.held_for and record.hold and record.hold.is_for_agent
    return bool(facts.config.node_repair and is_for_agent and has_attempts and not is_unanswered)


def _held_role(facts: Facts) -> Step | None:
    """A job outside any phase holds nothing else up."""
    for unit, record in facts.unlanded:
        from gsd_git.agents.role import Scope

        if not unit.plan and facts.roles[unit.role].scope is not Scope.JOB:
            why = f"{unit.id} is {record.status}: {record.reason}"
            return wait(why, ways_on(record)[0].words, unit.id)
    return None


def _hook(facts: Facts) -> Step | None:
    return facts.hooks[0] if facts.hooks else None


def _triage(facts: Facts) -> Step | None:
    if facts.to_triage:
        return Step("captures are pending", ROLES["triager"], values=facts.to_triage)
    return None


def _captured_job(facts: Facts) -> Step | None:
    started = {unit.values.get("capture") for unit, _ in facts.unlanded}
    for item in facts.jobs:
        if item.id not in started:
            values = {"request": item.text, "focus": item.id, "capture": item.id}
            return Step(f"{item.id} is a quick task", ROLES["quick"], values=values)
    return None


def _has_no_phases(facts: Facts) -> bool:
    return not any(phase.in_scope for phase in facts.project.phases)


def _is_unplanned(phase: Phase) -> bool:
    return not phase.plans and not phase.has_summaries


def _has_unlanded_plans(facts: Facts) -> bool:
    return any(each.record for each in facts.plan_statuses)


def _define(facts: Facts) -> Step | None:
    if not _has_no_phases(facts) or "brief" in facts.documents:
        return None
    if facts.parked:
        why = f"{listing(facts.parked)} is parked; go on with it, or use `new-milestone`"
        return wait(why, "unpark", facts.parked[0])
    if "project" in facts.documents:
        return wait("the next milestone has not been described yet", "new-milestone")
    return wait("the project has not been described yet", "new-project")


def _project_research(facts: Facts) -> Step | None:
    if facts.phase is None and _has_no_phases(facts):
        return _research(facts, ROLES["project-researcher"])
    return None


def _planned_elsewhere(facts: Facts) -> Step | None:
    phase = facts.phase
    if not phase or not _is_unplanned(phase) or not facts.planned_on:
        return None
    why = (
        f"phase {phase.id} is planned on {facts.planned_on}. "
        f"Bring that in, or plan it here too with `git gsd dispatch planner {phase.id}`"
    )
    return wait(why, "sync", facts.planned_on, phase=phase)


def _phase_research(facts: Facts) -> Step | None:
    if facts.phase and _is_unplanned(facts.phase):
        return _research(facts, ROLES["phase-researcher"])
    return None


def _research(facts: Facts, researcher: "Role") -> Step | None:
    if not facts.config.research or "research" in facts.documents:
        return None
    if "findings" in facts.documents:
        return Step("the findings are not combined yet", ROLES["research-synthesizer"], facts.phase)
    return Step("there is no research yet", researcher, facts.phase)


def _roadmap(facts: Facts) -> Step | None:
    if _has_no_phases(facts):
        values = {"first_phase": str(facts.first_phase)}
        return Step("the roadmap has no phases", ROLES["roadmapper"], values=values)
    return None


def _reassess(facts: Facts) -> Step | None:
    if facts.config.reassess and facts.unassessed and facts.phase:
        return Step("it has just closed", ROLES["reassessor"], facts.unassessed)
    return None


def _planning(facts: Facts, why: str, request: str = "", round: int = 1, turn: str = "") -> Step:
    from gsd_git.agents.roles.planner import planner_values

    values = planner_values(facts.config, request, round)
    return Step(why, ROLES["planner"], facts.phase, values, turn)


def _plan(facts: Facts) -> Step | None:
    if facts.phase and _is_unplanned(facts.phase):
        return _planning(facts, "it has no plans")
    return None


def _replan(facts: Facts) -> Step | None:
    phase = facts.phase
    if not phase or not phase.plans or _has_unlanded_plans(facts):
        return None
    if phase.blocker:
        why = f"{phase.blocker} found a blocker"
        values = {"request": f"{why}. Read its summary."}
        return Step(why, ROLES["replanner"], phase, values, turn=phase.blocker)
    if facts.overrides:
        latest = facts.overrides[-1].id
        return Step("you have steered it", ROLES["replanner"], phase, {"request": _STEERED}, latest)
    return None


def _review(facts: Facts) -> Step | None:
    """Only plans that our planner wrote have a review that is due. Others go straight on."""
    phase = facts.phase
    if not phase or not phase.unfinished or _has_unlanded_plans(facts):
        return None
    round = phase.review_round
    turn = f"{phase.counts[0]}-{round}"
    if phase.plan_review == "pending":
        why = f"its plans have not been reviewed (round {round})"
        return Step(why, ROLES["plan-checker"], phase, {"round": str(round)}, turn)
    if phase.plan_review != "issues_found":
        return None
    if round < MOST_ROUNDS:
        return _planning(facts, f"review round {round} found issues", _REVISE, round + 1, turn)
    why = (
        f"its plans still have issues after {round} rounds; see its PLAN-REVIEW.md. "
        f"Fix them and run `git gsd dispatch plan-checker {phase.id}`, or run them as they are"
    )
    return wait(why, "execute-phase", phase.id, phase=phase)


def _checkpoint(facts: Facts) -> Step | None:
    units = facts.answered_to_start
    if not units or facts.faults:
        return None
    why, command = "you have answered it", ("dispatch", units[0].id)
    return Step(why, phase=facts.phase, kind=Kind.WAVE, units=units, command=command)


def _execute(facts: Facts) -> Step | None:
    phase = facts.phase
    if not phase or not phase.unfinished:
        return None
    if facts.faults:
        return wait(facts.faults[0], "status", phase=phase)
    if phase.on_hold:
        return wait(f"{phase.id} cannot start: {phase.on_hold}", "queue", phase=phase)
    if facts.ready:
        units = [Unit.of(each.plan) for each in facts.ready]
        return Step("its next wave is ready", phase=phase, kind=Kind.WAVE, units=units)
    stuck, command = next_for_plans(facts.plan_statuses)
    if not command and (steps := finished_elsewhere(phase)):
        return steps[0]
    why = f"{stuck.plan.id} is {stuck.status}: {stuck.reason}"
    return Step(
        why,
        phase=phase,
        kind=Kind.WAIT,
        units=[Unit.of(stuck.plan)],
        command=command or ("status",),
    )


def finished_elsewhere(phase: Phase) -> list[Step]:
    """One for each branch that has finished some of its plans."""
    steps = []
    for branch, plans in by_other_branch(phase.plans).items():
        why = (
            f"{branch} has finished {listing(plan.id for plan in plans)}. "
            f"Bring that in, or run it here too with `git gsd dispatch {plans[0].id}`"
        )
        step = wait(why, "sync", branch, phase=phase)
        steps.append(replace(step, units=[Unit.of(plan) for plan in plans]))
    return steps


def _audit(facts: Facts) -> Step | None:
    """Before the verifier, which would have to run again after any fix."""
    phase = facts.phase
    if not phase or not phase.audits_due:
        return None
    document = next(name for name in AUDITS if name in phase.audits_due)
    role = ROLES[AUDITS[document].role]
    why = "its work has changed since the last one"
    if document not in facts.documents:
        why = f"workflow.{AUDITS[document].switch} is on"
    return Step(why, role, phase, turn=role.turn(phase))


def _diagnose(facts: Facts) -> Step | None:
    phase = facts.phase
    if not phase or not any(item.kind == "uat" for item in phase.to_fix):
        return None
    role = ROLES["diagnoser"]
    try:
        values = facts.values_for(role)
    except InputError:  # Each has its cause, or the file is in a form that takes none.
        return None
    turn = f"{phase.counts[0]}-{values['steps']}"
    return Step("you have reported a failure", role, phase, values, turn)


def _gaps(facts: Facts) -> Step | None:
    if facts.phase and facts.phase.status == "gaps_found":
        from gsd_git.workflow.gaps import gap_planning

        return gap_planning(facts.config, facts.phase)
    return None


def _summarize(facts: Facts) -> Step | None:
    phase = facts.phase
    if phase and phase.status == "verified" and phase.lacks_summary:
        turn = str(phase.counts[0])
        return Step("it is verified, and not closed", ROLES["slice-summarizer"], phase, turn=turn)
    return None


def _verify(facts: Facts) -> Step | None:
    phase = facts.phase
    if phase is None:
        return None
    if phase.status == "human_needed" or not facts.config.verifier:
        why = f"phase {phase.id} needs you to try it"
        if any(item.kind == "uat" and item.is_blocking for item in phase.open):
            why = f"fixes have landed in phase {phase.id}, so try again what failed"
        return wait(why, "uat", phase.id, phase=phase)
    role = ROLES["verifier"]
    return Step("its plans are finished, and not verified", role, phase, turn=role.turn(phase))


def _passed_over(facts: Facts) -> Step | None:
    if facts.project.milestones:
        return None
    for phase in waiting(facts.project):
        why = f"phase {phase.id} cannot start: {phase.waits_because}. Name it to run it anyway"
        return wait(why, "execute-phase", phase.id, phase=phase)
    for phase in facts.project.phases:
        if phase.in_scope and phase.unfinished:
            why = f"phase {phase.id} is closed, but has plans that never ran; run or `skip` them"
            return wait(why, "execute-phase", phase.id, phase=phase)
    return None


def _validate(facts: Facts) -> Step | None:
    from gsd_git.agents.units import REMEDIATION

    milestone = facts.project.active
    if milestone is None:
        return None
    slices = [phase for phase in facts.project.phases if phase.in_milestone]
    if milestone.validation == "pass":
        # Its summary closes it, so the loop stops where `complete-milestone` would.
        own = [item for item in facts.project.open if item.kind != "verdict"]
        closing = Step("it has passed its validation", ROLES["milestone-summarizer"])
        return _blocked(facts, own) or closing
    if milestone.validation == "needs-remediation":
        why = "the milestone's validation found it wanting"
        return Step(why, ROLES["reassessor"], slices[-1], {"request": _REMEDIATE}, REMEDIATION)
    if milestone.validation == "needs-attention":
        why = f"{milestone.id} needs attention; see VALIDATION.md in {milestone.folder}"
        return wait(why, "complete-milestone --accept")
    return Step("every slice is closed", ROLES["milestone-validator"], turn=str(len(slices)))


def _blocked(facts: Facts, of_milestone: Sequence[OpenItem]) -> Step | None:
    """Every phase is closed, so what is still open in one is for the person to settle."""
    items = [item for phase in facts.project.phases if phase.in_scope for item in phase.open]
    item = next((item for item in (*items, *of_milestone) if item.is_blocking), None)
    if item is None:
        return None
    why = f"the milestone cannot close while this is open: {item.line}"
    if item.phase and (again := _JUDGED_BY.get(item.kind)):
        why += ". Fix it and have it judged again, or use `complete-milestone --accept`"
        return wait(why, again, item.phase)
    if "MILESTONE-AUDIT" in item.path.upper():
        why += ". Audit it again to have fixes planned, or use `complete-milestone --accept`"
        return wait(why, "audit-milestone")
    return wait(f"{why}. Settle it in {item.path}, or accept it", "complete-milestone --accept")


def _audit_milestone(facts: Facts) -> Step | None:
    if not facts.project.is_audit_due:
        return None
    role = ROLES["milestone-auditor"]
    why = "plans have landed since its audit found gaps"
    return Step(why, role, values=facts.values_for(role), turn=str(facts.project.plans_done))


def _open(facts: Facts) -> Step | None:
    return None if facts.project.milestones else _blocked(facts, facts.project.open)


def _done(facts: Facts) -> Step:
    return Step("every phase is complete", kind=Kind.DONE, command=("complete-milestone",))


RULES = (
    Rule("resume", _resume),
    Rule("answered", _answered),
    Rule("repair", _repair),
    Rule("held", _held_role),
    Rule("hook", _hook),
    Rule("triage", _triage),
    Rule("job", _captured_job),
    Rule("define", _define),
    Rule("project-research", _project_research),
    Rule("roadmap", _roadmap),
    Rule("reassess", _reassess),
    Rule("planned-elsewhere", _planned_elsewhere),
    Rule("phase-research", _phase_research),
    Rule("plan", _plan),
    Rule("replan", _replan),
    Rule("review", _review),
    Rule("checkpoint", _checkpoint),
    Rule("execute", _execute),
    Rule("audit", _audit),
    Rule("diagnose", _diagnose),
    Rule("gaps", _gaps),
    Rule("summarize", _summarize),
    Rule("verify", _verify),
    Rule("passed-over", _passed_over),
    Rule("validate", _validate),
    Rule("audit-milestone", _audit_milestone),
    Rule("open", _open),
    Rule("done", _done),
)


def next_step(
    facts: Facts, extra: Sequence[Rule] = (), without: Collection[str] = ()
) -> tuple[str, Step]:
    """The step, after the name of the rule that chose it."""
    table = []
    for own in RULES:
        table += [rule for rule in extra if rule.before == own.name]
        table.append(own)
    answers = ((rule.name, rule.decide(facts)) for rule in table if rule.name not in without)
    return next((name, step) for name, step in answers if step)
