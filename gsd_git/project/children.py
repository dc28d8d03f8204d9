"""A project's children: the repositories in `sub_repos`, and submodules that are checked out."""

import os
import posixpath
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from gsd_git.config import Config
from gsd_git.errors import InputError
from gsd_git.git import ignored, submodules
from gsd_git.git.repo import BRANCHES, NoRepository, Repo, ref_of
from gsd_git.model import Unit
from gsd_git.paths import PathSet, lineage
from gsd_git.planning.discovery import layout_for
from gsd_git.planning.files import join
from gsd_git.project.context import DETACHED, Context
from gsd_git.store.holds import Hold
from gsd_git.store.records import ChildRecord, WorkRecord

if TYPE_CHECKING:
    from gsd_git.project.manifest import Workspace


@dataclass(frozen=True, eq=False, repr=False)
class Child(Context):
    """Its `repo` is the person's copy, and its `target` the branch that this is on, if any."""

    parent: Context
    # From the top of the parent.
    path: str
    # Then work starts from the commit that the parent points at, wherever the copy is.
    is_submodule: bool

    @property
    def workspace(self) -> "Workspace | None":
        return self.parent.workspace

    @property
    def place(self) -> str:
        return join(self.parent.place, self.path)

    def full_name(self, id: str) -> str:
        return self.parent.full_name(id)

    @property
    def top(self) -> Context:
        """The one that has the plans."""
        return top_of(self.parent)

    @property
    def path_from_top(self) -> str:
        return str(self.repo.path.relative_to(self.top.repo.path))

    @property
    def is_declared(self) -> bool:
        """In its parent's `.gitmodules`, as one of `sub_repos` may be too."""
        return self.path in submodules.declared(self.parent.repo, self.parent.tip())

    def link_in(self, tree: str) -> str | None:
        """The commit that this tree of the parent's points at."""
        entry = self.parent.repo.objects.entry(tree, self.path)
        return entry.id if entry and entry.is_submodule else None

    def tip(self) -> str:
        return (self.is_submodule and self.link_in(self.parent.tip())) or super().tip()

    @property
    def has_tip(self) -> bool:
        """After a pull, a submodule's copy lacks it until `git submodule update`."""
        link = self.link_in(self.parent.tip()) if self.is_submodule else None
        return bool(self.repo.resolve(link or ref_of(self.target)))

    def as_copy(self) -> "Child":
        """With the tip at which the person's copy is."""
        return replace(self, is_submodule=False)

    def share_of(self, unit: Unit) -> Unit:
        """The unit, with only the paths that are in here, and named from here."""
        plan = unit.plan and replace(unit.plan, files=self._within(unit.plan.files))
        return replace(unit, plan=plan, documents=(), writes=self._within(unit.writes))

    def _within(self, names: Sequence[str]) -> tuple[str, ...]:
        path, found = self.path_from_top, []
        for name in names:
            if path in PathSet([name]):
                found.append("*")
            elif name.startswith((f"{path}/", "*")):
                found.append(name.removeprefix(f"{path}/"))
        return tuple(found)


def top_of(context: Context) -> Context:
    return context.top if isinstance(context, Child) else context


def inside(context: Context, hold: Hold) -> Hold:
    """It says which child it is about, if any."""
    return hold.inside(context.path_from_top) if isinstance(context, Child) else hold


def is_within(place: str, outer: str) -> bool:
    """Whether it is that place, or one of its children."""
    return not outer or place in PathSet([outer])


def children(context: Context, named_in: str | None = None) -> list[Child]:
    """Those just below it that can be opened. `faults` says what is wrong with the others.

    With `named_in`, only the submodules whose folders that text has, since there may be many.
    """
    found = {child.path: child for child in sub_repos(context)}
    for path in submodules.declared(context.repo, context.tip()):
        # A project in a folder of the repository names it from there.
        is_wanted = named_in is None or f"{posixpath.basename(path)}/" in named_in
        if is_wanted and path not in found and (repo := _open(context.repo.path / path)):
            found[path] = _child(context, path, repo, is_submodule=True)
    return list(found.values())


def sub_repos(context: Context) -> list[Child]:
    """Without any that is a submodule on no branch, which is like any other submodule."""
    found = {}
    for entry in context.config.sub_repos:
        with suppress(InputError):
            if (child := _sub_repo(context, entry)) and not child.is_submodule:
                found[child.path] = child
    return list(found.values())


def listed_repositories(context: Context) -> dict[str, Repo]:
    """Those of `sub_repos` by their paths, in whatever state they are."""
    top, project_dir = context.repo.path, context.planning.project_dir
    paths = (sub_repo_path(top, project_dir, entry) for entry in context.config.sub_repos)
    return {path: repo for path in paths if path != "." and (repo := _open(top / path))}


def descendants(context: Context, named_in: str | None = None) -> list[Child]:
    """Its children and theirs, each after its parent, as far as they have their tips."""
    found = children(context, named_in)
    below = {child: descendants(child, named_in) for child in found if child.has_tip}
    return [each for child, inner in below.items() for each in (child, *inner)]


def recorded_children(context: Context, record: WorkRecord) -> list[tuple[Child, ChildRecord]]:
    """Those that this work has a share in, with the targets that it began on."""
    found = []
    for path, own in record.children.items():
        if repo := _open(context.repo.path / path):
            child = _child(context, path, repo, is_submodule=own.target == DETACHED)
            # A branch that is gone has most likely been renamed.
            if not child.is_submodule and repo.resolve(BRANCHES + own.target):
                child = replace(child, target=own.target)
            found.append((child, own))
    return found


def recorded_descendants(context: Context, record: WorkRecord) -> list[tuple[Child, ChildRecord]]:
    pairs = recorded_children(context, record)
    return [each for pair in pairs for each in (pair, *recorded_descendants(*pair))]


def included_files(child: Child) -> list[str]:
    """Those that its own `.worktreeinclude` lists, or the project's."""
    file, inside = child.top.repo.path / ignored.INCLUDE_FILE, f"{child.path_from_top}/"
    patterns = []
    for line in (
        os.fsdecode(file.read_bytes()).lstrip("\ufeff").splitlines() if file.is_file() else ()
    ):
        sign, pattern = ("!", line[1:].strip()) if line.startswith("!") else ("", line.strip())
        if pattern.lstrip("/").startswith(inside):
            patterns.append(f"{sign}/{pattern.lstrip('/').removeprefix(inside)}")
        elif pattern.startswith("**/") or "/" not in pattern.rstrip("/"):
            patterns.append(sign + pattern)
    patterns = [each for each in patterns if each.strip("!/") and not each.startswith("#")]
    return ignored.included(child.repo, patterns)


def faults(context: Context) -> Iterator[str]:
    for entry in context.config.sub_repos:
        try:
            _sub_repo(context, entry)
        except InputError as error:
            yield f"sub_repos has {entry}, {error.message}"


def sub_repo_path(top: Path, project_dir: str, entry: str) -> str:
    """From the top of the repository. It is `.` for that itself, and may lead out of it."""
    return os.path.relpath(top / project_dir / entry.replace("\\", "/"), top)


def _sub_repo(context: Context, entry: str) -> Child | None:
    """None if the entry means the project's own repository."""
    top, project_dir = context.repo.path, context.planning.project_dir
    path = sub_repo_path(top, project_dir, entry)
    if path in (".", project_dir):
        return None
    folder = top / path
    if path.partition("/")[0] == ".." or folder.resolve() != folder:
        raise InputError("which is a link, or outside the project: `new-workspace` joins such ones")
    if not folder.is_dir():
        raise InputError(f"which is missing: clone it to {folder}, or take it off the list")
    if not (repo := _open(folder)):
        raise InputError("which is not the top of a git repository that can be read")
    if any((top / above / ".git").exists() for above in lineage(posixpath.dirname(path))):
        raise InputError("which is inside another repository: list only the outer one")
    recorded = context.repo.objects.entry(context.tip(), path)
    if recorded and not recorded.is_submodule:
        raise InputError(f"whose files {context.target} has too: `git rm -r --cached` them")
    if not (branch := repo.branch()):
        if path in submodules.declared(context.repo, context.tip()):
            return _child(context, path, repo, is_submodule=True)
        raise InputError("which is on no branch: run `git switch BRANCH` there")
    if not repo.resolve(BRANCHES + branch):
        raise InputError("which has no commits yet: make one there")
    return _child(context, path, repo, is_submodule=False)


def _child(parent: Context, path: str, repo: Repo, *, is_submodule: bool) -> Child:
    layout, target = layout_for("planning", ""), repo.branch() or DETACHED
    return Child(repo, target, layout, _config_below(parent.config), parent, path, is_submodule)


def _config_below(config: Config) -> Config:
    """The project's commands are written for its own folder."""
    return replace(
        config,
        sub_repos=(),
        commit_docs=True,
        setup_command=None,
        teardown_command=None,
        build_command=None,
        lint_command=None,
        typecheck_command=None,
        test_command=None,
    )


def _open(folder: Path) -> Repo | None:
    with suppress(OSError, NoRepository):
        repo = _opened(folder, (folder / ".git").stat().st_ino)
        return repo if repo.path == folder and repo.object_format == "sha1" else None
    return None


@lru_cache(maxsize=256)
def _opened(folder: Path, inode: int) -> Repo:
    """Children are looked for often. The inode tells one that was made anew."""
    return Repo.open(folder)
