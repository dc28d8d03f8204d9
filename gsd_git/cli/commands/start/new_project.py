from pathlib import Path

from gsd_git.cli import options
from gsd_git.cli.commands.loop.milestones import define_milestone
from gsd_git.cli.looping import Invocation, loop_command
from gsd_git.cli.words import words_argument


@loop_command("new-project")
@words_argument("[TEXT]")
@options.brief
@options.skip_research
def new_project(
    call: Invocation, words: tuple[str, ...], brief: Path | None, skip_research: bool
) -> None:
    """Turn an idea into requirements and a roadmap.

    An agent interviews you about the project. Other agents then research it, and write its
    requirements and phases. To skip the interview, describe the project in TEXT or with --brief.
    """
    define_milestone(call, "new-project", words, brief, skip_research)
