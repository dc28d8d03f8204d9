"""What has been done in a copy of a member. None of it lands, and none of it is lost."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gsd_git.git import ignored
from gsd_git.git.caches import Caches
from gsd_git.git.repo import GitStatus, Repo
from gsd_git.git.run import git
from gsd_git.paths import PathSet
from gsd_git.patterns import regex
from gsd_git.storage import REFS, unused_name
from gsd_git.store.store import Store
from gsd_git.wording import listing

# Names decide only what is worth a word, and never what is kept.
_LOCK_FILE = regex(r"(?:[.-]lock(?:b|\.json|\.yaml)?|go\.sum)$")
_BUILT = regex(r"(?:^|/)(?:build|dist|out|target)/|\.(?:[ao]|so|class|jar|map|log)$")
_PLANNING = regex(r"(?:^|/)\.(?:planning|gsd)/")


class Changes:
    """Since the copy had `commit`, and since the file time `since`."""

    def __init__(self, copy: Path, commit: str, since: int) -> None:
        self._copy = copy
        self._repo = Repo.open(copy) if (copy / ".git").is_file() else None
        self._status = GitStatus([], os.listdir(copy), [])
        self._commits: set[str] = set()
        if self._repo:
            self._status = self._repo.status(ignored=True)
            self._commits = _made_in(self._repo, commit)
        tops = [*self._status.uncommitted, *self._status.ignored]
        files = (path for path in Caches(copy).files_outside(tops) if ".git" not in path.split("/"))
        self._written = ignored.newer(copy, files, since)
        self._deleted = [path for path in self._status.tracked if _went(copy / path, since)]

    def __bool__(self) -> bool:
        return bool(self._commits or self._written or self._deleted)

    def save(self, key: str, otherwise: Store) -> Iterator[str]:
        """Under this name in the member's repository, or in `otherwise`. Yields notes."""
        name, repo = self._copy.name, self._repo
        folder = (Store(repo.common_dir) if repo else otherwise).rescued / key / name
        for path in self._written:
            kept = unused_name(folder / path)
            folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            kept.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileNotFoundError):  # Another run's agent may be at work.
                shutil.copy2(self._copy / path, kept, follow_symlinks=False)
        if edits := self._edits():
            yield (
                f"../{name} is only a copy, so what was written there does not land. "
                f"It is kept in {folder}: {listing(edits)}"
            )
        if self._deleted:
            yield f"../{name} is only a copy, so {name} still has {listing(self._deleted)}"
        if repo and self._commits and self._keep_commits(repo, ref := f"{REFS}work/{key}"):
            yield (
                f"../{name} is only a copy, so what was committed there does not land. "
                f"It is kept in {name}, under {ref}"
            )

    def _edits(self) -> list[str]:
        """Those files that installing or building does not explain."""
        tracked = set(self._status.tracked)
        folders = (top.rstrip("/") for top in self._status.ignored if top.endswith("/"))
        output = PathSet(top for top in folders if not (self._copy / top / ".git").exists())

        def is_built(path: str) -> bool:
            is_output = path in output and not _PLANNING.search(path)
            return is_output or ignored.has_cache_name(path) or bool(_BUILT.search(path))

        paths = (path for path in self._written if not _LOCK_FILE.search(path))
        return [path for path in paths if path in tracked or not is_built(path)]

    def _keep_commits(self, repo: Repo, ref: str) -> bool:
        """False if the ref has them already."""
        before = repo.resolve(ref)
        tips = repo.independent({*self._commits, *filter(None, [before])})
        if tips == [before]:
            return False
        new = tips[0] if len(tips) == 1 else repo.objects.draft_commit(repo.head(), tips)
        repo.update_ref(ref, new, before, "commits in a copy")
        return True


def _made_in(copy: Repo, commit: str) -> set[str]:
    """Also those that were reset away. A commit that was only looked at is not among them."""
    visited = git(copy.path, "rev-list", "-g", "HEAD", "--", ok=None).out.split()
    if not (others := {copy.head(), *visited} - {commit}):
        return set()
    known = (commit, "--branches", "--tags", "--remotes")
    return others & set(git(copy.path, "rev-list", *others, "--not", *known, "--").out.split())


def _went(file: Path, since: int) -> bool:
    if os.path.lexists(file):
        return False
    return next(filter(Path.exists, file.parents)).stat().st_ctime_ns >= since
