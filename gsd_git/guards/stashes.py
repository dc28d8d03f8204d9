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
        if not self._repo.resolve("refs/stash"):
            return {}
        options = ("-g", "--no-commit-header", "--format=%H %s")
        listed = git(self._repo.path, "rev-list", *options, "refs/stash", "--", ok=None).out
        return _subjects(listed)

    def pin(self) -> None:
        self._pin(self._entries(), self._prefix)

    def pin_new(self) -> None:
        """Those made since. People stash and pop as they work, so these are judged otherwise."""
        pinned = self._pinned(self._prefix)
        new = {id: subject for id, subject in self._entries().items() if id not in pinned}
        self._pin(new, f"{self._prefix}new/")

    def _pin(self, entries: dict[str, str], prefix: str) -> None:
        # A project hook in a plan's worktree may have an entry there just now.
        theirs = (id for id, subject in entries.items() if " gsd-plan/" not in subject)
        if updates := "".join(f"update {prefix}{id} {id}\n" for id in theirs):
            git(self._repo.path, "update-ref", "--stdin", stdin=updates)

    def _pinned(self, prefix: str) -> dict[str, str]:
        options = ("--sort=committerdate", "--format=%(objectname) %(subject)")
        return _subjects(git(self._repo.path, "for-each-ref", *options, prefix).out)

    def is_one_gone(self) -> bool:
        pinned = self._pinned(self._prefix)
        return bool(pinned and pinned.keys() - self._entries().keys())

    def _paths(self, id: str) -> list[str]:
        names = ("--name-only", "-z", "--include-untracked", "--no-renames")
        return git(self._repo.path, "stash", "show", *names, id).fields

    def _was_popped_here(self, id: str) -> bool:
        """Whether the checkout has changed the files that it changes."""
        repo, paths = self._repo, set(self._paths(id))
        committed = {
            change.path for change in repo.objects.changes(repo.resolve(f"{id}^"), repo.head())
        }
        return not paths.isdisjoint({*committed, *repo.status().uncommitted})

    def restore(self) -> dict[str, list[str]]:
        """Put back those that have gone, and let go of the pins. Gives their subjects and paths."""
        path, pinned = self._repo.path, self._pinned(self._prefix)
        if not pinned:
            return {}
        present, new = self._entries(), self._pinned(f"{self._prefix}new/")
        # Git leaves one when a pull cannot put the edits back, and tells the person to drop it.
        new |= {id: subject for id, subject in pinned.items() if subject.endswith(": autostash")}
        gone = {
            id: subject
            for id, subject in pinned.items()
            if id not in present and not (id in new and self._was_popped_here(id))
        }
        # The list is a reflog. If it has expired, storing what the ref still names adds nothing.
        if not present and (unlisted := self._repo.resolve("refs/stash")):
            gone.setdefault(unlisted, "a stash made during the wave")
            git(path, "update-ref", f"{self._prefix}{unlisted}", unlisted)
            self._repo.delete_ref("refs/stash", unlisted)
        for id, subject in gone.items():
            git(path, "stash", "store", "-m", subject, id)
        deletions = git(path, "for-each-ref", "--format=delete %(refname)", self._prefix).out
        git(path, "update-ref", "--stdin", stdin=deletions)
        return {f"{subject} ({id[:7]})": self._paths(id) for id, subject in gone.items()}


def _subjects(listed: str) -> dict[str, str]:
    """From lines of a commit id, a space and a subject."""
    return {line[:40]: line[41:] for line in listed.split("\n") if line}
