"""A unit's finished work as git shows it, for the rules to look at."""

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property

from gsd_git.checks.proof import text_asked
from gsd_git.checks.test_syntax import syntax_of
from gsd_git.checks.weakening import Weakened, weakened
from gsd_git.errors import InputError
from gsd_git.git.objects import Change, Entry
from gsd_git.git.run import git
from gsd_git.guards.ownership import Ownership
from gsd_git.host import Host
from gsd_git.model import Project, Summary, Unit
from gsd_git.paths import PathSet
from gsd_git.planning.checkpoints import answers_needed
from gsd_git.planning.files import EditedFiles, Files, TreeFiles, read_text
from gsd_git.planning.markdown.mentions import mentioned
from gsd_git.planning.summaries import read_summary
from gsd_git.project.children import Child
from gsd_git.project.context import Context
from gsd_git.project.ownership import ownership_in
from gsd_git.redaction import Secrets
from gsd_git.store.records import ChildRecord, WorkRecord


@dataclass(frozen=True, eq=False)
class Submission:
    context: Context
    host: Host
    secrets: Secrets
    # The target: its commit, and the project as it has it.
    tip: str
    project: Project
    unit: Unit
    record: WorkRecord
    # The work is `base..head`.
    base: str
    head: str
    # If it was carried over a rewritten target, the copy of each commit on its branch, head first.
    copies: Mapping[str, str] = field(default_factory=dict)
    # The commit of its remote's that a submodule is to be moved to, before any work of its own.
    moved_to: str | None = None
    # Its shares in the project's children, each after its parent's.
    shares: list["ChildSubmission"] = field(default_factory=list)

    @property
    def branch_head(self) -> str:
        return next(iter(self.copies), self.head)

    @cached_property
    def ownership(self) -> Ownership:
        return ownership_in(self.context.planning, self.unit)

    @cached_property
    def outputs(self) -> dict[str, bytes | None]:
        """Its changes to planning files outside git."""
        return {each.path: each.content for each in self.context.store.file_changes(self.record)}

    @cached_property
    def outside_git(self) -> PathSet:
        files, output = self.context.files, self.unit.output
        own = [output] if files.is_outside_git(output) else []
        return PathSet([*files.paths_outside_git(), *own])

    @cached_property
    def _all_changes(self) -> list[Change]:
        return self.context.repo.objects.changes(self.base, self.head)

    @cached_property
    def dropped(self) -> dict[str, Entry | None]:
        """Paths that it committed and may not, each with what was there before."""
        return {change.path: change.old for change in self._all_changes if self.drops(change.path)}

    def drops(self, path: str) -> bool:
        return (
            self.ownership.forbids(path)
            or path in self.outside_git
            or path in self.record.worktree.replaced_settings
            or self.is_link_to_child(path)
        )

    def is_link_to_child(self, path: str) -> bool:
        """Landing writes those itself. But the work may remove a submodule."""
        entry = self.context.repo.objects.entry
        if path not in self.record.children:
            return False
        return bool(entry(self.head, path) or not entry(self.base, path))

    @cached_property
    def permitted(self) -> str:
        """A draft commit on top of `head`, with the dropped paths put back as they were."""
        objects = self.context.repo.objects
        return objects.draft_commit(objects.edit(self.head, self.dropped), [self.head])

    @cached_property
    def changes(self) -> list[Change]:
        """Those that would land, other than to its output."""
        kept = (change for change in self._all_changes if change.path not in self.dropped)
        return [change for change in kept if change.path != self.unit.output]

    @property
    def paths(self) -> list[str]:
        return [change.path for change in self.changes]

    def from_top(self, path: str) -> str:
        """As its plan would name the path."""
        return path

    @property
    def paths_with_children(self) -> list[str]:
        return [*self.paths, *(path for share in self.shares for path in share.paths_from_top)]

    def text(self, entry: Entry | None) -> str:
        return self.context.repo.objects.text(entry)

    @cached_property
    def names_with_target(self) -> str:
        """A tree with the paths that the target would have with it. The contents are not merged."""
        edits = {each.path: each.new for each in self.changes if not (each.old and each.new)}
        return self.context.repo.objects.edit(self.tip, edits)

    @cached_property
    def weakened_tests(self) -> list[Weakened]:
        changes = [change for change in self.changes if syntax_of(change.path)]
        before = {change.path: self.text(change.old) for change in changes if change.old}
        if not before:
            return []
        return weakened(before, {each.path: self.text(each.new) for each in changes if each.new})

    @cached_property
    def has_written_output(self) -> bool:
        """An earlier version does not count."""
        written = [c.path for c in self._all_changes if c.new and c.path not in self.dropped]
        written += [path for path, content in self.outputs.items() if content is not None]
        return any(path in PathSet([self.unit.output]) for path in written)

    @cached_property
    def summary_files(self) -> Files:
        """Where its own version of a plan's summary is. One in the checkout may be anybody's."""
        path, files = self.unit.output, TreeFiles(self.context.repo.objects, self.head)
        if self.context.files.is_outside_git(path):
            return EditedFiles(files, {path: self.outputs.get(path)})
        return files

    @cached_property
    def summary(self) -> Summary | None:
        """Raises InputError."""
        return read_summary(self.summary_files, self.unit.output, in_full=True)

    @cached_property
    def is_at_checkpoint(self) -> bool:
        """An agent cannot pass one by itself, whatever its summary says."""
        if not (self.unit.plan and self.unit.plan.needs_person and self.summary):
            return False
        is_answered = len(self.record.answers) >= answers_needed(self.plan_text)
        return not (is_answered or self.record.by_hand) or self.summary.status == "paused"

    @cached_property
    def claims_to_be_done(self) -> bool:
        if not self.unit.plan:
            return self.has_written_output
        try:
            is_done = self.summary and not self.summary.flaw
        except InputError:
            return False
        return bool(is_done) and not self.is_at_checkpoint

    @cached_property
    def plan_text(self) -> str:
        """Its plan as the target has it, or a job's request."""
        return text_asked(self.context, self.tip, self.unit)

    def named_in_plan(self, paths: Iterable[str]) -> set[str]:
        """Those that its plan lists or names as part of the work, or that a job's request does."""
        wanted = set(paths)
        listed = set(self.unit.declared(wanted) if self.unit.plan else ())
        rest = wanted - listed
        return listed | self._named_in(self.plan_text, rest) if rest else listed

    def named_in_summary(self, paths: Iterable[str]) -> set[str]:
        """The same for its summary, or a job's output."""
        try:
            text = read_text(self.summary_files, self.unit.output) or ""
        except InputError:
            return set()
        return self._named_in(text, paths)

    def _named_in(self, text: str, paths: Iterable[str]) -> set[str]:
        def every_file() -> list[str]:
            inner = (share.from_top(path) for share in self.shares for path in share._every_file)
            return [*self._every_file, *inner]

        return mentioned(text, paths, every_file, self.context.planning.project_dir)

    @cached_property
    def _every_file(self) -> list[str]:
        """Before the work or after it."""
        listed = git(self.context.repo.path, "ls-tree", "-rz", "--name-only", self.base)
        return [*listed.fields, *self.paths]


@dataclass(frozen=True, eq=False)
class ChildSubmission(Submission):
    """The part of the work that is in one child. Its plan and summary name paths from the top."""

    context: Child
    record: ChildRecord
    _: KW_ONLY
    whole: Submission

    def from_top(self, path: str) -> str:
        return f"{self.context.path_from_top}/{path}"

    @property
    def has_work(self) -> bool:
        """Commits that change nothing count, unless that is because their changes are dropped."""
        return bool(self.paths_from_top) or (self.head != self.base and not self.dropped)

    @property
    def paths_from_top(self) -> list[str]:
        moved = [self.context.path_from_top] if self.moved_to else []
        return [*moved, *map(self.from_top, self.paths)]

    @cached_property
    def outputs(self) -> dict[str, bytes | None]:
        return {}

    @cached_property
    def outside_git(self) -> PathSet:
        return PathSet(())

    @cached_property
    def claims_to_be_done(self) -> bool:
        return self.whole.claims_to_be_done

    @cached_property
    def plan_text(self) -> str:
        return self.whole.plan_text

    def named_in_plan(self, paths: Iterable[str]) -> set[str]:
        own = {self.from_top(path): path for path in paths}
        return {own[path] for path in self.whole.named_in_plan(own)}

    def named_in_summary(self, paths: Iterable[str]) -> set[str]:
        own = {self.from_top(path): path for path in paths}
        return {own[path] for path in self.whole.named_in_summary(own)}
