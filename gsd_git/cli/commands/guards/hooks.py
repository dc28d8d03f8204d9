import sys
from pathlib import Path

import click

from gsd_git.cli import options, output
from gsd_git.cli.permissions import read_only
from gsd_git.errors import GsdError
from gsd_git.git.repo import Repo
from gsd_git.guards import install as installation
from gsd_git.guards.install import HOOKS, Health
from gsd_git.guards.scripts import project_hooks
from gsd_git.project.discovery import checkout_of
from gsd_git.store.store import Store

_BY_HAND = "\n".join(
    f'  in {name}:  git gsd hook {name} "$@" || [ $? != 3 ] || exit 1' for name in HOOKS
)


@click.group()
def hooks() -> None:
    """Hooks for your own commits: trailers, and one writer for the state files.

    Plan worktrees need none of this; they are always guarded.
    """


@hooks.command()
@click.option("--shared", is_flag=True, help="Allow a hooks folder that other repositories use.")
def install(shared: bool) -> None:
    """Install them. Hooks that are there keep running."""
    install_in(checkout_of(Path.cwd()), shared=shared)


def install_in(repo: Repo, *, shared: bool) -> None:
    folder = project_hooks(repo)
    advice = f"To run ours too, add a line at the top of each of your hooks there:\n{_BY_HAND}"
    if _is_tracked(repo, folder):
        raise GsdError(
            f"your hooks are in {folder}, which git tracks, so it was left alone", advice
        )
    inside = any(folder.resolve().is_relative_to(top) for top in (repo.path, repo.common_dir))
    if not inside and not shared:
        raise GsdError(
            f"your hooks are in {folder}, which other repositories may use, so it was left alone",
            f"{advice}\nOr install there for all of them, with --shared.",
        )
    with Store(repo.common_dir).locked("config"):
        changed = installation.install(folder.resolve())
    output.say(f"{'Installed' if changed else 'Already installed'} in {folder}")
    for name in (name for name in HOOKS if installation.earlier_hook(folder.resolve(), name)):
        output.say(f"Your own {name} hook still runs.")


def _is_tracked(repo: Repo, folder: Path) -> bool:
    path = folder.resolve()
    if not path.is_relative_to(repo.path) or path.is_relative_to(repo.common_dir):
        return False
    return bool(repo.tracked([str(path)]))


@hooks.command()
def uninstall() -> None:
    """Remove them, and put back what was there."""
    repo = checkout_of(Path.cwd())
    # core.hooksPath may have been set since they were installed.
    folders = dict.fromkeys(f.resolve() for f in (project_hooks(repo), repo.common_dir / "hooks"))
    with Store(repo.common_dir).locked("config"):
        cleared = [folder for folder in folders if installation.uninstall(folder)]
    output.say(
        "\n".join(f"Removed from {folder}" for folder in cleared) or "They are not installed."
    )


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
