"""A copy of what is the person's and cannot be guarded, to compare with afterwards."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from gsd_git.errors import GsdError
from gsd_git.git.repo import Repo
from gsd_git.git.run import git
from gsd_git.guards.safety_copy.files import CheckoutFiles, GitFiles
from gsd_git.guards.safety_copy.listing import Listing
from gsd_git.guards.safety_copy.part import Difference, Part
from gsd_git.guards.safety_copy.refs import Refs
from gsd_git.guards.safety_copy.settings import Settings
from gsd_git.guards.safety_copy.staged import Staged
from gsd_git.store.copies import Contents, StoredCopy
from gsd_git.store.store import Store

# Settings come first, since git may need them to put the rest back.
_PARTS: Sequence[type[Part]] = (Settings, Refs, GitFiles, CheckoutFiles, Staged)


class SafetyCopy:
    def __init__(self, repo: Repo, stored: StoredCopy, contents: Contents) -> None:
        self.repo = repo
        self.stored = stored
        self.contents = contents
        self._parts = {
            part.kind: part(repo, stored.folder / part.kind, contents.head) for part in _PARTS
        }

    @classmethod
    def take(cls, repo: Repo, stored: StoredCopy, listing: Listing) -> "SafetyCopy":
        if stored.folder.exists():
            discard(repo, stored)
        stored.start()
        copy = cls(repo, stored, Contents(str(repo.path), repo.head(), time.time(), {}))
        copy.contents.parts = {kind: part.take(listing) for kind, part in copy._parts.items()}
        copy._save()
        return copy

    @classmethod
    def open(cls, repo: Repo, stored: StoredCopy) -> "SafetyCopy | None":
        """If the checkout that it was taken from is gone or was moved, `repo` stands for that."""
        contents = stored.read()
        if not contents:
            return None
        checkout = Path(contents.checkout)
        if checkout != repo.path and (checkout / ".git").exists():
            other = Repo.open(checkout)
            repo = other if other.common_dir == repo.common_dir else repo
        return cls(repo, stored, contents)

    def _save(self) -> None:
        saved = self.contents.parts
        ids = {id for kind, part in self._parts.items() for id in part.objects(saved[kind])}
        updates = "".join(f"update {self.stored.pins}{id} {id}\n" for id in ids)
        git(self.repo.path, "update-ref", "--stdin", stdin=updates)
        self.stored.write(self.contents)

    def differences(self) -> list[Difference]:
        saved = self.contents.parts
        return [each for kind, part in self._parts.items() for each in part.compare(saved[kind])]

    def _was(self, difference: Difference) -> Any:
        """None if it was not there."""
        return self.contents.parts[difference.kind].get(difference.name)

    def forget_unchanged(self, paths: Iterable[str]) -> None:
        """For files that we are about to change ourselves."""
        saved = self.contents.parts[CheckoutFiles.kind]
        ours = {path: saved[path] for path in paths if path in saved}
        differing = {each.name for each in self._parts[CheckoutFiles.kind].compare(ours)}
        for path in ours.keys() - differing:
            del saved[path]
        if ours:
            self.stored.write(self.contents)

    def keep(self, differences: Sequence[Difference]) -> "SafetyCopy":
        """A lasting copy of just these, in place of this one."""
        stored = Store(self.repo.common_dir).copies.new()
        stored.start()
        parts: dict[str, dict[str, Any]] = {kind: {} for kind in self._parts}
        for each in differences:
            parts[each.kind][each.name] = self._was(each)
        kept = SafetyCopy(self.repo, stored, replace(self.contents, parts=parts))
        for kind, part in self._parts.items():
            part.share(parts[kind], stored.folder / kind)
        kept._save()
        discard(self.repo, self.stored)
        return kept

    def put_back(self, differences: Iterable[Difference]) -> Mapping[Difference, str]:
        """Gives those that could not be put back, and why."""
        failed = {}
        for each in differences:
            try:
                self._parts[each.kind].put_back(each.name, self._was(each))
            except (GsdError, OSError) as error:
                failed[each] = str(error)
        return failed


def discard(repo: Repo, stored: StoredCopy) -> None:
    deletions = git(repo.path, "for-each-ref", "--format=delete %(refname)", stored.pins).out
    git(repo.path, "update-ref", "--stdin", stdin=deletions)
    stored.remove()
