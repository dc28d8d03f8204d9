"""Which plans will conflict, from what their working trees hold now, committed or not."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import gettempdir

from gsd_git.errors import GsdError
from gsd_git.git.repo import BRANCHES, Repo
from gsd_git.git.snapshot import snapshot_tree
from gsd_git.model import PathSet, overlap
from gsd_git.waves.records import Record
from gsd_git.waves.site import Site


@dataclass(frozen=True)
class Draft:
    """What a plan would bring if it ended now."""

    head: str
    tree: str
    # What it changed, and the folders that it emptied: git takes those for renamed.
    paths: Sequence[str]
    # When a changed file was last written.
    stirred: float = 0


@dataclass(frozen=True)
class Conflict:
    # Two plans, or a plan and the target.
    between: tuple[str, str]
    paths: list[str]


def draft_of(site: Site, record: Record, tree: Repo | None) -> Draft | None:
    """None if its work is out of reach just now. Nothing of the plan's is written to."""
    with suppress(GsdError, OSError):
        head = tree.head() if tree else site.repo.resolve(BRANCHES + record.branch)
        if head and (base := site.repo.merge_base(site.tip(), head)):
            return _draft(site, record, tree, base, head)
    return None


def _draft(site: Site, record: Record, tree: Repo | None, base: str, head: str) -> Draft:
    objects, private = site.repo.objects, PathSet([*record.private, *record.lent])
    content = snapshot_tree(tree, private, Path(gettempdir())).tree if tree else head
    ownership, changes = site.ownership(record.unit), objects.changes(base, content)
    dropped = {c.path: c.old for c in changes if ownership.forbids(c.path) or c.path in private}
    content = objects.edit(content, dropped)
    paths = [change.path for change in changes if change.path not in dropped]
    folders = {path.rpartition("/")[0] for path in paths}
    stirred = 0.0
    for file in [tree.path / path for path in paths] if tree else ():
        with suppress(OSError):
            stirred = max(stirred, file.lstat().st_ctime)
    emptied = [folder for folder in folders if not objects.entry(content, folder)]
    return Draft(head, content, paths + emptied, stirred)


class Forecaster:
    """Remembers its last answers, so that only work that has changed is merged again."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._answers: dict[tuple[str, ...], list[str] | None] = {}

    def conflicts(self, drafts: Mapping[str, Draft]) -> list[Conflict]:
        earlier, self._answers, found = self._answers, {}, []
        for names, one, other in self._rivals(drafts):
            key = (one.head, one.tree, other.head, other.tree)
            self._answers[key] = earlier[key] if key in earlier else self._merge(one, other)
            if (paths := self._answers[key]) is not None:
                found.append(Conflict(names, paths))
        return found

    def _rivals(
        self, drafts: Mapping[str, Draft]
    ) -> Iterator[tuple[tuple[str, str], Draft, Draft]]:
        site, tip = self._site, self._site.tip()
        for one, other in itertools.combinations(sorted(drafts), 2):
            if overlap(drafts[one].paths, drafts[other].paths):
                yield (one, other), drafts[one], drafts[other]
        for name, draft in drafts.items():
            if draft.paths and not site.repo.is_ancestor(tip, draft.head):
                yield (name, site.target), draft, Draft(tip, tip, ())

    def _merge(self, *sides: Draft) -> list[str] | None:
        repo = self._site.repo
        commits = (repo.objects.draft_commit(side.tree, [side.head]) for side in sides)
        return repo.merge_trees(*commits)[1]
