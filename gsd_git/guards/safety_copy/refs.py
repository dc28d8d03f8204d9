"""The person's branches, tags, notes and other refs."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from gsd_git.git import linked_worktrees
from gsd_git.git.repo import BRANCHES
from gsd_git.git.run import git
from gsd_git.guards.safety_copy.listing import Listing
from gsd_git.guards.safety_copy.part import Difference, Part, Saved
from gsd_git.store.records import PLAN_BRANCHES, slug

# Ours, what a fetch brings again, and git's own notes. Stashes are pinned one by one.
_LEFT_OUT = (
    "refs/gsd/",
    BRANCHES + PLAN_BRANCHES,
    "refs/remotes/",
    "refs/prefetch/",
    "refs/bisect/",
    "refs/rewritten/",
    "refs/stash",
)
_NOUNS = {BRANCHES: "branch ", "refs/tags/": "tag "}


class Refs(Part):
    """A worktree that is on no branch stands under its path."""

    kind = "refs"

    def _read(self) -> dict[str, str]:
        form = "--format=%(refname) %(objectname) %(symref)"
        rows = (
            line.split(" ") for line in git(self.repo.path, "for-each-ref", form).line.split("\n")
        )
        return {
            row[0]: row[1] for row in rows if row[2:] == [""] and not row[0].startswith(_LEFT_OUT)
        }

    def take(self, listing: Listing) -> dict[str, str]:
        return self._read() | listing.detached

    def objects(self, saved: Saved) -> Iterable[str]:
        return saved.values()

    def compare(self, saved: Saved) -> Iterator[Difference]:
        now = self._read() if saved else {}
        for ref, id in saved.items():
            if ref.startswith("/"):
                if not Path(ref, ".git").exists() and _branch_for(ref, id) not in now:
                    yield Difference(self.kind, ref, ref, f"the commit of worktree {ref}", True)
            elif now.get(ref) != id:
                prefix = next((each for each in _NOUNS if ref.startswith(each)), "")
                short = ref.removeprefix(prefix)
                label = _NOUNS.get(prefix, "") + short
                yield Difference(self.kind, ref, short, label, has_vanished=ref not in now)

    def put_back(self, name: str, was: str) -> None:
        name = _branch_for(name, was) if name.startswith("/") else name
        is_branch = name.startswith(BRANCHES) and self.repo.resolve(name)
        branch = name.removeprefix(BRANCHES)
        if is_branch and (path := linked_worktrees.checked_out_at(self.repo, branch)):
            git(path, "reset", "-q", "--keep", was, "--")
        else:
            git(self.repo.path, "update-ref", "-m", "gsd: restore", name, was)


def _branch_for(worktree: str, commit: str) -> str:
    return f"{BRANCHES}restored/{slug(Path(worktree).name)}-{commit[:7]}"
