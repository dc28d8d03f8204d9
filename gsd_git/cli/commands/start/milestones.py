"""Starting a project or a milestone, and closing one."""

import re
import sys
from contextlib import redirect_stdout
from datetime import date
from pathlib import Path

import click

from gsd_git.agents.roles import ROLES
from gsd_git.cli import options, output
from gsd_git.cli.commands.loop.phase_work import write_document
from gsd_git.cli.commands.start.init import init
from gsd_git.cli.looping import Invocation, loop_command
from gsd_git.cli.running import agents_for
from gsd_git.errors import GsdError, InputError
from gsd_git.git.repo import BRANCHES
from gsd_git.git.run import git
from gsd_git.host import Host
from gsd_git.planning.files import Files
from gsd_git.planning.layout import Patch
from gsd_git.project.edits import edit_planning
from gsd_git.project.loading import load_project, unlanded_work
from gsd_git.project.ticket_resolver import TicketResolver
from gsd_git.wording import listing
from gsd_git.workflow.asked import ASKED
from gsd_git.workflow.facts import read_facts
from gsd_git.workflow.loop import Goal
from gsd_git.workflow.setup import has_planning
from gsd_git.workflow.steps import Step

_AFTER_THE_ROADMAP = ("plan", "review", "execute", "gaps", "verify", "done")


def define(call: Invocation, name: str, text: str | None) -> Goal:
    """Writes the brief if there is one. The goal then has the interview, or only what follows."""
    facts = read_facts(call.context, call.host)
    if any(phase.in_scope for phase in facts.project.phases):
        raise InputError(
            "the roadmap has phases already",
            "Close them with `git gsd complete-milestone`, or use `git gsd queue add`.",
        )
    agents_for(call.context, call.host, announce=False)("roadmapper")
    goal = Goal(name, (*_AFTER_THE_ROADMAP, "phase-research"))
    if text is not None:
        write_document(call, ["brief", "project"], text, None)
    elif "brief" not in facts.documents:
        milestone = " in the next milestone" if "project" in facts.documents else ""
        goal.first = Step(ASKED, ROLES["interviewer"], values={"milestone": milestone})
    return goal


def _start(call: Invocation, name: str, brief: Path | None) -> None:
    text = options.read_brief(brief) if brief else None
    if not has_planning(Path.cwd()):
        if text is None and not output.can_ask():
            raise InputError("an interview needs a terminal", "Use --brief FILE to do without one.")
        with redirect_stdout(sys.stderr):
            click.get_current_context().invoke(init)
    call.finish(define(call, name, text))


@loop_command("new-project")
@options.brief
def new_project(call: Invocation, brief: Path | None) -> None:
    """From an idea to a roadmap: an interview, research, requirements and phases."""
    _start(call, "new-project", brief)


@loop_command("new-milestone")
@options.brief
def new_milestone(call: Invocation, brief: Path | None) -> None:
    """Define the next milestone, and give it a roadmap."""
    _start(call, "new-milestone", brief)


@click.command("complete-milestone")
@click.argument("version", required=False)
@click.option("--name", help="Its name, for MILESTONES.md.")
@options.workstream
@click.pass_obj
def complete_milestone(host: Host, version: str | None, name: str | None, ws: str | None) -> None:
    """Close the milestone once every phase is complete, and tag it."""
    context = options.open_context(ws)
    known_version, known_name = context.layout.current_milestone(context.files.disk)
    version = version or known_version
    if not re.fullmatch(r"(?!.*\.\.)[A-Za-z0-9][\w.-]{0,60}\w", version, re.A):
        raise InputError(f"{version} cannot be a version", "Give one such as v1.0.")

    def change(files: Files) -> tuple[Patch, str]:
        phases = [phase for phase in load_project(context).phases if phase.in_scope]
        if open_ids := [
            p.id
            for p in phases
            if p.status != "complete" and not (p.milestone and p.closed_in_roadmap)
        ]:
            raise GsdError(
                f"these phases are not complete: {listing(open_ids)}", "Run `git gsd auto`."
            )
        if not phases:
            raise GsdError("this milestone has no phases")
        if ids := [plan.id for plan, _ in unlanded_work(context, load_project(context))]:
            hint = "Land it, or give it up with `git gsd cleanup --abandon`."
            raise GsdError(f"this work has not landed: {listing(ids)}", hint)
        patch = context.layout.archive_milestone(
            files, phases, version, name or known_name, date.today()
        )
        return patch, TicketResolver.of(context, host).message(
            "milestone", f"close {version}", kind="chore"
        )

    notes = edit_planning(context, "complete-milestone", change).notes
    context.store.attempts.forget("")
    output.say(f"Closed milestone {version}")
    tag = "/".join(filter(None, (context.planning.workstream, version)))
    if context.config.create_tag and not notes:
        args = ("tag", "-a", "-m", f"Milestone {version}", tag, BRANCHES + context.target)
        failed = git(context.repo.path, *args, ok=None, terminal=True)
        notes.append(f"It was not tagged: {failed.err.strip()}" if failed.code else f"Tagged {tag}")
    if context.config.branching_strategy != "none":
        notes.append(f"The work is on {context.target}, for you to merge.")
    found = context.layout.milestones(context.files.disk, load_project(context))
    following = "auto" if any(each.status == "active" for each in found) else "new-milestone"
    output.say("\n".join([*notes, f"Next: git gsd {following}"]))
