"""Keeping everything that a working tree holds reachable from a plan's ref."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from gsd_git.git.filtering import copies_on
from gsd_git.git.log import read_log
from gsd_git.git.objects import Entry
from gsd_git.git.repo import BRANCHES, Repo
from gsd_git.git.run import git
from gsd_git.git.scanning import Scanner
from gsd_git.git.snapshot import Look, Snapshot
from gsd_git.guards.plan_hooks import unstaged_before_hook
from gsd_git.paths import PathSet
from gsd_git.redaction import hidden, redacted
from gsd_git.redaction.mask import pieces
from gsd_git.storage import make_private
from gsd_git.store.records import WorkRecord
from gsd_git.wording import listing

# The subjects of the commits that we make here.
_SNAPSHOT, _STAGED = "Snapshot of ", "Staged"


def save(
    tree: Repo, look: Look, record: WorkRecord, dropped_commits: Sequence[str], rescued: Path
) -> str:
    """Also notes what is uncommitted, and what git cannot hold. Returns HEAD."""
    never_commit = PathSet(record.worktree.never_commit)
    snapshot, withheld = snapshot_without_secrets(tree, look, record)
    _rescue(rescued, record, withheld)
    head = tree.head()
    changed = {change.path for change in tree.objects.changes(head, snapshot.tree)}
    uncommitted = [path for path in sorted(changed) if path not in never_commit]
    others = list(dropped_commits)
    is_as_staged = not snapshot.has_unstaged and not withheld
    staged = None if is_as_staged else _staged_only(tree, head, snapshot.tree, never_commit)
    for draft in (unstaged_before_hook(tree), staged):
        if draft:
            others.append(_fit_to_keep(tree, record, head, draft, rescued))
    keep(tree, record, head, snapshot.tree if uncommitted else head, others)
    left = sorted({*uncommitted, *withheld})
    record.update(record.uncommitted._replace(in_snapshot=left, unsaved=snapshot.unsaved))
    return head


def snapshot_without_secrets(
    tree: Repo, look: Look, record: WorkRecord
) -> tuple[Snapshot, dict[str, bytes]]:
    """Also the files that have a new secret in them. These are as HEAD has them."""
    scanner = Scanner(tree, hidden(), record.base)
    on_disk: dict[str, bytes] = {}

    def has_secret(path: str) -> bool:
        file = tree.path / path
        if file.is_symlink() or not file.is_file() or not os.access(file, os.R_OK):
            return False
        with file.open("rb") as stream:
            if not any(scanner.find(piece) for piece in pieces(stream)):
                return False
        on_disk[path] = file.read_bytes()
        return True

    snapshot = look.snapshot(has_secret)
    clean, staged = scanner.take_out(tree.head(), snapshot.tree)
    return replace(snapshot, tree=clean), staged | on_disk


def _fit_to_keep(tree: Repo, record: WorkRecord, head: str, draft: str, rescued: Path) -> str:
    """The draft commit, or one like it that has no secret."""
    clean, withheld = Scanner(tree, hidden(), record.base).take_out(head, draft)
    if not withheld:
        return draft
    _rescue(rescued, record, withheld)
    return tree.objects.draft_commit(clean, [head], f"{_STAGED}\n")


def _rescue(rescued: Path, record: WorkRecord, files: Mapping[str, bytes]) -> None:
    """Each version is kept once, as a snapshot would have kept it."""
    folder = rescued / "with-secrets"
    for path, content in files.items():
        copy = folder / sha256(content).hexdigest()[:8] / path
        if not copy.exists() or copy.stat().st_size != len(content):
            make_private(copy)
            copy.write_bytes(content)
    if files:
        names = redacted(listing(sorted(files)))
        record.note(f"copied files with secrets in them to {folder}, and not into git: {names}")


def _staged_only(tree: Repo, head: str, on_disk: str, never_commit: PathSet) -> str | None:
    """A commit of versions that were staged and then changed or deleted on disk."""
    objects = tree.objects
    fields = git(tree.path, "diff-index", "--cached", "-z", "--diff-filter=AMT", head, "--").fields
    only_staged = {}
    for info, path in zip(fields[::2], fields[1::2], strict=True):
        _, mode, _, id, _ = info.split()
        entry = Entry(int(mode, 8), id)
        if path not in never_commit and entry != objects.entry(on_disk, path):
            only_staged[path] = entry
    if not only_staged:
        return None
    return objects.draft_commit(objects.edit(head, only_staged), [head], f"{_STAGED}\n")


def keep(
    repo: Repo,
    record: WorkRecord,
    head: str,
    tree: str | None = None,
    others: Sequence[str] = (),
) -> None:
    """Point the ref at `head`, or at a snapshot of `tree` on top of all that would be lost."""
    previous = repo.resolve(record.ref)
    branch = repo.resolve(BRANCHES + record.branch)
    rest = {commit for commit in (previous, branch, *others) if commit and commit != head}
    # Nearly always they are HEAD's own line of commits, which is seen without asking git.
    rest -= repo.objects.first_parents(head, until=record.base)
    tips = repo.independent([head, *rest]) if rest else []
    parents = [head, *(tip for tip in tips if tip != head)]
    wanted = repo.objects.tree_id(tree or head)
    if previous and tips == [previous] and (not tree or repo.objects.tree_id(previous) == wanted):
        return
    new = head
    if wanted != repo.objects.tree_id(head) or len(parents) > 1:
        new = repo.objects.draft_commit(wanted, parents, f"{_SNAPSHOT}{record.branch}\n")
    if new != previous:
        repo.update_ref(record.ref, new, previous, "snapshot")


def holds_nothing_else(repo: Repo, commit: str, tip: str) -> bool:
    """Whether all that a ref has beyond `tip` is snapshots of files that were committed later."""
    beyond = read_log(repo, f"{tip}..{commit}")
    # These landed as copies, with their trailers added. Landing writes the links to children.
    copies = copies_on(repo, tip, commit)
    landed = {id for id, copy in copies.items() if _only_links_differ(repo, id, copy)}
    if landed:
        plain = (each for each in beyond if len(each.parents) == 1)
        landed |= {each.id for each in plain if _only_links_differ(repo, each.parents[0], each.id)}
    beyond = [each for each in beyond if each.id not in landed]
    ours = {
        each.id for each in beyond if each.subject == _STAGED or each.subject.startswith(_SNAPSHOT)
    }
    if len(ours) < len(beyond):
        return False
    on_target = {parent for each in beyond for parent in each.parents} - ours
    objects = repo.objects
    for snapshot in beyond:
        taken_at = snapshot.parents[0]
        later = {c for head in on_target for c in objects.first_parents(head, until=taken_at)}
        for change in objects.changes(taken_at, snapshot.id):
            if not any(objects.entry(each, change.path) == change.new for each in later):
                return False
    return True


def _only_links_differ(repo: Repo, old: str, new: str) -> bool:
    sides = (side for each in repo.objects.changes(old, new) for side in (each.old, each.new))
    return all(side and side.is_submodule for side in sides)
