"""Defining a milestone, and closing one."""

import os
import re
import sys
from contextlib import redirect_stdout
from pathlib import Path

import click

from gsd_git.cli import options, output
from gsd_git.cli.commands.start.init import init
from gsd_git.cli.looping import Invocation, loop_command, require_terminal_for_interview
from gsd_git.cli.words import words_argument
from gsd_git.errors import InputError
from gsd_git.host import Host
from gsd_git.redaction import redacted
from gsd_git.run.outcome import command
from gsd_git.workflow import milestones
from gsd_git.workflow.setup import has_planning


def define_milestone(
    call: Invocation, name: str, words: tuple[str, ...], brief: Path | None, skip_research: bool
) -> None:
    typed = " ".join(words)
    if os.path.isfile(typed):
        raise InputError(f"{typed} is a file", "To use what it says, put --brief before it.")
    if not brief and re.fullmatch(r"(?i)[vm]?\d[\d.]*", typed):
        raise InputError(f"{typed} does not say what to build", "Describe that in a few words.")
    text = options.brief_from(brief, typed)
    if not has_planning(Path.cwd()):
        if text is None:
            require_terminal_for_interview()
        with redirect_stdout(sys.stderr):
            click.get_current_context().invoke(init)
    goal, notes = milestones.define(call.context, call.host, name, text and redacted(text))
    output.tell_all(notes)
    if skip_research:
        goal.without = ["project-research"]
    call.finish(goal)


@loop_command("new-milestone")
@words_argument("[TEXT]")
@options.brief
@options.skip_research
def new_milestone(
    call: Invocation, words: tuple[str, ...], brief: Path | None, skip_research: bool
) -> None:
    """Describe the next milestone, and have its roadmap written.

    An agent interviews you about the milestone. To skip the interview, describe it in TEXT or with
    --brief.
    """
    define_milestone(call, "new-milestone", words, brief, skip_research)


@click.command("complete-milestone")
@click.argument("version", required=False)
@click.option("--name", help="Give the milestone this name in MILESTONES.md.")
@click.option(
    "--accept",
    is_flag=True,
    help="Close the milestone even if open items block it, and record those items.",
)
@options.yes
@options.workstream
@click.pass_obj
def complete_milestone(
    host: Host, version: str | None, name: str | None, accept: bool, yes: bool, ws: str | None
) -> None:
    """Close the current milestone, record what it delivered, and tag the commit.

    Every phase must be complete, and no open item may block the milestone. VERSION is the version
    to close it as, such as v1.0.
    """
    context = options.open_context(ws)
    if version and (active := milestones.other_than(context, version)):
        output.confirm(f"The active milestone is {active}. Close it as {version}?", yes=yes)
    version, notes = milestones.close(context, host, version, name, accept=accept)
    output.say("\n".join([f"Closed milestone {version}", *notes]))
    following = "auto" if milestones.has_active_milestone(context) else "new-milestone"
    output.say(f"Next: {command(context.planning.workstream, following)}")
