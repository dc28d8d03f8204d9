import sys
from pathlib import Path

import click

from gsd_git.cli import options, output
from gsd_git.cli.permissions import open_to_agents
from gsd_git.cli.render.gates import gate_json, say_results
from gsd_git.cli.signals import stop_on_signals
from gsd_git.project.discovery import working_tree_at
from gsd_git.run.check_here import check_here
from gsd_git.wording import one_line


@open_to_agents
@click.command()
@click.option(
    "--setup",
    is_flag=True,
    help="Run the project's setup command first, and its teardown command afterwards.",
)
@options.workstream
@options.as_json
def check(setup: bool, ws: str | None, as_json: bool) -> None:
    """Run the project's gates on the files in your working tree.

    The gates are the lint, type check, build and test commands that work must pass before it lands.
    In a plan's worktree, the plan's verify commands run too. The exit code is 1 if any of them
    fails.
    """
    context = options.open_context(ws, to_read=True)
    with stop_on_signals() as stop:
        result = check_here(context, working_tree_at(Path.cwd()), stop, _announce, setup=setup)
    if as_json:
        output.say_json({"gates": [gate_json(gate) for gate in result.gates]})
    else:
        say_results(result.gates)
    if not result.is_checked:
        output.tell("Nothing was checked: no tests were found. `workflow.test_command` names them.")
    if result.failed:
        if not setup and any((gate.detail or "").endswith(" 127") for gate in result.failed):
            output.tell("A program was not found. `git gsd check --setup` runs the setup first.")
        sys.exit(1)


def _announce(command: str) -> None:
    output.tell(f"$ {one_line(command)}")
