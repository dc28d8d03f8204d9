"""Finding the checkout, the target and the planning tree that a command means."""

import os
import shlex
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from gsd_git.config import Config, load_config
from gsd_git.errors import InputError
from gsd_git.git.repo import NoRepository, Repo
from gsd_git.planning.discovery import (
    NoProject,
    find_planning_root,
    layout_at,
    layout_in,
    project_folder,
    root_layout,
)
from gsd_git.planning.files import DiskFiles, Files
from gsd_git.planning.layout import Layout
from gsd_git.store.records import PLAN_BRANCHES, WorkRecord
from gsd_git.store.store import Store


@dataclass(eq=False, repr=False)
class Discovery:
    """As much as can be found. Reading commands make do with this."""

    top: Path
    repo: Repo | None
    target: str | None
    layout: Layout
    notes: list[str] = field(default_factory=list)
    # It was found through a plan's record, so the checkout may not be on the target.
    is_elsewhere: bool = False
    # A branch that is known to have commits.
    born: str | None = None

    def personal_settings(self) -> dict[str, str]:
        settings = self.repo.settings(r"^gsd\.") if self.repo else []
        return {key.removeprefix("gsd."): value for key, value in settings}

    def config(self) -> Config:
        return self.config_in(DiskFiles(self.top))

    def config_in(self, files: Files) -> Config:
        return load_config(self.layout.config_layers(files), self.personal_settings())


def config_in(repo: Repo, layout: Layout, files: Files) -> Config:
    """The project's settings as these files have them, with the person's own on top."""
    return Discovery(repo.path, repo, None, layout).config_in(files)


def discover(start: Path, workstream: str | None, *, need_repo: bool = True) -> Discovery:
    try:
        repo, born = Repo.open_with_branch(start)
    except NoRepository as error:
        if need_repo:
            _refuse_without_repository(start)
        # Git names that setting when there is a repository, and it does not trust it.
        if need_repo or "safe.directory" in error.message:
            raise
        top = project_folder(start, None)
        planning, notes = find_planning_root(top, top, workstream)
        return Discovery(top, None, None, layout_at(planning), notes)

    target = born or repo.branch()
    record = record_at(repo, target)
    if not record and (parent := parent_of(repo, start)):
        return discover(parent, workstream, need_repo=need_repo)
    if record:
        with suppress(NoRepository):
            repo = Repo.open(Path(record.checkout))
        if workstream in (None, record.planning.workstream):
            return Discovery(repo.path, repo, record.target, layout_at(record.planning), [], True)
        start, target = repo.path / record.planning.project_dir, record.target
    planning, notes = find_planning_root(repo.path, project_folder(start, repo.path), workstream)
    return Discovery(repo.path, repo, target, layout_at(planning), notes, bool(record), born)


def discover_root(start: Path) -> Discovery:
    """The project's own planning root, whichever workstream is picked."""
    repo = checkout_of(start)
    folder = project_folder(start if start.is_relative_to(repo.path) else repo.path, repo.path)
    layout = root_layout(repo.path, folder)
    return Discovery(repo.path, repo, repo.branch(), layout)


def workspace_root(start: Path) -> Path | None:
    """If `start` is in a workspace, and in none of its members. A repository may lie around it."""
    for folder in (start, *start.parents):
        is_repository = os.path.exists(folder / ".git")
        if os.path.isfile(folder / "WORKSPACE.md") and not (is_repository and layout_in(folder)):
            from gsd_git.project import manifest

            if manifest.is_in(folder):
                return folder
        if is_repository:
            break
    return None


def checkout_of(start: Path) -> Repo:
    repo = Repo.open(start)
    record = record_at(repo, repo.branch())
    if not record and (repo.branch() or "").startswith(PLAN_BRANCHES):
        parent = parent_of(repo, start)
        return checkout_of(parent) if parent else repo
    return Repo.open(Path(record.checkout)) if record else repo


def parent_of(repo: Repo, start: Path) -> Path | None:
    """The folder above a child, unless that has planning files of its own and no plan is in it."""
    is_at_work = (repo.branch() or "").startswith(PLAN_BRANCHES)
    if not is_at_work:
        with suppress(NoProject):
            project_folder(start, repo.path)
            return None
    try:
        outer = Repo.open(repo.path.parent)
    except NoRepository:
        _refuse_without_repository(repo.path.parent, repo.path)
        return None
    if outer.path == repo.path:
        return None
    path = str(repo.path.relative_to(outer.path))
    if outer.tracked([path]) == [path] or repo.path in _sub_repos_at(repo.path.parent)[1]:
        return repo.path.parent
    record = record_at(outer, outer.branch())
    return repo.path.parent if record and path in record.children else None


def working_tree_at(start: Path) -> Repo:
    """From inside a child, that of the project."""
    repo = Repo.open(start)
    parent = None if record_at(repo, repo.branch()) else parent_of(repo, start)
    return working_tree_at(parent) if parent else repo


def _sub_repos_at(start: Path) -> tuple[Path, list[Path]]:
    """The nearest project's folder, and the folders that it lists."""
    with suppress(InputError):
        top = project_folder(start, None)
        config = Discovery(top, None, None, root_layout(top, top)).config()
        return top, [Path(os.path.normpath(top / entry)) for entry in config.sub_repos]
    return start, []


def _refuse_without_repository(start: Path, inside: Path | None = None) -> None:
    """Upstream allows a planning folder above its repositories, and in none."""
    top, listed = _sub_repos_at(start)
    if not listed or (top / ".git").exists() or (inside and inside not in listed):
        return
    lines = [f"/{os.path.relpath(folder, top)}/" for folder in listed]
    commands = [
        ["cd", str(top)],
        ["git", "init"],
        ["git", "add", ".gitignore", root_layout(top, top).planning.home],
        ["git", "commit", "-m", "Keep the plans in git"],
    ]
    steps = [shlex.join(command) for command in commands]
    steps.insert(2, f"printf '%s\\n' '' {shlex.join(lines)} >>.gitignore")
    raise InputError(
        f"the planning folder in {top} is in no git repository, and plans land on a branch",
        "\n  ".join(["These make it one, and leave the others as they are:", *steps]),
    )


def record_at(repo: Repo, branch: str | None) -> WorkRecord | None:
    """The plan that this working tree was made for, or is on the branch of."""
    records = Store(repo.common_dir).all_records()
    return next(
        (r for r in records if r.worktree.path == str(repo.path) or r.branch == branch), None
    )
