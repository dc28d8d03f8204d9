"""The built-in roles. Each has its prompt in this folder, and beside it any rules of its own."""

from gsd_git.agents.research import SIDES
from gsd_git.agents.role import ABOUT_PHASE, ABOUT_PROJECT, BUILDER, Role, Scope
from gsd_git.agents.roles import (
    auditors,
    codebase_mapper,
    diagnoser,
    forensics,
    interviewer,
    milestone_auditor,
    plan_checker,
    planner,
    quick,
    rethinker,
    roadmapper,
    summarizer,
    triager,
    verifier,
)
from gsd_git.agents.roles.researcher import Researcher
from gsd_git.model import EXECUTOR_NAME, SHELL, WEB

_BEFORE_PLANNING = (*ABOUT_PROJECT, "{spec}", "{codebase}/*.md")
_FOR_RESEARCH = (*_BEFORE_PLANNING, "{project_research}")

EXECUTOR = Role(EXECUTOR_NAME, tools=(SHELL,), writes=("*",), tiers=BUILDER, summarizes=True)
_ALL = (
    EXECUTOR,
    interviewer.INTERVIEWER,
    Role(
        "discusser",
        "{context}",
        (*_BEFORE_PLANNING, "{assumptions}"),
        tiers=BUILDER,
        interviews=True,
    ),
    Role("assumptions-analyzer", "{assumptions}", _BEFORE_PLANNING),
    Researcher(
        "project-researcher",
        "{findings}/{focus}.md",
        (*_BEFORE_PLANNING, "{history}"),
        tools=(WEB,),
        sides=SIDES,
        scope=Scope.NEW_MILESTONE,
    ),
    Researcher("phase-researcher", "{findings}/{focus}.md", _FOR_RESEARCH, (WEB,), sides=SIDES),
    Researcher("ui-researcher", "{ui_spec}", (*_FOR_RESEARCH, "{research}"), (WEB,)),
    Role("domain-researcher", "{domain}", _FOR_RESEARCH, (WEB,)),
    Researcher("research-synthesizer", "{research}", (*ABOUT_PROJECT, "{spec}", "{findings}/*.md")),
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
    rethinker.RETHINKER,
    auditors.CODE_REVIEWER,
    auditors.SECURITY_AUDITOR,
    auditors.NYQUIST_AUDITOR,
    Role("ui-auditor", "{ui_review}", (*ABOUT_PHASE, "{ui_spec}")),
    codebase_mapper.CODEBASE_MAPPER,
    quick.DEBUGGER,
    quick.QUICK,
    quick.REWORKER,
    forensics.FORENSICS,
)
ROLES = {role.name: role for role in _ALL}
