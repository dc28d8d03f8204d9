"""Where each of a project's workstreams stands."""

import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from gsd_git.errors import InputError
from gsd_git.git import ignored
from gsd_git.git.repo import Repo
from gsd_git.planning.discovery import timelines
from gsd_git.project.discovery import discover, discover_root
from gsd_git.reports.project_status import read_status


class Workstream(NamedTuple):
    name: str
    path: str
    is_archived: bool
    is_picked: bool
    phase: str | None
    last_touched: float

    @property
    def status(self) -> str:
        return "archived" if self.is_archived else "active"


def read_workstreams(start: Path, *, with_archived: bool) -> list[Workstream]:
    root = discover_root(start)
    assert root.repo
    picked = None
    with suppress(InputError):
        picked = discover(start, None).layout.planning.root
    project = root.top / root.layout.planning.project_dir
    found = []
    for layout in timelines(root.top, project, archived=with_archived):
        planning = layout.planning
        if not planning.workstream:
            continue
        phase = read_status(replace(root, layout=layout)).position
        workstream = Workstream(
            name=planning.workstream,
            path=planning.root,
            is_archived=planning.archived,
            is_picked=planning.root == picked,
            phase=phase.id if phase else None,
            last_touched=_last_touched(root.repo, planning.root),
        )
        found.append(workstream)
    return found


def _last_touched(repo: Repo, folder: str) -> float:
    """A clone gives every file a new time, so for committed files it is git that knows."""
    committed = repo.last_commit_times(folder)
    status = repo.status(ignored=True, within=folder)
    paths = status.uncommitted + status.ignored if committed else [folder]
    edited = ignored.documents(repo, paths, lambda _: False)
    written = [(repo.path / path).stat().st_mtime for path in edited]
    return max([*committed, *written], default=time.time())
