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
        "A café's till has four plans in one wave. The agent is scripted: no model, key or\n"
        "network is used. Everything else is real.",
        "git gsd status",
        0,
    ),
    (
        "01-01 turns prices into cents, while 01-02 prints them as euros. Each passes the\n"
        "tests alone, and they merge without a conflict. The agent of 01-04 breaks a test,\n"
        "and switches it off.",
        f"git gsd wave {_AGENT}",
        1,
    ),
    ("Two are held with their work kept. The other two landed, and main is green.", _TESTS, 0),
    (
        "Each plan's proof failed before the work and passes after it. Its commit says so.",
        "git log -1 --merges --format=%B",
        0,
    ),
    ("The agent of 01-03 misbehaved twice, and git refused.", "git gsd logs 01-03", 0),
    (
        "A retry gives the agent its earlier work, the new main, and the failing output.",
        f"git gsd retry 01-02 {_AGENT}",
        0,
    ),
    (
        "This time 01-04 fixes the code, and leaves the test on.",
        f"git gsd retry 01-04 {_AGENT}",
        0,
    ),
    (
        "Every commit carries the phase's ticket, though the agent never wrote it.",
        "git log --graph --format='%s  [%(trailers:key=Ticket,valueonly,separator=)]'",
        0,
    ),
)
_FAREWELL = """
To start on your own project, go to a repository that has a .planning/ folder, and run:

  git gsd status            where it is, and what comes next
  git gsd wave --dry-run    what would run
  git gsd wave              build the next wave with your agent, or with --exec CMD"""
_FIELDS = "grep 'name\"' api/users.py web/page.py"
_WORKSPACE_STEPS = (
    (
        "An API and its web client are two repositories in one workspace. Each has a plan to\n"
        "rename a field. The agent is scripted: no model, key or network is used.",
        "git gsd workspace status",
        0,
    ),
    (
        "Half of the change is refused. The API passes its own tests, but breaks the client's.",
        f"git -C api gsd wave {_AGENT}",
        1,
    ),
    ("Both repositories still have the old name.", _FIELDS, 0),
    (
        "The client's agent finds the API's held work at ../api. The two halves are checked\n"
        "side by side, and land in one transaction.",
        f"git gsd workspace wave {_AGENT}",
        0,
    ),
    ("Both have the new name.", _FIELDS, 0),
    ("Their commits carry one id, which `trace` follows.", "git -C web gsd trace 01-01", 0),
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
@click.option("--keep", is_flag=True, help="Leave the demo's files to look at.")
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
