"""Merging the target into a held plan's branch before its agent goes on."""

from gsd_git.git.repo import Repo
from gsd_git.git.run import git
from gsd_git.guards import commit_messages
from gsd_git.guards.commit_messages import Trailers
from gsd_git.model import Unit
from gsd_git.project.ownership import ownership_in
from gsd_git.run.run import Run
from gsd_git.store.records import WorkRecord
from gsd_git.wording import listing


def catch_up(run: Run, tree: Repo, record: WorkRecord, unit: Unit, trailers: Trailers) -> None:
    """A conflict is left in progress, and is added to what the agent is told."""
    context = run.context
    tip = context.tip()
    if not tree.operation() and not tree.is_ancestor(tip, tree.head()):
        merged = git(
            tree.path,
            *("merge", "--no-ff", "--no-commit", "--no-autostash", "--no-verify-signatures", tip),
            config={"rerere.enabled": "false"},
            ok=None,
        )
        if not tree.operation():
            _tell(record, f"Merge {context.target} yourself, since this failed:\n{merged.err}")
            return
        record.base = tip
        ownership = ownership_in(context.planning, unit)
        differing = git(tree.path, "diff-index", "--cached", "--name-only", "-z", tip, "--").fields
        owned = sorted(path for path in set(differing) if ownership.forbids(path))
        on_target = [path for path in owned if tree.objects.entry(tip, path)]
        tree.with_paths("checkout", "-q", tip, paths=on_target)
        tree.with_paths("rm", "-q", "--force", paths=set(owned) - set(on_target))
        if not tree.conflicts():
            message = commit_messages.message(
                context.config, "chore", unit.id, "merge the target for a retry", [trailers]
            )
            git(tree.path, "commit", "-q", "--file=-", stdin=message, terminal=True)
            _tell(record, f"The latest {context.target} has been merged into your branch.")
    if operation := tree.operation():
        _tell(
            record,
            f"A {operation} with the latest {context.target} is in progress. Conflicts: "
            f"{listing(tree.conflicts(), 50) or 'none left'}. Resolve them so that both sides' "
            f"intent survives, `git add` the files, and conclude the {operation} first.",
        )


def _tell(record: WorkRecord, text: str) -> None:
    record.evidence = f"{record.evidence}\n\n{text}".strip("\n")
