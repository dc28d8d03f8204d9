"""Where one unit is worked on. Whatever is written there stays reachable."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path

from gsd_git.errors import GsdError
from gsd_git.git import ignored, linked_worktrees
from gsd_git.git.caches import Caches
from gsd_git.git.repo import BRANCHES, GitStatus, Repo
from gsd_git.git.snapshot import looking_at
from gsd_git.guards.plan_hooks import unstaged_before_hook
from gsd_git.model import Unit
from gsd_git.paths import PathSet
from gsd_git.process import end_processes
from gsd_git.project.children import inside
from gsd_git.project.context import Context
from gsd_git.project.secrets import load_secrets
from gsd_git.redaction.mask import Mask
from gsd_git.store.holds import Hold
from gsd_git.store.records import Services, WorkRecord
from gsd_git.store.transactions import FileChange
from gsd_git.wording import listing
from gsd_git.worktrees import instruction_copies, outputs, saving
from gsd_git.worktrees.agent_settings import restore_settings
from gsd_git.worktrees.services import run_teardown, setup_mark, slot_variables


class Worktree(ABC):
    # Whether it is the checkout, so that only one unit can be worked on at a time.
    is_checkout: bool

    def __init__(self, context: Context, record: WorkRecord) -> None:
        self.context = context
        self.record = record
        # For steps that follow a save at once, so that they need not look again.
        self._when_saved = GitStatus([], [], [])

    @abstractmethod
    def open(self) -> Repo | None:
        """The working tree that holds the work now, if any does."""

    @abstractmethod
    def enter(self) -> Repo:
        """A working tree on the unit's branch, with any earlier work in it."""

    @abstractmethod
    def setup_command(self, detected: str | None) -> str | None: ...

    @abstractmethod
    def during_setup(self, tree: Repo) -> AbstractContextManager[None]: ...

    @abstractmethod
    def retire(
        self,
        *,
        checked_in: Path | None = None,
        landed: Sequence[FileChange] = (),
        even_if_kept: bool = False,
    ) -> None:
        """Let go of the worktree and the branch. The ref stays, and holds all of the work.

        A landing gives the folder where the check ran. The worktree is then free for the next unit.
        """

    @abstractmethod
    def _set_outputs_aside(self, tree: Repo, unit: Unit) -> None: ...

    # Steps that only one kind of worktree needs.

    @property
    def children(self) -> Sequence["Worktree"]:
        """Those of the project's children that the unit has a share in."""
        return ()

    def enter_children(self, unit: Unit) -> None:
        """Once it has been entered."""

    def share_of(self, unit: Unit) -> Unit:
        """The unit, with its paths as they are named in this repository."""
        return unit

    def _save_children(self, unit: Unit, head: str) -> None:
        """`head` is this one's own."""

    def after_setup(self, tree: Repo) -> None:
        """Before the guards go on."""

    def copy_refs(self, tree: Repo) -> None:
        """To the person's repository, after the unit's branch has been moved."""

    def while_agent_runs(self, unit: Unit) -> AbstractContextManager[None]:
        return nullcontext()

    def require_on_branch(self) -> None:
        """Just after the agent ends. Raises Hold."""

    def leave(self, *, discard: bool) -> None:
        """Once the work has ended. `discard` drops edits, which have been saved. Raises Hold."""

    def hand_on(self) -> None:
        """Free it for the next unit, if it can be freed."""

    def drop_git_locks(self, tree: Repo) -> None:
        """Those that its killed processes left, where nobody else can be holding them."""

    def leave_after_kill(self) -> None:
        """Once its work has been saved."""

    def give_up(self) -> None:
        """Before it is retired without having landed. Raises Hold."""

    def _dropped_commits(self, tree: Repo) -> list[str]:
        """Those that were reset or amended away, and would be lost along with it."""
        return []

    # What both do alike.

    def open_descendants(self) -> list[tuple["Worktree", Repo]]:
        """Its children and theirs, each after its parent and with its working tree."""
        trees = ((child, child.open()) for child in self.children)
        return [
            each
            for child, tree in trees
            if tree
            for each in ((child, tree), *child.open_descendants())
        ]

    @contextmanager
    def naming_itself(self) -> Iterator[None]:
        """A hold says which child it is about."""
        try:
            yield
        except Hold as hold:
            raise inside(self.context, hold) from None

    def note_given(self, tree: Repo, unit: Unit) -> None:
        """Just before the agent starts, so that it can be told later which it has removed."""
        listed = unit.declared(self.context.files.documents_outside_git())
        given = [path for path in listed if (tree.path / path).exists()]
        self.record.update(self.record.worktree._replace(given=given))

    def snapshot(self, tree: Repo) -> str:
        """Returns HEAD."""
        return self._save(tree)

    def _save(self, tree: Repo) -> str:
        """This working tree alone, without its children."""
        record, rescued = self.record, self.context.store.rescue_folder(self.record)
        with looking_at(tree, PathSet(record.worktree.never_commit)) as look:
            self._when_saved = look.status
            load_secrets(self.context, tree, look.status)
            return saving.save(tree, look, record, self._dropped_commits(tree), rescued)

    def save_work(self, tree: Repo, unit: Unit) -> str:
        """Snapshot it, and set aside the planning files that git will not carry. Returns HEAD."""
        record = self.record
        restore_settings(self.context, tree, record)
        self._set_outputs_aside(tree, unit)
        head = self._save(tree)
        self._note_what_is_left(tree, unit, head)
        self._save_children(unit, head)
        with suppress(FileNotFoundError):  # It may have printed a key that is only now known.
            Mask(self.context.store.log(record)).finish()
        return head

    def _note_what_is_left(self, tree: Repo, unit: Unit, head: str) -> None:
        record = self.record
        if unstaged := unstaged_before_hook(tree):
            record.note(f"its unstaged edits from before a pre-commit hook are in {unstaged[:12]}")
        # It may have merged the target, and must not bring those commits back if they are dropped.
        tip = tree.resolve(self.context.tip())
        shared = tip and tree.merge_base(tip, head)
        if shared and tree.is_ancestor(record.base, shared):
            record.move_base(shared)
        copies = unit.asked_for(instruction_copies.edited(self.context, tree, record))
        left_out = [*self._ignored_work(tree, unit, head), *copies]
        record.update(record.uncommitted._replace(ignored=left_out))

    def _ignored_work(self, tree: Repo, unit: Unit, head: str) -> list[str]:
        """Files that it lists and has written, and that git ignores."""
        entries = (tree.objects.entry(head, path) for path in unit.files)
        if all(entry and entry.is_file for entry in entries):
            return []
        state, caches = self.record.worktree, Caches(tree.path, unit)
        is_not_work = PathSet(
            [*state.never_commit, *self.record.children, self.context.planning.home]
        )
        tops = (top.rstrip("/") for top in self._when_saved.ignored)
        named = [top for top in tops if caches.is_named(top) and top not in is_not_work]
        listed = unit.declared(caches.files_outside(named))
        written = ignored.newer(tree.path, listed, state.ready_ns)
        return [path for path in written if path not in is_not_work]

    def tear_down(self) -> None:
        """Once for each time that it was set up. Frees its slot."""
        record = self.record
        if record.services.is_set_up:
            tree, mark = self.open(), setup_mark(record)
            env = slot_variables(record.services.slot, record.services.port)
            log = self.context.store.log(record)
            if tree is None:
                end_processes(mark)
            elif failure := run_teardown(self.context, tree.path, env, log, mark):
                record.note(failure)
            if tree and self.context.config.teardown_command:
                self._save_what_teardown_wrote(tree)
        record.update(Services())

    def _save_what_teardown_wrote(self, tree: Repo) -> None:
        """So that it is taken neither for the agent's work nor for work that came late."""
        left = self.record.uncommitted
        with suppress(GsdError, OSError):
            self.snapshot(tree)
        self.record.update(left)

    def _note_late_work(self, saved: str | None, head: str) -> bool:
        """Whether anything was done after it was collected, when its ref was at `saved`."""
        repo, record = self.context.repo, self.record
        now = repo.resolve(record.ref)
        if not saved or not now or now == saved:
            return False
        paths = [change.path for change in repo.objects.changes(saved, now)]
        if repo.is_ancestor(head, saved) or repo.is_ancestor(head, self.context.tip()):
            uncommitted = set(record.uncommitted.in_snapshot)
            caches = Caches(Path(record.worktree.path or record.checkout))
            if not (paths := [p for p in paths if p in uncommitted and p not in caches]):
                return False
            how = f"`git restore --source={record.ref} -- FILE` takes a file"
        else:
            how = f"`git merge {head[:12]}` takes its commits"
        record.note(
            f"work done while it was being checked has not landed: {listing(paths)}. "
            f"It is kept in {record.ref}, and {how}"
        )
        return True

    def _start_commit(self) -> str:
        return self.context.repo.resolve(BRANCHES + self.record.branch) or self.record.base

    def _put_back_uncommitted(self, tree: Repo) -> None:
        """From the snapshot, into a new working tree. Nothing on disk is replaced."""
        snapshot, paths = tree.resolve(self.record.ref), self.record.uncommitted.in_snapshot
        if not snapshot or not paths:
            return
        present = set(tree.status().untracked)
        known = [p for p in paths if tree.objects.entry(snapshot, p) or (tree.path / p).exists()]
        missing = [path for path in known if path not in present]
        tree.with_paths("restore", f"--source={snapshot}", paths=missing)

    @contextmanager
    def _retiring(self) -> Iterator[None]:
        """If this fails the record stays, and the next run tries again."""
        self.record.close()
        try:
            yield
        except (GsdError, OSError) as error:
            self.record.note(f"could not clear up after it: {error}")

    def _release(self, *, is_checked_out: bool) -> None:
        """The last of retiring: what was not delivered, the branch, and the record."""
        repo, record = self.context.repo, self.record
        outputs.rescue_undelivered(self.context, record)
        branch = repo.resolve(BRANCHES + record.branch)
        if branch and not is_checked_out:
            saved = repo.resolve(record.ref)
            saving.keep(repo, record, branch)
            self._note_late_work(saved, branch)
            repo.delete_ref(BRANCHES + record.branch, branch)
        record.forget()

    def _is_checked_out(self) -> bool:
        return linked_worktrees.checked_out_at(self.context.repo, self.record.branch) is not None
