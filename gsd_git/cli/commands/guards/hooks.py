import sys
from pathlib import Path

import click

from gsd_git.cli import options, output
from gsd_git.cli.permissions import read_only
from gsd_git.guards import install as installation
from gsd_git.guards import pre_commit
from gsd_git.guards.install import Health
from gsd_git.guards.repo_hooks import Installation, install_hooks, merging_status, uninstall_hooks
from gsd_git.guards.scripts import project_hooks
from gsd_git.project.discovery import checkout_of


@click.group()
def hooks() -> None:
    """Manage the git hooks for the commits and merges that you make yourself.

    The hooks add the project, plan and ticket to your commit messages. They refuse changes to
    STATE.md and ROADMAP.md while a run is using those files. A merge driver merges planning files
    entry by entry. Agents' worktrees are always guarded, whether or not you install these hooks.

    For GSD 2's post-unit and pre-dispatch hooks, see `git gsd run-hook`.
    """


@hooks.command()
@click.option(
    "--shared", is_flag=True, help="Go ahead even if other repositories use the same hooks folder."
)
def install(shared: bool) -> None:
    """Install the hooks and the merge driver.

    Hooks that you already have keep running.
    """
    say_installation(install_hooks(checkout_of(Path.cwd()), shared=shared))


def say_installation(done: Installation) -> None:
    output.say(f"{'Installed' if done.changed else 'Already installed'} in {done.folder}")
    output.say(
        "Plain `git merge`, `rebase` and `pull` now combine both sides' changes to planning files."
    )
    for name in done.chained:
        output.say(f"Your own {name} hook still runs.")


@hooks.command()
def uninstall() -> None:
    """Remove the hooks, and put your earlier hooks back."""
    cleared = uninstall_hooks(checkout_of(Path.cwd()))
    for folder in cleared:
        output.say(f"Removed from {folder}")
    if not cleared:
        output.say("They are not installed.")


@read_only
@hooks.command()
@options.as_json
def status(as_json: bool) -> None:
    """Show whether the hooks are installed and working.

    The exit code is 1 if they were installed but do not work.
    """
    repo = checkout_of(Path.cwd())
    folder = project_hooks(repo).resolve()
    found, merging = installation.status(repo, folder), merging_status(repo)
    ids = [id for stage in pre_commit.STAGES for id in pre_commit.our_ids(repo, folder / stage)]
    ids = list(dict.fromkeys(ids))
    if as_json:
        facts = {"folder": str(folder), "hooks": found, "merging": merging, "pre_commit": ids}
        output.say_json(facts)
    else:
        output.say(f"Hooks are in {folder}")
        _say_each(found)
        if ids:
            output.say(f"  pre-commit runs {', '.join(ids)}")
        output.say("Merging planning files")
        _say_each(merging)
        if not all(health.works for health in found.values()):
            output.say("Next: git gsd hooks install")
        elif not all(health.works for health in merging.values()):
            output.say("`git gsd hooks install` would add the merge driver and its hooks.")
    sys.exit(any(health.is_problem for health in (found | merging).values()))


def _say_each(found: dict[str, Health]) -> None:
    for name, health in found.items():
        output.say(f"  {name}: {health}")
