"""Where a plan is worked on: a worktree of its own, or in serial mode the checkout."""

import filecmp
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gsd_git.errors import GsdError
from gsd_git.git import ignored, linked_worktrees
from gsd_git.git.ignored import is_cache
from gsd_git.git.repo import BRANCHES, Repo
from gsd_git.git.run import GitError, git
from gsd_git.guards import plan_hooks
from gsd_git.guards.ownership import Ownership
from gsd_git.model import PathSet
from gsd_git.project.context import Context
from gsd_git.project.outputs_outside_git import rescue_undelivered
from gsd_git.storage import replace_file
from gsd_git.store.records import Hold, Remedy, State, WorkRecord
from gsd_git.wording import listing
from gsd_git.worktrees.pool import Pool, fill
from gsd_git.worktrees.saving import keep, save


class Worktrees:
    def __init__(self, context: Context) -> None:
        self._context = context
        self.pool = Pool(context)
        self._opened: dict[str, Repo | None] = {}

    def tree_of(self, record: WorkRecord) -> Repo | None:
        """The working tree that holds this plan's work now, if any does."""
        if record.in_checkout:
            return self._context.repo if self._context.repo.branch() == record.branch else None
        if not record.worktree or not Path(record.worktree).exists():
            return None
        if record.worktree not in self._opened:
            self._opened[record.worktree] = linked_worktrees.reopen(
                self._context.repo, Path(record.worktree)
            )
        return self._opened[record.worktree]

    def enter(self, record: WorkRecord) -> Repo:
        """A working tree on the plan's branch, with any earlier work in it."""
        context = self._context
        record.checkout = str(context.repo.path)
        tree = self.tree_of(record)
        if tree is None:
            start = context.repo.resolve(BRANCHES + record.branch) or record.base
            enter = self._enter_checkout if record.in_checkout else self._enter_worktree
            tree = enter(record, start)
        if not record.in_checkout:
            outside_git = context.files.paths_outside_git()
            documents = set(context.files.documents_outside_git())
            if documents and record.ready_ns:
                documents -= set(ignored.written_since(tree, record.never_commit, record.ready_ns))
            ignored.copy_in(context.repo, tree, documents)
            record.never_commit = sorted({*record.never_commit, *outside_git})
        context.store.save(record)
        return tree

    def _enter_worktree(self, record: WorkRecord, start: str) -> Repo:
        self._drop_registration(record)
        tree = self.pool.take()
        self._opened[str(tree.path)] = tree
        fill(tree, start, record.branch)
        record.worktree, record.ready_ns = str(tree.path), 0
        record.never_commit = ignored.as_folders(
            self._context.repo, self.pool.populate(tree, start)
        )
        _put_back_uncommitted(tree, record)
        # Only now is it whole. Until it is claimed, a recovery takes it for a spare.
        self._context.store.save(record)
        self.pool.claim(tree, record.unit_id)
        return tree

    def _drop_registration(self, record: WorkRecord) -> None:
        """Of a worktree whose folder was deleted, since it still holds on to the branch."""
        path = Path(record.worktree) if record.worktree else None
        if path and not path.exists() and linked_worktrees.is_registered(self._context.repo, path):
            self.pool.remove(path)
        record.worktree = None

    def _enter_checkout(self, record: WorkRecord, start: str) -> Repo:
        repo = self._context.repo
        git_status = repo.status(ignored=True)
        if (
            repo.branch() != record.target
            or self._context.files.edits_to_commit(git_status)
            or repo.operation()
        ):
            raise Hold(f"the checkout is in use: it must be on {record.target}, and clean")
        theirs = set(record.uncommitted)
        present = (path for path in git_status.untracked + git_status.ignored if path not in theirs)
        record.never_commit = [*present, *self._context.files.paths_outside_git()]
        self._context.store.save(record)
        git(repo.path, "checkout", "-q", "--no-overwrite-ignore", "-B", record.branch, start, "--")
        _put_back_uncommitted(repo, record)
        return repo

    def leave(self, record: WorkRecord, *, discard: bool) -> None:
        """Return the checkout to the target. `discard` drops edits, which have been saved."""
        repo = self._context.repo
        if not record.in_checkout:
            return
        plan_hooks.remove(repo)
        if repo.branch() != record.branch:
            return
        never_commit = PathSet(record.never_commit)
        try:
            if discard:
                git(repo.path, "reset", "-q")
                repo.with_paths(
                    "restore", paths=(p for p in repo.status().tracked if p not in never_commit)
                )
            # If the agent committed a file of the user's, switching would delete it.
            tracked = (p for p in git(repo.path, "ls-files", "-z").fields if p in never_commit)
            if taken := [p for p in tracked if not repo.objects.entry(record.base, p)]:
                repo.with_paths("rm", "-q", "--cached", "--force", paths=taken)
                tree = repo.objects.edit(repo.head(), dict.fromkeys(taken))
                without = repo.objects.draft_commit(tree, [repo.head()])
                git(repo.path, "update-ref", "--no-deref", "HEAD", without)
            options = ("-q", "--no-overwrite-ignore", "--no-guess")
            git(repo.path, "switch", *options, "--", record.target)
        except GitError as error:
            reason = f"the checkout could not return to {record.target}"
            raise Hold(reason, Remedy.LAND, error.stderr) from error

    @contextmanager
    def shielding(self, record: WorkRecord, ownership: Ownership) -> Iterator[None]:
        """Undo an agent's edits to owned files in the checkout that git does not track."""
        context = self._context

        def owned() -> dict[str, bytes]:
            paths = context.files.documents_outside_git() if record.in_checkout else []
            return {p: (context.repo.path / p).read_bytes() for p in paths if ownership.forbids(p)}

        before = owned()
        try:
            yield
        finally:
            after = owned()
            changed = sorted(
                p for p in before.keys() | after.keys() if before.get(p) != after.get(p)
            )
            folder = context.store.rescue_folder(record)
            ignored.move_out(context.repo.path, (path for path in changed if path in after), folder)
            for path in (path for path in changed if path in before):
                replace_file(context.repo.path / path, before[path])
            if changed:
                record.note(
                    f"undid changes to {listing(changed)} while it ran; they are in {folder}"
                )

    def hand_on(self, record: WorkRecord) -> None:
        """Free a finished plan's worktree for the next, if its branch has all that is in it."""
        context, tree = self._context, self.tree_of(record)
        if not tree or record.in_checkout or not context.config.cleanup_worktrees:
            return
        if any(not is_cache(path) for path in record.uncommitted) or record.unsaved:
            return
        copies, originals = self._outside_git(tree, record)
        if not originals and not record.removed:
            plan_hooks.remove(tree)
            self.pool.give_back(tree)
            ignored.delete(tree.path, copies)
            record.worktree = None
            context.store.save(record)
            self.pool.reuse(tree)

    def retire(self, record: WorkRecord, *, reuse: bool, even_if_kept: bool = False) -> None:
        """Let go of a plan's worktree and branch. Its ref stays, and holds all of its work."""
        context = self._context
        record.state, record.slot, record.port = State.LANDED, 0, 0
        context.store.save(record)
        tree = None if record.in_checkout else self.tree_of(record)
        try:
            if tree:
                save(tree, record)
                plan_hooks.remove(tree)
                if record.unsaved:
                    record.note(f"kept its worktree, for {listing(record.unsaved)}")
                if record.unsaved or not (context.config.cleanup_worktrees or even_if_kept):
                    record.kept = True
                    context.store.save(record)
                    return
                self._rescue(tree, record)
                self.pool.give_back(tree)
            rescue_undelivered(context, record)
            self._drop_registration(record)
            branch = context.repo.resolve(BRANCHES + record.branch)
            # Git lets only one working tree have a branch, and ours has just let go of it.
            if branch and (
                tree or not linked_worktrees.checked_out_at(context.repo, record.branch)
            ):
                keep(context.repo, record, branch)
                context.repo.delete_ref(BRANCHES + record.branch, branch)
        except (GsdError, OSError) as error:
            record.note(f"could not clear up after it: {error}")
        else:
            context.store.forget(record)
            if tree and reuse:
                self.pool.reuse(tree)

    def _rescue(self, tree: Repo, record: WorkRecord) -> None:
        copies, originals = self._outside_git(tree, record)
        if originals:
            folder = self._context.store.rescue_folder(record)
            ignored.move_out(tree.path, originals, folder)
            record.note(f"moved files that git does not keep to {folder}: {listing(originals)}")
        ignored.delete(tree.path, copies)

    def _outside_git(self, tree: Repo, record: WorkRecord) -> tuple[list[str], list[str]]:
        """Files written since setup that git does not keep: those with a copy, and the rest."""
        homes = (self._context.repo.path, self._context.store.outputs(record))

        def is_copy(path: str) -> bool:
            mine, others = tree.path / path, (home / path for home in homes)
            return mine.is_file() and any(
                other.is_file() and filecmp.cmp(mine, other, shallow=False) for other in others
            )

        watched = [*record.never_commit, *record.ignored_work]
        written = {p: is_copy(p) for p in ignored.written_since(tree, watched, record.ready_ns)}
        return [p for p in written if written[p]], [p for p in written if not written[p]]


def _put_back_uncommitted(tree: Repo, record: WorkRecord) -> None:
    """From the snapshot, into a working tree that was made anew. Nothing on disk is replaced."""
    snapshot = tree.resolve(record.ref)
    if snapshot and record.uncommitted:
        present = set(tree.status().untracked)
        known = (
            p
            for p in record.uncommitted
            if tree.objects.entry(snapshot, p) or (tree.path / p).exists()
        )
        tree.with_paths(
            "restore", f"--source={snapshot}", paths=(p for p in known if p not in present)
        )
