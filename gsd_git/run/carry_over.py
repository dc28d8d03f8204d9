"""Moving a held unit's branch onto a rewritten target before its agent goes on."""

import os
from collections.abc import Mapping

from gsd_git.git.repo import BRANCHES, Repo
from gsd_git.git.run import git
from gsd_git.guards import commit_messages
from gsd_git.guards.commit_messages import Trailers
from gsd_git.landing.carry import Carry, Relock, with_new_ids
from gsd_git.landing.rules.unmerged import still_unmerged
from gsd_git.model import Unit
from gsd_git.storage import replace_file
from gsd_git.store.holds import Hold, HoldKind
from gsd_git.worktrees import saving
from gsd_git.worktrees.worktree import Worktree


def carry_over_branch(worktree: Worktree, unit: Unit, trailers: Trailers, relock: Relock) -> str:
    """Before the checkout is switched to it, if the branch has all of the work.

    A file of the old history may be there still, untracked, and would be in the way.
    Returns what the agent is told.
    """
    context, record = worktree.context, worktree.record
    head = context.repo.resolve(BRANCHES + record.branch)
    if not head or not worktree.is_checkout or worktree.open() or record.uncommitted.in_snapshot:
        return ""
    carry = Carry.of(context, record, unit, context.tip(), head, relock)
    if not carry or carry.has_conflict:
        return ""
    saving.keep(context.repo, record, head)
    return _move_branch(carry, context.repo, carry.copy(trailers))


def carry_over(carry: Carry, worktree: Worktree, tree: Repo, trailers: Trailers) -> str:
    """Uncommitted edits come along, and a conflict is left as a merge in progress."""
    context, copies = carry.context, carry.copy(trailers)
    worktree.snapshot(tree)
    edited = _merge_files(carry, tree)
    # What code has settled is taken from the copy, unless it has been edited since.
    settled = {*carry.settled, *carry.merge.written, carry.unit.output} - {
        *carry.conflicts,
        *edited,
    }
    new = copies[carry.head]
    present = [path for path in settled if (e := tree.objects.entry(new, path)) and e.is_file]
    tree.with_paths("checkout", "-q", new, paths=present)
    gone = [path for path, entry in carry.settled.items() if not entry and path in settled]
    tree.with_paths("rm", "-q", "--force", "--ignore-unmatch", paths=gone)
    is_unfinished = carry.has_conflict or carry.merge.locks or tree.conflicts()
    news = _move_branch(carry, tree, copies)
    if (summary := tree.path / carry.unit.output).is_file():
        replace_file(summary, with_new_ids(summary.read_bytes(), copies))
    if not is_unfinished:
        git(tree.path, "reset", "-q")
        return news
    what = "merge the target for a retry"
    message = commit_messages.message(context.config, "chore", carry.unit.id, what, [trailers])
    # As `git merge --no-ff` leaves them. The target is in the branch already, so git would decline.
    state = {"MERGE_MSG": message, "MERGE_MODE": "no-ff", "MERGE_HEAD": f"{carry.tip}\n"}
    for name, text in state.items():
        replace_file(tree.git_dir / name, text.encode())
    return news


def _merge_files(carry: Carry, tree: Repo) -> list[str]:
    """Into the index and the working tree alone. Gives the paths that had uncommitted edits."""
    # A carry that was killed has left its markers, which would be merged as if they were edits.
    marker = os.fsencode(f"\n>>>>>>> {carry.context.target}")
    files = (path for path in tree.conflicts() if (tree.path / path).is_file())
    marked = [path for path in files if marker in (tree.path / path).read_bytes()]
    tree.with_paths("checkout", "-q", "--ours", paths=marked)
    edited = tree.status().tracked
    git(tree.path, "add", "--update")
    ours = tree.objects.draft_commit(git(tree.path, "write-tree").line, [carry.head])
    bases = git(tree.path, "merge-base", "--all", carry.merge.ours, carry.head).out.split()
    labels = {f"GITHEAD_{ours}": "HEAD", f"GITHEAD_{carry.tip}": carry.context.target}
    merged = git(tree.path, "merge-recursive", *bases, "--", ours, carry.tip, env=labels, ok=None)
    if merged.code not in (0, 1):
        git(tree.path, "reset", "-q")
        text = f"it could not be carried over to the rewritten {carry.context.target}"
        raise Hold.because(text, HoldKind.LAND, merged.err)
    return edited


def _move_branch(carry: Carry, repo: Repo, copies: Mapping[str, str]) -> str:
    context, record = carry.context, carry.record
    unmerged = [*still_unmerged(context.repo, record, carry.tip), *carry.conflicts]
    repo.update_ref(BRANCHES + record.branch, copies[carry.head], carry.head, "carry over")
    record.carry_over(carry.tip, dict.fromkeys(unmerged, carry.tip))
    if (summary := context.store.outputs(record) / carry.unit.output).is_file():
        replace_file(summary, with_new_ids(summary.read_bytes(), copies))
    record.note(f"{context.target} was rewritten, so its commits were carried over")
    return (
        f"{context.target} was rewritten, so your commits have been carried over to its new "
        "history, and have new ids. Do not bring back anything that the rewrite took out."
    )
