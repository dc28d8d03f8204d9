"""The person's stashes. An agent's `stash pop` or `drop` cannot be refused, so it is undone."""

from gsd_git.git.repo import Repo
from gsd_git.git.run import git
from gsd_git.storage import REFS


class Pins:
    def __init__(self, repo: Repo, scope: str) -> None:
        self._repo = repo
        self._prefix = f"{REFS}stash/{scope}/"

    def _entries(self) -> dict[str, str]:
        """Each stash's commit with its subject, newest first."""
        options = ("-g", "--no-commit-header", "--format=%H %s")
        listed = git(self._repo.path, "rev-list", *options, "refs/stash", "--", ok=None).out
        return _subjects(listed)

    def pin(self) -> None:
        # A project hook in another run's worktree may have an entry there just now.
        theirs = (id for id, subject in self._entries().items() if " gsd-plan/" not in subject)
        if updates := "".join(f"update {self._prefix}{id} {id}\n" for id in theirs):
            git(self._repo.path, "update-ref", "--stdin", stdin=updates)

    def restore(self) -> dict[str, list[str]]:
        """Put back those that have gone, and let go of the pins. Gives their subjects and paths."""
        path = self._repo.path
        options = ("--sort=committerdate", "--format=%(objectname) %(subject)")
        listed = git(path, "for-each-ref", *options, self._prefix).out
        pinned = _subjects(listed)
        if not pinned:
            return {}
        present = self._entries()
        gone = {id: subject for id, subject in pinned.items() if id not in present}
        # The list is a reflog. If it has expired, storing what the ref still names adds nothing.
        if not present and (unlisted := self._repo.resolve("refs/stash")):
            gone.setdefault(unlisted, "a stash made during the wave")
            git(path, "update-ref", f"{self._prefix}{unlisted}", unlisted)
            self._repo.delete_ref("refs/stash", unlisted)
        for id, subject in gone.items():
            git(path, "stash", "store", "-m", subject, id)
        deletions = "".join(f"delete {self._prefix}{id}\n" for id in pinned | gone)
        git(path, "update-ref", "--stdin", stdin=deletions)
        names = ("--name-only", "-z", "--include-untracked", "--no-renames")
        return {
            f"{subject} ({id[:7]})": git(path, "stash", "show", *names, id).fields
            for id, subject in gone.items()
        }


def _subjects(listed: str) -> dict[str, str]:
    """From lines of a commit id, a space and a subject."""
    return {line[:40]: line[41:] for line in listed.split("\n") if line}
