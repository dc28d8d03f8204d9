"""A merge of another branch, made of objects alone, with planning files merged by meaning."""

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

from gsd_git.git.repo import Repo
from gsd_git.git.run import git
from gsd_git.landing.dependencies.merging import Merge
from gsd_git.planning.discovery import layouts_holding
from gsd_git.planning.files import DiskFiles, Files, TreeFiles
from gsd_git.planning.layout import Layout, Patch
from gsd_git.planning.merging.files import merge_file
from gsd_git.planning.merging.settle import Sides, clashing_phases, derived_state, settle
from gsd_git.project.discovery import config_in


class Clash(NamedTuple):
    """Two phases with one number."""

    text: str
    # For `git gsd`, to give ours another.
    arguments: str
    workstream: str | None


def merge_planning(repo: Repo, merge: Merge) -> Merge:
    """Git's merge, with its planning files merged again. Where both took one id, ours gives way."""
    objects, base = repo.objects, _merge_base(repo, merge.ours, merge.theirs)
    for change in objects.changes(merge.ours, merge.theirs):
        path = change.path
        old, *new = sides = (objects.entry(base, path), change.old, change.new)
        is_contested = all(new) and old not in new and all(s.is_file for s in sides if s)
        # If git has followed a rename, the file is no longer there.
        if is_contested and layouts_holding([path]) and objects.entry(merge.tree, path):
            texts = (objects.blob(side.id) if side else b"" for side in sides)
            merged = merge_file(path, *texts, unpublished="ours")
            merge.write(objects, path, merged.content)
            if merged.has_conflict:
                merge.give_up(path, "")
    return merge


def plain_merge(repo: Repo, ours: str, theirs: str) -> Merge:
    """Manifests and lock files are left to git."""
    return merge_planning(repo, Merge(ours, theirs, *repo.merge_trees(ours, theirs)))


def _merge_base(repo: Repo, ours: str, theirs: str) -> str:
    """Branches that have merged each other have several, and then it is their merge, as in git."""

    def joined(one: str, other: str) -> str:
        tree = plain_merge(repo, one, other).tree if repo.merge_base(one, other) else one
        return repo.objects.draft_commit(tree, [one, other])

    return reduce(joined, git(repo.path, "merge-base", "--all", ours, theirs).out.split())


def clashes(repo: Repo, merge: Merge) -> Iterator[Clash]:
    merged, ours = TreeFiles(repo.objects, merge.tree), TreeFiles(repo.objects, merge.ours)
    for layout in _changed(repo, merge):
        config = config_in(repo, layout, merged)
        for text, arguments in clashing_phases(layout, config, merged, ours):
            yield Clash(text, arguments, layout.planning.workstream)


def settled(repo: Repo, merge: Merge, merged: Files, *, references: bool = True) -> Patch:
    """What makes every planning tree that the merge has changed true again."""
    base = TreeFiles(repo.objects, _merge_base(repo, merge.ours, merge.theirs))
    ours, theirs = (TreeFiles(repo.objects, id) for id in (merge.ours, merge.theirs))
    sides, patch = Sides(base, theirs, ours, [DiskFiles(repo.path)]), Patch()
    for layout in _changed(repo, merge):
        files = patch.applied_to(merged)
        config = config_in(repo, layout, files)
        if references:
            patch = patch.then(settle(layout, config, files, sides))
        else:
            patch = patch.then(derived_state(layout, config, files))
    return patch


def _changed(repo: Repo, merge: Merge) -> list[Layout]:
    return layouts_holding(change.path for change in repo.objects.changes(merge.ours, merge.tree))
