"""How many agent runs a choice takes, if no work is sent back."""

from collections.abc import Iterable

from gsd_git.host import Host
from gsd_git.project.context import Context
from gsd_git.workflow.advice import due_step, skipped, with_units
from gsd_git.workflow.asked import RESEARCH_RULES, research_steps
from gsd_git.workflow.facts import Facts
from gsd_git.workflow.steps import Step


def runs_of(context: Context, steps: Iterable[Step]) -> int:
    return sum(len(with_units(context, step).units) for step in steps)


def runs_of_due_research(context: Context, host: Host, facts: Facts) -> int:
    """That which the loop does before it writes the phase's plans, or the roadmap."""
    if due_step(context, host, facts, capped=False)[0] not in RESEARCH_RULES:
        return 0
    steps = research_steps(facts)
    return runs_of(
        context, (s for s in steps if s.role and not skipped(context, s.role.name, s.phase))
    )


def runs_of_planning(context: Context, facts: Facts) -> int:
    """The planner and its checker, or with no phase, the roadmapper."""
    is_checked = context.config.plan_check and not skipped(context, "plan-checker", facts.phase)
    return 2 if facts.phase and is_checked else 1
