"""The built-in roles. Each has its prompt in this folder, and beside it any rules of its own."""

from gsd_git.agents.role import ABOUT_PHASE, ABOUT_PROJECT, BUILDER, Role, Scope
from gsd_git.agents.roles import (
    auditors,
    codebase_mapper,
    diagnoser,
    milestone_auditor,
    plan_checker,
    planner,
    quick,
    roadmapper,
    summarizer,
    triager,
    verifier,
)
from gsd_git.model import EXECUTOR_NAME, SHELL, WEB

_SIDES = {
    "STACK": "which libraries and versions to use, and which to avoid.",
    "FEATURES": "what users will expect, what would set this apart, and what to leave out.",
    "ARCHITECTURE": "the parts, how data moves between them, and the order to build them in.",
    "PITFALLS": "how such work goes wrong, the early signs, and how to prevent it.",
}

EXECUTOR = Role(EXECUTOR_NAME, tools=(SHELL,), writes=("*",), tiers=BUILDER, summarizes=True)
_ALL = (
    EXECUTOR,
    Role(
        "interviewer",
        "{brief}",
        (*ABOUT_PROJECT, "{draft}"),
        documents=("{project}",),
        tiers=BUILDER,
        interviews=True,
        scope=Scope.NEW_MILESTONE,
    ),
    Role(
        "discusser", "{context}", (*ABOUT_PROJECT, "{assumptions}"), tiers=BUILDER, interviews=True
    ),
    Role("assumptions-analyzer", "{assumptions}", (*ABOUT_PROJECT, "{codebase}/*.md")),
    Role(
        "project-researcher",
        "{findings}/{focus}.md",
        tools=(WEB,),
        sides=_SIDES,
        scope=Scope.NEW_MILESTONE,
    ),
    Role("phase-researcher", "{findings}/{focus}.md", tools=(WEB,), sides=_SIDES),
    Role("ui-researcher", "{ui_spec}", (*ABOUT_PROJECT, "{research}"), (WEB,)),
    Role("domain-researcher", "{domain}", tools=(WEB,)),
    Role("research-synthesizer", "{research}", (*ABOUT_PROJECT, "{findings}/*.md")),
    roadmapper.ROADMAPPER,
    planner.PLANNER,
    plan_checker.PLAN_CHECKER,
    planner.REPLANNER,
    verifier.VERIFIER,
    diagnoser.DIAGNOSER,
    summarizer.SLICE_SUMMARIZER,
    roadmapper.REASSESSOR,
    summarizer.MILESTONE_VALIDATOR,
    summarizer.MILESTONE_SUMMARIZER,
    milestone_auditor.MILESTONE_AUDITOR,
    triager.TRIAGER,
    auditors.CODE_REVIEWER,
    auditors.SECURITY_AUDITOR,
    auditors.NYQUIST_AUDITOR,
    Role("ui-auditor", "{ui_review}", (*ABOUT_PHASE, "{ui_spec}")),
    codebase_mapper.CODEBASE_MAPPER,
    quick.DEBUGGER,
    quick.QUICK,
    quick.REWORKER,
)
ROLES = {role.name: role for role in _ALL}
