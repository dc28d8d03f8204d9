"""The step that `auto` takes. It asks the rules about each phase that it may work on."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from gsd_git.agents.role import Scope
from gsd_git.host import Host
from gsd_git.model import Phase, Unit
from gsd_git.project.context import Context
from gsd_git.project.ownership import ownership_in
from gsd_git.run.plan_status import PlanStatus, side_by_side
from gsd_git.wording import listing
from gsd_git.workflow.advice import due_step
from gsd_git.workflow.facts import Facts
from gsd_git.workflow.independence import Beside, beside
from gsd_git.workflow.steps import Kind, Step

# Before a wave, and before the milestone is closed, the other phases have their turn.
_PUT_OFF = ("execute", "validate", "audit-milestone", "done")
_OF_NO_PHASE = ("triage", "job")


def auto_step(
    context: Context, host: Host, facts: Facts, without: Collection[str], last: str | None
) -> tuple[str, Step]:
    rule, step = _step_of_any_phase(context, host, facts, without, last)
    if rule != "done":
        return rule, step
    # The milestone cannot be closed while work that was begun for a later one has not landed.
    for phase in facts.project.phases_of(unit.plan for unit, _ in facts.unlanded if unit.plan):
        own = due_step(context, host, facts.about(phase), [*without, *_OF_NO_PHASE])
        if phase.planned_for and own[1].kind is Kind.WAIT:
            return own
    return rule, step


def _step_of_any_phase(
    context: Context, host: Host, facts: Facts, without: Collection[str], last: str | None
) -> tuple[str, Step]:
    """What `next` would do, unless another phase has work to do first, or meanwhile.

    Phases are all planned before any is built, so that their waves can run as one.
    """
    usual = rule, step = due_step(context, host, facts, without)
    if step.kind is not Kind.WAIT and rule not in _PUT_OFF:
        return usual
    others = [each.phase for each in phases_beside(context, facts, last) if not each.obstacle]
    # Another phase's work would belong on another branch.
    in_hand = facts.phases[:1] if facts.config.branching_strategy == "phase" else facts.phases
    if (len(facts.phases) < 2 and not others) or _is_held_up(facts, [*in_hand, *others]):
        return usual
    waves: list[tuple[Step, Sequence[PlanStatus]]] = []
    for phase in (*in_hand, *others):
        if phase in others and len(waves) >= facts.config.jobs:
            break  # No agent would be free for its plans.
        own = facts.about(phase)
        rule, step = due_step(context, host, own, [*without, *_OF_NO_PHASE])
        if rule == "execute" and step.kind is Kind.WAVE:
            waves.append((step, own.ready))
        elif step.kind not in (Kind.WAIT, Kind.DONE):
            return rule, replace(step, phase=phase) if rule == "answered" else step
    return ("execute", _as_one(context, waves, last)) if waves else usual


def phases_beside(context: Context, facts: Facts, last: str | None) -> list[Beside]:
    is_owned = ownership_in(context.planning).forbids
    return list(beside(facts.project, facts.config, facts.phases, is_owned, last))


def _is_held_up(facts: Facts, phases: Sequence[Phase]) -> bool:
    """By a role's held work on something else, such as the roadmap, on which they may all rest."""
    ids = {phase.id for phase in phases}
    return any(
        not unit.plan and unit.phase not in ids and facts.roles[unit.role].scope is not Scope.JOB
        for unit, _ in facts.unlanded
    )


def _as_one(
    context: Context, waves: Sequence[tuple[Step, Sequence[PlanStatus]]], last: str | None
) -> Step:
    is_owned = ownership_in(context.planning).forbids
    ready = side_by_side((wave for _, wave in waves), is_owned, strict=True)
    first, ids = waves[0][0], dict.fromkeys(each.plan.phase for each in ready)
    if len(ids) == 1:
        return first
    return replace(
        first,
        why=f"phases {listing(ids)} are independent, and these plans share no file",
        units=[Unit.of(each.plan) for each in ready],
        command=("auto", "--to", last) if last else ("auto",),
    )
