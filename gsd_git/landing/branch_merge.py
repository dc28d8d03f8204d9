"""A merge of another branch, made of objects alone, with planning files merged by meaning."""

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

from gsd_git.config import Config, load_config
from gsd_git.git.repo import Repo
from gsd_git.git.run import git
from gsd_git.landing.dependencies.merging import Merge, merge_commits
from gsd_git.planning.discovery import layouts_holding
from gsd_git.planning.files import Files, TreeFiles
from gsd_git.planning.layout import Layout, Patch
from gsd_git.planning.merging.files import merge_file
from gsd_git.planning.merging.settle import clashing_phases, settle
from gsd_git.project.context import Context


class Clash(NamedTuple):
    """Two phases with one number."""

    text: str
    # For `git gsd`, to give ours another.
    arguments: str
    workstream: str | None


def merge_branch(repo: Repo, ours: str, theirs: str) -> Merge:
    """Ours is the side that gives way where both have taken one id."""
    objects, merge = repo.objects, merge_commits(repo, ours, theirs)
    base = merge_base(repo, ours, theirs)
    for change in objects.changes(ours, theirs):
        old, *new = sides = (objects.entry(base, change.path), change.old, change.new)
        is_contested = all(new) and old not in new and all(s.is_file for s in sides if s)
        # If git has followed a rename, the file is no longer there.
        if (
            is_contested
            and layouts_holding([change.path])
            and objects.entry(merge.tree, change.path)
        ):
            texts = (objects.blob(side.id) if side else b"" for side in sides)
            merged = merge_file(change.path, *texts, unpublished="ours")
            merge.write(objects, change.path, merged.content)
            if merged.has_conflict:
                merge.give_up(change.path, "")
    return merge


def merge_base(repo: Repo, ours: str, theirs: str) -> str:
    """Branches that have merged each other have several, and then it is their merge, as in git."""

    def joined(one: str, other: str) -> str:
        tree = merge_branch(repo, one, other).tree if repo.merge_base(one, other) else one
        return repo.objects.draft_commit(tree, [one, other])

    return reduce(joined, git(repo.path, "merge-base", "--all", ours, theirs).out.split())


def clashes(context: Context, merge: Merge) -> Iterator[Clash]:
    objects = context.repo.objects
    merged, ours = TreeFiles(objects, merge.tree), TreeFiles(objects, merge.ours)
    for layout in _changed(context, merge):
        config = config_in(context, layout, merged)
        for text, arguments in clashing_phases(layout, config, merged, ours):
            yield Clash(text, arguments, layout.planning.workstream)


def settled(context: Context, merge: Merge) -> Patch:
    """What makes every planning tree that the merge has changed true again."""
    objects, patch = context.repo.objects, Patch()
    base = TreeFiles(objects, merge_base(context.repo, merge.ours, merge.theirs))
    for layout in _changed(context, merge):
        is_own = layout.planning.home == context.planning.home
        files = patch.applied_to(
            context.files.at(merge.tree) if is_own else TreeFiles(objects, merge.tree)
        )
        config = config_in(context, layout, files)
        patch = patch.then(settle(layout, config, files, base, TreeFiles(objects, merge.ours)))
    return patch


def config_in(context: Context, layout: Layout, files: Files) -> Config:
    return load_config(layout.config_layers(files), context.as_discovery().personal_settings())


def _changed(context: Context, merge: Merge) -> list[Layout]:
    changes = context.repo.objects.changes(merge.ours, merge.tree)
    return layouts_holding(change.path for change in changes)
