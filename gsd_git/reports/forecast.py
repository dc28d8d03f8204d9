"""Which plans will conflict, from what their working trees hold now, committed or not."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from gsd_git.errors import GsdError
from gsd_git.git.ignored import has_cache_name
from gsd_git.git.repo import BRANCHES, Repo
from gsd_git.git.snapshot import snapshot_tree
from gsd_git.landing.dependencies.merging import merge_commits
from gsd_git.paths import PathSet, overlap
from gsd_git.project.context import Context
from gsd_git.project.ownership import ownership_in
from gsd_git.store.records import WorkRecord

# An uncommitted file that is larger is not read again each second.
_LARGEST = 8 << 20


@dataclass(frozen=True)
class WorkSoFar:
    """What a plan would bring if it ended now."""

    head: str
    tree: str
    # What it changed, and the folders that it emptied: git takes those for renamed.
    paths: Sequence[str] = ()
    # When a changed file was last written.
    last_change: float = 0


@dataclass(frozen=True)
class Conflict:
    # Two plans, or a plan and the target.
    between: tuple[str, str]
    paths: list[str]


class Forecaster:
    """Remembers its last answers, so that only work that has changed is merged again."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._answers: dict[tuple[str, ...], list[str] | None] = {}

    def look(
        self, records: Mapping[str, WorkRecord]
    ) -> tuple[dict[str, WorkSoFar], list[Conflict]]:
        """Both go by the names that the records are given."""
        earlier, self._answers = self._answers, {}
        works, conflicts = {}, []
        with self._context.repo.on_trial() as trial:
            for name, record in records.items():
                # Its worktree may be changing, or going, at this very moment.
                with suppress(GsdError, OSError):
                    if work := self._work_so_far(trial, record):
                        works[name] = work
            for names, one, other in self._pairs_to_merge(works):
                key = (one.head, one.tree, other.head, other.tree)
                self._answers[key] = (
                    earlier[key] if key in earlier else _conflicts(trial, one, other)
                )
                if (paths := self._answers[key]) is not None:
                    conflicts.append(Conflict(names, paths))
        return works, conflicts

    def _work_so_far(self, trial: Repo, record: WorkRecord) -> WorkSoFar | None:
        context, objects = self._context, trial.objects
        head = trial.resolve(BRANCHES + record.branch)
        if not head or not (base := trial.merge_base(context.tip(), head)):
            return None
        never_commit = PathSet([*record.worktree.never_commit, *record.worktree.replaced_settings])
        tree = self._tree_at_work(record)
        content = _on_disk(replace(tree, scratch=trial.scratch), never_commit) if tree else head
        ownership = ownership_in(context.planning, record.role_unit)
        changes = objects.changes(base, content)
        dropped = {
            c.path: c.old for c in changes if ownership.forbids(c.path) or c.path in never_commit
        }
        content = objects.edit(content, dropped)
        paths = [change.path for change in changes if change.path not in dropped]
        folders = {path.rpartition("/")[0] for path in paths}
        emptied = [folder for folder in folders if not objects.entry(content, folder)]
        return WorkSoFar(head, content, paths + emptied, _last_written(tree, paths) if tree else 0)

    def _tree_at_work(self, record: WorkRecord) -> Repo | None:
        """None during setup and once the work has ended, when only its commits count."""
        folder = record.folder(self._context.repo)
        is_at_work = record.attempt.started_ns and not record.attempt.finished
        if not is_at_work or not folder or not Path(folder).is_dir():
            return None
        tree = Repo.open(Path(folder))
        return tree if tree.branch() == record.branch else None

    def _pairs_to_merge(
        self, works: Mapping[str, WorkSoFar]
    ) -> Iterator[tuple[tuple[str, str], WorkSoFar, WorkSoFar]]:
        context, tip = self._context, self._context.tip()
        for one, other in itertools.combinations(sorted(works), 2):
            if overlap(works[one].paths, works[other].paths):
                yield (one, other), works[one], works[other]
        for name, work in works.items():
            if work.paths and not context.repo.is_ancestor(tip, work.head):
                yield (name, context.target), work, WorkSoFar(tip, tip)


def _on_disk(tree: Repo, never_commit: PathSet) -> str:
    def is_bulk(path: str) -> bool:
        file = tree.path / path
        return has_cache_name(path) or (file.is_file() and file.stat().st_size > _LARGEST)

    return snapshot_tree(tree, never_commit, is_bulk).tree


def _last_written(tree: Repo, paths: Sequence[str]) -> float:
    latest = 0.0
    for path in paths:
        with suppress(OSError):
            latest = max(latest, (tree.path / path).lstat().st_ctime)
    return latest


def _conflicts(trial: Repo, one: WorkSoFar, other: WorkSoFar) -> list[str] | None:
    ours, theirs = (trial.objects.draft_commit(side.tree, [side.head]) for side in (one, other))
    paths = merge_commits(trial, ours, theirs, trial.merge_base(one.head, other.head)).conflicts
    if paths is None:
        return None
    # Git renames a file that is in a folder's way, after the commit that it is from.
    return [re.sub(r"~[0-9a-f]{40}$", "", path) for path in paths]
