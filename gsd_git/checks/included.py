"""The files that a check gets besides those in git."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from gsd_git.git import ignored
from gsd_git.project.context import Context
from gsd_git.storage import digest
from gsd_git.worktrees.root_files import root_files


class Included:
    """The size and time of those from `.worktreeinclude`, and of those at a workspace's root."""

    def __init__(self, context: Context) -> None:
        plans, others = list[Path](), list[Path]()
        for path in ignored.included(context.repo):
            is_plan = path.startswith(f"{context.planning.home}/") and path.endswith(".md")
            (plans if is_plan else others).append(context.repo.path / path)
        if context.workspace:
            others += root_files(context.workspace)
        self.plans, self.others = _id_of(plans), _id_of(others)


def _id_of(paths: Iterable[Path]) -> str:
    found = []
    for path in paths:
        with suppress(OSError):
            status = path.stat()
            found.append(f"{path} {status.st_size} {status.st_mtime_ns}")
    return digest(*found)
