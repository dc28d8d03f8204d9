"""Where a plan is worked on: a worktree of its own, or in serial mode the checkout."""

import filecmp
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from gsd_git.errors import GsdError
from gsd_git.git import ignored, linked_worktrees, submodules
from gsd_git.git.ignored import is_cache
from gsd_git.git.repo import BRANCHES, Repo
from gsd_git.git.run import GitError, git
from gsd_git.guards import plan_hooks
from gsd_git.guards.ownership import Ownership
from gsd_git.model import PathSet
from gsd_git.project.loose_outputs import rescue_undelivered
from gsd_git.project.site import Site
from gsd_git.storage import replace_file
from gsd_git.store.records import Hold, Record, Remedy, State
from gsd_git.wording import listing
from gsd_git.worktrees.pool import Pool, fill
from gsd_git.worktrees.saving import keep, save


class Benches:
    def __init__(self, site: Site) -> None:
        self._site = site
        self.pool = Pool(site)
        self._opened: dict[str, Repo | None] = {}

    @cached_property
    def included(self) -> list[str]:
        return ignored.included(self._site.repo)

    def furnish(self, tree: Repo, commit: str) -> list[str]:
        """Give it submodules, and the included files. Returns those."""
        submodules.populate(self._site.repo.path, tree.path)
        wanted = [path for path in self.included if not tree.objects.entry(commit, path)]
        ignored.copy_in(self._site.repo, tree, wanted)
        return wanted

    def tree_of(self, record: Record) -> Repo | None:
        """The working tree that holds this plan's work now, if any does."""
        if record.in_checkout:
            return self._site.repo if self._site.repo.branch() == record.branch else None
        if not record.worktree or not Path(record.worktree).exists():
            return None
        if record.worktree not in self._opened:
            self._opened[record.worktree] = linked_worktrees.reopen(
                self._site.repo, Path(record.worktree)
            )
        return self._opened[record.worktree]

    def enter(self, record: Record) -> Repo:
        """A working tree on the plan's branch, with any earlier work in it."""
        site = self._site
        record.checkout = str(site.repo.path)
        tree = self.tree_of(record)
        if tree is None:
            start = site.repo.resolve(BRANCHES + record.branch) or record.base
            enter = self._enter_checkout if record.in_checkout else self._enter_worktree
            tree = enter(record, start)
        if not record.in_checkout:
            loose = site.loose_paths()
            documents = set(site.loose_documents())
            if documents and record.ready_ns:
                documents -= set(ignored.written_since(tree, record.private, record.ready_ns))
            ignored.copy_in(site.repo, tree, documents)
            record.private = sorted({*record.private, *loose})
        site.store.save(record)
        return tree

    def _enter_worktree(self, record: Record, start: str) -> Repo:
        self._drop_registration(record)
        tree = self.pool.take()
        self._opened[str(tree.path)] = tree
        fill(tree, start, record.branch)
        record.worktree, record.ready_ns = str(tree.path), 0
        record.private = ignored.as_folders(self._site.repo, self.furnish(tree, start))
        _put_back_uncommitted(tree, record)
        # Only now is it whole. Until it is claimed, a recovery takes it for a spare.
        self._site.store.save(record)
        self.pool.claim(tree, record.plan_id)
        return tree

    def _drop_registration(self, record: Record) -> None:
        """Of a worktree whose folder was deleted, since it still holds on to the branch."""
        path = Path(record.worktree) if record.worktree else None
        if path and not path.exists() and linked_worktrees.is_registered(self._site.repo, path):
            self.pool.remove(path)
        record.worktree = None

    def _enter_checkout(self, record: Record, start: str) -> Repo:
        repo = self._site.repo
        dirt = repo.dirt(ignored=True)
        if repo.branch() != record.target or self._site.edits(dirt) or repo.operation():
            raise Hold(f"the checkout is in use: it must be on {record.target}, and clean")
        theirs = set(record.uncommitted)
        present = (path for path in dirt.untracked + dirt.ignored if path not in theirs)
        record.private = [*present, *self._site.loose_paths()]
        self._site.store.save(record)
        git(repo.path, "checkout", "-q", "--no-overwrite-ignore", "-B", record.branch, start, "--")
        _put_back_uncommitted(repo, record)
        return repo

    def leave(self, record: Record, *, discard: bool) -> None:
        """Return the checkout to the target. `discard` drops edits, which have been saved."""
        repo = self._site.repo
        if not record.in_checkout:
            return
        plan_hooks.remove(repo)
        if repo.branch() != record.branch:
            return
        private = PathSet(record.private)
        try:
            if discard:
                git(repo.path, "reset", "-q")
                repo.with_paths(
                    "restore", paths=(p for p in repo.dirt().tracked if p not in private)
                )
            # If the agent committed a file of the user's, switching would delete it.
            tracked = (p for p in git(repo.path, "ls-files", "-z").fields if p in private)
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
    def shielding(self, record: Record, ownership: Ownership) -> Iterator[None]:
        """Undo an agent's edits to owned files in the checkout that git does not track."""
        site = self._site

        def owned() -> dict[str, bytes]:
            paths = site.loose_documents() if record.in_checkout else []
            return {p: (site.repo.path / p).read_bytes() for p in paths if ownership.forbids(p)}

        before = owned()
        try:
            yield
        finally:
            after = owned()
            changed = sorted(
                p for p in before.keys() | after.keys() if before.get(p) != after.get(p)
            )
            folder = site.store.rescue_folder(record)
            ignored.move_out(site.repo.path, (path for path in changed if path in after), folder)
            for path in (path for path in changed if path in before):
                replace_file(site.repo.path / path, before[path])
            if changed:
                record.note(
                    f"undid changes to {listing(changed)} while it ran; they are in {folder}"
                )

    def hand_on(self, record: Record) -> None:
        """Free a finished plan's worktree for the next, if its branch has all that is in it."""
        site, tree = self._site, self.tree_of(record)
        if not tree or record.in_checkout or not site.config.cleanup_worktrees:
            return
        if any(not is_cache(path) for path in record.uncommitted) or record.unsaved:
            return
        copies, originals = self._outside_git(tree, record)
        if not originals and not record.removed:
            plan_hooks.remove(tree)
            self.pool.give_back(tree)
            ignored.delete(tree.path, copies)
            record.worktree = None
            site.store.save(record)
            self.pool.reuse(tree)

    def retire(self, record: Record, *, reuse: bool, even_if_kept: bool = False) -> None:
        """Let go of a plan's worktree and branch. Its ref stays, and holds all of its work."""
        site = self._site
        record.state, record.slot, record.port = State.LANDED, 0, 0
        site.store.save(record)
        tree = None if record.in_checkout else self.tree_of(record)
        try:
            if tree:
                save(tree, record)
                plan_hooks.remove(tree)
                if record.unsaved:
                    record.note(f"kept its worktree, for {listing(record.unsaved)}")
                if record.unsaved or not (site.config.cleanup_worktrees or even_if_kept):
                    record.kept = True
                    site.store.save(record)
                    return
                self._rescue(tree, record)
                self.pool.give_back(tree)
            rescue_undelivered(site, record)
            self._drop_registration(record)
            branch = site.repo.resolve(BRANCHES + record.branch)
            # Git lets only one working tree have a branch, and ours has just let go of it.
            if branch and (tree or not linked_worktrees.checked_out_at(site.repo, record.branch)):
                keep(site.repo, record, branch)
                site.repo.delete_ref(BRANCHES + record.branch, branch)
        except (GsdError, OSError) as error:
            record.note(f"could not clear up after it: {error}")
        else:
            site.store.forget(record)
            if tree and reuse:
                self.pool.reuse(tree)

    def _rescue(self, tree: Repo, record: Record) -> None:
        copies, originals = self._outside_git(tree, record)
        if originals:
            folder = self._site.store.rescue_folder(record)
            ignored.move_out(tree.path, originals, folder)
            record.note(f"moved files that git does not keep to {folder}: {listing(originals)}")
        ignored.delete(tree.path, copies)

    def _outside_git(self, tree: Repo, record: Record) -> tuple[list[str], list[str]]:
        """Files written since setup that git does not keep: those with a copy, and the rest."""
        homes = (self._site.repo.path, self._site.store.outputs(record))

        def is_copy(path: str) -> bool:
            mine, others = tree.path / path, (home / path for home in homes)
            return mine.is_file() and any(
                other.is_file() and filecmp.cmp(mine, other, shallow=False) for other in others
            )

        watched = [*record.private, *record.ignored_work]
        written = {p: is_copy(p) for p in ignored.written_since(tree, watched, record.ready_ns)}
        return [p for p in written if written[p]], [p for p in written if not written[p]]


def _put_back_uncommitted(tree: Repo, record: Record) -> None:
    """From the snapshot, into a working tree that was made anew. Nothing on disk is replaced."""
    snapshot = tree.resolve(record.ref)
    if snapshot and record.uncommitted:
        present = set(tree.dirt().untracked)
        known = (
            p
            for p in record.uncommitted
            if tree.objects.entry(snapshot, p) or (tree.path / p).exists()
        )
        tree.with_paths(
            "restore", f"--source={snapshot}", paths=(p for p in known if p not in present)
        )
