"""Our hooks in one repository: which folder they go in, and whether they may."""

from pathlib import Path
from typing import NamedTuple

from gsd_git.errors import GsdError
from gsd_git.git.repo import Repo
from gsd_git.guards import install, merge_driver
from gsd_git.guards.install import COMMIT_HOOKS, HOOKS, MERGE_HOOKS, Health
from gsd_git.guards.scripts import project_hooks
from gsd_git.store.store import Store

_SETS = (COMMIT_HOOKS, MERGE_HOOKS)
_BY_HAND = "\n".join(
    [
        "The merge driver is installed.",
        "To run our hooks too, add a line at the top of each of your hooks there:",
        *(f'  in {name}:  git gsd hook {name} "$@" || [ $? != 3 ] || exit 1' for name in HOOKS),
        *(f'  in {name}:  git gsd hook settle {name} "$@"' for name in MERGE_HOOKS.names),
    ]
)


class Installation(NamedTuple):
    folder: Path
    changed: bool
    # The person's own hooks, which still run.
    chained: list[str]


def are_installed(repo: Repo) -> bool:
    found = install.status(repo, project_hooks(repo).resolve()) | merging_status(repo)
    return all(health.works for health in found.values())


def merging_status(repo: Repo) -> dict[str, Health]:
    hooks = install.status(repo, project_hooks(repo).resolve(), MERGE_HOOKS)
    return {"driver": merge_driver.health(repo), **hooks}


def install_hooks(repo: Repo, *, shared: bool) -> Installation:
    """`shared` allows a folder outside the repository."""
    changed = merge_driver.install(repo)
    folder = project_hooks(repo)
    real = folder.resolve()
    in_git_folder = real.is_relative_to(repo.common_dir)
    in_checkout = real.is_relative_to(repo.path) and not in_git_folder
    if in_checkout and repo.tracked([str(real)]):
        raise GsdError(
            f"your hooks are in {folder}, which git tracks, so it was left alone", _BY_HAND
        )
    if not (in_checkout or in_git_folder or shared):
        raise GsdError(
            f"your hooks are in {folder}, which other repositories may use, so it was left alone",
            f"{_BY_HAND}\nOr install there for all of them, with --shared.",
        )
    with Store(repo.common_dir).locked("config"):
        for hooks in _SETS:
            changed |= install.install(real, hooks)
    chained = [n for hooks in _SETS for n in hooks.names if install.earlier_hook(real, n, hooks)]
    return Installation(folder, changed, chained)


def uninstall_hooks(repo: Repo) -> list[Path]:
    """Gives the folders that they were in."""
    # core.hooksPath may have been set since they were installed.
    folders = dict.fromkeys([project_hooks(repo).resolve(), (repo.common_dir / "hooks").resolve()])
    had_driver = merge_driver.uninstall(repo)
    with Store(repo.common_dir).locked("config"):
        cleared = [f for f in folders for hooks in _SETS if install.uninstall(f, hooks)]
    return list(dict.fromkeys(cleared)) or ([repo.common_dir] if had_driver else [])
