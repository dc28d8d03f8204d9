"""Each planning tree of a repository, at both ends of a range."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from gsd_git.checks.test_files import is_fixture
from gsd_git.ci.commit_range import CommitRange
from gsd_git.config import Config
from gsd_git.errors import InputError
from gsd_git.git.run import git
from gsd_git.model import Plan, Progress, Project
from gsd_git.planning.archives import Archive, archives
from gsd_git.planning.discovery import layout_at, layout_for, layouts_holding
from gsd_git.planning.dotplanning import workstreams
from gsd_git.planning.files import Files, TreeFiles, join
from gsd_git.planning.layout import Layout
from gsd_git.project.context import DETACHED, Context
from gsd_git.project.discovery import config_in


@dataclass(frozen=True, eq=False, repr=False)
class ContextAt(Context):
    """Its target is one commit, wherever the checkout is."""

    commit: str

    def tip(self) -> str:
        return self.commit

    @cached_property
    def workspace(self) -> None:
        """The answer is the same in every clone."""


class Finished(NamedTuple):
    """A finished plan, and the files in which its paths hold."""

    plan: Plan
    files: Files

    def where(self, path: str) -> str:
        return self.files.where(path) if isinstance(self.files, Archive) else path

    @property
    def path(self) -> str:
        return self.where(self.plan.path)


class Side:
    """A planning tree at one commit."""

    def __init__(self, context: Context, commit: str) -> None:
        self._context = context
        self.commit = commit
        self.files = TreeFiles(context.repo.objects, commit)

    @cached_property
    def project(self) -> Project:
        return self._context.layout.load(self.files, self._context.config)

    @cached_property
    def finished(self) -> dict[str, Finished]:
        """By path. Those of closed milestones too."""
        layout, config = self._context.layout, self._context.config
        found = [Finished(plan, self.files) for plan in self.project.plans]
        for archive in archives(self.files, layout.planning.root):
            found += [Finished(plan, archive) for plan in layout.load(archive, config).plans]
        return {each.path: each for each in found if each.plan.progress is Progress.DONE}


class Tree(NamedTuple):
    # With the base's config, so that a range cannot switch off its own check.
    context: ContextAt
    before: Side
    after: Side


def planning_trees(span: CommitRange, workstream: str | None) -> list[Tree]:
    layouts = layouts_holding(sorted({*_folders(span, span.start), *_folders(span, span.head)}))
    layouts += _archived_workstreams(span, layouts)
    if workstream:
        layouts = [each for each in layouts if each.planning.workstream == workstream]
        if not layouts:
            raise InputError(f"--ws: no workstream is named {workstream} in these commits")
    trees = []
    for layout in layouts:
        if start := _start_of(span, layout):
            context = ContextAt(span.repo, DETACHED, layout, _config(span, layout), span.base)
            trees.append(Tree(context, Side(context, start), Side(context, span.head)))
    return trees


def _folders(span: CommitRange, commit: str) -> Iterator[str]:
    """Not those that a project's tests read."""
    for folder in git(span.repo.path, "ls-tree", "-rdz", "--name-only", commit).fields:
        above = folder.partition("/.")[0]
        if folder.startswith(".") or not is_fixture(f"{above}/STATE.md"):
            yield f"{folder}/"


def _archived_workstreams(span: CommitRange, layouts: list[Layout]) -> list[Layout]:
    """Those of the base. One that the range archives is followed from where it was."""
    files = TreeFiles(span.repo.objects, span.start)
    return [
        layout_at(planning._replace(root=each.root, workstream=each.name, archived=True))
        for planning in (layout.planning for layout in layouts)
        if planning.layout == "planning" and not planning.workstream
        for each in workstreams.archived(files, planning.home)
    ]


def _start_of(span: CommitRange, layout: Layout) -> str | None:
    """Migrated files count from their migration. None for a `.planning/` that is no longer read."""
    objects, folder = span.repo.objects, layout.planning.project_dir
    old, new = join(folder, ".planning"), join(folder, ".gsd/milestones")
    was_migrated = objects.entry(span.start, new)
    is_migrating = objects.entry(span.start, old) and objects.entry(span.head, new)
    if layout.planning.layout == "planning":
        is_replaced = was_migrated or (is_migrating and not objects.entry(span.head, old))
        return None if is_replaced else span.start
    if is_migrating and not was_migrated:
        return next(id for id in reversed(span.commits) if objects.entry(id, new))
    return span.start


def _config(span: CommitRange, layout: Layout) -> Config:
    """A project that the base lacks has only its own. One that cannot be read gives way too."""
    repo, planning = span.repo, layout.planning
    unmigrated = layout_for("planning", planning.project_dir)
    for each, commit in ((layout, span.base), (unmigrated, span.base), (layout, span.head)):
        files = TreeFiles(repo.objects, commit)
        if files.names(each.planning.home):
            with suppress(InputError):
                return config_in(repo, each, files)
    return Config()
