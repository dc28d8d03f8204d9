"""What other branches have done to the planning files, and the target has not taken in."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from posixpath import basename, dirname
from typing import NamedTuple

from gsd_git.errors import GsdError, InputError
from gsd_git.git.objects import Objects
from gsd_git.git.run import git
from gsd_git.model import Phase, Plan, Progress, Project
from gsd_git.planning.files import Files, MovedFiles, TreeFiles
from gsd_git.planning.layout import Patch
from gsd_git.planning.plan_digest import plan_digest
from gsd_git.planning.summaries import read_summary
from gsd_git.project.context import Context
from gsd_git.project.fetched import Branch, Fetched

# For one question, the planning files of no more branches than this are loaded.
MOST_LOADED = 50


class _FetchedFiles(NamedTuple):
    """A partial clone would fetch a file that it lacks. Here that file is taken to be missing."""

    files: TreeFiles

    def names(self, folder: str) -> dict[str, bool]:
        return self.files.names(folder)

    def read(self, path: str) -> bytes | None:
        with suppress(KeyError):
            return self.files.read(path)
        return None

    def stamp(self, folder: str) -> str | None:
        return None


class Elsewhere:
    """Trees are compared first, so that only a branch which may have the answer is loaded."""

    def __init__(self, context: Context, fetched: Fetched) -> None:
        self._context, self._fetched = context, fetched
        self._objects = Objects(context.repo.path, context.repo.common_dir, may_fetch=False)
        self._tip = context.tip()

    def finished(self, project: Project) -> dict[str, str]:
        """By path, the unfinished plans that another branch has finished, with its name."""
        wanted = {plan.path: plan for plan in project.plans if not plan.finished}
        folders = {dirname(plan.summary_path) for plan in wanted.values()}
        found: dict[str, str] = {}

        def may_have(branch: Branch) -> bool:
            return branch in self._fetched.behind or self._adds(branch, folders, "SUMMARY")

        for branch, base in self._changed(may_have):
            with suppress(InputError, KeyError):  # What cannot be read there is no evidence.
                for plan in self._finished_on(branch, base, list(wanted.values())):
                    found[wanted.pop(plan.path).path] = branch.name
            folders = {dirname(plan.summary_path) for plan in wanted.values()}
        return found

    def planned_on(self, files: Files, phase: Phase) -> str | None:
        """The branch that has written plans for this phase, which has none in these files."""
        layout = self._context.layout
        folder = layout.documents(files, self._context.config, phase)["folder"]
        for branch, base in self._changed(lambda each: self._adds(each, {folder}, "PLAN")):
            with suppress(InputError, KeyError):
                theirs = self._files(branch.commit)
                other = self._load(theirs).phase_with_id(phase.id)
                title = layout.phase_titles(files, [phase])
                if not other or layout.phase_titles(theirs, [other]) != title:
                    continue
                sources = [each.source for each in other.plans if not self._id(base, each.source)]
                if self._never_here(branch, {path: path for path in sources}):
                    return branch.name
        return None

    def has_another(self, id: str, title: str) -> bool:
        """Whether some branch has a different phase with this number."""
        layout = self._context.layout
        for branch, _ in self._changed(lambda _: True):
            with suppress(GsdError):
                files = self._files(branch.commit)
                same = [phase for phase in self._load(files).phases if phase.id == id]
                if set(layout.phase_titles(files, same)) - {title}:
                    return True
        return False

    def taken_ids(self, files: Files) -> dict[str, set[str]]:
        """By branch, the ids of its phases and milestones that these files lack."""
        layout, config = self._context.layout, self._context.config
        own, found = set(layout.taken_ids(files, config)), {}
        for branch, _ in self._changed(lambda _: True):
            with suppress(InputError, KeyError):
                if ids := set(layout.taken_ids(self._files(branch.commit), config)) - own:
                    found[branch.name] = ids
        return found

    def _changed(self, may_have: Callable[[Branch], bool]) -> Iterator[tuple[Branch, str]]:
        """Those that have changed the planning files, each with where it left the target."""

        def every() -> Iterator[tuple[Branch, str]]:
            root = self._context.planning.root
            seen = {None, self._id(self._tip, root)}
            for branch in self._fetched.unmerged:
                tree = self._id(branch.commit, root)
                if tree in seen or not may_have(branch):
                    continue
                if base := self._fetched.merge_base(branch):
                    seen.add(tree)
                    if tree != self._id(base, root):
                        yield branch, base

        return islice(every(), MOST_LOADED)

    def _id(self, commit: str, path: str) -> str | None:
        with suppress(KeyError):
            return entry.id if (entry := self._objects.entry(commit, path)) else None
        return None

    def _adds(self, branch: Branch, folders: set[str], kind: str) -> bool:
        """Whether it has a file of this kind in one of the folders, which the target has not."""
        for folder in folders:
            if any(kind in path.upper() for path, _ in self._written(branch, folder)):
                return True
        return False

    def _written(self, branch: Branch, folder: str) -> list[tuple[str, str]]:
        """The paths within the folder, and the ids, of its files that differ from the target's."""
        with suppress(KeyError):
            theirs, ours = (
                self._objects.entry(each, folder) for each in (branch.commit, self._tip)
            )
            if theirs and theirs.is_folder and theirs != ours:
                before = ours.id if ours and ours.is_folder else None
                changes = self._objects.changes(before, theirs.id)
                return [(each.path, each.new.id) for each in changes if each.new]
        return []

    def _files(self, commit: str) -> Files:
        return _FetchedFiles(TreeFiles(self._objects, commit))

    def _load(self, files: Files) -> Project:
        return self._context.layout.load(files, self._context.config)

    def _finished_on(self, branch: Branch, base: str, plans: Sequence[Plan]) -> list[Plan]:
        moved = self._moved(branch, plans)
        files = MovedFiles(self._files(branch.commit), {new: old for old, new in moved.items()})
        theirs = {plan.path: plan for plan in self._load(files).plans}
        summaries = {}
        for plan in plans:
            other = theirs.get(plan.path)
            if not other or other.progress is not Progress.DONE:
                continue
            folder, _, name = other.summary_path.rpartition("/")
            is_new = _is_done(files, other) and not _is_done(self._files(base), other)
            if is_new and self._is_same(plan, other, files, base):
                summaries[plan.path] = f"{moved.get(folder, folder)}/{name}"
        new = self._never_here(branch, summaries)
        return [plan for plan in plans if plan.path in new]

    def _moved(self, branch: Branch, plans: Sequence[Plan]) -> dict[str, str]:
        """Where it has the folders of these plans, if it has renamed or archived them."""
        gone = {
            (basename(plan.source), self._id(self._tip, plan.source)): dirname(plan.source)
            for plan in plans
            if not self._id(branch.commit, dirname(plan.source))
        }
        root = self._context.planning.root
        return {
            folder: dirname(f"{root}/{path}")
            for path, id in (self._written(branch, root) if gone else ())
            if (folder := gone.get((basename(path), id)))
        }

    def _is_same(self, plan: Plan, other: Plan, theirs: Files, base: str) -> bool:
        """Either side may have revised a plan that both had, so long as it kept its purpose."""
        if plan.title == other.title and self._id(base, plan.source):
            return True
        layout, config, ours = self._context.layout, self._context.config, self._context.files
        digest = plan_digest(layout, ours.current(), plan, config)
        return digest == plan_digest(layout, theirs, other, config)

    def _never_here(self, branch: Branch, paths: Mapping[str, str]) -> list[str]:
        """The keys of those of its files that the target has not had since the two parted.

        One that it has had came by a squash or a rebase, and was then undone.
        """
        if not paths:
            return []
        options = ("--full-history", "-m", "--raw", "--no-abbrev", "--no-renames", "--format=")
        log = git(
            self._context.repo.path,
            *("log", *options, "--no-follow", f"{branch.commit}..{self._tip}", "--"),
            *(f":(literal){path}" for path in paths.values()),
            ok=None,
        )
        had = set(log.out.split())
        return [key for key, path in paths.items() if self._id(branch.commit, path) not in had]


def _is_done(files: Files, plan: Plan) -> bool:
    summary = read_summary(files, plan.summary_path)
    return bool(summary and summary.progress is Progress.DONE)


def with_free_id(
    context: Context, files: Files, add: Callable[[Sequence[str]], tuple[str, Patch]]
) -> tuple[str, Patch]:
    """`add` is given ids to pass over. If that changes its choice, the patch has a note."""
    usual, patch = add([])
    taken = Elsewhere(context, Fetched(context)).taken_ids(files)
    if not taken:
        return usual, patch
    id, patch = add([each for ids in taken.values() for each in ids])
    if id != usual:
        names = (name for name, ids in taken.items() if add(list(ids))[0] == id)
        where = next(names, "other branches")
        patch.notes.append(
            f"This is {id} and not {usual}, since lower numbers are taken on {where}"
        )
    return id, patch
