import sys
from pathlib import Path

import click

from gsd_git.cli import options, output
from gsd_git.cli.permissions import read_only
from gsd_git.guards import install as installation
from gsd_git.guards.install import Health
from gsd_git.guards.repo_hooks import Installation, install_hooks, uninstall_hooks
from gsd_git.guards.scripts import project_hooks
from gsd_git.project.discovery import checkout_of


@click.group()
def hooks() -> None:
    """Hooks for your own commits: trailers, and one writer for the state files.

    Plan worktrees need none of this; they are always guarded.
    """


@hooks.command()
@click.option("--shared", is_flag=True, help="Allow a hooks folder that other repositories use.")
def install(shared: bool) -> None:
    """Install them. Hooks that are there keep running."""
    say_installation(install_hooks(checkout_of(Path.cwd()), shared=shared))


def say_installation(done: Installation) -> None:
    output.say(f"{'Installed' if done.changed else 'Already installed'} in {done.folder}")
    for name in done.chained:
        output.say(f"Your own {name} hook still runs.")


@hooks.command()
def uninstall() -> None:
    """Remove them, and put back what was there."""
    cleared = uninstall_hooks(checkout_of(Path.cwd()))
    for folder in cleared:
        output.say(f"Removed from {folder}")
    if not cleared:
        output.say("They are not installed.")


@read_only
@hooks.command()
@options.as_json
def status(as_json: bool) -> None:
    """Say whether they are in place and can run. Exits 1 if they were installed and do not."""
    repo = checkout_of(Path.cwd())
    folder = project_hooks(repo).resolve()
    found = installation.status(repo, folder)
    has_problem = bool(set(found.values()) - {Health.INSTALLED, Health.MISSING})
    if as_json:
        output.say_json({"folder": str(folder), "hooks": found})
    else:
        output.say(f"Hooks are in {folder}")
        for name, health in found.items():
            output.say(f"  {name}: {health}")
        if set(found.values()) != {Health.INSTALLED}:
            output.say("Next: git gsd hooks install")
    sys.exit(has_problem)
