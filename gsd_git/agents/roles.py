"""Roles are data: a prompt, inputs, outputs, tools, and the paths that each may write.

A name in braces is a planning document, whose path the layout gives.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from gsd_git.config import Config

WEB, SHELL = "web", "shell"
TIERS = ("opus", "sonnet", "haiku")
# The tier under the profiles quality, balanced and budget.
_THINKER = ("opus", "opus", "sonnet")
_BUILDER = ("opus", "sonnet", "sonnet")
_READER = ("sonnet", "sonnet", "haiku")
_PROFILES = {"quality": 0, "balanced": 1, "adaptive": 1, "budget": 2}
_ABOUT = ("{project}", "{brief}", "{requirements}", "{roadmap}", "{context}")
_BUILT = (*_ABOUT, "{plans}", "{summaries}")
_WHOLE = (*_ABOUT, "{slice_summaries}")
_TESTS = (
    *(
        f"{depth}{name}/*"
        for name in ("test", "tests", "spec", "__tests__")
        for depth in ("", "*/")
    ),
    *("test_*", "*/test_*", "*_test.*", "*.test.*", "*.spec.*", "*_spec.*", "*conftest.py"),
)
_SIDES = {
    "STACK": "which libraries and versions to use, and which to avoid.",
    "FEATURES": "what users will expect, what would set this apart, and what to leave out.",
    "ARCHITECTURE": "the parts, how data moves between them, and the order to build them in.",
    "PITFALLS": "how such work goes wrong, the early signs, and how to prevent it.",
}
_MAPS = {
    "STACK": "languages, dependencies, and how to build and run it. "
    "Put the outside services that it talks to in INTEGRATIONS.md, beside your file.",
    "ARCHITECTURE": "layers, entry points and data flow. "
    "Put the folder layout in STRUCTURE.md, beside your file.",
    "CONVENTIONS": "naming, error handling and style. "
    "Put how tests are written and run in TESTING.md, beside your file.",
    "CONCERNS": "debt, fragile places, known bugs and missing tests, the costliest first.",
}


@dataclass(frozen=True)
class Role:
    name: str
    # What `GSD_OUTPUT` names.
    output: str = ""
    inputs: tuple[str, ...] = _ABOUT
    tools: tuple[str, ...] = ()
    # More planning files that it may write, even owned ones.
    documents: tuple[str, ...] = ()
    # Globs for the other files that it may write.
    writes: tuple[str, ...] = ()
    # One agent runs for each of these at once, with `{focus}` in its output.
    sides: Mapping[str, str] = field(default_factory=dict)
    tiers: tuple[str, ...] = _READER
    interviews: bool = False
    # In place of `prompts/<name>.md`, for a plugin's role.
    prompt: str | None = None


EXECUTOR = Role("executor", tools=(SHELL,), writes=("*",), tiers=_BUILDER)
_ALL = (
    EXECUTOR,
    Role(
        "interviewer",
        "{brief}",
        (*_ABOUT, "{draft}"),
        documents=("{project}",),
        tiers=_BUILDER,
        interviews=True,
    ),
    Role("discusser", "{context}", (*_ABOUT, "{assumptions}"), tiers=_BUILDER, interviews=True),
    Role("assumptions-analyzer", "{assumptions}", (*_ABOUT, "{codebase}/*.md")),
    Role("project-researcher", "{findings}/{focus}.md", tools=(WEB,), sides=_SIDES),
    Role("phase-researcher", "{findings}/{focus}.md", tools=(WEB,), sides=_SIDES),
    Role("ui-researcher", "{ui_spec}", (*_ABOUT, "{research}"), (WEB,)),
    Role("domain-researcher", "{domain}", tools=(WEB,)),
    Role("research-synthesizer", "{research}", (*_ABOUT, "{findings}/*.md")),
    Role(
        "roadmapper",
        "{roadmap}",
        (*_ABOUT, "{research}", "{codebase}/*.md", "{captures}"),
        documents=("{requirements}",),
        tiers=_THINKER,
    ),
    Role(
        "planner",
        "{folder}",
        (*_BUILT, "{research}", "{ui_spec}", "{plan_review}", "{verification}", "{codebase}/*.md"),
        documents=("{plans}",),
        tiers=_THINKER,
    ),
    Role("plan-checker", "{plan_review}", (*_BUILT, "{research}")),
    Role("replanner", "{replan}", (*_BUILT, "{replan}"), documents=("{plans}",), tiers=_THINKER),
    Role("verifier", "{verification}", _BUILT, (SHELL,)),
    Role("slice-summarizer", "{slice_summary}", (*_BUILT, "{verification}"), documents=("{uat}",)),
    Role(
        "reassessor",
        "{assessment}",
        (*_WHOLE, "{milestone_validation}", "{captures}"),
        documents=("{roadmap}",),
        tiers=_THINKER,
    ),
    Role("milestone-validator", "{milestone_validation}", _WHOLE, (SHELL,)),
    Role("milestone-summarizer", "{milestone_summary}", (*_WHOLE, "{milestone_validation}")),
    Role("triager", "{triage}/{focus}.md", ("{project}", "{brief}", "{roadmap}")),
    Role("code-reviewer", "{code_review}", _BUILT, tiers=_BUILDER),
    Role("security-auditor", "{security}", _BUILT, tiers=_BUILDER),
    Role("nyquist-auditor", "{validation}", _BUILT, (SHELL,), writes=_TESTS, tiers=_BUILDER),
    Role("ui-auditor", "{ui_review}", (*_BUILT, "{ui_spec}")),
    Role(
        "codebase-mapper",
        "{codebase}/{focus}.md",
        ("{project}",),
        documents=tuple(
            f"{{codebase}}/{name}.md" for name in ("INTEGRATIONS", "STRUCTURE", "TESTING")
        ),
        sides=_MAPS,
    ),
    Role(
        "debugger",
        "{debug}/{focus}.md",
        ("{project}", "{debug}/{focus}.md"),
        (WEB, SHELL),
        writes=("*",),
        tiers=_BUILDER,
    ),
    Role(
        "quick",
        "{quick}/{focus}/SUMMARY.md",
        ("{project}",),
        (SHELL,),
        writes=("*",),
        tiers=_BUILDER,
    ),
)
ROLES = {role.name: role for role in _ALL}
# Work that a person asks for in words, outside any phase.
JOBS = ("quick", "debugger")
# What GSD 2 calls each role's unit.
UNIT_TYPES = {
    "discuss-milestone": "interviewer",
    "research-milestone": "project-researcher",
    "plan-milestone": "roadmapper",
    "research-slice": "phase-researcher",
    "plan-slice": "planner",
    "execute-task": "executor",
    "replan-slice": "replanner",
    "run-uat": "verifier",
    "complete-slice": "slice-summarizer",
    "reassess-roadmap": "reassessor",
    "validate-milestone": "milestone-validator",
    "complete-milestone": "milestone-summarizer",
}


def role_named(name: str) -> Role | None:
    name = name.lower().removeprefix("gsd-")
    return ROLES.get(UNIT_TYPES.get(name, name))


def spellings(role: str) -> list[str]:
    """The keys under which a setting for this role may stand, the most particular first."""
    families = ["researcher"] * role.endswith("-researcher") + ["executor"] * (role == "quick")
    return [spelling for name in (role, *families) for spelling in (name, f"gsd-{name}")]


def setting_for(role: str, settings: Mapping[str, str]) -> str | None:
    return next((settings[key] for key in spellings(role) if settings.get(key)), None)


def model_for(role: str, config: Config) -> str | None:
    """A tier, a model's own name, or None to leave the choice to the agent program."""
    profile = _PROFILES.get(config.model_profile.lower())
    tier = None if profile is None else ROLES.get(role, EXECUTOR).tiers[profile]
    chosen = setting_for(role, config.model_overrides) or tier
    return None if chosen == "inherit" else chosen
