"""Finding the checkout, the target and the planning tree that a command means."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from gsd_git.config import Config, load_config
from gsd_git.git.repo import NoRepository, Repo
from gsd_git.planning.discovery import find_planning_root, layout_at, project_folder, root_layout
from gsd_git.planning.files import DiskFiles
from gsd_git.planning.layout import Layout
from gsd_git.store.records import WorkRecord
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
        layers = self.layout.config_layers(DiskFiles(self.top))
        return load_config(layers, self.personal_settings())


def discover(start: Path, workstream: str | None, *, need_repo: bool = True) -> Discovery:
    try:
        repo, born = Repo.open_with_branch(start)
    except NoRepository as error:
        # Git names that setting when there is a repository, and it does not trust it.
        if need_repo or "safe.directory" in error.message:
            raise
        top = project_folder(start, None)
        planning, notes = find_planning_root(top, top, workstream)
        return Discovery(top, None, None, layout_at(planning), notes)

    target = born or repo.branch()
    record = record_at(repo, target)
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


def checkout_of(start: Path) -> Repo:
    repo = Repo.open(start)
    record = record_at(repo, repo.branch())
    return Repo.open(Path(record.checkout)) if record else repo


def record_at(repo: Repo, branch: str | None) -> WorkRecord | None:
    """The plan that this working tree was made for, or is on the branch of."""
    records = Store(repo.common_dir).all_records()
    return next(
        (r for r in records if r.worktree.path == str(repo.path) or r.branch == branch), None
    )
