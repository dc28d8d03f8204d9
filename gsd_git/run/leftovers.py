"""What runs have left behind: what can be freed, and what has to stay."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from gsd_git.git import linked_worktrees
from gsd_git.git.repo import BRANCHES
from gsd_git.git.run import git
from gsd_git.git.snapshot import snapshot_tree
from gsd_git.model import PathSet, Unit
from gsd_git.project.context import Context
from gsd_git.project.loading import load_project
from gsd_git.storage import REFS
from gsd_git.store.records import PLAN_BRANCHES, State, WorkRecord
from gsd_git.wording import counted, listing
from gsd_git.worktrees.manager import Worktrees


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
    found = [_of_record(context, worktrees, record) for record in context.store.records()]
    for path in worktrees.pool.spares():
        found.append(
            Leftover(
                f"spare worktree {path}",
                (path,) * path.exists(),
                partial(worktrees.pool.remove, path),
            )
        )
    return [*found, *_refs(context), *_files(context)]


def _of_record(context: Context, worktrees: Worktrees, record: WorkRecord) -> Leftover:
    what = f"{record.unit_id} in {record.worktree.path or record.branch}"
    if record.state is not State.LANDED:
        return Leftover(what, why=f"it is {record.state}, and has not landed")
    worktree = worktrees.of(record)
    tree = None if worktree.is_checkout else worktree.open()
    if tree:
        snapshot = snapshot_tree(tree, PathSet(record.worktree.never_commit))
        saved = context.repo.resolve(record.ref) or tree.head()
        if snapshot.unsaved:
            return Leftover(what, why=f"git cannot hold {listing(snapshot.unsaved)}")
        is_as_it_landed = snapshot.tree in map(context.repo.objects.tree_id, (saved, tree.head()))
        if not is_as_it_landed or not context.repo.is_ancestor(tree.head(), saved):
            return Leftover(what, why="it has been worked in since its last snapshot")
    free = partial(worktree.retire, even_if_kept=True)
    return Leftover(f"worktree of {what}", (tree.path,) if tree else (), free)


def _refs(context: Context) -> Iterator[Leftover]:
    repo = context.repo
    in_use = {ref for r in context.store.all_records() for ref in (r.ref, BRANCHES + r.branch)}

    def listed(*options: str) -> dict[str, str]:
        patterns = (f"{REFS}work/", BRANCHES + PLAN_BRANCHES)
        lines = git(
            repo.path, "for-each-ref", "--format=%(refname) %(objectname)", *options, *patterns
        )
        return {
            line[:-41]: line[-40:] for line in lines.out.splitlines() if line[:-41] not in in_use
        }

    landed = listed(f"--merged={context.tip()}")
    for ref in (ref for ref in list(landed) if ref.startswith(BRANCHES)):
        if linked_worktrees.checked_out_at(repo, ref.removeprefix(BRANCHES)):
            del landed[ref]
    if landed:
        script = "".join(f"delete {ref} {id}\n" for ref, id in landed.items())
        what = f"{counted(len(landed), 'ref')} whose commits are all on {context.target}"
        yield Leftover(what, free=partial(git, repo.path, "update-ref", "--stdin", stdin=script))
    for ref in listed().keys() - landed.keys():
        yield Leftover(ref, why=f"it has work that is not on {context.target}")


def _files(context: Context) -> Iterator[Leftover]:
    store, records = context.store, context.store.unlanded()
    done = (
        plan for plan in load_project(context).plans if plan.finished and plan.path not in records
    )
    if logs := tuple(
        folder for plan in done if (folder := context.store.unit_folder(Unit.of(plan))).exists()
    ):
        what = f"logs of {counted(len(logs), 'landed plan')}"
        yield Leftover(what, logs, lambda: list(map(shutil.rmtree, logs)))
    if (rescued := store.rescued).exists() and any(rescued.iterdir()):
        yield Leftover(str(rescued), why="these may be the only copies; delete them yourself")
