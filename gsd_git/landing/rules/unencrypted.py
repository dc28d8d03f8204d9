"""A file that git-crypt should encrypt must not land readable.

Git says nothing when the repository is locked, or when a tool commits without running filters.
"""

from collections.abc import Iterator

from gsd_git.git.filtering import Rewrite
from gsd_git.git.objects import Entry
from gsd_git.git.run import git, nul_separated
from gsd_git.landing.submission import Submission
from gsd_git.store.holds import HoldKind, Reason
from gsd_git.wording import listing


def unencrypted(work: Submission) -> Iterator[Reason]:
    repo, objects = work.context.repo, work.context.repo.objects
    history = Rewrite(repo, work.tip, work.head)
    changed = nul_separated(history.changed_paths())
    fields = git(repo.path, "check-attr", "-z", "--stdin", "filter", stdin=changed).fields

    def is_encrypted(entry: Entry | None) -> bool:
        return bool(entry and entry.is_file and objects.blob(entry.id).startswith(b"\0GITCRYPT"))

    readable = []
    for path, name in zip(fields[::3], fields[2::3], strict=True):
        if not name.startswith("git-crypt"):
            continue
        before = objects.entry(work.base, path)
        is_locked = git(repo.path, "config", f"filter.{name}.clean", ok=None).code
        versions = {objects.entry(commit.id, path) for commit in history.commits} - {before}
        files = [entry for entry in versions if entry and entry.is_file and objects.blob(entry.id)]
        if (is_locked or is_encrypted(before)) and not all(map(is_encrypted, files)):
            readable.append(path)
    if readable:
        text = f"it committed files that git-crypt did not encrypt: {listing(sorted(readable))}"
        yield Reason(text, HoldKind.FRESH, "If the repository is locked, run `git-crypt unlock`.")
