"""Which unit comes next: an ordered table of rules, where the first answer wins.

Nothing here touches a file. All that a rule may know is in `Facts`.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache

from gsd_git.agents.role_work import REMEDIATION
from gsd_git.agents.roles import JOBS, ROLES, Role
from gsd_git.config import Config
from gsd_git.errors import GsdError
from gsd_git.host import PLUGIN_FAILURES, Host, describe_failure
from gsd_git.model import Phase, Plan, Project
from gsd_git.planning.memory.inbox import Item
from gsd_git.run.plan_status import PlanStatus, Status
from gsd_git.store.records import Remedy, State, WorkRecord
from gsd_git.wording import listing

MOST_ROUNDS = 3
_REVISE = "The plan review found issues. Read it, and change the plans so that each one is gone."
_REMEDIATE = "The milestone failed its validation. Read it, and add slices that fix what it found."
_CLOSE_GAPS = (
    "The phase's plans are finished, but its verification found gaps. Read it, and add plans that "
    "close those gaps and nothing else, with `gap_closure: true` in their frontmatter."
)


class Kind(StrEnum):
    ROLE = "role"
    WAVE = "wave"
    RETRY = "retry"
    RESUME = "resume"
    # A person is needed.
    WAIT = "wait"
    DONE = "done"


@dataclass(frozen=True)
class Step:
    why: str
    role: Role | None = None
    phase: Phase | None = None
    # For the role's prompt.
    values: Mapping[str, str] = field(default_factory=dict)
    # Attempts are counted apart for each turn.
    turn: str = ""
    kind: Kind = Kind.ROLE
    plans: Sequence[Plan] = ()
    # What the person can run: words for `git gsd`, then ids.
    command: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        what = self.role.name if self.role else self.kind.value
        ids = listing(plan.id for plan in self.plans) if not self.role else ""
        return " ".join(
            filter(None, (what, ids or (f"for phase {self.phase.id}" if self.phase else "")))
        )


@dataclass(frozen=True)
class Facts:
    project: Project
    config: Config
    # The phase in hand, and where its plans stand.
    phase: Phase | None
    plan_statuses: Sequence[PlanStatus]
    # Which documents exist, of the phase, or of the project if there is no phase.
    documents: Collection[str]
    # Unlanded work, with its record.
    unlanded: Sequence[tuple[Plan, WorkRecord]]
    attempts: Mapping[str, int]
    faults: Sequence[str] = ()
    first_phase: int = 1
    # The plans that can start now, in this phase and in slices that can run beside it.
    ready: Sequence[PlanStatus] = ()
    # Steering: overrides that the phase's plans lack, the triager's work, and jobs that came of it.
    overrides: Sequence[Item] = ()
    to_triage: Mapping[str, str] | None = None
    jobs: Sequence[Item] = ()
    hooks: Sequence[Step] = ()
    parked: Sequence[str] = ()
    # The slice that closed last, if the roadmap has not been looked at since.
    unassessed: Phase | None = None


@dataclass(frozen=True)
class Rule:
    name: str
    decide: Callable[[Facts], Step | None]
    # For a plugin's rule: the built-in one that it goes before. With none, it goes before "done".
    before: str = "done"


def wait(why: str, *command: str, phase: Phase | None = None) -> Step:
    return Step(why, phase=phase, kind=Kind.WAIT, command=command)


def _may_repair(facts: Facts, plan: Plan, record: WorkRecord) -> bool:
    is_fixable = (record.state, record.remedy) == (
        State.HELD,
        Remedy.RETRY,
    ) and not plan.needs_person
    return is_fixable and facts.attempts.get(plan.path, 0) < facts.config.max_attempts


def _resume(facts: Facts) -> Step | None:
    ids = [plan.id for plan, record in facts.unlanded if record.was_cut_short]
    return Step(f"{listing(ids)} did not get to the end", kind=Kind.RESUME) if ids else None


def _repair(facts: Facts) -> Step | None:
    for plan, record in facts.unlanded:
        if _may_repair(facts, plan, record):
            return Step(f"it is held: {record.reason}", kind=Kind.RETRY, plans=[plan])
    return None


def _held_role(facts: Facts) -> Step | None:
    """A job outside any phase holds nothing else up."""
    for plan, record in (
        pair for pair in facts.unlanded if pair[0].role_work and pair[1].role not in JOBS
    ):
        return wait(f"{plan.id} is {record.state}: {record.reason}", record.ways_on[0][0], plan.id)
    return None


def _triage(facts: Facts) -> Step | None:
    values = facts.to_triage
    return Step("captures are pending", ROLES["triager"], values=values) if values else None


def _captured_job(facts: Facts) -> Step | None:
    started = {plan.role_work.values.get("capture") for plan, _ in facts.unlanded if plan.role_work}
    for item in (item for item in facts.jobs if item.id not in started):
        values = {"request": item.text, "focus": item.id, "capture": item.id}
        return Step(f"{item.id} is a quick task", ROLES["quick"], values=values)
    return None


def _has_no_phases(facts: Facts) -> bool:
    return not any(phase.in_scope for phase in facts.project.phases)


def _define(facts: Facts) -> Step | None:
    if not _has_no_phases(facts) or "brief" in facts.documents:
        return None
    if facts.parked:
        why = f"{listing(facts.parked)} is parked; go on with it, or use `new-milestone`"
        return wait(why, "unpark", facts.parked[0])
    what = "milestone" if "project" in facts.documents else "project"
    return wait(f"the {what} has not been described yet", f"new-{what}")


def _research(facts: Facts) -> Step | None:
    phase = facts.phase
    is_due = not phase.plans and not phase.has_summaries if phase else _has_no_phases(facts)
    if not is_due or not facts.config.research or "research" in facts.documents:
        return None
    if "findings" in facts.documents:
        return Step("the findings are not combined yet", ROLES["research-synthesizer"], phase)
    return Step(
        "there is no research yet", ROLES[f"{'phase' if phase else 'project'}-researcher"], phase
    )


def _roadmap(facts: Facts) -> Step | None:
    values = {"first_phase": str(facts.first_phase)}
    return (
        Step("the roadmap has no phases", ROLES["roadmapper"], values=values)
        if _has_no_phases(facts)
        else None
    )


def _reassess(facts: Facts) -> Step | None:
    if facts.config.reassess and facts.unassessed and facts.phase:
        return Step("it has just closed", ROLES["reassessor"], facts.unassessed)
    return None


def _replan(facts: Facts) -> Step | None:
    phase = facts.phase
    if not phase or not phase.plans or any(s.record for s in facts.plan_statuses):
        return None
    if phase.blocker:
        why = f"{phase.blocker} found a blocker"
        return Step(
            why, ROLES["replanner"], phase, {"request": f"{why}. Read its summary."}, phase.blocker
        )
    if facts.overrides:
        values = {"request": "The person has changed course, as the project's memory below says."}
        return Step(
            "you have steered it", ROLES["replanner"], phase, values, facts.overrides[-1].id
        )
    return None


def planner_step(facts: Facts, why: str, request: str = "", round: int = 1, turn: str = "") -> Step:
    values = {"request": request, "round": str(round), "reviewed": "yes" * facts.config.plan_check}
    return Step(why, ROLES["planner"], facts.phase, values, turn)


def _plan(facts: Facts) -> Step | None:
    phase = facts.phase
    return (
        planner_step(facts, "it has no plans")
        if phase and not phase.plans and not phase.has_summaries
        else None
    )


def _review(facts: Facts) -> Step | None:
    """Only plans that our planner wrote have a review that is due. Others go straight on."""
    phase = facts.phase
    if not phase or not phase.unfinished or any(s.record for s in facts.plan_statuses):
        return None
    round = phase.review_round
    turn = f"{phase.counts[0]}-{round}"
    if phase.plan_review == "pending":
        why = f"its plans have not been reviewed (round {round})"
        return Step(why, ROLES["plan-checker"], phase, {"round": str(round)}, turn)
    if phase.plan_review == "issues_found" and round < MOST_ROUNDS:
        return planner_step(facts, f"review round {round} found issues", _REVISE, round + 1, turn)
    if phase.plan_review == "issues_found":
        why = (
            f"its plans still have issues after {round} rounds; see its PLAN-REVIEW.md. "
            f"Fix them and run `git gsd dispatch plan-checker {phase.id}`, or run them as they are"
        )
        return wait(why, "execute-phase", phase.id, phase=phase)
    return None


def _execute(facts: Facts) -> Step | None:
    phase = facts.phase
    if not phase or not phase.unfinished:
        return None
    if facts.faults:
        return wait(facts.faults[0], "status", phase=phase)
    if phase.on_hold:
        return wait(f"{phase.id} cannot start: {phase.on_hold}", "queue", phase=phase)
    if ready := [plan_status.plan for plan_status in facts.ready]:
        return Step("its next wave is ready", phase=phase, kind=Kind.WAVE, plans=ready)
    stuck = min(
        (s for s in facts.plan_statuses if not s.plan.finished),
        key=lambda s: not (s.record or s.at_checkpoint),
    )
    command: tuple[str, ...] = ("status",)
    if stuck.record:
        command = (stuck.record.ways_on[0][0], stuck.plan.id)
    elif stuck.at_checkpoint or stuck.status is Status.HELD:
        command = ("dispatch" if stuck.at_checkpoint else "retry", stuck.plan.id)
    why = f"{stuck.plan.id} is {stuck.status}: {stuck.reason}"
    return Step(why, phase=phase, kind=Kind.WAIT, plans=[stuck.plan], command=command)


def verifier_step(phase: Phase, why: str) -> Step:
    return Step(why, ROLES["verifier"], phase, turn=str(phase.counts[0]))


def _gaps(facts: Facts) -> Step | None:
    if facts.phase and facts.phase.status == "gaps_found":
        return planner_step(facts, "its verification found gaps", _CLOSE_GAPS, turn="gaps")
    return None


def _summarize(facts: Facts) -> Step | None:
    if (phase := facts.phase) and phase.status == "verified":
        turn = str(phase.counts[0])
        return Step("it is verified, and not closed", ROLES["slice-summarizer"], phase, turn=turn)
    return None


def _verify(facts: Facts) -> Step | None:
    phase = facts.phase
    if phase is None:
        return None
    if phase.status == "human_needed" or not facts.config.verifier:
        where = f"; the steps are in VERIFICATION.md in {phase.folder}" * bool(phase.verification)
        why = f"phase {phase.id} needs a person to verify it{where}"
        return wait(why, "verify-work --approve", phase.id, phase=phase)
    return verifier_step(phase, "its plans are finished, and not verified")


def _passed_over(facts: Facts) -> Step | None:
    for phase in (p for p in facts.project.phases if p.in_scope and p.unfinished):
        if not facts.project.milestones:
            why = f"phase {phase.id} is closed, but has plans that never ran; run or `skip` them"
            return wait(why, "execute-phase", phase.id, phase=phase)
    return None


def _validate(facts: Facts) -> Step | None:
    if not (milestone := facts.project.active):
        return None
    slices = [phase for phase in facts.project.phases if phase.in_milestone]
    if milestone.validation == "pass":
        return Step("it has passed its validation", ROLES["milestone-summarizer"])
    if milestone.validation == "needs-remediation":
        why = "the milestone's validation found it wanting"
        return Step(why, ROLES["reassessor"], slices[-1], {"request": _REMEDIATE}, REMEDIATION)
    if milestone.validation == "needs-attention":
        why = f"{milestone.id} needs attention; see VALIDATION.md in {milestone.folder}"
        return wait(why, "complete-milestone")
    return Step("every slice is closed", ROLES["milestone-validator"], turn=str(len(slices)))


def _done(facts: Facts) -> Step:
    return Step("every phase is complete", kind=Kind.DONE, command=("complete-milestone",))


RULES = (
    Rule("resume", _resume),
    Rule("repair", _repair),
    Rule("held", _held_role),
    Rule("hook", lambda facts: next(iter(facts.hooks), None)),
    Rule("triage", _triage),
    Rule("job", _captured_job),
    Rule("define", _define),
    Rule("project-research", lambda facts: None if facts.phase else _research(facts)),
    Rule("roadmap", _roadmap),
    Rule("reassess", _reassess),
    Rule("phase-research", lambda facts: _research(facts) if facts.phase else None),
    Rule("plan", _plan),
    Rule("replan", _replan),
    Rule("review", _review),
    Rule("execute", _execute),
    Rule("gaps", _gaps),
    Rule("summarize", _summarize),
    Rule("verify", _verify),
    Rule("passed-over", _passed_over),
    Rule("validate", _validate),
    Rule("done", _done),
)


@cache
def plugin_rules(host: Host) -> list[Rule]:
    return host.gather("gsd_rules", lambda rules: [_guarded(rule) for rule in rules])


def _guarded(rule: Rule) -> Rule:
    def decide(facts: Facts) -> Step | None:
        try:
            return rule.decide(facts)
        except PLUGIN_FAILURES as error:
            # To go on without it could skip a gate that the team relies on.
            raise GsdError(f"rule {rule.name} failed: {describe_failure(error)}") from error

    if rule.before not in (own.name for own in RULES):
        raise ValueError(f"{rule.name} goes before {rule.before}, which is no rule")
    return Rule(rule.name, decide, rule.before)


def next_step(
    facts: Facts, extra: Sequence[Rule] = (), without: Collection[str] = ()
) -> tuple[str, Step]:
    """The step, after the name of the rule that chose it."""
    table = (rule for own in RULES for rule in (*(r for r in extra if r.before == own.name), own))
    answers = ((rule.name, rule.decide(facts)) for rule in table if rule.name not in without)
    return next((name, step) for name, step in answers if step)
