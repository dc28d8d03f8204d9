"""Merging the target into a held plan's branch before its agent goes on."""

from gsd_git.git.repo import Repo
from gsd_git.git.run import git, nul_separated
from gsd_git.guards import commit_messages
from gsd_git.guards.commit_messages import Trailers
from gsd_git.guards.ownership import Ownership
from gsd_git.model import Unit
from gsd_git.project.context import Context
from gsd_git.project.ownership import ownership_in
from gsd_git.store.records import WorkRecord
from gsd_git.wording import listing


def catch_up(
    context: Context, tree: Repo, record: WorkRecord, unit: Unit, trailers: Trailers
) -> str:
    """Returns what the agent is to be told. A conflict is left in progress."""
    tip, target = context.tip(), context.target
    if not tree.operation() and not tree.is_ancestor(tip, tree.head()):
        options = ("--no-ff", "--no-commit", "--no-autostash", "--no-verify-signatures")
        merged = git(tree.path, "merge", *options, tip, config={"rerere.enabled": "false"}, ok=None)
        if not tree.operation():
            return f"Merge {target} yourself, since this failed:\n{merged.err}"
        record.move_base(tip)
        _take_owned_files(tree, tip, ownership_in(context.planning, unit))
        _merge_filtered_files(tree)
        if not tree.conflicts():
            what = "merge the target for a retry"
            message = commit_messages.message(context.config, "chore", unit.id, what, [trailers])
            git(tree.path, "commit", "-q", "--file=-", stdin=message, terminal=True)
            return f"The latest {target} has been merged into your branch."
    if operation := tree.operation():
        return (
            f"A {operation} with the latest {target} is in progress. Conflicts: "
            f"{listing(tree.conflicts(), 50) or 'none left'}. Resolve them so that both sides' "
            f"intent survives, `git add` the files, and conclude the {operation} first."
        )
    return ""


def _take_owned_files(tree: Repo, tip: str, ownership: Ownership) -> None:
    """As the target has them, whatever the merge made of them."""
    differing = git(tree.path, "diff-index", "--cached", "--name-only", "-z", tip, "--").fields
    owned = {path for path in differing if ownership.forbids(path)}
    on_target = {path for path in owned if tree.objects.entry(tip, path)}
    tree.with_paths("checkout", "-q", tip, paths=on_target)
    tree.with_paths("rm", "-q", "--force", paths=owned - on_target)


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
