from pathlib import Path

from gsd_git.cli import options
from gsd_git.cli.commands.loop.milestones import define_milestone
from gsd_git.cli.looping import Invocation, loop_command


@loop_command("new-project")
@options.brief
def new_project(call: Invocation, brief: Path | None) -> None:
    """From an idea to a roadmap: an interview, research, requirements and phases."""
    define_milestone(call, "new-project", brief)
