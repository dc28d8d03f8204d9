"""With `use_worktrees` off, a unit is worked on in the checkout, on a branch of its own."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path

from gsd_git.git import ignored
from gsd_git.git.repo import Repo
from gsd_git.git.run import GitError, git
from gsd_git.guards import plan_hooks
from gsd_git.model import Unit
from gsd_git.paths import PathSet
from gsd_git.project.ownership import ownership_in
from gsd_git.storage import replace_file
from gsd_git.store.holds import Hold, HoldKind
from gsd_git.store.transactions import FileChange
from gsd_git.wording import listing
from gsd_git.worktrees import checkout_documents, outputs
from gsd_git.worktrees.worktree import Worktree


class InPlaceWorktree(Worktree):
    is_checkout = True

    def open(self) -> Repo | None:
        repo = self.context.repo
        return repo if repo.branch() == self.record.branch else None

    def enter(self) -> Repo:
        repo, files, record = self.context.repo, self.context.files, self.record
        if self.open():
            return repo
        status = repo.status(ignored=True)
        if repo.branch() != record.target or files.edits_to_commit(status) or repo.operation():
            raise Hold.because(f"the checkout is in use: it must be on {record.target}, and clean")
        agents = set(record.uncommitted.in_snapshot)
        persons = [path for path in status.untracked + status.ignored if path not in agents]
        record.update(record.worktree._replace(never_commit=[*persons, *files.paths_outside_git()]))
        checkout_documents.copy(self.context, record)
        start = self._start_commit()
        git(repo.path, "checkout", "-q", "--no-overwrite-ignore", "-B", record.branch, start, "--")
        self._put_back_uncommitted(repo)
        # A retry goes on from its own versions.
        for path, content in self.context.store.waiting_outputs(record).items():
            replace_file(repo.path / path, content)
        return repo

    def setup_command(self, detected: str | None) -> str | None:
        """The person's own checkout is set up their way, unless they configured a command."""
        return self.context.config.setup_command

    def during_setup(self, tree: Repo) -> AbstractContextManager[None]:
        return nullcontext()

    @contextmanager
    def while_agent_runs(self, unit: Unit) -> Iterator[None]:
        """Undo its edits to owned files that git does not track."""
        root = self.context.repo.path
        before = self._owned_outside_git(unit)
        try:
            yield
        finally:
            after = self._owned_outside_git(unit)
            changed = sorted(
                p for p in before.keys() | after.keys() if before.get(p) != after.get(p)
            )
            folder = self.context.store.rescue_folder(self.record)
            ignored.move_out(root, [path for path in changed if path in after], folder)
            for path in changed:
                if path in before:
                    replace_file(root / path, before[path])
            if changed:
                self.record.note(
                    f"undid changes to {listing(changed)} while it ran; they are in {folder}"
                )

    def _owned_outside_git(self, unit: Unit) -> dict[str, bytes]:
        context = self.context
        paths = filter(
            ownership_in(context.planning, unit).forbids, context.files.documents_outside_git()
        )
        return {path: (context.repo.path / path).read_bytes() for path in paths}

    def _set_outputs_aside(self, tree: Repo, unit: Unit) -> None:
        outputs.set_documents_aside(self.context, tree, self.record, unit)
        if outputs.set_summary_aside(self.context, tree, self.record, unit):
            (tree.path / unit.output).unlink()  # Upstream would take the plan as done.

    def require_on_branch(self) -> None:
        if not self.open():
            raise Hold.because(
                f"the checkout was moved off {self.record.branch} while the agent ran"
            )

    def leave(self, *, discard: bool) -> None:
        """Return the checkout to the target."""
        plan_hooks.remove(self.context.repo)
        if self.open():
            self._switch_to_target(discard=discard)
        checkout_documents.settle(self.context, self.record)

    def _switch_to_target(self, *, discard: bool) -> None:
        repo, record = self.context.repo, self.record
        never_commit = PathSet(record.worktree.never_commit)
        try:
            if discard:
                git(repo.path, "reset", "-q")
                edited = [path for path in repo.status().tracked if path not in never_commit]
                repo.with_paths("restore", paths=edited)
            self._untrack(never_commit)
            git(
                repo.path,
                "switch",
                "-q",
                "--no-overwrite-ignore",
                "--no-guess",
                "--",
                record.target,
            )
        except GitError as error:
            reason = f"the checkout could not return to {record.target}"
            raise Hold.because(reason, HoldKind.LAND, error.stderr) from error

    def _untrack(self, never_commit: PathSet) -> None:
        """If the agent committed a file of the user's, switching would delete it."""
        repo = self.context.repo
        tracked = [path for path in git(repo.path, "ls-files", "-z").fields if path in never_commit]
        if taken := [path for path in tracked if not repo.objects.entry(self.record.base, path)]:
            repo.with_paths("rm", "-q", "--cached", "--force", paths=taken)
            tree = repo.objects.edit(repo.head(), dict.fromkeys(taken))
            without = repo.objects.draft_commit(tree, [repo.head()])
            git(repo.path, "update-ref", "--no-deref", "HEAD", without)

    def leave_after_kill(self) -> None:
        """Edits in the checkout may be the person's by now, so it is left only if it is clean."""
        edits = self.context.files.edits_to_commit(self.context.repo.status())
        if not edits and not self.record.uncommitted.in_snapshot:
            with suppress(Hold):
                self.leave(discard=False)

    def give_up(self) -> None:
        repo = self.context.repo
        self.leave(discard=False)
        # Left here, the next attempt would take them for the person's own.
        left = set(self.record.uncommitted.in_snapshot) & set(repo.status().untracked)
        ignored.move_out(repo.path, left, self.context.store.rescue_folder(self.record))

    def retire(
        self,
        *,
        checked_in: Path | None = None,
        landed: Sequence[FileChange] = (),
        even_if_kept: bool = False,
    ) -> None:
        with self._retiring():
            checkout_documents.settle(self.context, self.record)
            self._release(is_checked_out=self._is_checked_out())
