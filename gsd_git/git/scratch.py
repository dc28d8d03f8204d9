"""A repository of which nothing is kept."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from gsd_git.git import filter_state
from gsd_git.git.repo import Repo
from gsd_git.git.run import git


@contextmanager
def scratch_repository(repo: Repo, purpose: str) -> Iterator[Repo]:
    """It borrows the objects. A linked worktree would be written into the repository."""
    with TemporaryDirectory(prefix=_prefix(purpose), ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        git(folder, "init", "-q")
        git(folder, "config", "lfs.storage", str(repo.common_dir / "lfs"))
        (folder / ".git/objects/info/alternates").write_bytes(bytes(repo.common_dir / "objects"))
        if (repo.common_dir / "shallow").exists():
            shutil.copy(repo.common_dir / "shallow", folder / ".git")
        scratch = Repo.open(folder)
        filter_state.share(repo.git_dir, scratch)
        yield scratch


def remove_left_over(purpose: str) -> None:
    """Those of a process that was killed. The caller knows that none of them is in use."""
    for folder in Path(gettempdir()).glob(f"{_prefix(purpose)}*"):
        shutil.rmtree(folder, ignore_errors=True)


def _prefix(purpose: str) -> str:
    return f"gsd-{purpose}-"
