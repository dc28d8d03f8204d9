"""A copy of some commits that leaves some paths as they were. The originals are not touched."""

from collections.abc import Sequence

from gsd_git.git.branches import write_commit
from gsd_git.git.repo import Repo
from gsd_git.git.run import git

_PEOPLE = [
    f"GIT_{who}_{what}" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL", "DATE")
]
_FORMAT = "%x00".join(("%H %P", "%an", "%ae", "%ad", "%cn", "%ce", "%cd", "%B"))


def without_paths(repo: Repo, base: str, head: str, paths: Sequence[str]) -> str:
    """The copy of `head`. People and dates are kept, so doing it again gives the same commits."""
    options = (
        "-z",
        "--topo-order",
        "--reverse",
        "--date=raw",
        "--no-show-signature",
        "--encoding=UTF-8",
    )
    fields = git(repo.path, "log", *options, f"--format={_FORMAT}", f"{base}..{head}", "--").fields
    objects = repo.objects
    copies: dict[str, str] = {}
    for start in range(0, len(fields), 8):
        ids, *people, message = fields[start : start + 8]
        commit, *originals = ids.split()
        parents = _independent(repo, [copies.get(parent, parent) for parent in originals])
        if len(originals) > 1:
            # A merge of the base, by whatever route, brings the base's own changes to these paths.
            source = repo.merge_base(base, commit)
        else:
            source = parents[0] if parents else None
        entries = {path: objects.entry(source, path) if source else None for path in paths}
        tree = objects.edit(commit, entries)
        if len(parents) == 1 and tree == objects.tree_id(parents[0]):
            copies[commit] = parents[0]
        else:
            env = dict(zip(_PEOPLE, people, strict=True))
            copies[commit] = write_commit(repo, tree, parents, message, env)
    return copies.get(head, head)


def _independent(repo: Repo, commits: list[str]) -> list[str]:
    """Without repeats, and without any that is an ancestor of another."""
    unique = list(dict.fromkeys(commits))
    return [
        commit
        for commit in unique
        if not any(commit != other and repo.is_ancestor(commit, other) for other in unique)
    ]
