"""What runs have left behind: what can be freed, and what has to stay."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from gsd_git.checks import stored_installs
from gsd_git.git import linked_worktrees
from gsd_git.git.repo import BRANCHES, Repo
from gsd_git.git.run import git
from gsd_git.git.snapshot import looking_at
from gsd_git.model import Unit
from gsd_git.paths import PathSet
from gsd_git.project.children import descendants
from gsd_git.project.context import Context
from gsd_git.project.loading import load_project
from gsd_git.storage import REFS
from gsd_git.store.records import PLAN_BRANCHES, State, WorkRecord
from gsd_git.wording import counted, listing
from gsd_git.worktrees import kept, siblings
from gsd_git.worktrees.manager import Worktrees
from gsd_git.worktrees.saving import holds_nothing_else, snapshot_without_secrets
from gsd_git.worktrees.worktree import Worktree


@dataclass(frozen=True)
class Leftover:
    what: str
    paths: tuple[Path, ...] = ()
    # None if it stays, and then `why` says why.
    free: Callable[[], object] | None = None
    why: str | None = None

    @property
    def size(self) -> int:
        files = (file for path in self.paths for file in (path, *path.rglob("*")))
        return sum(file.lstat().st_size for file in files if not file.is_dir())


def find_leftovers(context: Context, worktrees: Worktrees) -> list[Leftover]:
    """Only reads. Each thing is one that a record, a lock reason or a name of ours vouches for."""
    found = [of_worktree(worktrees.of(record)) for record in context.store.records()]
    for path in worktrees.pool.spares():
        paths = (path,) if path.exists() else ()
        found.append(
            Leftover(f"spare worktree {path}", paths, partial(worktrees.pool.remove, path))
        )
    found += (_of_kept(worktrees, tree) for tree, _ in kept.all_kept(context.repo))
    for path in siblings.unused_copies(context):
        paths, free = (path,) if path.exists() else (), partial(siblings.remove_copy, context, path)
        found.append(Leftover(f"unused copy {path}", paths, free))
    records = context.store.all_records()
    found += _refs(context, records, "")
    for child in descendants(context):
        found += (*_refs(child, records, f" in {child.path_from_top}"), *_rescued(child))
    return [*found, *_installs(context), *_files(context), *_rescued(context)]


def _of_kept(worktrees: Worktrees, tree: Repo) -> Leftover:
    what = f"pooled worktree {tree.path}"
    if kept.is_adopted(tree):
        return Leftover(what, why="someone has worked in it")
    paths = (tree.path,) if tree.path.exists() else ()
    return Leftover(what, paths, partial(worktrees.pool.free, tree))


def of_worktree(worktree: Worktree) -> Leftover:
    record = worktree.record
    what = f"{record.unit_id} in {record.worktree.path or record.branch}"
    if record.state is not State.LANDED:
        return Leftover(what, why=f"it is {record.state}, and has not landed")
    tree = None if worktree.is_checkout else worktree.open()
    for each in [(worktree, tree), *worktree.open_descendants()] if tree else ():
        if why := _why_it_stays(*each):
            return Leftover(what, why=why)
    free = partial(worktree.retire, even_if_kept=True)
    return Leftover(f"worktree of {what}", (tree.path,) if tree else (), free)


def _why_it_stays(worktree: Worktree, tree: Repo) -> str | None:
    record = worktree.record
    with looking_at(tree, PathSet(record.worktree.never_commit)) as look:
        snapshot, _ = snapshot_without_secrets(tree, look, record)
    saved = tree.resolve(record.ref) or tree.head()
    if unsaved := [path for path in snapshot.unsaved if path not in record.children]:
        return f"git cannot hold {listing(unsaved)}"
    is_as_it_landed = snapshot.tree in map(tree.objects.tree_id, (saved, tree.head()))
    if not is_as_it_landed or not tree.is_ancestor(tree.head(), saved):
        return "it has been worked in since its last snapshot"
    return None


def _refs(context: Context, records: Sequence[WorkRecord], where: str) -> Iterator[Leftover]:
    repo, tip = context.repo, context.tip()
    in_use = {ref for record in records for ref in (record.ref, BRANCHES + record.branch)}
    merged = _listed(repo, f"--merged={tip}")
    landed = {}
    for ref, commit in _listed(repo).items():
        if ref in in_use:
            continue
        if ref.startswith(BRANCHES):
            branch = ref.removeprefix(BRANCHES)
            is_spent = ref in merged and not linked_worktrees.checked_out_at(repo, branch)
        else:
            is_spent = ref in merged or holds_nothing_else(repo, commit, tip)
        if is_spent:
            landed[ref] = commit
        else:
            yield Leftover(ref + where, why=f"it has work that is not on {context.target}")
    if landed:
        script = "".join(f"delete {ref} {commit}\n" for ref, commit in landed.items())
        what = f"{counted(len(landed), 'ref')}{where} whose commits are all on {context.target}"
        yield Leftover(what, free=partial(git, repo.path, "update-ref", "--stdin", stdin=script))


def _listed(repo: Repo, *options: str) -> dict[str, str]:
    """Our refs and branches, each with its commit."""
    patterns = (f"{REFS}work/", BRANCHES + PLAN_BRANCHES)
    found = git(repo.path, "for-each-ref", "--format=%(refname) %(objectname)", *options, *patterns)
    return dict(line.rsplit(" ", 1) for line in found.out.splitlines())


def _installs(context: Context) -> Iterator[Leftover]:
    for each in (context, *descendants(context)):
        if (folder := stored_installs.installs_folder(each)).exists():
            free = partial(stored_installs.remove_all, each)
            yield Leftover(f"installed dependencies in {folder}", (folder,), free)


def _files(context: Context) -> Iterator[Leftover]:
    store, records = context.store, context.store.unlanded()
    done = [p for p in load_project(context).plans if p.finished and p.path not in records]
    folders = [store.unit_folder(Unit.of(plan)) for plan in done]
    if logs := tuple(folder for folder in folders if folder.exists()):
        yield Leftover(f"logs of {counted(len(logs), 'landed plan')}", logs, partial(_remove, logs))


def _rescued(context: Context) -> Iterator[Leftover]:
    store = context.store
    if store.rescued.exists() and any(store.rescued.iterdir()):
        yield Leftover(str(store.rescued), why="these may be the only copies; delete them yourself")


def _remove(folders: Iterable[Path]) -> None:
    for folder in folders:
        shutil.rmtree(folder)
