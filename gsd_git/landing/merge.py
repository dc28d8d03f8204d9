"""Trial merges, made of objects alone. No ref, index or working tree is touched."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, partial

from gsd_git.landing.judge import Work, as_sources
from gsd_git.model import Plan
from gsd_git.planning.files import Files, Overlay
from gsd_git.planning.layout import Patch
from gsd_git.planning.memory.learning import learn
from gsd_git.project.site import Site
from gsd_git.store.records import Hold
from gsd_git.wording import listing


@dataclass
class Stack:
    """Plans merged one after another onto the target, then the state files brought up to date."""

    # A draft commit of the final tree.
    commit: str
    # The tree after each plan.
    merged: dict[Work, str] = field(default_factory=dict)
    conflicts: dict[Work, Hold] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


class Merger:
    def __init__(self, site: Site, tip: str, order: Sequence[Work], now: datetime) -> None:
        self._site = site
        self._objects = site.repo.objects
        self._order = order
        self._now = now
        self._steps: dict[tuple[str, Work], str | Hold] = {}
        self.tip = tip

    def stack(self, works: Iterable[Work]) -> Stack:
        """Always in plan order, so that the same plans give the same tree."""
        stack = Stack(self.tip)
        for work in sorted(works, key=self._order.index):
            step = (stack.commit, work)
            if step not in self._steps:
                self._steps[step] = self._merge(stack, work)
            if isinstance(result := self._steps[step], Hold):
                stack.conflicts[work] = result
            else:
                stack.commit, stack.merged[work] = result, self._objects.tree_id(result)
        if stack.merged:
            self._add_state(stack)
        return stack

    def _merge(self, stack: Stack, work: Work) -> str | Hold:
        objects, ours, plan = self._objects, stack.commit, work.plan
        tree, conflicts = self._site.repo.merge_trees(ours, work.permitted)
        # Git follows renames, which can carry a change into an owned path after all.
        settled = {
            c.path: c.old for c in objects.changes(ours, tree) if work.ownership.forbids(c.path)
        }
        if work.summary:
            settled[plan.summary_path] = work.summary
        if conflicts is not None and (not conflicts or set(conflicts) - settled.keys()):
            paths = [path for path in conflicts if path not in settled]
            rivals = [other.plan.id for other in stack.merged if self._touches(other, paths)]
            return Hold(
                f"it conflicts with {listing(rivals) or self._site.target} in {listing(paths)}"
            )
        return objects.draft_commit(objects.edit(tree, settled), [ours, work.permitted])

    def _touches(self, work: Work, paths: Sequence[str]) -> bool:
        base = self._site.repo.merge_base(self.tip, work.head) or self.tip
        return any(self._objects.entry(base, p) != self._objects.entry(work.head, p) for p in paths)

    def _add_state(self, stack: Stack) -> None:
        site, objects = self._site, self._objects
        outputs = {path: content for work in stack.merged for path, content in work.outputs.items()}
        files = Overlay(site.files_at(stack.commit), as_sources(outputs))
        plans = [work.plan for work in stack.merged]
        patch = landing_patch(site, files, plans, self._now)
        stack.notes = patch.notes
        if (tree := with_patch(site, stack.commit, patch)) != objects.tree_id(stack.commit):
            stack.commit = objects.draft_commit(tree, [stack.commit])


def landing_patch(site: Site, files: Files, landed: Sequence[Plan], now: datetime) -> Patch:
    """All that the state commit holds. `files` already has the plans' summaries."""
    patch = site.layout.record_landing(files, site.config, landed, now)
    patch.files |= Patch.of(
        files,
        learn(
            files,
            site.layout.place,
            landed,
            now,
            cache(partial(site.layout.load, files, site.config)),
        ),
    ).files
    return patch


def with_patch(site: Site, tree: str, patch: Patch) -> str:
    """The tree with those of the patched files that are in git."""
    objects = site.repo.objects
    edits = {}
    for path in (path for path in patch.files if not site.is_loose(path)):
        new, old = objects.write_file(patch.files[path]), objects.entry(tree, path)
        edits[path] = new._replace(mode=old.mode) if old and old.is_file else new
    return objects.edit(tree, edits)
