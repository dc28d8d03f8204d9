"""The sh hooks that ship with the package, and where a project keeps its own hooks."""

import os
import shlex
from collections.abc import Mapping
from pathlib import Path

from gsd_git.git.repo import Repo

SCRIPTS = Path(__file__).parents[1] / "hooks"
# Set for a commit whose message and paths have been seen to, so that installed hooks stand back.
ALREADY_HANDLED = "GSD_THREADED"


def project_hooks(repo: Repo) -> Path:
    from gsd_git.guards.worktree_config import own_path_setting

    return repo.path / (own_path_setting(repo, "core.hooksPath") or repo.common_dir / "hooks")


def assignments(values: Mapping[str, str]) -> str:
    return "".join(f"{name}={shlex.quote(value)}\n" for name, value in values.items())


def write_executable(path: Path, text: str) -> None:
    """Put in place whole, so that a commit at this moment runs the old hook or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    draft.write_bytes(os.fsencode(text))
    draft.chmod(0o755)
    draft.replace(path)
