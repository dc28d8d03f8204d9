"""Defining a milestone, and closing it."""

import re
from datetime import date

from gsd_git.agents.choice import choose_runtime, known_runtimes
from gsd_git.agents.roles import ROLES
from gsd_git.errors import GsdError, InputError
from gsd_git.git.repo import BRANCHES
from gsd_git.git.run import git
from gsd_git.host import Host
from gsd_git.model import Phase
from gsd_git.planning.files import Files
from gsd_git.planning.layout import Patch
from gsd_git.project.brief import write_brief
from gsd_git.project.context import Context
from gsd_git.project.edits import edit_planning
from gsd_git.project.loading import load_project, unlanded_work
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.wording import listing
from gsd_git.workflow.asked import ASKED
from gsd_git.workflow.facts import read_facts
from gsd_git.workflow.loop import Goal
from gsd_git.workflow.steps import Step

_AFTER_THE_ROADMAP = ("plan", "review", "execute", "gaps", "verify", "done", "phase-research")
_VERSION = re.compile(r"(?!.*\.\.)[A-Za-z0-9][\w.-]{0,60}\w", re.A)


def define(context: Context, host: Host, command: str, brief: str | None) -> tuple[Goal, list[str]]:
    """The goal that leads to a roadmap, and notes. Without a brief it starts with an interview."""
    facts = read_facts(context, host)
    if any(phase.in_scope for phase in facts.project.phases):
        raise InputError(
            "the roadmap has phases already",
            "Close them with `git gsd complete-milestone`, or use `git gsd queue add`.",
        )
    # A missing agent stops it now.
    choose_runtime(context.config, known_runtimes(host), "roadmapper")
    goal = Goal(command, _AFTER_THE_ROADMAP)
    if brief is not None:
        return goal, write_brief(context, host, brief, None)
    if "brief" not in facts.documents:
        milestone = " in the next milestone" if "project" in facts.documents else ""
        goal.first = Step(ASKED, ROLES["interviewer"], values={"milestone": milestone})
    return goal, []


def close(
    context: Context, host: Host, version: str | None, name: str | None
) -> tuple[str, list[str]]:
    """Archives the milestone and tags it. Gives its version, and notes."""
    known_version, known_name = context.layout.current_milestone(context.files.disk)
    version = version or known_version
    name = name or known_name
    if not _VERSION.fullmatch(version):
        raise InputError(f"{version} cannot be a version", "Give one such as v1.0.")

    def change(files: Files) -> tuple[Patch, str]:
        phases = _phases_to_close(context)
        patch = context.layout.archive_milestone(files, phases, version, name, date.today())
        resolver = TicketResolver.of(context, host)
        return patch, resolver.message("milestone", f"close {version}", kind="chore")

    notes = edit_planning(context, "complete-milestone", change).notes
    context.store.attempts.forget("")
    # A note may mean that nothing was committed.
    if context.config.create_tag and not notes:
        notes.append(_tag(context, version))
    if context.config.branching_strategy != "none":
        notes.append(f"The work is on {context.target}, for you to merge.")
    return version, notes


def has_active_milestone(context: Context) -> bool:
    found = context.layout.milestones(context.files.current(), load_project(context))
    return any(milestone.status == "active" for milestone in found)


def _phases_to_close(context: Context) -> list[Phase]:
    project = load_project(context)
    phases = [phase for phase in project.phases if phase.in_scope]
    if not phases:
        raise GsdError("this milestone has no phases")
    incomplete = [
        phase.id
        for phase in phases
        if phase.status != "complete" and not (phase.milestone and phase.closed_in_roadmap)
    ]
    if incomplete:
        raise GsdError(
            f"these phases are not complete: {listing(incomplete)}", "Run `git gsd auto`."
        )
    if unlanded := [unit.id for unit, _ in unlanded_work(context, project)]:
        hint = "Land it, or give it up with `git gsd cleanup --abandon`."
        raise GsdError(f"this work has not landed: {listing(unlanded)}", hint)
    return phases


def _tag(context: Context, version: str) -> str:
    """Says how it went."""
    workstream = context.planning.workstream
    tag = f"{workstream}/{version}" if workstream else version
    args = ("tag", "-a", "-m", f"Milestone {version}", tag, BRANCHES + context.target)
    result = git(context.repo.path, *args, ok=None, terminal=True)
    return f"It was not tagged: {result.err.strip()}" if result.code else f"Tagged {tag}"
