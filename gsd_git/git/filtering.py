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
    objects, copies = repo.objects, dict[str, str]()
    for start in range(0, len(fields), 8):
        ids, *people, message = fields[start : start + 8]
        commit, *originals = ids.split()
        parents = list(dict.fromkeys(copies.get(parent, parent) for parent in originals))
        parents = [
            p for p in parents if not any(p != q and repo.is_ancestor(p, q) for q in parents)
        ]
        # A merge of the base, by whatever route, brings the base's own changes to these paths.
        is_merge = len(originals) > 1
        source = repo.merge_base(base, commit) if is_merge else next(iter(parents), None)
        tree = objects.edit(
            commit, {path: objects.entry(source, path) if source else None for path in paths}
        )
        if len(parents) == 1 and tree == objects.tree_id(parents[0]):
            copies[commit] = parents[0]
        else:
            copies[commit] = write_commit(
                repo, tree, parents, message, dict(zip(_PEOPLE, people, strict=True))
            )
    return copies.get(head, head)
