"""Asking the planner for plans that fix what a verifier, an auditor or a person has found."""

from collections.abc import Sequence

from gsd_git.agents.roles import ROLES
from gsd_git.agents.roles.planner import planner_values
from gsd_git.config import Config
from gsd_git.errors import InputError
from gsd_git.host import Host
from gsd_git.model import OpenItem, Phase, Progress
from gsd_git.planning.verdicts.audits import is_current
from gsd_git.planning.verdicts.report import Report
from gsd_git.project.context import Context
from gsd_git.project.open_items import is_shipped
from gsd_git.wording import listing
from gsd_git.workflow.facts import read_facts
from gsd_git.workflow.steps import Step

_MOST_LISTED = 40
_FOUND_BY = {
    "uat": "UAT",
    "gap": "verification",
    "audit": "milestone's audit",
    "finding": "code review",
    "threat": "security audit",
    "validation": "audit of the tests",
}
_REQUEST = """\
The phase's plans are finished, but its {what} found gaps:

{lines}

Read {paths}, and any diagnosis. Add plans that close those gaps and nothing else, with
`gap_closure: true` in their frontmatter. Whatever else they mention is left to the person."""


def gap_planning(config: Config, phase: Phase, items: Sequence[OpenItem] = ()) -> Step:
    """For these items, or else for all that blocks the phase."""
    items = items or phase.to_fix
    found = {"audit" if "MILESTONE-AUDIT" in item.path.upper() else item.kind for item in items}
    kinds = [kind for kind in _FOUND_BY if kind in found] or ["gap"]
    what = " and ".join(_FOUND_BY[kind] for kind in kinds)
    paths = listing(f"`{path}`" for path in dict.fromkeys(item.path for item in items))
    lines = "\n".join(f"- {item.text}" for item in items[:_MOST_LISTED])
    request = _REQUEST.format(what=what, lines=lines, paths=paths or "it")
    values = planner_values(config, request)
    return Step(f"its {what} found gaps", ROLES["planner"], phase, values, _turn(phase, kinds))


def review_findings(context: Context, phase: Phase) -> list[OpenItem]:
    """What its review has left open, unless plans have landed since."""
    items = [item for item in phase.open if item.kind == "finding"]
    if not items:
        return []
    report = Report.at(context.files.current(), items[0].path)
    done = [plan for plan in phase.plans if plan.progress is Progress.DONE]
    return items if is_current(report, done, has_findings=True) else []


def milestone_audit(context: Context, host: Host) -> Step:
    facts = read_facts(context, host)
    phases = [phase for phase in facts.project.phases if phase.in_scope]
    if not phases:
        raise InputError("this milestone has no phases", "`git gsd status` says what to run.")
    for phase in phases:
        if not phase.closed_in_roadmap:
            require_built(phase)
    role = ROLES["milestone-validator" if facts.project.milestones else "milestone-auditor"]
    return Step("you asked for it", role, values=facts.values_for(role))


def require_built(phase: Phase) -> None:
    if phase.unfinished or not phase.has_summaries:
        hint = f"Run `git gsd execute-phase {phase.id}`."
        raise InputError(f"phase {phase.id} is not built yet", hint)


def require_open_to_fixes(phase: Phase) -> None:
    if is_shipped(phase):
        hint = "Use `git gsd debug TEXT` or `git gsd quick TEXT`."
        raise InputError(f"phase {phase.id} has shipped, so it takes no more plans", hint)


def _turn(phase: Phase, kinds: Sequence[str]) -> str:
    """Agents could find fault with one another for ever, so each source has a cap on its rounds.

    A person's report always gets its plans.
    """
    if "uat" in kinds:
        return f"uat-{phase.counts[0]}"
    return "gaps" if kinds[0] == "gap" else kinds[0]
