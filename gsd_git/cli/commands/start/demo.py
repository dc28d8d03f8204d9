import os
import shlex
import shutil
import site
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import click

from gsd_git.cli import output
from gsd_git.cli.permissions import open_to_agents
from gsd_git.errors import GsdError
from gsd_git.git.run import clean_environment

_SCRIPTS = Path(__file__).with_name("demo_scripts")
_AGENT = "--exec 'sh \"$SCRIPTED_AGENT\"'"
_TESTS = "python -m unittest -q"
# What is said, then the command, then the exit code that it has to give.
_STEPS = (
    (
        "This project is a café's till. It has four plans, which can all run at the same time.\n"
        "The agent is scripted, so no model, key or network is used. Everything else is real.",
        "git gsd status",
        0,
    ),
    (
        "Run all four plans, each in its own worktree. Two things will go wrong.\n"
        "Plan 01-01 turns prices into cents, while plan 01-02 prints them as euros. Each plan\n"
        "passes the tests alone, and git merges them without a conflict, but the result is wrong.\n"
        "The agent for plan 01-04 breaks a test, and then switches that test off.",
        f"git gsd wave {_AGENT}",
        1,
    ),
    (
        "git gsd held plans 01-02 and 01-04: it kept their work, but did not merge it.\n"
        "The other two plans landed on main, where the tests still pass.",
        _TESTS,
        0,
    ),
    (
        "Each plan has a verify command, which failed before the work and passes after it.\n"
        "The merge commit that landed the plan records those results.",
        "git log -1 --merges --format=%B",
        0,
    ),
    (
        "The agent for plan 01-03 tried to run `git clean` and to commit a change to STATE.md.\n"
        "Its log shows that git refused both.",
        "git gsd logs 01-03",
        0,
    ),
    (
        "Send plan 01-02 back to its agent. The agent gets its earlier work, the new main branch\n"
        "and the output of the failing test.",
        f"git gsd retry 01-02 {_AGENT}",
        0,
    ),
    (
        "Send plan 01-04 back too. This time its agent fixes the code and leaves the test on.",
        f"git gsd retry 01-04 {_AGENT}",
        0,
    ),
    (
        "git gsd added the phase's ticket to each new commit. The agent did not have to.",
        "git log --graph --format='%s  [%(trailers:key=Ticket,valueonly,separator=)]'",
        0,
    ),
)
_FAREWELL = """
To start on your own project, go to a repository that has a .planning/ or .gsd/ folder:

  git gsd status            show where the project stands, and what comes next
  git gsd wave --dry-run    show which plans and commands would run
  git gsd wave              run the next plans with your agent, or with --exec CMD"""
_FIELDS = "grep 'name\"' api/users.py web/page.py"
_WORKSPACE_STEPS = (
    (
        "An API and its web client are two repositories in one workspace. Each has a plan to\n"
        "rename the same field. The agent is scripted, so no model, key or network is used.",
        "git gsd workspace status",
        0,
    ),
    (
        "Run only the API's plan. The API passes its own tests, but the change breaks the\n"
        "client's tests, so git gsd holds the plan.",
        f"git -C api gsd wave {_AGENT}",
        1,
    ),
    ("Nothing has landed, so both repositories still use the old name.", _FIELDS, 0),
    (
        "Run the whole workspace. The client's agent sees the API's held work at ../api.\n"
        "git gsd checks the two changes together, and then lands both or neither.",
        f"git gsd workspace wave {_AGENT}",
        0,
    ),
    ("Both repositories use the new name.", _FIELDS, 0),
    (
        "The commits in both repositories share one change id, so `trace` finds them all.",
        "git -C web gsd trace 01-01",
        0,
    ),
)
_WORKSPACE_FAREWELL = """
To start on your own repositories, go to the folder that holds them, and run:

  git gsd new-workspace --name NAME --repos A,B
  git gsd workspace wave NAME --dry-run"""


class _Demo(NamedTuple):
    folder: str
    # The scripts that make it, and that play its agent.
    project: str
    agent: str
    steps: Sequence[tuple[str, str, int]]
    farewell: str


_TILL = _Demo("till", "project.sh", "agent.sh", _STEPS, _FAREWELL)
_SERVICES = _Demo(
    "names", "services.sh", "services_agent.sh", _WORKSPACE_STEPS, _WORKSPACE_FAREWELL
)


@open_to_agents
@click.command()
@click.option("--workspace", is_flag=True, help="Watch one change land in two repositories.")
@click.option("--keep", is_flag=True, help="Keep the demo's repository, and print where it is.")
def demo(workspace: bool, keep: bool) -> None:
    """Watch a small project go through the real pipeline.

    The agent is scripted, so this needs no key and no network.
    """
    shown = _SERVICES if workspace else _TILL
    folder = Path(tempfile.mkdtemp(prefix="gsd-demo-"))
    project = folder / shown.folder
    project.mkdir()
    _put_on_path(folder / "bin")
    inherited = clean_environment().items()
    env = {name: value for name, value in inherited if not name.startswith(("GIT_", "GSD_"))}
    env |= {
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_PAGER": "cat",
        # So that nothing is added to the person's list of workspaces.
        "HOME": str(folder),
        "XDG_DATA_HOME": str(folder / "data"),
        "PYTHONUSERBASE": site.getuserbase(),
        "PATH": f"{folder / 'bin'}{os.pathsep}{env.get('PATH', os.defpath)}",
        "DEMO_PAUSE": "0.8" if sys.stderr.isatty() else "0",
        "DEMO_PROJECT": str(_SCRIPTS / shown.project),
        "SCRIPTED_AGENT": str(_SCRIPTS / shown.agent),
    }

    def run(command: str, expected: int) -> None:
        code = subprocess.run(["sh", "-c", command], cwd=project, env=env).returncode
        if code != expected:
            raise GsdError(f"the demo went wrong: `{command}` exited with {code}, not {expected}")

    try:
        run('sh "$DEMO_PROJECT"', 0)
        for number, (story, command, expected) in enumerate(shown.steps):
            if number:
                output.say()
            output.say("# " + story.replace("\n", "\n# "))
            output.say(f"$ {command}")
            run(command, expected)
    finally:
        if not keep:
            shutil.rmtree(folder)
    if keep:
        output.say(f"\nThe {'workspace' if workspace else 'repository'} is in {project}")
    output.say(shown.farewell)


def _put_on_path(folder: Path) -> None:
    """So that the commands can be shown as a person types them, yet run with this installation."""
    folder.mkdir()
    for name, options in (("python", ""), ("git-gsd", "-P -m gsd_git")):
        (folder / name).write_text(
            f'#!/bin/sh\nexec {shlex.quote(sys.executable)} {options} "$@"\n'
        )
        (folder / name).chmod(0o755)
