"""Once work is done with, no ref of ours keeps a secret or an ignored file of it in git."""

import shlex

from gsd_git.git import ignored
from gsd_git.git.repo import BRANCHES
from gsd_git.git.run import git
from gsd_git.git.scanning import Scanner, ignored_at, paths_added
from gsd_git.paths import PathSet
from gsd_git.project.children import Child, top_of
from gsd_git.project.context import Context
from gsd_git.project.secrets import load_secrets
from gsd_git.storage import REFS, make_private
from gsd_git.store.records import PLAN_BRANCHES, State


def discarded_refs(context: Context) -> dict[str, str]:
    """Those of landed or abandoned work that have more than the target, each with its commit."""
    patterns = (f"{REFS}work/", BRANCHES + PLAN_BRANCHES)
    options = ("--format=%(refname) %(objectname)", f"--no-merged={context.tip()}")
    listed = git(context.repo.path, "for-each-ref", *options, *patterns).out.split()
    refs = dict(zip(listed[::2], listed[1::2], strict=True))
    records = top_of(context).store.all_records()
    live = {record.key for record in records if record.state is not State.LANDED}
    # A branch that no record vouches for may have been taken over by the person.
    branches = {BRANCHES + record.branch for record in records}
    ours = (ref for ref in refs if ref.startswith(REFS) or ref in branches)
    return {ref: refs[ref] for ref in ours if ref.rpartition("/")[2] not in live}


def holds_secrets(context: Context, ref: str) -> bool:
    commit = context.repo.resolve(ref)
    if not commit:
        return False
    base = _base_of(context, commit)
    leaks = Scanner(context.repo, load_secrets(top_of(context)), base).in_commits(commit)
    return any(leaks) or bool(_outside_git(context, base, commit))


def clear_ref(context: Context, ref: str) -> str | None:
    """Bundle its commits, and leave it only its other files. Says so, unless there was no need."""
    repo, commit = context.repo, context.repo.resolve(ref)
    if not commit or not holds_secrets(context, ref):
        return None
    base, objects = _base_of(context, commit), repo.objects
    *_, kind, key = ref.split("/")
    bundle = context.store.rescued / key / f"{kind}-{commit[:12]}.bundle"
    bundle.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    git(repo.path, "bundle", "create", "-q", str(bundle), ref, f"^{base}")
    make_private(bundle)

    tree, _ = Scanner(repo, load_secrets(top_of(context)), base).take_out(base, commit)
    tree = objects.edit(tree, dict.fromkeys(_outside_git(context, base, commit)))
    rest = base
    if tree != objects.tree_id(base):
        rest = objects.draft_commit(tree, [base], "The work, without its secrets\n")
    repo.update_ref(ref, rest, commit, "take out secrets")
    git(repo.path, "reflog", "expire", "--expire=all", ref, ok=None)
    where = f" in {context.path_from_top}" if isinstance(context, Child) else ""
    return (
        f"{ref}{where} held secrets, or files that stay out of git, so it now has only the other "
        f"files. `git fetch {shlex.quote(str(bundle))} {ref}` brings back all of its commits."
    )


def _base_of(context: Context, commit: str) -> str:
    """Its newest commit that a branch of the person's has. The work may be another target's."""
    others = [f"--exclude={PLAN_BRANCHES}*", "--branches"]
    if isinstance(context, Child):  # It may be on no branch, or have been moved to a remote's.
        others += ("--remotes", context.tip())
    listed = git(context.repo.path, "rev-list", "--boundary", commit, "--not", *others, "--").out
    edges = [line[1:] for line in listed.split() if line.startswith("-")]
    if not edges:
        return context.tip() if listed else commit
    return git(context.repo.path, "merge-base", "--independent", *edges).out.split()[0]


def _outside_git(context: Context, base: str, commit: str) -> set[str]:
    repo = context.repo
    added = paths_added(repo, base, commit)
    if not added:
        return added
    local = PathSet([*context.files.paths_outside_git(), *ignored.included(repo)])
    return {path for path in added if path in local}.union(ignored_at(repo, base, added))
