"""A unit's worktree with those of its children inside it, each with a record of its own."""

import os
from collections.abc import Iterator
from pathlib import Path

from gsd_git.git import ignored, submodules
from gsd_git.git.repo import BRANCHES, Repo
from gsd_git.git.run import git
from gsd_git.model import Unit
from gsd_git.project.children import Child, children, recorded_children
from gsd_git.project.context import DETACHED, Context
from gsd_git.store.records import PLAN_BRANCHES, ChildRecord, WorkRecord
from gsd_git.worktrees.child_pool import pool_for
from gsd_git.worktrees.linked import LinkedWorktree
from gsd_git.worktrees.pool import Pool


class ParentWorktree(LinkedWorktree):
    def __init__(self, context: Context, record: WorkRecord, pool: Pool) -> None:
        super().__init__(context, record, pool)
        self._children: dict[tuple[Path, str], ChildWorktree] = {}

    @property
    def children(self) -> list["ChildWorktree"]:
        folder, found = Path(self.record.worktree.path or "/"), []
        for child, record in recorded_children(self.context, self.record):
            if (key := (folder, child.path)) not in self._children:
                kind = SubmoduleWorktree if record.is_clone else ChildWorktree
                self._children[key] = kind(child, record, folder)
            found.append(self._children[key])
        return found

    def _open_children(self) -> Iterator[tuple["ChildWorktree", Repo]]:
        return ((child, tree) for child in self.children if (tree := child.open()))

    def enter_children(self, unit: Unit) -> None:
        """Every sub_repo, and the submodules that it lists a file in."""
        for child in children(self.context, " ".join(unit.files)):
            is_listed = any(path.startswith(f"{child.path_from_top}/") for path in unit.files)
            if child.path not in self.record.children and (is_listed or not child.is_submodule):
                self._add(child)
        for worktree in self.children:
            worktree.enter()
            worktree.enter_children(unit)

    def _add(self, child: Child) -> ChildRecord:
        base = child.link_in(self.record.base) if child.is_submodule else None
        return self.record.add_child(
            child.path,
            checkout=child.repo.path,
            target=DETACHED if child.is_submodule else child.target,
            base=base or child.tip(),
            is_clone=child.is_declared,
        )

    def _save(self, tree: Repo) -> str:
        head = super()._save(tree)
        self.copy_refs(tree)  # Its children look for their links in the person's copy.
        self._take_on_changed_submodules(tree, head)
        for child in self.children:
            child.end_if_removed(head)
        own, left = {child.context.path for child in self.children}, self.record.uncommitted
        in_snapshot = [path for path in left.in_snapshot if path not in own]
        unsaved = [path for path in left.unsaved if path not in own]
        self.record.update(left._replace(in_snapshot=in_snapshot, unsaved=unsaved))
        return head

    def _take_on_changed_submodules(self, tree: Repo, head: str) -> None:
        record, left, entry = self.record, self.record.uncommitted, tree.objects.entry
        changed = {
            path
            for path in submodules.declared(tree, head)
            if path not in record.children
            and (tree.path / path / ".git").exists()
            and (
                path in (*left.unsaved, *left.in_snapshot)
                or entry(head, path) != entry(record.base, path)
            )
        }
        for child in children(self.context) if changed else ():
            if child.path in changed:
                added, folder = self._add(child), str(tree.path / child.path)
                since = record.worktree.ready_ns
                added.update(added.worktree._replace(path=folder, ready_ns=since))

    def snapshot(self, tree: Repo) -> str:
        head = super().snapshot(tree)
        for child, child_tree in self._open_children():
            child.snapshot(child_tree)
        return head

    def _save_children(self, unit: Unit, head: str) -> None:
        for child, child_tree in self._open_children():
            child.follow_link(child_tree, head)
            child.save_work(child_tree, unit)

    def drop_git_locks(self, tree: Repo) -> None:
        super().drop_git_locks(tree)
        for child, child_tree in self._open_children():
            child.drop_git_locks(child_tree)


class ChildWorktree(ParentWorktree):
    context: Child
    record: ChildRecord

    def __init__(self, child: Child, record: ChildRecord, parent_folder: Path) -> None:
        super().__init__(child, record, pool_for(child, parent_folder, is_clone=record.is_clone))
        self._parent_folder = parent_folder

    def _drop_registration(self) -> None:
        """What is in its folder by now is in no repository of ours, unless it is a new clone."""
        record, folder = self.record, self._parent_folder / self.context.path
        names = os.listdir(folder) if record.parent.worktree.path and folder.is_dir() else []
        if names and (record.worktree.path or ".git" not in names):
            rescued = self.context.store.rescue_folder(record)
            ignored.move_out(folder, names, rescued)
            record.note(f"moved files that were in no repository to {rescued}")
        super()._drop_registration()

    def share_of(self, unit: Unit) -> Unit:
        return self.context.share_of(unit)

    def _give_back(self, tree: Repo) -> None:
        """The record lets go first, or a removal that is cut off would pass for deleted files."""
        self.record.update(self.record.worktree._replace(path=None))
        self._pool.remove(tree.path)

    def _release(self, *, is_checked_out: bool) -> None:
        if self.record.parent.worktree.path:
            self._pool.remove(self._parent_folder / self.context.path)
        super()._release(is_checked_out=is_checked_out and self._is_checked_out())

    def end_if_removed(self, parent_head: str) -> None:
        """The work may remove a submodule, or put plain files in its place."""
        was_linked = self.context.link_in(self.record.parent.base)
        if was_linked and not self.context.link_in(parent_head) and not self.open():
            super()._release(is_checked_out=False)

    def follow_link(self, tree: Repo, parent_head: str) -> None:
        """If the agent moved it only by what its parent points at."""

    def save_work(self, tree: Repo, unit: Unit) -> str:
        head = self._save(tree)
        self._note_what_is_left(tree, self.share_of(unit), head)
        self._save_children(unit, head)
        return head


class SubmoduleWorktree(ChildWorktree):
    """A clone, so its branch and its ref are copied to the person's repository as they move."""

    def _put_back_uncommitted(self, tree: Repo) -> None:
        if saved := self.context.repo.resolve(self.record.ref):
            git(tree.path, "update-ref", self.record.ref, saved)
        super()._put_back_uncommitted(tree)

    def _dropped_commits(self, tree: Repo) -> list[str]:
        """Its branches and its stash go with it too."""
        others = (
            "--exclude=refs/tags/*",
            "--all",
            "--reflog",
            "--not",
            "--remotes",
            self.record.base,
        )
        return git(tree.path, "rev-list", "--max-count=500", *others, "--", ok=None).out.split()

    def _save(self, tree: Repo) -> str:
        self._follow_new_ids(tree)
        return super()._save(tree)

    def _follow_new_ids(self, tree: Repo) -> None:
        """A landing that was taken back gives its commits new ones, in the person's repository."""
        copy = self.context.repo
        ours, theirs = tree.resolve(self._branch), copy.resolve(self._branch)
        if not (ours and theirs) or ours == theirs or not copy.resolve(ours):
            return
        is_same_work = copy.objects.tree_id(ours) == copy.objects.tree_id(theirs)
        if is_same_work and copy.is_ancestor(ours, copy.head()):
            submodules.copy_refs(copy, tree, [self._branch])

    def after_setup(self, tree: Repo) -> None:
        """`git submodule update` takes it off its branch."""
        if not tree.branch() and not tree.operation() and tree.resolve(self._branch):
            git(tree.path, "checkout", "-q", self.record.branch, "--", ok=None)

    def copy_refs(self, tree: Repo) -> None:
        submodules.copy_refs(tree, self.context.repo, [self.record.ref, self._branch])

    @property
    def _branch(self) -> str:
        return BRANCHES + self.record.branch

    def follow_link(self, tree: Repo, parent_head: str) -> None:
        link = self.context.link_in(parent_head)
        is_moved = link != self.context.link_in(self.record.parent.base)
        has_no_work = {tree.head(), tree.resolve(self._branch)} <= {None, self.record.base}
        if link and is_moved and has_no_work and self.context.is_submodule:
            git(tree.path, "checkout", "-q", "--detach", link, "--", ok=None)

    def save_work(self, tree: Repo, unit: Unit) -> str:
        record = self.record
        # Submodules are often worked on with no branch. Ours follows, if it had no work to lose.
        has_no_work = tree.resolve(self._branch) in (None, record.base, record.moved_to)
        if has_no_work and not tree.operation():
            git(tree.path, "update-ref", self._branch, tree.head())
            git(tree.path, "symbolic-ref", "HEAD", self._branch)
        head = super().save_work(tree, unit)
        if self.context.is_submodule:
            record.note_move(self._published_start(tree, head))
        return head

    def _published_start(self, tree: Repo, head: str) -> str | None:
        """The commit of its remote's that it has been moved to, with or without work on top."""
        record, ours = self.record, f"--exclude=*/{PLAN_BRANCHES}*"
        # The clone may have fetched commits that the copy lacks, and the other way round.
        in_copy = git(self.context.repo.path, "rev-parse", ours, "--remotes").out.split()
        in_clone = git(tree.path, "rev-parse", ours, "--remotes=origin").out.split()
        known = filter(None, (*in_copy, *in_clone, record.base, record.moved_to))
        asked = f"{head}\n" + "".join(f"^{commit}\n" for commit in known)
        listed = git(tree.path, "rev-list", "--boundary", "--stdin", stdin=asked).out.split()
        starts = [line[1:] for line in listed if line.startswith("-")] if listed else [head]
        newest = tree.independent(starts) if starts else []
        return next((each for each in newest if each != record.base), None)
