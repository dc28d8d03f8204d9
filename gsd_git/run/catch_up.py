"""Merging the target into a held plan's branch before its agent goes on."""

from gsd_git.git import submodules
from gsd_git.git.repo import Repo
from gsd_git.git.run import git, nul_separated
from gsd_git.guards import commit_messages
from gsd_git.guards.commit_messages import Trailers
from gsd_git.guards.ownership import Ownership
from gsd_git.landing.carry import Carry, Relock
from gsd_git.landing.dependencies.manifests import MANIFESTS
from gsd_git.landing.dependencies.merging import Merge, merge_commits
from gsd_git.model import Unit
from gsd_git.project.context import DETACHED
from gsd_git.project.ownership import ownership_in
from gsd_git.run.carry_over import carry_over
from gsd_git.store.records import ChildRecord
from gsd_git.wording import listing
from gsd_git.worktrees.worktree import Worktree


def catch_up(worktree: Worktree, tree: Repo, unit: Unit, trailers: Trailers, relock: Relock) -> str:
    """Returns what the agent is to be told. A conflict is left in progress."""
    news = [_catch_up(worktree, tree, unit, trailers, relock)]
    for child, child_tree in worktree.open_descendants():
        with child.naming_itself():
            told = _catch_up_child(child, child_tree, child.share_of(unit), trailers)
        child.copy_refs(child_tree)
        news.append(told and f"In {child_tree.path.relative_to(tree.path)}: {told}")
    return "\n".join(filter(None, news))


def _catch_up_child(child: Worktree, tree: Repo, unit: Unit, trailers: Trailers) -> str:
    record, tip, head = child.record, child.context.tip(), tree.head()
    if tip == record.base and not tree.operation():
        return ""
    if isinstance(record, ChildRecord) and head == record.moved_to:
        record.move_base(tip)
        return f"Other work has moved it to {tip}. Check that {head} is still the right commit."
    # With no commits of its own, it needs no merge.
    if head == record.base and not git(tree.path, "reset", "-q", "--keep", tip, ok=None).code:
        record.move_base(tip)
        return ""
    # Its agent is told how to make a lock file again.
    return _catch_up(child, tree, unit, trailers, lambda merge: None)


def _catch_up(
    worktree: Worktree, tree: Repo, unit: Unit, trailers: Trailers, relock: Relock
) -> str:
    context, record = worktree.context, worktree.record
    tip = context.tip()
    target = "commit of the submodule" if record.target == DETACHED else context.target
    left = ""
    if not tree.operation() and (
        carry := Carry.of(context, record, unit, tip, tree.head(), relock)
    ):
        news = carry_over(carry, worktree, tree, trailers)
        if not tree.operation():
            return news
        _merge_filtered_files(tree)
        left = f"{_left_to_do(carry.merge)}\n{news}"
    if not tree.operation() and not tree.is_ancestor(tip, tree.head()):
        # Before the worktree is touched, so that an interruption leaves it as it was.
        by_code = _merge_dependencies(context.repo, tip, tree.head(), relock)
        options = ("--no-ff", "--no-commit", "--no-autostash", "--no-verify-signatures")
        merged = git(tree.path, "merge", *options, tip, config={"rerere.enabled": "false"}, ok=None)
        if not tree.operation():
            return f"Merge {target} yourself, since this failed:\n{merged.err}"
        record.move_base(tip)
        _take_owned_files(tree, tip, ownership_in(context.planning, unit))
        _settle_submodules(worktree, tree, tip)
        _merge_filtered_files(tree)
        if by_code:
            tree.with_paths("checkout", "-q", by_code.tree, paths=by_code.written)
            left = _left_to_do(by_code)
        if not tree.conflicts() and not left:
            what = "merge the target for a retry"
            message = commit_messages.message(context.config, "chore", unit.id, what, [trailers])
            git(tree.path, "commit", "-q", "--file=-", stdin=message, terminal=True)
            return f"The latest {target} has been merged into your branch."
    if operation := tree.operation():
        return (
            f"A {operation} with the latest {target} is in progress. Conflicts: "
            f"{listing(tree.conflicts(), 50) or 'none left'}. Resolve them so that both sides' "
            f"intent survives, `git add` the files, and conclude the {operation} first.{left}"
        )
    return ""


def _merge_dependencies(repo: Repo, tip: str, head: str, relock: Relock) -> Merge | None:
    if not repo.merge_base(tip, head):
        return None
    merge = merge_commits(repo, tip, head)
    if merge.locks and not any(path.endswith(MANIFESTS) for path in merge.conflicts or ()):
        relock(merge)
    return merge


def _left_to_do(merge: Merge) -> str:
    """Git may show no conflict in these files."""
    lines = [f"Settle this too: {cause}." for cause in merge.causes]
    lines += [merge.output] if merge.output else []
    lines += [
        f"{lock.path} now has the versions of both sides. Do not edit it: once the manifests are "
        f"right, run `{lock.command}` in its folder, and `git add` it."
        for lock in merge.locks
    ]
    return "".join(f"\n{line}" for line in lines)


def _take_owned_files(tree: Repo, tip: str, ownership: Ownership) -> None:
    """As the target has them, whatever the merge made of them."""
    differing = git(tree.path, "diff-index", "--cached", "--name-only", "-z", tip, "--").fields
    owned = {path for path in differing if ownership.forbids(path)}
    on_target = {path for path in owned if tree.objects.entry(tip, path)}
    tree.with_paths("checkout", "-q", tip, paths=on_target)
    tree.with_paths("rm", "-q", "--force", paths=owned - on_target)


def _settle_submodules(worktree: Worktree, tree: Repo, tip: str) -> None:
    """Landing says what a child's link points at. Other submodules follow the merge."""
    own, head = worktree.record.children, tree.head()
    tree.with_paths("reset", "-q", tip, paths=own)
    links = submodules.declared(tree, tip)
    moved = {
        path for path in links if tree.objects.entry(head, path) != tree.objects.entry(tip, path)
    }
    if moved and not worktree.is_checkout:
        in_use = {*own, *worktree.record.uncommitted.unsaved}
        submodules.populate(worktree.context.repo.path, tree.path, in_use | (set(links) - moved))


def _merge_filtered_files(tree: Repo) -> None:
    """Git merges what is stored. Of an encrypted file, it would show the agent one side only."""
    conflicts = nul_separated(tree.conflicts())
    if not conflicts:
        return
    fields = git(tree.path, "check-attr", "-z", "--stdin", "filter", stdin=conflicts).fields
    for path, name in zip(fields[::3], fields[2::3], strict=True):
        if name in ("unspecified", "unset", "lfs"):
            continue
        listed = git(tree.path, "checkout-index", "-z", "--stage=all", "--", path).out
        base, ours, theirs = sides = listed.partition("\t")[0].split()
        labels = ("-L", "HEAD", "-L", "base", "-L", "target")
        # It gives the number of conflicts, or 255 if a side is missing or is not text.
        left = git(tree.path, "merge-file", *labels, ours, base, theirs, ok=None).code
        if left < 128:
            (tree.path / path).write_bytes((tree.path / ours).read_bytes())
        for side in set(sides) - {"."}:
            (tree.path / side).unlink()
        if not left:
            tree.with_paths("add", paths=[path])
