"""A repository of which nothing is kept."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from gsd_git.git import filter_state
from gsd_git.git.repo import Repo
from gsd_git.git.run import git


@contextmanager
def scratch_repository(repo: Repo, purpose: str) -> Iterator[Repo]:
    """It borrows the objects. A linked worktree would be written into the repository."""
    with TemporaryDirectory(prefix=f"gsd-{purpose}-", ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        git(folder, "init", "-q")
        git(folder, "config", "lfs.storage", str(repo.common_dir / "lfs"))
        (folder / ".git/objects/info/alternates").write_bytes(bytes(repo.common_dir / "objects"))
        if (repo.common_dir / "shallow").exists():
            shutil.copy(repo.common_dir / "shallow", folder / ".git")
        scratch = Repo.open(folder)
        filter_state.share(repo.git_dir, scratch)
        yield scratch
