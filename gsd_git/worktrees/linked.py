"""A unit's own linked worktree, taken from the pool."""

import filecmp
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from gsd_git.git import ignored, linked_worktrees
from gsd_git.git.caches import Caches
from gsd_git.git.repo import BRANCHES, GitStatus, Repo
from gsd_git.git.run import git
from gsd_git.guards import plan_hooks
from gsd_git.guards.shared_hooks import keeping_shared_hooks
from gsd_git.model import Unit
from gsd_git.project.context import Context
from gsd_git.store.records import State, WorkRecord
from gsd_git.store.replaced import content_of
from gsd_git.store.transactions import FileChange
from gsd_git.wording import listing
from gsd_git.worktrees import instruction_copies, outputs
from gsd_git.worktrees.pool import Pool
from gsd_git.worktrees.worktree import Worktree


class LinkedWorktree(Worktree):
    is_checkout = False

    def __init__(self, context: Context, record: WorkRecord, pool: Pool) -> None:
        super().__init__(context, record)
        self._pool = pool

    def open(self) -> Repo | None:
        path = self.record.worktree.path
        return self._pool.reopen(Path(path)) if path else None

    def enter(self) -> Repo:
        context, record = self.context, self.record
        tree = self.open() or self._take_from_pool()
        state = record.worktree
        documents = set(context.files.documents_outside_git())
        if documents and state.ready_ns:
            documents -= set(ignored.written_since(tree, state.never_commit, state.ready_ns))
        ignored.copy_in(context.repo, tree, documents)
        outside_git = context.files.paths_outside_git()
        never_commit = sorted({*state.never_commit, *outside_git})
        record.update(state._replace(never_commit=never_commit))
        instruction_copies.refresh(context, tree, record, self._pool.instructions)
        return tree

    def _take_from_pool(self) -> Repo:
        record, start = self.record, self._start_commit()
        self._drop_registration()
        tree = self._pool.take()
        self._pool.fill(tree, start, record.branch)
        copied = ignored.as_folders(self.context.repo, self._pool.populate(tree, start))
        self._put_back_uncommitted(tree)
        # Only now is it whole. Until it is claimed, a recovery takes it for a spare.
        record.update(
            record.worktree._replace(
                path=str(tree.path), ready_ns=0, never_commit=copied, instructions={}
            )
        )
        self._pool.claim(tree, record.unit_id)
        return tree

    def _drop_registration(self) -> None:
        """Of a worktree whose folder was deleted, since it still holds on to the branch."""
        state = self.record.worktree
        path = Path(state.path) if state.path else None
        if path and not path.exists() and linked_worktrees.is_registered(self.context.repo, path):
            self._pool.remove(path)
        self.record.update(state._replace(path=None))

    def setup_command(self, detected: str | None) -> str | None:
        return detected

    def during_setup(self, tree: Repo) -> AbstractContextManager[None]:
        return keeping_shared_hooks(tree, self.record.note)

    def _set_outputs_aside(self, tree: Repo, unit: Unit) -> None:
        outputs.set_summary_aside(self.context, tree, self.record, unit)
        outputs.set_documents_aside(self.context, tree, self.record, unit)

    def _dropped_commits(self, tree: Repo) -> list[str]:
        """They are in the reflog, which goes with the worktree."""
        return git(
            tree.path, "rev-list", "-g", "--max-count=500", "HEAD", "--", ok=None
        ).out.split()

    def drop_git_locks(self, tree: Repo) -> None:
        refs = (BRANCHES + self.record.branch, self.record.ref)
        locks = [*tree.git_dir.glob("*.lock"), *(tree.common_dir / f"{ref}.lock" for ref in refs)]
        for lock in locks:
            with suppress(FileNotFoundError, NotADirectoryError):
                lock.unlink()

    def hand_on(self) -> None:
        """Only if its branch has all that is in it."""
        record, tree = self.record, self.open()
        if not tree or not self.context.config.cleanup_worktrees:
            return
        left = record.uncommitted
        caches = Caches(tree.path)
        if left.unsaved or left.removed or not all(path in caches for path in left.in_snapshot):
            return
        if not self._hand_children_on():
            return
        copies, originals = self._written_outside_git(tree)
        if originals:
            return
        plan_hooks.remove(tree)
        self._give_back(tree)
        ignored.delete(tree.path, copies)
        instruction_copies.remove(tree, record)
        record.update(record.worktree._replace(path=None))
        record.update(left._replace(in_snapshot=()))
        self._pool.reuse(tree)

    def _give_back(self, tree: Repo) -> None:
        self._pool.give_back(tree)

    def _hand_children_on(self) -> bool:
        """Whether none is left inside it."""
        for child in self.children:
            child.hand_on()
        return not self.open_descendants()

    def _retire_children(self, checked_in: Path | None, *, even_if_kept: bool) -> bool:
        """Whether none is left inside it."""
        for child in self.children:
            folder = child.context.repo.path.relative_to(self.context.repo.path)
            child.retire(checked_in=checked_in and checked_in / folder, even_if_kept=even_if_kept)
        return not self.children

    def retire(
        self,
        *,
        checked_in: Path | None = None,
        landed: Sequence[FileChange] = (),
        even_if_kept: bool = False,
    ) -> None:
        record = self.record
        may_be_late = record.top.state is State.LANDED and not even_if_kept
        with self._retiring():
            tree = self.open()
            if tree:
                saved = tree.resolve(record.ref)
                head = self._save(tree)
                plan_hooks.remove(tree)
                is_late = may_be_late and self._note_late_work(saved, head)
                if unsaved := record.uncommitted.unsaved:
                    record.note(f"kept its worktree, for {listing(unsaved)}")
                is_wanted = not (self.context.config.cleanup_worktrees or even_if_kept)
                is_empty = self._retire_children(checked_in, even_if_kept=even_if_kept)
                if unsaved or is_late or is_wanted or not is_empty:
                    record.update(record.worktree._replace(kept=True))
                    return
                self._rescue(tree, checked_in, landed)
                self._give_back(tree)
            elif not self._retire_children(None, even_if_kept=even_if_kept):
                return
            self._drop_registration()
            # Git lets only one working tree have a branch, and ours has just let go of it.
            self._release(is_checked_out=not tree and self._is_checked_out())
            if tree and checked_in:
                self._pool.reuse(tree)

    def _rescue(self, tree: Repo, checked_in: Path | None, landed: Sequence[FileChange]) -> None:
        """Just after a save."""
        # The landing may have stamped these since, so the checkout has no exact copy.
        same = [each.path for each in landed if content_of(tree.path / each.path) == each.content]
        copies, originals = self._written_outside_git(tree, checked_in, self._when_saved)
        copies += [path for path in originals if path in same]
        originals = [path for path in originals if path not in same]
        if originals:
            folder = self.context.store.rescue_folder(self.record)
            ignored.move_out(tree.path, originals, folder)
            self.record.note(
                f"moved files that git does not keep to {folder}: {listing(originals)}"
            )
        ignored.delete(tree.path, copies)
        instruction_copies.remove(tree, self.record)

    def _written_outside_git(
        self, tree: Repo, checked_in: Path | None = None, status: GitStatus | None = None
    ) -> tuple[list[str], list[str]]:
        """Files written since setup that git does not keep: those with a copy, and the rest.

        One that the check has made too, byte for byte, is a build's output.
        """
        record, since = self.record, self.record.worktree.ready_ns
        homes = [self.context.repo.path, self.context.store.outputs(record)]
        homes += [checked_in] if checked_in else []
        written = ignored.written_since(tree, record.worktree.never_commit, since, status)
        edited = instruction_copies.edited(self.context, tree, record)
        as_given = record.worktree.instructions.keys() - edited
        copies, originals = [], []
        for path in sorted(
            {*written, *ignored.newer(tree.path, record.uncommitted.ignored, since)}
        ):
            if path in as_given or any(
                _is_same_file(tree.path / path, home / path) for home in homes
            ):
                copies.append(path)
            else:
                originals.append(path)
        return copies, originals


def _is_same_file(one: Path, other: Path) -> bool:
    return one.is_file() and other.is_file() and filecmp.cmp(one, other, shallow=False)
