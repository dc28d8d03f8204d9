"""Removing a workspace, once nothing in it would be lost."""

import filecmp
import os
import shutil
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path

from gsd_git.checks import stored_installs
from gsd_git.checks.check_trees import remove_check_trees
from gsd_git.git import ignored, linked_worktrees
from gsd_git.git.caches import Caches
from gsd_git.git.repo import BRANCHES, Repo
from gsd_git.git.run import git
from gsd_git.git.snapshot import snapshot_tree
from gsd_git.git.submodules import all_ignored, has_unpushed
from gsd_git.paths import PathSet
from gsd_git.process import end_run
from gsd_git.project import manifest
from gsd_git.project.manifest import Member, Workspace
from gsd_git.run.leftovers import of_worktree
from gsd_git.storage import REFS, data_folder
from gsd_git.store.store import Store
from gsd_git.wording import counted, listing, slugify
from gsd_git.workspaces import registry
from gsd_git.workspaces.members import (
    BASE_KEY,
    START_KEY,
    Broken,
    is_clone,
    note_on_branch,
    open_member,
    short,
    source_ref,
)
from gsd_git.workspaces.projects import project_statuses
from gsd_git.workspaces.sub_repos import inner_members, sub_repos_in
from gsd_git.worktrees import siblings
from gsd_git.worktrees.kept import all_kept
from gsd_git.worktrees.manager import Worktrees


def obstacles(workspace: Workspace, live_work: Callable[[Repo], list[str]]) -> list[str]:
    """Everything that would be lost, or that is still at work."""
    known = {manifest.NAME, *(member.name for member in workspace.members)}
    others = [path for path in workspace.path.iterdir() if path.name not in known]
    found = []
    if strays := sorted(os.path.relpath(file, workspace.path) for file in _files_in(others)):
        found.append(f"stray files in {workspace.path}: {listing(strays)}")
    for member in _with_inner(workspace, _present(workspace)):
        try:
            repo = open_member(workspace, member)
        except Broken as error:
            found.append(f"{member.name} cannot be checked: {error.message}. {error.hint}")
            continue
        found += [f"{member.name}: {cause}" for cause in (*live_work(repo), *_losses(repo, member))]
    return found


def _files_in(paths: list[Path]) -> Iterator[Path]:
    """No ignore rule covers these, so none is taken for a cache."""
    for path in paths:
        inside = (path,) if path.is_symlink() or not path.is_dir() else path.rglob("*")
        files = (each for each in inside if each.is_symlink() or not each.is_dir())
        yield from (file for file in files if file.name != ".DS_Store")


def _present(workspace: Workspace) -> list[Member]:
    """A link in a member's place leads to something that is not ours."""
    folders = ((member, workspace.folder(member)) for member in workspace.members)
    return [member for member, folder in folders if folder.exists() and not folder.is_symlink()]


def _with_inner(workspace: Workspace, members: list[Member]) -> list[Member]:
    return [each for member in members for each in (*inner_members(workspace, member), member)]


def _is_in_source(repo: Repo, member: Member, path: str) -> bool:
    mine = repo.path / path
    theirs = Path(member.source, path)
    is_elsewhere = theirs.is_absolute() and not theirs.resolve().is_relative_to(repo.path.parent)
    if not is_elsewhere or not mine.is_file() or not theirs.is_file():
        return False
    return filecmp.cmp(mine, theirs, shallow=False)


def _losses(repo: Repo, member: Member) -> Iterator[str]:
    yield from _working_tree_losses(repo, member)
    if is_clone(repo):
        yield from _clone_losses(repo, member)
    elif count := _count(repo, "HEAD", "--not", "--branches", "--tags", "--remotes"):
        yield f"{counted(count, 'commit')} on a detached HEAD"


def _working_tree_losses(repo: Repo, member: Member) -> Iterator[str]:
    if operation := repo.operation():
        yield f"a {operation} is under way"
    snapshot = snapshot_tree(repo, PathSet(()))
    git_status = repo.status()
    # Untracked planning files were copied from the source, and may still be the same.
    copies = {path for path in git_status.untracked if _is_in_source(repo, member, path)}
    on_disk = {change.path for change in repo.objects.changes(repo.head(), snapshot.tree)}
    if changed := sorted({*on_disk, *git_status.tracked} - copies):
        yield f"uncommitted changes: {listing(changed)}"
    inner = [child.path for child in sub_repos_in(repo.path)] if snapshot.unsaved else []
    if unsaved := [path for path in snapshot.unsaved if path not in inner]:
        yield f"nested repositories or unreadable files: {listing(unsaved)}"
    # A submodule that was deinitialised keeps its commits here.
    for head in (repo.git_dir / "modules").rglob("HEAD"):
        folder = head.parent
        if (folder / "objects").is_dir() and has_unpushed(folder):
            yield f"submodule {folder.name} has commits that were never pushed, in {folder}"


def _clone_losses(repo: Repo, member: Member) -> Iterator[str]:
    if stashes := git(repo.path, "stash", "list").out.count("\n"):
        yield f"{stashes} in its stash"
    of_plans = (record.worktree.path for record in Store(repo.common_dir).all_records())
    with_work = {*linked_worktrees.of_the_person(repo), *map(Path, filter(None, of_plans))}
    if others := [path for path in linked_worktrees.paths(repo)[1:] if path in with_work]:
        yield f"other worktrees depend on it: {listing(map(str, others))}"
    if names := list(_only_here(repo, member)):
        yield f"commits that exist only there, on {listing(names)}"


def _count(repo: Repo, *revisions: str) -> int:
    return int(git(repo.path, "rev-list", "--count", *revisions, "--").out)


def _only_here(repo: Repo, member: Member) -> Iterator[str]:
    """A clone's branches and tags with commits that are nowhere else.

    An origin on this machine is asked. For other remotes, the remote-tracking branches decide.
    """
    origin = git(repo.path, "config", "remote.origin.url", ok=None).line
    local = Path(origin.removeprefix("file://"))
    pushed = ("--exclude=origin/*", "--remotes") if local.is_absolute() else ("--remotes",)
    if not _count(repo, "--branches", "--tags", "HEAD", "--not", *pushed):
        return
    start = note_on_branch(repo, member.branch, START_KEY)
    refs = git(repo.path, "for-each-ref", "--format=%(refname)", BRANCHES, "refs/tags/").out.split()
    if not repo.branch():
        refs.append("HEAD")
    for ref in refs:
        tip = repo.resolve(ref)
        if tip == start:
            tip = note_on_branch(repo, member.branch, BASE_KEY) or tip
        if not tip or not _count(repo, tip, "--not", *pushed):
            continue
        args = ("for-each-ref", "--count=1", "--contains", tip)
        is_in_origin = local.is_absolute() and local.is_dir() and git(local, *args, ok=None).out
        if not is_in_origin:
            yield short(ref)


def caches_in(workspace: Workspace) -> Iterator[str]:
    """Lines that name all that `remove` deletes and nothing else has a copy of."""
    for member in _present(workspace):
        repo = open_member(workspace, member)
        found = Caches(repo.path).walk(all_ignored(repo))
        paths = sorted((path for path, is_cache in found if is_cache), key=lambda p: p.count("/"))
        if paths:
            yield f"{member.name}: these caches will be deleted: {listing(paths, 30)}"


def remove(workspace: Workspace) -> Iterator[str]:
    """Only for a workspace without `obstacles`. Yields notes on what was kept, as it goes."""
    label = f"workspace-{slugify(workspace.name)}-{datetime.now():%Y%m%d-%H%M%S}"
    present = _present(workspace)
    for member in present:
        yield from _clear_runs(open_member(workspace, member))
    yield from siblings.remove_all(workspace)
    for member in workspace.members:
        if member in present:
            for each in _with_inner(workspace, [member]):
                yield from _remove_member(open_member(workspace, each), each, label)
        elif workspace.folder(member).is_symlink():
            workspace.folder(member).unlink()
        elif member.strategy != "clone" and Path(member.source).is_dir():
            folder = str(workspace.folder(member))
            git(Path(member.source), "worktree", "remove", "--force", "--force", folder, ok=None)
    # People write notes in it.
    kept = data_folder() / "rescued" / label
    ignored.move_out(workspace.path, [manifest.NAME], kept)
    shutil.rmtree(workspace.path)
    registry.remember(workspace.path, wanted=False)
    yield f"{manifest.NAME} is kept in {kept}"


def _clear_runs(repo: Repo) -> Iterator[str]:
    """What they left is in the source repositories, where no later run would look for it."""
    for context in filter(None, (status.context for status in project_statuses(repo))):
        state = context.store.run_state
        if state.open_run:
            end_run(state.open_run)
        worktrees = Worktrees(context)
        for kept in (of_worktree(worktrees.of(record)) for record in context.store.records()):
            if kept.free:
                kept.free()
            else:
                yield f"{context.place}: {kept.what} stays, since {kept.why}"
        for tree, _ in all_kept(repo) if is_clone(repo) else ():
            worktrees.pool.free(tree)
        yield from worktrees.pool.remove_spares()
        yield from remove_check_trees(context)
        stored_installs.remove_all(context)
        state.set_run_request(None)
        state.close()


def _remove_member(repo: Repo, member: Member, label: str) -> Iterator[str]:
    home = data_folder() / "rescued" if is_clone(repo) else Store(repo.common_dir).rescued
    kept = home / label / member.name
    ignored_files = ignored.written_since(repo, (), 0)
    new = [path for path in ignored_files if not _is_in_source(repo, member, path)]
    ignored.move_out(repo.path, new, kept)
    if new:
        yield f"{member.name}: ignored files are kept in {kept}: {listing(new)}"
    if is_clone(repo):
        yield from _keep_agents_work(repo, member, kept)
        yield from _keep_settings(repo, member, kept)
        shutil.rmtree(repo.path)
        return
    can_delete = _is_ours_and_merged(repo, member)
    git(repo.common_dir, "worktree", "remove", "--force", "--force", str(repo.path))
    if not can_delete or git(repo.common_dir, "branch", "-D", member.branch, ok=None).code:
        yield f"{member.name}: the branch {member.branch} stays in {member.source}"


def _is_ours_and_merged(repo: Repo, member: Member) -> bool:
    """Whether we made the member's branch, and its source branch has all the work on it."""
    start = note_on_branch(repo, member.branch, START_KEY)
    source = source_ref(repo, member)
    tip = repo.resolve(BRANCHES + member.branch)
    if not start or not source or not tip:
        return False
    if tip == start:  # Our own first commit does not count.
        tip = note_on_branch(repo, member.branch, BASE_KEY) or tip
    source_tip = repo.resolve(source)
    return source_tip is not None and repo.is_ancestor(tip, source_tip)


def _keep_settings(repo: Repo, member: Member, kept: Path) -> Iterator[str]:
    """What people write in a clone's git dir. Git cannot work there afterwards."""
    folder = repo.common_dir
    if git(folder, "for-each-ref", "refs/notes/").out:
        kept.mkdir(mode=0o700, parents=True, exist_ok=True)
        git(folder, "bundle", "create", "--quiet", str(kept / "notes.bundle"), "--glob=refs/notes")
        yield f"{member.name}: its git notes are kept in {kept / 'notes.bundle'}"
    names = [name for name in ("config", "hooks", "info") if os.path.lexists(folder / name)]
    ignored.move_out(folder, names, kept / "git")
    yield f"{member.name}: {listing(f'.git/{name}' for name in names)} are kept in {kept / 'git'}"


def _keep_agents_work(repo: Repo, member: Member, kept: Path) -> Iterator[str]:
    """Snapshots and rescued files are in the clone's git dir, which is about to go."""
    snapshots = (f"--glob={REFS}*", "--not", "--branches", "--remotes")
    store = Store(repo.common_dir)
    folders = (store.rescued, store.replaced_files, store.undone_hooks, store.copies.folder)
    rescued = [str(each.relative_to(repo.common_dir)) for each in folders if each.exists()]
    ignored.move_out(repo.common_dir, rescued, kept)
    if has_snapshots := _count(repo, *snapshots):
        kept.mkdir(parents=True, exist_ok=True)
        git(repo.path, "bundle", "create", "--quiet", str(kept / "snapshots.bundle"), *snapshots)
    if rescued or has_snapshots:
        yield f"{member.name}: what agents left uncommitted is kept in {kept}"
