"""Which unit comes next: an ordered table of rules, where the first answer wins.

Nothing here touches a file. All that a rule may know is in `Facts`. A rule that does not apply
says why, and `next --verbose` shows that.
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
from gsd_git.workflow import explanation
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
_NO_PHASE = "no phase is open"
_HAS_PHASES = "the roadmap has phases"
_HAS_MILESTONES = "it is only for projects in .planning/"


@dataclass(frozen=True, eq=False, repr=False)
class Rule:
    """It gives the step that is due. To leave that to later rules, it says why, or gives None."""

    name: str
    decide: Callable[[Facts], Step | str | None]
    # For a plugin's rule: the built-in one that it goes before.
    before: str = "done"


class _BuiltInRoles:
    """`status` asks the rules too, so the roles are imported only for a step that has one."""

    def __getitem__(self, name: str) -> "Role":
        from gsd_git.agents import roles

        return roles.ROLES[name]


ROLES = _BuiltInRoles()


def _resume(facts: Facts) -> Step | str:
    ids = [unit.id for unit, record in facts.unlanded if record.was_cut_short]
    if not ids:
        return "no work was interrupted"
    return Step(f"{listing(ids)} did not get to the end", kind=Kind.RESUME)


def _answered(facts: Facts) -> Step | str:
    ids = [unit.id for unit in facts.answered]
    if not ids:
        return "no waiting work has an answer from you"
    return Step(f"you have answered {listing(ids)}", kind=Kind.RESUME)


def _repair(facts: Facts) -> Step | str:
    reasons = []
    for unit, record in facts.unlanded:
        if not (why_not := _not_to_repair(facts, unit, record)):
            return Step(f"it is held: {record.reason}", kind=Kind.RETRY, units=[unit])
        reasons.append(f"{unit.id} {why_not}")
    return listing(reasons) or "no work is held"


def is_to_repair(facts: Facts, unit: Unit, record: WorkRecord) -> bool:
    return not _not_to_repair(facts, unit, record)


def _not_to_repair(facts: Facts, unit: Unit, record: WorkRecord) -> str | None:
    if unit.plan and unit.plan.finished_on:
        return f"is finished on {unit.plan.finished_on}"
    if not (record.held_for and record.hold):
        return "is not held"
    if not record.hold.is_for_agent:
        return "is held for a reason that its agent cannot settle"
    if unit.plan and unit.plan.needs_person and not record.answers:
        return "needs your answer"
    if not facts.config.node_repair:
        return "is left to you since workflow.node_repair is off"
    if facts.attempts.get(unit.key, 0) >= facts.config.max_attempts:
        return "has used all of workflow.max_attempts"
    return None


def _held_role(facts: Facts) -> Step | str:
    """A job outside any phase holds nothing else up."""
    for unit, record in facts.unlanded:
        from gsd_git.agents.role import Scope

        if not unit.plan and facts.roles.of(unit).scope is not Scope.JOB:
            why = f"{unit.id} is {record.status}: {record.reason}"
            return wait(why, ways_on(record)[0].words, unit.id)
    return "no work is held, apart from any plans and single jobs"


def _hook(facts: Facts) -> Step | str:
    return facts.hooks[0] if facts.hooks else "no post-unit hook is due"


def _triage(facts: Facts) -> Step | str:
    if facts.to_triage:
        return Step("captures are pending", ROLES["triager"], values=facts.to_triage)
    return "no capture is due to be sorted"


def _captured_job(facts: Facts) -> Step | str:
    started = {unit.values.get("capture") for unit, _ in facts.unlanded}
    for item in facts.jobs:
        if item.id not in started:
            values = {"request": item.text, "focus": item.id, "capture": item.id}
            return Step(f"{item.id} is a quick task", ROLES["quick"], values=values)
    return "no capture is waiting to be done as a quick job"


def _has_no_phases(facts: Facts) -> bool:
    return not any(phase.in_scope for phase in facts.project.phases)


def _is_unplanned(phase: Phase) -> bool:
    return not phase.plans and not phase.has_summaries


def _is_planned(phase: Phase | None) -> str:
    return f"phase {phase.id} has been planned" if phase else _NO_PHASE


def _has_no_plans_left(phase: Phase | None) -> str:
    return f"phase {phase.id} has no unfinished plans" if phase else _NO_PHASE


def _has_unlanded_plans(facts: Facts) -> bool:
    return any(each.record for each in facts.plan_statuses)


def _define(facts: Facts) -> Step | str:
    if not _has_no_phases(facts):
        return _HAS_PHASES
    if "brief" in facts.documents:
        return "the milestone has been described"
    if facts.parked:
        why = f"{listing(facts.parked)} is parked; go on with it, or use `new-milestone`"
        return wait(why, "unpark", facts.parked[0])
    if "project" in facts.documents:
        return wait("the next milestone has not been described yet", "new-milestone")
    return wait("the project has not been described yet", "new-project")


def _project_research(facts: Facts) -> Step | str:
    if facts.phase is None and _has_no_phases(facts):
        return _research(facts, ROLES["project-researcher"])
    return _HAS_PHASES


def _planned_elsewhere(facts: Facts) -> Step | str:
    phase = facts.phase
    if not phase or not _is_unplanned(phase):
        return _is_planned(phase)
    if not facts.planned_on:
        return f"no fetched branch has plans for phase {phase.id} to bring in"
    why = (
        f"phase {phase.id} is planned on {facts.planned_on}. "
        f"Bring that in, or plan it here too with `git gsd dispatch planner {phase.id}`"
    )
    return wait(why, "sync", facts.planned_on, phase=phase)


def _phase_research(facts: Facts) -> Step | str:
    if facts.phase and _is_unplanned(facts.phase):
        return _research(facts, ROLES["phase-researcher"])
    return _is_planned(facts.phase)


def _research(facts: Facts, researcher: "Role") -> Step | str:
    if not facts.config.research:
        return "workflow.research is off"
    if "research" in facts.documents:
        return "the research is done"
    if "findings" in facts.documents:
        return Step("the findings are not combined yet", ROLES["research-synthesizer"], facts.phase)
    return Step("there is no research yet", researcher, facts.phase)


def _roadmap(facts: Facts) -> Step | str:
    if _has_no_phases(facts):
        values = {"first_phase": str(facts.first_phase)}
        return Step("the roadmap has no phases", ROLES["roadmapper"], values=values)
    return _HAS_PHASES


def _reassess(facts: Facts) -> Step | str:
    if not facts.config.reassess:
        return "workflow.reassess is off"
    if not facts.unassessed:
        return "no closed slice is waiting to be reassessed"
    if not facts.phase:
        return _NO_PHASE
    return Step("it has just closed", ROLES["reassessor"], facts.unassessed)


def _planning(facts: Facts, why: str, request: str = "", round: int = 1, turn: str = "") -> Step:
    from gsd_git.agents.roles.planner import planner_values

    values = planner_values(facts.config, request, round)
    return Step(why, ROLES["planner"], facts.phase, values, turn)


def _plan(facts: Facts) -> Step | str:
    if facts.phase and _is_unplanned(facts.phase):
        return _planning(facts, "it has no plans")
    return _is_planned(facts.phase)


def _replan(facts: Facts) -> Step | str:
    phase = facts.phase
    if not phase:
        return _NO_PHASE
    if not phase.plans:
        return f"phase {phase.id} has no plans"
    if _has_unlanded_plans(facts):
        return f"phase {phase.id} has work that has not landed"
    if phase.blocker:
        why = f"{phase.blocker} found a blocker"
        values = {"request": f"{why}. Read its summary."}
        return Step(why, ROLES["replanner"], phase, values, turn=phase.blocker)
    if facts.overrides:
        latest = facts.overrides[-1].id
        return Step("you have steered it", ROLES["replanner"], phase, {"request": _STEERED}, latest)
    return "no plan has found a blocker, and there is no new `steer` to apply"


def _review(facts: Facts) -> Step | str:
    """Only plans that our planner wrote have a review that is due. Others go straight on."""
    phase = facts.phase
    if not phase or not phase.unfinished:
        return _has_no_plans_left(phase)
    if _has_unlanded_plans(facts):
        return f"phase {phase.id} has work that has not landed"
    round = phase.review_round
    turn = f"{phase.counts[0]}-{round}"
    if phase.plan_review == "pending":
        why = f"its plans have not been reviewed (round {round})"
        return Step(why, ROLES["plan-checker"], phase, {"round": str(round)}, turn)
    if phase.plan_review != "issues_found":
        return f"no review of phase {phase.id}'s plans is pending or has found issues"
    if round < MOST_ROUNDS:
        return _planning(facts, f"review round {round} found issues", _REVISE, round + 1, turn)
    why = (
        f"its plans still have issues after {round} rounds; see its PLAN-REVIEW.md. "
        f"Fix them and run `git gsd dispatch plan-checker {phase.id}`, or run them as they are"
    )
    return wait(why, "execute-phase", phase.id, phase=phase)


def _checkpoint(facts: Facts) -> Step | str:
    units = facts.answered_to_start
    if not units:
        return "no plan is waiting to start with an answer from you"
    if facts.faults:
        return f"the plans cannot start: {facts.faults[0]}"
    why, command = "you have answered it", ("dispatch", units[0].id)
    return Step(why, phase=facts.phase, kind=Kind.WAVE, units=units, command=command)


def _execute(facts: Facts) -> Step | str:
    phase = facts.phase
    if not phase or not phase.unfinished:
        return _has_no_plans_left(phase)
    if facts.faults:
        return wait(facts.faults[0], "status", phase=phase)
    if phase.on_hold:
        return wait(f"{phase.id} cannot start: {phase.on_hold}", "queue", phase=phase)
    if facts.ready:
        units = [Unit.of(each.plan) for each in facts.ready]
        return Step("there is nothing more to wait for", phase=phase, kind=Kind.WAVE, units=units)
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


def _audit(facts: Facts) -> Step | str:
    """Before the verifier, which would have to run again after any fix."""
    phase = facts.phase
    if not phase or not phase.audits_due:
        return f"no audit of phase {phase.id} is due" if phase else _NO_PHASE
    document = next(name for name in AUDITS if name in phase.audits_due)
    role = ROLES[AUDITS[document].role]
    why = "its work has changed since the last one"
    if document not in facts.documents:
        why = f"workflow.{AUDITS[document].switch} is on"
    return Step(why, role, phase, turn=role.turn(phase))


def _diagnose(facts: Facts) -> Step | str:
    phase = facts.phase
    if not phase or not any(item.kind == "uat" for item in phase.to_fix):
        return (
            f"no failure that you reported in phase {phase.id} needs a fix" if phase else _NO_PHASE
        )
    role = ROLES["diagnoser"]
    try:
        values = facts.values_for(role)
    except InputError as error:  # Each has its cause, or the file is in a form that takes none.
        return error.message
    turn = f"{phase.counts[0]}-{values['steps']}"
    return Step("you have reported a failure", role, phase, values, turn)


def _gaps(facts: Facts) -> Step | str:
    if facts.phase and facts.phase.status == "gaps_found":
        from gsd_git.workflow.gaps import gap_planning

        return gap_planning(facts.config, facts.phase)
    return f"phase {facts.phase.id} has no gaps to plan fixes for" if facts.phase else _NO_PHASE


def _summarize(facts: Facts) -> Step | str:
    phase = facts.phase
    if phase and phase.status == "verified" and phase.lacks_summary:
        turn = str(phase.counts[0])
        return Step("it is verified, and not closed", ROLES["slice-summarizer"], phase, turn=turn)
    return f"phase {phase.id} is not a verified slice that lacks a summary" if phase else _NO_PHASE


def _verify(facts: Facts) -> Step | str:
    phase = facts.phase
    if phase is None:
        return _NO_PHASE
    if phase.status == "human_needed" or not facts.config.verifier:
        why = f"phase {phase.id} needs you to try it"
        if any(item.kind == "uat" and item.is_blocking for item in phase.open):
            why = f"fixes have landed in phase {phase.id}, so try again what failed"
        return wait(why, "uat", phase.id, phase=phase)
    role = ROLES["verifier"]
    return Step("its plans are finished, and not verified", role, phase, turn=role.turn(phase))


def _passed_over(facts: Facts) -> Step | str:
    if facts.project.milestones:
        return _HAS_MILESTONES
    for phase in waiting(facts.project):
        why = f"phase {phase.id} cannot start: {phase.waits_because}. Name it to run it anyway"
        return wait(why, "execute-phase", phase.id, phase=phase)
    for phase in facts.project.phases:
        if phase.in_scope and phase.unfinished:
            why = f"phase {phase.id} is closed, but has plans that never ran; run or `skip` them"
            return wait(why, "execute-phase", phase.id, phase=phase)
    return "no phase of the milestone has unfinished plans"


def _validate(facts: Facts) -> Step | str:
    from gsd_git.agents.units import REMEDIATION

    milestone = facts.project.active
    if milestone is None:
        return "it is only for an active milestone in .gsd/"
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


def _audit_milestone(facts: Facts) -> Step | str:
    if not facts.project.is_audit_due:
        return "no fixes for a milestone audit are waiting to be audited"
    role = ROLES["milestone-auditor"]
    why = "plans have landed since its audit found gaps"
    return Step(why, role, values=facts.values_for(role), turn=str(facts.project.plans_done))


def _open(facts: Facts) -> Step | str:
    if facts.project.milestones:
        return _HAS_MILESTONES
    return _blocked(facts, facts.project.open) or "no open item blocks the milestone"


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
    explanation.begin(facts, [(rule.name, rule in extra) for rule in table], without)
    for place, rule in enumerate(table):
        if rule.name not in without:
            answer = rule.decide(facts)
            explanation.add(place, answer)
            if answer and not isinstance(answer, str):
                return rule.name, answer
    raise AssertionError("the last rule always applies")
