"""Finding the worktree that goes with a record."""

from collections.abc import Iterable

from gsd_git.project.context import Context
from gsd_git.store.records import WorkRecord
from gsd_git.worktrees.in_place import InPlaceWorktree
from gsd_git.worktrees.nested import ParentWorktree
from gsd_git.worktrees.pool import Pool
from gsd_git.worktrees.worktree import Worktree


class Worktrees:
    def __init__(self, context: Context) -> None:
        self._context = context
        self.pool = Pool(context)

    def of(self, record: WorkRecord) -> Worktree:
        if record.worktree.in_place:
            return InPlaceWorktree(self._context, record)
        return ParentWorktree(self._context, record, self.pool)

    def reserve_for(self, records: Iterable[WorkRecord]) -> None:
        states = [record.worktree for record in records]
        self.pool.reserve(sum(not state.in_place and not state.path for state in states))
