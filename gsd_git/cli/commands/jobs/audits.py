"""Commands that each run one role, on a phase or on the whole codebase."""

import sys

import click

from gsd_git.agents.roles import ROLES
from gsd_git.cli.looping import Invocation, loop_command, phase_argument
from gsd_git.model import Phase
from gsd_git.workflow import gaps
from gsd_git.workflow.asked import ASKED
from gsd_git.workflow.loop import Goal
from gsd_git.workflow.steps import Step

_AFTER_FIXING = ("audit", "diagnose", "gaps", "summarize", "verify", "done")


def _audit(name: str, role: str, help: str, *, built: bool = True) -> click.Command:
    def run(call: Invocation, phase_name: str | None) -> None:
        call.once(name, Step(ASKED, ROLES[role], call.phase(phase_name, built=built)))

    run.__doc__ = help
    return loop_command(name)(phase_argument(run))


secure_phase = _audit(
    "secure-phase",
    "security-auditor",
    "Have an agent check that a phase's code guards against the threats that apply to it.",
)
validate_phase = _audit(
    "validate-phase",
    "nyquist-auditor",
    "Have an agent write a test for each requirement of a phase that has none.",
)
ui_review = _audit(
    "ui-review", "ui-auditor", "Have an agent review the screens that a phase has built."
)
ui_phase = _audit(
    "ui-phase",
    "ui-researcher",
    "Have an agent write down the design of a phase's screens, for its planner to follow.",
    built=False,
)


@loop_command("code-review")
@phase_argument
@click.option("--fix", is_flag=True, help="Have the findings fixed, then review the code again.")
def code_review(call: Invocation, phase_name: str | None, fix: bool) -> None:
    """Have an agent review the code that a phase has landed.

    The exit code is 1 if a finding is critical. With --fix, warnings are fixed as well as critical
    findings, and an existing review is used if the code has not changed since.
    """
    phase = call.phase(phase_name, built=True)
    review = Step(ASKED, ROLES["code-reviewer"], phase)
    if fix:
        _fix_findings(call, phase, review)
    call.once("code-review", review)


def _fix_findings(call: Invocation, phase: Phase, review: Step) -> None:
    """Returns once the fixes have landed."""

    def reach(goal: Goal) -> None:
        if not call.pursue(goal, quiet_if_reached=True):
            sys.exit(1)

    gaps.require_open_to_fixes(phase)
    gaps.require_built(phase)
    if not gaps.review_findings(call.context, phase):
        reach(Goal("code-review", most_steps=1, first=review))
    findings = gaps.review_findings(call.context, call.phase(phase.id))
    if not findings:
        call.finish(Goal("code-review", most_steps=0))
    planning = gaps.gap_planning(call.context.config, phase, findings)
    reach(Goal("code-review", _AFTER_FIXING, phase=phase.id, first=planning))


@loop_command("audit-milestone")
def audit_milestone(call: Invocation) -> None:
    """Have an agent check that the milestone meets its requirements.

    The agent also checks that the phases work together. The exit code is 1 if it finds gaps.
    """
    call.once("audit-milestone", gaps.milestone_audit(call.context, call.host))


@loop_command("map-codebase")
def map_codebase(call: Invocation) -> None:
    """Have four agents describe the existing code, for planners to read later."""
    call.once("map-codebase", Step(ASKED, ROLES["codebase-mapper"]))
