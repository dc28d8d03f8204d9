"""What it adds must mean the same in every clone."""

import os
from collections.abc import Iterator

from gsd_git.git.objects import Objects
from gsd_git.landing.submission import Submission
from gsd_git.planning.files import TreeFiles
from gsd_git.store.holds import Reason

_MOST_LINKS = 40


def links_out(work: Submission) -> Iterator[Reason]:
    objects = work.context.repo.objects
    for change in work.changes:
        is_link = change.new and change.new.is_symlink
        if is_link and _leaves_repository(objects, work.head, change.path):
            yield Reason(f"{change.path} is a symlink that leaves the repository")


def nested_repositories(work: Submission) -> Iterator[Reason]:
    for change in work.changes:
        if change.new and change.new.is_submodule:
            declared = TreeFiles(work.context.repo.objects, work.head).read(".gitmodules") or b""
            if (
                change.path in work.record.uncommitted.unsaved
                or os.fsencode(change.path) not in declared
            ):
                yield Reason(
                    f"{change.path} is a repository whose commits exist only in its worktree"
                )


def _leaves_repository(objects: Objects, tree: str, link: str) -> bool:
    """Walk the link as the kernel would, since it may pass through other links."""
    reached: list[str] = []
    ahead = link.split("/")[::-1]
    followed = 0
    while ahead and followed < _MOST_LINKS:
        name = ahead.pop()
        if name == ".." and reached:
            reached.pop()
        elif name == ".." or name.lower() == ".git":
            return True
        elif name not in ("", "."):
            entry = objects.entry(tree, "/".join([*reached, name]))
            if not entry or not entry.is_symlink:
                reached.append(name)
                continue
            destination = os.fsdecode(objects.blob(entry.id))
            if destination.startswith("/"):
                return True
            ahead += destination.split("/")[::-1]
            followed += 1
    return False
