"""Our hooks in one repository: which folder they go in, and whether they may."""

from pathlib import Path
from typing import NamedTuple

from gsd_git.errors import GsdError
from gsd_git.git.repo import Repo
from gsd_git.guards.install import HOOKS, Health, earlier_hook, health, install, uninstall
from gsd_git.guards.scripts import project_hooks
from gsd_git.store.store import Store

_BY_HAND = "To run ours too, add a line at the top of each of your hooks there:" + "".join(
    f'\n  in {name}:  git gsd hook {name} "$@" || [ $? != 3 ] || exit 1' for name in HOOKS
)


class Installation(NamedTuple):
    folder: Path
    changed: bool
    # The person's own hooks, which still run.
    chained: list[str]


def are_installed(repo: Repo) -> bool:
    return all(health(project_hooks(repo), name) is Health.INSTALLED for name in HOOKS)


def install_hooks(repo: Repo, *, shared: bool) -> Installation:
    """`shared` allows a folder outside the repository."""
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
        changed = install(real)
    return Installation(folder, changed, [name for name in HOOKS if earlier_hook(real, name)])


def uninstall_hooks(repo: Repo) -> list[Path]:
    """Gives the folders that they were in."""
    # core.hooksPath may have been set since they were installed.
    folders = dict.fromkeys([project_hooks(repo).resolve(), (repo.common_dir / "hooks").resolve()])
    with Store(repo.common_dir).locked("config"):
        return [folder for folder in folders if uninstall(folder)]
