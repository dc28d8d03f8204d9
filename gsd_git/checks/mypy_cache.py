"""Keeping mypy's cache from one check to the next, since it spends its time on the dependencies.

The cache is outside the tree, and only the detected mypy gate is told where, so no test writes it.
"""

from contextlib import suppress
from pathlib import Path

from gsd_git.checks.gate import Gate
from gsd_git.git.repo import Repo
from gsd_git.git.run import git
from gsd_git.storage import digest
from gsd_git.worktrees import installed


def allow(tree: Repo) -> None:
    """In the check's worktree, after setup. It lasts as long as the installs that it is about."""
    folder = _folder(tree)
    others = [path.name for path in folder.parent.glob("*") if path != folder]
    installed.remove(folder.parent, others)
    if installed.folders_of(tree):
        folder.mkdir(parents=True, exist_ok=True)


def variables_for(tree: Repo, gate: Gate) -> dict[str, str]:
    """Just before the gate runs."""
    if not (gate.declared_in and "python -m mypy" in gate.command and _folder(tree).is_dir()):
        return {}
    cache = _folder(tree) / digest(gate.command)
    last_use = cache.with_suffix(".used")
    if not last_use.exists() or _may_look_unchanged(tree, last_use.stat().st_mtime_ns):
        installed.remove(cache.parent, [cache.name])
    last_use.touch()
    return {"MYPY_CACHE_DIR": str(cache)}


def _may_look_unchanged(tree: Repo, last_use: int) -> bool:
    """mypy compares contents, except of a file whose size and second are the same as before."""
    next_second = (last_use // 10**9 + 1) * 10**9
    for path in git(tree.path, "ls-files", "-z", "--cached", "--others", "*.py", "*.pyi").fields:
        with suppress(OSError):
            if last_use <= (tree.path / path).stat().st_mtime_ns < next_second:
                return True
    return False


def _folder(tree: Repo) -> Path:
    return tree.git_dir / "gsd-mypy" / digest(*sorted(installed.folders_of(tree)))
